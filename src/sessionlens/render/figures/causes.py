"""Why the cache missed: what each cause cost, and how long a pause the cache survives."""

import math
from typing import Final

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.misses import IS_MISS
from sessionlens.misses.causes import CAUSES
from sessionlens.misses.detection import LEAST_LOST_TOKENS
from sessionlens.model import FIVE_MINUTES, ONE_HOUR
from sessionlens.render.figures import style
from sessionlens.render.figures.coverage import unpriced_notice
from sessionlens.render.figures.misses import MISS_COLUMNS, describe, marker_traces
from sessionlens.render.figures.style import Figure, Spec

_LIFETIMES: Final = {FIVE_MINUTES: "5 min", ONE_HOUR: "1 h"}
_PAUSE_TICKS: Final = {
    1: "1 s",
    10: "10 s",
    60: "1 min",
    600: "10 min",
    7200: "2 h",
    86_400: "1 day",
    864_000: "10 days",
}


def extra_cost(bill: Bill) -> Figure:
    """What the misses of each cause cost beyond a hit."""
    misses = bill.requests.filter(IS_MISS)
    causes = (
        misses.group_by("cause")
        .agg(pl.col("excess_usd", "lost_tokens").sum(), pl.len())
        .filter(pl.col("excess_usd") > 0)
        .sort("excess_usd", "cause", descending=True)
    )
    if causes.is_empty():
        return Figure("No cache miss has a price" if misses.height else "No cache misses to rank by cause")

    rows = causes.rows(named=True)
    counts = [units.counted(row["len"], "miss", "misses") for row in rows]
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [style.label(CAUSES[row["cause"]].label) for row in rows],
        "x": causes["excess_usd"].round(6).to_list(),
        "marker": {"color": [style.CAUSE_MARKERS[row["cause"]]["color"] for row in rows]},
        "text": [style.label(units.dollars(row["excess_usd"])) for row in rows],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": [
            style.hover(CAUSES[row["cause"]].label, f"{count}, {units.tokens(row['lost_tokens'])} tokens lost")
            for row, count in zip(rows, counts, strict=True)
        ],
    }
    peak = rows[0]["excess_usd"]
    layout = {
        "xaxis": {**style.dollar_axis(peak), "range": [0, 1.02 * peak], "showgrid": True, "tickangle": 0, "nticks": 5},
        "yaxis": {"type": "category", "autorange": "reversed", "showgrid": False},
        "margin": {"r": 76, "t": style.TOOLBAR_HEIGHT},
        "bargap": 0.32,
    }
    leader = f"{CAUSES[rows[0]['cause']].label} cost the most: {units.dollars(peak)}"
    return Figure(
        f"{leader}, {units.percent(peak / float(causes['excess_usd'].sum()))} of what misses cost",
        [bars],
        layout,
        f"What each cause’s misses cost beyond a cache hit. {unpriced_notice(misses)}",
        height=60 + 30 * len(rows),
    )


def idle_cliff(bill: Bill) -> Figure:
    """Each request's pause against the share of the cache that it kept."""
    reusable = pl.col("reusable_tokens")
    requests = (
        bill.local.lazy()
        .filter(
            reusable >= LEAST_LOST_TOKENS,
            pl.col("idle_seconds", "cache_read_tokens").is_not_null().pipe(pl.all_horizontal),
        )
        .select(
            *("time", "idle_seconds", "lifetime_seconds", *MISS_COLUMNS),
            pause=pl.col("idle_seconds").clip(1).round(1),
            kept=pl.when(IS_MISS)
            .then(1 - pl.col("lost_tokens") / reusable)
            .otherwise(pl.col("cache_read_tokens") / reusable)
            .clip(0, 1)
            .round(3),
        )
        .collect()
    )
    if requests.is_empty():
        return Figure("No pauses to draw: no request continues a cached one")

    # Hits that would fall on the same spot are drawn once.
    spot = pl.struct(across=pl.col("pause").log10().round(2), up=pl.col("kept").round(2))
    hits = requests.filter(~IS_MISS)
    drawn = hits.filter(spot.is_first_distinct())
    longest = max(*requests["pause"], 3 * ONE_HOUR)
    layout = {
        "xaxis": {
            "type": "log",
            "range": [-0.1, math.log10(longest) + 0.2],
            "tickvals": list(_PAUSE_TICKS),
            "ticktext": list(_PAUSE_TICKS.values()),
            "tickangle": 0,
            "title": {"text": "Pause before the request"},
        },
        "yaxis": {**style.percent_axis(), "range": [-0.05, 1.05], "dtick": 0.25, "title": {"text": "Cache kept"}},
        "shapes": [_lifetime_line(seconds) for seconds in _LIFETIMES],
        "annotations": [_lifetime_label(seconds, text) for seconds, text in _LIFETIMES.items()],
        "margin": {"t": 24},
        "showlegend": True,
    }
    return Figure(
        _cliff_finding(requests),
        [_hit_trace(drawn), *marker_traces(requests.filter(IS_MISS), _miss_points)],
        layout,
        "The share of its cached prompt that each request could still read."
        + (" Hits on one spot are drawn once; every miss is drawn." if drawn.height < hits.height else ""),
        height=340,
    )


def _hit_trace(hits: pl.DataFrame) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "Hit",
        "x": hits["pause"].to_list(),
        "y": hits["kept"].to_list(),
        "marker": {"color": style.faded(style.SKY, 0.6), "size": 6},
        "hovertemplate": "%{y:.0%} kept after %{x:,.0f} s<extra></extra>",
    }


def _miss_points(misses: pl.DataFrame) -> Spec:
    rows = misses.with_columns(pl.col("time").dt.to_string("%a %-d %b %H:%M")).iter_rows(named=True)
    hovers = [style.hover(f"{row['time']}, idle {units.duration(row['idle_seconds'])}", *describe(row)) for row in rows]
    return {"x": misses["pause"].to_list(), "y": misses["kept"].to_list(), "hovertext": hovers}


def _lifetime_line(seconds: int) -> Spec:
    line = {"color": style.GREY, "width": 1, "dash": "dash"}
    return {"type": "line", "x0": seconds, "x1": seconds, "y0": 0, "y1": 1, "yref": "paper", "line": line}


def _lifetime_label(seconds: int, text: str) -> Spec:
    # On a logarithmic axis, an annotation's place is given as the logarithm and a shape's is not.
    return {"text": text, "x": math.log10(seconds), "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}


def _cliff_finding(requests: pl.DataFrame) -> str:
    expiries = requests.filter(pl.col("cause") == "ttl_expired")
    if expiries.is_empty():
        return f"The cache never expired; the longest pause was {units.duration(max(requests['idle_seconds']))}"
    shortest = units.duration(min(expiries["idle_seconds"]))
    if expiries.height == 1:
        return f"The cache expired once, after a pause of {shortest}"
    return f"The cache expired in {expiries.height:,} pauses, the shortest {shortest}"

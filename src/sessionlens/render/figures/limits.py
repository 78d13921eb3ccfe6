"""How a limit window filled."""

from datetime import timedelta
from typing import Final

import polars as pl

from sessionlens import units
from sessionlens.analysis.limits.parts import POLLING, Breakdown
from sessionlens.analysis.limits.steps import LOGGED_AT
from sessionlens.analysis.limits.windows import FULL
from sessionlens.misses.causes import CAUSES
from sessionlens.render.figures import style
from sessionlens.render.figures.style import Figure, Spec
from sessionlens.reports.limit_words import limit_name, points

_MOST_LABELS: Final = 4
_LARGE_STEP: Final = 0.03
_MOST_POINTS: Final = 1000
_SHARE: Final = pl.col("share_of_usage")


def filling(spent: Breakdown) -> Figure:
    """The percentage over time. With fewer than two readings, the logged usage as it added up."""
    window = spent.window
    if window and window["readings"] >= 2 and (spent.steps.height >= 2 or not window["locked_out"]):
        line = spent.steps.select("time", level=pl.col("used_percent") / FULL)
        line = pl.concat([line, line.tail(1).with_columns(time=pl.lit(window["last_reading_at"], line["time"].dtype))])
        title, whole = f"The {limit_name(window)} limit reached {points(window['peak_used_percent'])}", "the limit"
        subtitle = "The share of the limit that was used, as the vendor reported it."
    elif spent.requests["share_of_usage"].count():
        line = spent.requests.select(LOGGED_AT, level=_SHARE.cum_sum())
        line = line.reverse().gather_every(1 + line.height // _MOST_POINTS).reverse()
        title, whole = "How the logged usage added up", "the logged usage"
        subtitle = "There are too few readings to draw the limit itself."
    else:
        return Figure("Nothing to draw: there are no readings or requests in this window")

    line = pl.concat([line.head(1).with_columns(pl.col("time") - timedelta(seconds=1), level=0.0), line])
    lockout = window and window["locked_out_at"]
    layout: Spec = {
        "showlegend": True,
        "xaxis": style.clock_axis(),
        "yaxis": {**style.percent_axis(), "range": [0, 1.12], "tickvals": [0, 0.25, 0.5, 0.75, 1]},
        "annotations": _labels(spent, line, is_of_limit=whole == "the limit"),
    }
    if window and lockout:
        title += f"; locked out at {lockout:%H:%M}"
        layout["shapes"] = [_lockout(*style.clock(pl.Series([lockout, window["resets_at"] or lockout])))]
    return Figure(title, [_staircase(line, whole), *_polls(spent, line)], layout, subtitle)


def _staircase(line: pl.DataFrame, whole: str) -> Spec:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": f"Share of {whole}",
        "x": style.clock(line["time"]),
        "y": line["level"].round(4).to_list(),
        "line": {"color": style.BLUE, "width": 2, "shape": "hv"},
        "fill": "tozeroy",
        "fillcolor": style.faded(style.BLUE, 0.12),
        "hoverinfo": "text",
        "hovertext": [
            style.hover(f"{time:%a %H:%M}", f"{units.percent(level)} of {whole}") for time, level in line.iter_rows()
        ],
    }


def _polls(spent: Breakdown, line: pl.DataFrame) -> list[Spec]:
    polls = _on(line, spent.activities.filter(activity=POLLING).select(LOGGED_AT)).unique("level", keep="first")
    trace = {
        "type": "scatter",
        "mode": "markers",
        "name": "Polling",
        "x": style.clock(polls["time"]),
        "y": polls["level"].round(4).to_list(),
        "marker": {"color": style.ORANGE, "size": 5},
        "hoverinfo": "skip",
    }
    return [trace] if polls.height else []


def _labels(spent: Breakdown, line: pl.DataFrame, is_of_limit: bool) -> list[Spec]:
    """The largest single steps: misses, costly requests and unexplained jumps."""
    explained = spent.explained_percent if is_of_limit else None
    names = {name: cause.label for name, cause in CAUSES.items()}
    steps = spent.activities.select(
        LOGGED_AT,
        name=pl.col("activity").replace_strict(names, default="One request"),
        size=_SHARE * (1 if explained is None else explained / FULL),
    )
    if is_of_limit:
        jumps = spent.steps.select("time", name=pl.lit("Unexplained"), size=pl.col("unexplained_percent") / FULL)
        steps = jumps if explained is None else pl.concat([steps, jumps])
    large = steps.filter(pl.col("size") >= _LARGE_STEP).sort("size", "time", descending=True).head(_MOST_LABELS)
    placed = _on(line, large)
    return [
        {
            "x": time,
            "y": max(level - size / 2, 0),
            "text": style.label(f"{name} +{units.percent(size)}"),
            "xanchor": "right" if index or level > 0.4 else "left",
            "ax": -24 if index or level > 0.4 else 24,
            "ay": -22,
            "arrowhead": 0,
            "arrowwidth": 1,
        }
        for index, (time, (name, size, level)) in enumerate(
            zip(style.clock(placed["time"]), placed.select("name", "size", "level").iter_rows(), strict=True)
        )
    ]


def _on(line: pl.DataFrame, moments: pl.DataFrame) -> pl.DataFrame:
    """Moments in order of time, each with the level to which the line next rose."""
    return moments.sort("time").join_asof(line, on="time", strategy="forward").drop_nulls("level")


def _lockout(since: str, until: str) -> Spec:
    return {
        "type": "rect",
        "x0": since,
        "x1": until,
        "y0": 0,
        "y1": 1,
        "fillcolor": style.faded(style.RED, 0.14),
        "line": {"color": style.RED, "width": 1 if since == until else 0},
        "layer": "below",
        "name": "Locked out",
        "showlegend": True,
    }

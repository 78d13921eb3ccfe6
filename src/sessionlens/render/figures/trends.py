"""Cost and hit rate from day to day, or from week to week."""

from datetime import date, timedelta
from typing import Final, Literal

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.usage import MEASURES, totals, week_start
from sessionlens.model import TOKEN_COLUMNS
from sessionlens.pricing.models import short_name
from sessionlens.render.figures import style
from sessionlens.render.figures.coverage import NOTHING_PRICED, unpriced_notice
from sessionlens.render.figures.style import Figure, Spec, Switch

Step = Literal["day", "week"]
Split = Literal["model", "project", "kind"]

_MOST_DAYS: Final = 92
_SPLITS: Final = {"model": "By model", "project": "By project", "kind": "By token kind"}
_OTHER: Final = "Other"


def cost_over_time(bill: Bill, period: Step | None = None, split: Split = "model") -> Figure:
    """Stacked bars of cost. With no period, a span of over three months goes by week."""
    step = period or _fitting_step(bill)
    priced = bill.local.lazy().filter(pl.col("cost_usd").is_not_null()).with_columns(_first_day(bill, step))
    costs = (_by_kind(priced) if split == "kind" else _by_name(priced, split)).collect()
    costs = costs.filter(pl.col("usd") > 1e-9).with_columns(whole=pl.col("usd").sum().over("first_day"))
    if costs.is_empty():
        return Figure(NOTHING_PRICED)

    ranking = costs.group_by("series").agg(pl.col("usd").sum()).sort("usd", "series", descending=True)
    if split == "kind":
        colours = {kind.label: kind.colour for kind in style.TOKEN_KINDS.values()}
    else:
        colours = dict(zip(ranking["series"], style.SERIES_COLOURS, strict=False))
    groups = [(name, colour, costs.filter(pl.col("series") == name)) for name, colour in colours.items()]
    groups.append((_OTHER, style.GREY, costs.filter(~pl.col("series").is_in(list(colours)))))

    leader, leader_usd = ranking.row(0)
    peak_day, peak_usd = costs.sort("whole", "first_day").select("first_day", "whole").row(-1)
    peak = f". {_name(peak_day, step)} cost the most, {units.dollars(peak_usd)}"
    return Figure(
        f"{leader} is {units.percent(leader_usd / ranking['usd'].sum())} of the bill"
        + (peak if costs["first_day"].n_unique() > 1 else ""),
        [_bars(name, colour, rows, step) for name, colour, rows in groups if rows.height],
        {
            "barmode": "stack",
            "bargap": 0.18,
            "showlegend": True,
            "xaxis": _day_axis(costs["first_day"], step),
            "yaxis": style.dollar_axis(peak_usd),
        },
        f"Cost per {step} at API list prices. {unpriced_notice(bill.requests)}",
        switch=Switch("split", _SPLITS, split),
    )


def hit_rate(bill: Bill, period: Step | None = None) -> Figure:
    """The share of prompt tokens that were read from the cache."""
    step = period or _fitting_step(bill)
    rates = (
        bill.local.group_by(_first_day(bill, step))
        .agg(MEASURES)
        .select("first_day", rate="hit_rate", prompt=pl.sum_horizontal(TOKEN_COLUMNS[:3]))
        .drop_nulls("rate")
        .sort("first_day")
    )
    if rates.is_empty():
        return Figure("No hit rate to draw: no request says how much it read from the cache")

    overall = totals(bill)["hit_rate"]
    worst_day, worst = rates.sort("rate", "first_day").select("first_day", "rate").row(0)
    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": rates["first_day"].cast(pl.String).to_list(),
        "y": rates["rate"].round(4).to_list(),
        "line": {"color": style.BLUE, "width": 2},
        "marker": {"size": 7, "line": {"width": 1}},
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": [
            style.hover(_name(day, step), f"{units.percent(rate)} of {units.tokens(prompt)} input tokens")
            for day, prompt, rate in rates.select("first_day", "prompt", "rate").iter_rows()
        ],
    }
    return Figure(
        f"The cache served {units.percent(overall)} of input"
        + (f". {_name(worst_day, step)} was lowest, at {units.percent(worst)}" if rates.height > 1 else ""),
        [trace],
        {
            "xaxis": _day_axis(rates["first_day"], step),
            "yaxis": {**style.percent_axis(), "range": [max(0, worst - 0.05), 1]},
        },
        f"Cache reads as a share of each {step}’s input tokens.",
        height=220,
    )


def _fitting_step(bill: Bill) -> Step:
    days = bill.requests.select((pl.col("time").max() - pl.col("time").min()).dt.total_days()).item()
    return "week" if (days or 0) > _MOST_DAYS else "day"


def _first_day(bill: Bill, step: Step) -> pl.Expr:
    day = pl.col("time").dt.date()
    return (week_start(day, bill.settings.week_start) if step == "week" else day).alias("first_day")


def _name(first_day: date, step: Step) -> str:
    day = f"{first_day.day} {first_day:%b}"
    return f"Week of {day}" if step == "week" else f"{first_day:%a} {day}"


def _by_name(priced: pl.LazyFrame, column: str) -> pl.LazyFrame:
    costs = priced.group_by("first_day", series=column).agg(usd=pl.col("cost_usd").sum())
    name = pl.col("series").map_elements(short_name, pl.String) if column == "model" else pl.col("series")
    return costs.with_columns(name.fill_null(f"no {column}"))


def _by_kind(priced: pl.LazyFrame) -> pl.LazyFrame:
    """What was charged may differ from the list price, so it is shared out in the list price's proportions."""
    listed = pl.sum_horizontal(f"{name}_usd" for name in style.TOKEN_KINDS)
    parts = {
        kind.label: pl.when(listed > 0).then(pl.col(f"{name}_usd") * pl.col("cost_usd") / listed)
        for name, kind in style.TOKEN_KINDS.items()
    }
    parts[_OTHER] = pl.when(listed <= 0).then("cost_usd")
    sums = priced.group_by("first_day").agg(**{name: part.sum() for name, part in parts.items()})
    return sums.unpivot(index="first_day", variable_name="series", value_name="usd")


def _bars(name: str, colour: str, costs: pl.DataFrame, step: Step) -> Spec:
    costs = costs.group_by("first_day").agg(pl.col("usd").sum(), pl.col("whole").first()).sort("first_day")
    return {
        "type": "bar",
        "name": style.label(name, 32),
        "x": costs["first_day"].cast(pl.String).to_list(),
        "y": costs["usd"].round(6).to_list(),
        "width": 0.8 * _length(step) / timedelta(milliseconds=1),
        "marker": {"color": colour},
        "hoverinfo": "text",
        "hovertext": [
            style.hover(_name(day, step), name, f"{units.dollars(usd)} of the {step}’s {units.dollars(whole)}")
            for day, usd, whole in costs.iter_rows()
        ],
    }


def _length(step: Step) -> timedelta:
    return timedelta(days=7 if step == "week" else 1)


def _day_axis(days: pl.Series, step: Step) -> Spec:
    """Ticks fall on bars, never between them, and a few days do not swell to fill the page."""
    first, last = min(days), max(days)
    steps = (last - first) // _length(step) + 1
    margin = _length(step) * max(1, (8 - steps) // 2)
    ticks = [first + _length(step) * index for index in range(0, steps, -(-steps // 6))]
    year = "<br>%Y" if first.year != last.year else ""
    return {
        "type": "date",
        "range": [str(first - margin), str(last + margin)],
        "tickvals": [str(tick) for tick in ticks],
        "ticktext": [f"{tick.day} {tick:%b{year}}" for tick in ticks],
    }

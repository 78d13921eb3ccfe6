"""A team's spend from week to week, and what changed it."""

from collections.abc import Mapping
from typing import Final

import polars as pl

from sessionlens import units
from sessionlens.render.figures import style
from sessionlens.render.figures.style import Figure, Spec

_BILLING: Final = {
    "metered_usd": style.Kind("Metered", style.BLUE),
    "unknown_billing_usd": style.Kind("Billing unknown", style.SKY),
    "subscription_usd": style.Kind("On subscriptions (value, not cash)", style.GREEN),
}
_HEADROOM: Final = 1.12
"""The chart's buttons lie over its top right corner, where the latest bar ends."""


def weekly_spend(trend: pl.DataFrame) -> Figure:
    """Stacked bars by how the use is billed, from the first week with records. A week with gaps is hatched."""
    known = trend.drop_nulls("cost_usd")
    if not known["cost_usd"].sum():
        return Figure("No weekly cost to draw: no request has a price")
    trend = trend.filter(pl.col("cost_usd").is_not_null().cum_max())
    peak_week, peak_usd = known.sort("cost_usd", "week").select("week", "cost_usd").row(-1)
    hatched = "" if known["is_complete"].all() else " Hatched weeks have gaps in their records."
    return Figure(
        f"{peak_week} cost the most of {units.counted(known.height, 'week')}, {units.dollars(peak_usd)}",
        [
            _bars(trend, column, kind, is_whole)
            for column, kind in _BILLING.items()
            if known[column].sum()
            for is_whole in (True, False)
        ],
        {
            "barmode": "stack",
            "bargap": 0.25,
            "showlegend": True,
            "xaxis": {
                "type": "category",
                "tickvals": trend["week"].to_list(),
                "ticktext": trend["week"].str.slice(5).to_list(),
            },
            "yaxis": {**style.dollar_axis(peak_usd), "range": [0, peak_usd * _HEADROOM]},
        },
        f"Cost per week. A week with no bar has no records.{hatched}"
        if known.height < trend.height
        else f"Cost per week.{hatched}",
        height=280,
    )


def _bars(trend: pl.DataFrame, column: str, kind: style.Kind, is_whole: bool) -> Spec:
    """Hatched bars are a trace of their own, or the legend would be hatched too."""
    return {
        "type": "bar",
        "name": kind.label,
        "legendgroup": column,
        "showlegend": is_whole,
        "x": trend["week"].to_list(),
        "y": trend.select(pl.when(pl.col("is_complete") == is_whole).then(pl.col(column).round(2)))[column].to_list(),
        "marker": {"color": kind.colour, "pattern": {"shape": "" if is_whole else "/"}},
        "hoverinfo": "text",
        "hovertext": [
            style.hover(
                week,
                kind.label,
                f"{units.dollars(usd)} of the week’s {units.dollars(whole)}",
                units.counted(people, "person", "people"),
            )
            for week, usd, whole, people in trend.select("week", column, "cost_usd", "people").iter_rows()
        ],
    }


def weekly_change(parts: Mapping[str, float]) -> Figure:
    """A bar for each labelled part of the change, to the right where it added cost."""
    largest = max(parts, key=lambda part: abs(parts[part]))
    reach = abs(parts[largest])
    if reach < units.HALF_A_CENT:
        return Figure("Nothing changed from the week before")
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": list(map(style.label, parts)),
        "x": [round(usd, 2) for usd in parts.values()],
        "marker": {"color": [style.ORANGE if usd > 0 else style.BLUE for usd in parts.values()]},
        "text": [style.label(units.signed_dollars(usd)) for usd in parts.values()],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    room = reach / 4
    return Figure(
        f"{largest} moved the bill most, by {units.signed_dollars(parts[largest])}",
        [trace],
        {
            "xaxis": {"visible": False, "range": [min(0, *parts.values()) - room, max(0, *parts.values()) + room]},
            "yaxis": {"autorange": "reversed", "showgrid": False},
        },
        f"The parts add up to the change from the week before, {units.signed_dollars(sum(parts.values()))}.",
        height=34 * len(parts) + 20,
    )

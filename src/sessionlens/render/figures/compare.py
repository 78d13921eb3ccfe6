"""Each measure's change with its interval, on one scale."""

from typing import Any, Final

import polars as pl

from sessionlens.analysis.compare.comparison import IS_CLEAR, Comparison
from sessionlens.analysis.compare.measures import MEASURES
from sessionlens.analysis.compare.resampling import CONFIDENCE
from sessionlens.render.figures import style
from sessionlens.render.figures.style import Figure, Spec
from sessionlens.reports.compare import signed_percent, written

_LOOKS: Final = {
    "lower": {"color": style.BLUE, "symbol": "circle"},
    "higher": {"color": style.ORANGE, "symbol": "diamond"},
    "no clear difference": {"color": style.GREY, "symbol": "circle-open"},
}


def changes(comparison: Comparison) -> Figure:
    """A dot for each change as a share of its own base, with a bar for its interval."""
    measures = comparison.measures.drop_nulls(["low", "share_of_base"])
    if measures.is_empty():
        return Figure("Too few sessions to tell a difference from chance")
    rows = measures.to_dicts()
    clear = comparison.measures.filter(IS_CLEAR).height
    tested = comparison.measures.select(pl.col("low").count()).item()
    sides = comparison.sides
    labels = [MEASURES[row["measure"]].label for row in rows]
    return Figure(
        f"A clear difference in {clear} of {tested} measures" if clear else "No clear difference",
        [
            _dots(verdict, chosen)
            for verdict in _LOOKS
            if (chosen := [row for row in rows if row["verdict"] == verdict])
        ],
        {
            "showlegend": True,
            "xaxis": {
                "tickformat": "+.0%",
                "labelalias": {"+0%": "0%"},
                "nticks": 8,
                "rangemode": "tozero",
                "zeroline": True,
                "zerolinecolor": style.GREY,
            },
            "yaxis": {"type": "category", "categoryarray": labels, "range": [len(labels) - 0.5, -0.5]},
        },
        f"Each change as a share of its value {'before' if sides.at else f'for {sides.base.name}'}, "
        f"with its {CONFIDENCE:.0%} interval. A bar that crosses zero could be chance.",
        height=90 + 36 * len(rows),
    )


def _dots(verdict: str, rows: list[dict[str, Any]]) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": verdict.capitalize(),
        "x": [row["share_of_base"] for row in rows],
        "y": [MEASURES[row["measure"]].label for row in rows],
        "marker": {**_LOOKS[verdict], "size": 11},
        "error_x": {
            "array": [(row["high"] - row["change"]) / row["base"] for row in rows],
            # Nothing falls by more than all of it.
            "arrayminus": [min(row["change"] - row["low"], row["other"]) / row["base"] for row in rows],
            "color": _LOOKS[verdict]["color"],
        },
        "hoverinfo": "text",
        "hovertext": [
            style.hover(
                f"{MEASURES[row['measure']].label} {signed_percent(row['share_of_base'])}",
                f"From {written(row['base'], row)} to {written(row['other'], row)}",
                f"Worth {signed_percent(row['share_of_bill'])} of the whole bill",
            )
            for row in rows
        ],
    }

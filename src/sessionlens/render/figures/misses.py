"""How misses are marked and described, the same in every figure."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.misses.causes import CAUSES
from sessionlens.render.figures import style
from sessionlens.render.figures.style import Spec

MISS_COLUMNS = ("cause", "lost_tokens", "excess_usd", "evidence", "confidence")
"""What `describe` reads."""


def marker_traces(misses: pl.DataFrame, points: Callable[[pl.DataFrame], Spec]) -> list[Spec]:
    """One trace for each cause, costliest first. `points` gives the coordinates and hover labels of some misses."""
    size = 10 if misses.height <= 60 else 7
    by_cause = misses.sort(pl.col("excess_usd").sum().over("cause"), "cause", descending=True, maintain_order=True)
    return [
        {
            "type": "scatter",
            "mode": "markers",
            "name": style.label(CAUSES[cause].label),
            "legendgroup": cause,
            "marker": {**style.CAUSE_MARKERS[cause], "size": size, "line": {"width": 1}},
            "cliponaxis": False,
            "hoverinfo": "text",
            **points(rows),
        }
        for (cause,), rows in by_cause.partition_by("cause", as_dict=True).items()
    ]


def describe(request: Mapping[str, Any]) -> list[str]:
    """Lines for a hover label; none unless the request is a miss."""
    if request["cause"] is None:
        return []
    extra = "unpriced" if request["excess_usd"] is None else f"{units.dollars(request['excess_usd'])} extra"
    return [
        f"{CAUSES[request['cause']].label}: {units.tokens(request['lost_tokens'])} lost, {extra}",
        f"{request['evidence']} ({request['confidence']})",
    ]

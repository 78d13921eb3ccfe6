"""A session's cost as it grew, beside what it would have cost with no misses and with no cache."""

from typing import Final

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.misses import IS_MISS
from sessionlens.render.figures import style
from sessionlens.render.figures.coverage import NOTHING_PRICED, unpriced_notice
from sessionlens.render.figures.style import Figure, Spec

_MOST_POINTS: Final = 400
_LINES: Final[dict[str, tuple[str, Spec]]] = {
    "no_cache": ("With no cache", {"color": style.GREY, "width": 1.5, "dash": "dot"}),
    "no_misses": ("With no avoidable miss", {"color": style.GREEN, "width": 1.5}),
    "actual": ("Actual", {"color": style.BLUE, "width": 2.5}),
}


def cumulative_cost(bill: Bill) -> Figure:
    """Running totals over the bill's requests, in order of time."""
    if bill.requests["cost_usd"].count() == 0:
        return Figure(NOTHING_PRICED)
    totals = _running_totals(bill.requests)
    final = totals.row(-1, named=True)
    avoidable, saved = final["actual"] - final["no_misses"], final["no_cache"] - final["actual"]
    shown = [name for name in _LINES if name != "no_misses" or avoidable > 0]
    traces = [_line(name, totals) for name in shown]
    if avoidable > 0:
        traces[-1] |= {"fill": "tonexty", "fillcolor": style.faded(style.RED, 0.2)}

    # Without a cache the cost is often ten times as high, which would press the other two lines into one.
    top = min(max(final["no_cache"], final["actual"]), 2 * final["actual"]) * 1.04
    sentences = {
        "Running total at API list prices.": True,
        "The shaded gap is what avoidable misses cost.": avoidable > 0,
        "The dotted line runs off the top.": final["no_cache"] > top,
    }
    finding = f"Caching saved {units.dollars(saved)}" if saved >= 0 else f"Caching cost {units.dollars(-saved)} extra"
    return Figure(
        finding + (f", and could have saved {units.dollars(avoidable)} more" if min(avoidable, saved) > 0 else ""),
        traces,
        {
            "xaxis": {**style.request_axis(final["number"]), "range": [0, final["number"]]},
            "yaxis": {**style.dollar_axis(top), "range": [0, top or 1]},
            "hovermode": "x unified",
        },
        " ".join([*(text for text, applies in sentences.items() if applies), unpriced_notice(bill.requests)]),
        height=300,
    )


def _running_totals(requests: pl.DataFrame) -> pl.DataFrame:
    """Totals from zero, thinned to evenly spaced requests, the last, and both sides of every miss."""
    cost = pl.col("cost_usd")
    steps = requests.select(
        actual=cost,
        no_misses=cost - pl.col("avoidable_usd").fill_null(0),
        no_cache=pl.when(cost.is_not_null()).then(pl.coalesce("no_cache_usd", cost)),
        is_miss=IS_MISS,
    )
    number, is_miss = pl.col("number"), pl.col("is_miss")
    stride = requests.height // _MOST_POINTS + 1
    return (
        pl.concat([steps.clear(1), steps])
        .with_row_index("number")
        .with_columns(pl.col(*_LINES).fill_null(0).cum_sum().round(6))
        .filter((number % stride == 0) | (number == requests.height) | is_miss | is_miss.shift(-1))
    )


def _line(name: str, totals: pl.DataFrame) -> Spec:
    label, line = _LINES[name]
    return {
        "type": "scatter",
        "mode": "lines",
        "name": style.label(f"{label}: {units.dollars(totals[name].item(-1))}"),
        "x": totals["number"].to_list(),
        "y": totals[name].to_list(),
        "line": line,
        "legendrank": len(_LINES) - list(_LINES).index(name),
        "hovertemplate": label + ": %{y:$,.2f}<extra></extra>",
    }

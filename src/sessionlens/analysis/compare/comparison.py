"""The comparison itself: one row for each side, and one for each measure."""

from typing import Final, NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.compare.measures import MEASURES, Measure, by_session, measurable
from sessionlens.analysis.compare.resampling import intervals
from sessionlens.analysis.compare.sides import Sides
from sessionlens.analysis.noise import steady
from sessionlens.analysis.usage import known_sum, share

FEWEST_SESSIONS: Final = 8
"""On each side. With fewer, there are hardly enough ways to deal them for any result to be rare."""
_DIGITS: Final = 9
"""Fewer than usual, because a standard error magnifies the noise of its sums."""
_FIGURES: Final = ("base", "other", "low", "high", "worth_usd")
_SCHEMA: Final = {
    **dict.fromkeys(("measure", "unit"), pl.String),
    **dict.fromkeys(_FIGURES, pl.Float64),
    **dict.fromkeys(("base_sessions", "other_sessions"), pl.Int64),
}
_CHANGE = pl.col("change")
_VERDICT = (
    pl.when(_CHANGE.is_null())
    .then(pl.lit("no data"))
    .when(pl.col("low").is_null())
    .then(pl.lit("too few sessions"))
    .when(pl.col("low") > 0)
    .then(pl.lit("higher"))
    .when(pl.col("high") < 0)
    .then(pl.lit("lower"))
    .otherwise(pl.lit("no clear difference"))
)
IS_CLEAR: Final = pl.col("verdict").is_in(["higher", "lower"])


class Comparison(NamedTuple):
    sides: Sides
    totals: pl.DataFrame
    """The base, then the other side."""
    measures: pl.DataFrame
    whole_bill_usd: float | None
    """What all loaded requests, selected or not, cost in the time that the base covers."""


def compare(bill: Bill, sides: Sides) -> Comparison:
    requests = measurable(bill)
    base, other = requests.filter(sides.base.condition), requests.filter(sides.other.condition)
    totals = pl.concat([_totals(base, sides.base.name, bill), _totals(other, sides.other.name, bill)])
    meanwhile = bill.everything.filter(pl.col("time").is_between(base["time"].first(), base["time"].last()))
    whole_bill = meanwhile.select(steady(known_sum("cost_usd"))).item()
    measures = _figures(base, other).with_columns(change=pl.col("other") - pl.col("base"))
    measures = measures.select(
        *("measure", "unit", "base", "other", "change", "low", "high"),
        verdict=_VERDICT,
        share_of_base=share(_CHANGE, pl.col("base")),
        worth_usd="worth_usd",
        share_of_bill=share(pl.col("worth_usd"), pl.lit(whole_bill, pl.Float64)),
        base_sessions="base_sessions",
        other_sessions="other_sessions",
    )
    return Comparison(sides, totals, measures.with_columns(steady(pl.col(pl.Float64), _DIGITS)), whole_bill)


def _totals(requests: pl.DataFrame, name: str, bill: Bill) -> pl.DataFrame:
    day = pl.col("time").dt.convert_time_zone(bill.timezone).dt.date()
    return requests.select(
        side=pl.lit(name),
        first_day=day.min(),
        last_day=day.max(),
        sessions=pl.col("session_id").n_unique(),
        requests=pl.len(),
        cost_usd=steady(known_sum("cost_usd")),
        unpriced_requests=pl.col("cost_usd").null_count(),
    )


def _figures(base: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    sessions = by_session(base), by_session(other)
    counts = {name: [(side[f"{name}_per"] > 0).sum() for side in sessions] for name in MEASURES}
    found = intervals(*sessions, [name for name in MEASURES if min(counts[name]) >= FEWEST_SESSIONS])
    rows = []
    for name, measure in MEASURES.items():
        ratio = share(pl.col(f"{name}_amount").sum(), pl.col(f"{name}_per").sum())
        values = [side.select(ratio).item() for side in sessions]
        worth = _worth(measure, base, other)
        rows.append((name, measure.unit, *values, *found.get(name, (None, None)), worth, *counts[name]))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _worth(measure: Measure, base: pl.DataFrame, other: pl.DataFrame) -> float | None:
    """What the base's requests would have cost more, with the other side's value of this one measure."""
    quantity = share(measure.amount, measure.per) if measure.priced_through is None else measure.priced_through
    before, after = base.select(quantity).item(), other.select(quantity).item()
    usd_per_unit = base.select(measure.usd_per_unit).item()
    return None if before is None or after is None or not usd_per_unit else float((after - before) * usd_per_unit)

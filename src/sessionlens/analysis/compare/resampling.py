"""Confidence intervals for the difference between two ratios of sums, from resampling whole sessions.

Requests of one session are alike, and a few sessions hold most of a bill. A plain bootstrap then claims differences
that are not there, above all when one side is small. So the sessions are dealt to the two sides again and again, which
shows how many standard errors a difference strays by chance, in each direction. docs/compare.md has the measurements.
"""

import math
import random
from collections.abc import Sequence
from statistics import NormalDist
from typing import Final, NamedTuple

import polars as pl

CONFIDENCE: Final = 0.95
DEALS: Final = 2000
_SEED: Final = 0
_MOST_DEALT: Final = 400
"""Sessions from each side. More would hardly change how far a difference strays, counted in standard errors."""
_LEAST_STRAY: Final = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
_ROUNDING: Final = 1e-9


class Interval(NamedTuple):
    low: float
    high: float


def intervals(base: pl.DataFrame, other: pl.DataFrame, names: Sequence[str]) -> dict[str, Interval]:
    """For each name, the interval of other's ratio minus base's. At `CONFIDENCE`, all of them hold at once.

    Each frame has one row for each `session_id`, with `<name>_amount` and `<name>_per`. A session may be in both.
    """
    if not names:
        return {}
    sessions = (
        base.with_columns(in_base=True)
        .join(other.with_columns(in_other=True), on="session_id", how="full", coalesce=True, suffix="_other")
        .sort("session_id")
        .with_columns(pl.col("in_base", "in_other").fill_null(False))
        .fill_null(0)
    )
    strays = _by_chance(sessions, names)
    # A deal is as extreme as its most extreme measure, so that looking at several does not raise the odds of a claim.
    depth = strays.select(pl.min_horizontal(pl.all().rank(), pl.all().rank(descending=True))).to_series()
    tail = int(depth.sort()[math.floor(DEALS * (1 - CONFIDENCE)) - 1])
    found = {}
    for name in names:
        change, error = sessions.select(*_change_and_error(name, is_swapped=pl.lit(False))).row(0)
        ordered = strays[name].sort()
        down, up = min(ordered[tail - 1], -_LEAST_STRAY), max(ordered[-tail], _LEAST_STRAY)
        # Slightly widened, so that a tie with a deal is never a finding.
        error *= 1 + 1000 * _ROUNDING
        found[name] = Interval(change - up * error, change - down * error)
    return found


def _by_chance(sessions: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """One row for each deal: each measure's difference, in standard errors."""
    chance = random.Random(_SEED)
    is_base, is_other = pl.col("in_base"), pl.col("in_other")
    only_base, only_other, both = (
        part[sorted(chance.sample(range(part.height), min(part.height, _MOST_DEALT)))]
        for part in map(sessions.filter, (~is_other, ~is_base, is_base & is_other))
    )
    dealt = pl.concat([only_base, only_other, both]).drop("session_id", "in_base", "in_other")
    # Each side keeps its number of sessions. One that is on both swaps its two parts, or does not.
    hand = [False] * only_base.height + [True] * only_other.height
    swaps: list[bool] = []
    was_other = hand.copy()
    for _ in range(DEALS):
        chance.shuffle(hand)
        swaps += map(bool.__ne__, hand, was_other)
        swaps += (chance.random() < 0.5 for _ in range(both.height))
    position = pl.int_range(len(swaps), eager=True)
    deals = dealt[position % dealt.height].with_columns(deal=position // dealt.height, is_swapped=pl.Series(swaps))
    pairs = {name: _change_and_error(name, pl.col("is_swapped")) for name in names}
    strays = deals.group_by("deal").agg(**{name: change / error for name, (change, error) in pairs.items()})
    return strays.select(names).fill_nan(0)


def _change_and_error(name: str, is_swapped: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """The difference of the two ratios, and its standard error from how much each session pulls on it."""

    def side(own: str, opposite: str) -> tuple[pl.Expr, pl.Expr]:
        amount, per = (
            pl.when(is_swapped).then(f"{name}_{part}{opposite}").otherwise(f"{name}_{part}{own}")
            for part in ("amount", "per")
        )
        ratio = amount.sum() / per.sum()
        return ratio, (amount - ratio * per) / per.sum()

    (base, base_pull), (other, other_pull) = side("", "_other"), side("_other", "")
    error = (other_pull - base_pull).pow(2).sum().sqrt() + _ROUNDING * (base.abs() + other.abs())
    return (other - base).alias("change"), error.alias("error")

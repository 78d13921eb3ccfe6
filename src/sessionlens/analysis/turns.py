"""What can honestly be said of rows that are whole turns: many calls summed, with no context size of their own."""

from typing import Final

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.usage import MEASURES, share
from sessionlens.model import FIVE_MINUTES, ONE_HOUR, TOKEN_COLUMNS
from sessionlens.reconcile.roles import IS_TURN

GAPS: Final = ("under 5 min", "5 to 60 min", "over 60 min")
LEAST_TURNS_PER_GAP: Final = 10
"""A new chat, a long turn and an expiry look alike in one row, so a gap is reported only over this many."""

_PLANS = {"subscription": "included", "metered": "on demand"}
_ALL_TOKENS = pl.sum_horizontal(TOKEN_COLUMNS, ignore_nulls=False)


def turn_spend(bill: Bill) -> pl.DataFrame:
    """Usage by `plan`: included in a subscription, on demand, not charged, or not stated."""
    is_free = (pl.col("charged_usd") == 0) & (pl.col("billing") == "unknown")
    plan = pl.col("billing").replace_strict(_PLANS, default="not stated")
    return (
        bill.requests.lazy()
        .filter(IS_TURN)
        .group_by(plan=pl.when(is_free).then(pl.lit("not charged")).otherwise(plan))
        .agg(MEASURES)
        .with_columns(share_of_turns_cost=share(pl.col("cost_usd"), pl.col("cost_usd").sum()))
        .sort("cost_usd", "plan", descending=[True, False], nulls_last=True)
        .collect()
    )


def costliest_turns(bill: Bill, count: int) -> pl.DataFrame:
    """The dearest turns, with their local times."""
    read = pl.col("cache_read_tokens")
    return (
        bill.local.lazy()
        .filter(IS_TURN, pl.col("cost_usd") > 0)
        .select(
            *("time", "person", "model", "cost_usd"),
            tokens=_ALL_TOKENS,
            hit_rate=share(read, read + pl.col("cache_write_tokens") + pl.col("input_tokens")),
        )
        .top_k(count, by=["cost_usd", "time"])
        .sort("cost_usd", "time", descending=True)
        .collect()
    )


def writes_by_gap(bill: Bill) -> pl.DataFrame:
    """The median cache write of a turn, by the `gap` since the same person's last turn with that model.

    Only models that write to the cache count, and a gap with too few turns is left out. Turns outside the selection
    still start a gap.
    """
    turns = (
        bill.marked.lazy()
        .filter(IS_TURN, _ALL_TOKENS > 0)
        .select("source", "person", "model", "time", "cache_write_tokens", "selected")
    )
    seconds = pl.col("time").diff().over("source", "person", "model").dt.total_seconds()
    writes = (pl.col("cache_write_tokens") > 0).mean().over("model") >= 0.5
    return (
        turns.with_columns(step=(seconds > FIVE_MINUTES).cast(pl.Int8) + (seconds > ONE_HOUR), writes=writes)
        .filter("selected", "writes", pl.col("step").is_not_null())
        .group_by("step")
        .agg(turns=pl.len().cast(pl.Int64), median_write_tokens=pl.col("cache_write_tokens").median())
        .filter(pl.col("turns") >= LEAST_TURNS_PER_GAP)
        .sort("step")
        .select(
            pl.col("step").replace_strict(dict(enumerate(GAPS)), return_dtype=pl.String).alias("gap"),
            "turns",
            "median_write_tokens",
        )
        .collect()
    )

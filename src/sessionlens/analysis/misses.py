"""Misses as tables: one by one, by cause, and those that a shortened cache lifetime let happen."""

from typing import NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.usage import known_sum, share
from sessionlens.misses.causes import CAUSES, remedy
from sessionlens.model import FIVE_MINUTES, ONE_HOUR
from sessionlens.reconcile.roles import IS_MAIN
from sessionlens.reconcile.threads import WRITE_LIFETIME
from sessionlens.sources import SOURCES

_MISS_COLUMNS = (
    *("source", "session_id", "thread_id", "request_id", "time", "project", "agent", "model"),
    *("cause", "evidence", "confidence", "lost_tokens", "excess_usd", "avoidable_usd", "cost_usd"),
    *("reusable_tokens", "cache_read_tokens", "context_tokens", "idle_seconds", "lifetime_seconds"),
)
IS_MISS = pl.col("cause").is_not_null()
CAUSE_LABEL = pl.col("cause").replace({name: cause.label for name, cause in CAUSES.items()}).alias("label")
IS_GUESS = (pl.col("confidence") == "possible") & (pl.col("cause") != "unexplained")
HEDGED_LABEL = pl.when(IS_GUESS).then(CAUSE_LABEL + "?").otherwise(CAUSE_LABEL).alias("label")
"""The label of one miss, which shows when its cause is inferred from the counts alone."""
_AN_HOUR_WOULD_DO = (pl.col("cause") == "ttl_expired") & (pl.col("idle_seconds") <= ONE_HOUR)
_TRY_AN_HOUR = " The one-hour cache would have lasted: to see whether it pays, rerun as `whatif --{}ttl 1h`."


def miss_table(bill: Bill) -> pl.DataFrame:
    """One row for each miss, in order of time."""
    misses = bill.requests.filter(IS_MISS)
    pairs = misses.select("cause", "source").unique()
    remedies = pairs.with_columns(remedy=pl.Series([remedy(*pair) for pair in pairs.iter_rows()], dtype=pl.String))
    with_setting = [name for name, source in SOURCES.items() if "cache-lifetime" in source.playbook.actions]
    can_lengthen = (
        _AN_HOUR_WOULD_DO & pl.col("lifetime_seconds").eq(FIVE_MINUTES) & pl.col("source").is_in(with_setting)
    )
    whose = pl.when(IS_MAIN).then(pl.lit("")).otherwise(pl.lit("subagent-"))
    hint = pl.when(can_lengthen).then(pl.format(_TRY_AN_HOUR, whose)).otherwise(pl.lit(""))
    joined = misses.join(remedies, on=["cause", "source"], maintain_order="left")
    return joined.select(*_MISS_COLUMNS, remedy=pl.col("remedy") + hint)


def by_cause(bill: Bill) -> pl.DataFrame:
    """The causes, the costliest first. A cause's remedy is that of its costliest miss."""
    return (
        miss_table(bill)
        .group_by("cause")
        .agg(
            pl.len().cast(pl.Int64).alias("misses"),
            pl.col("lost_tokens").sum(),
            known_sum("excess_usd"),
            known_sum("avoidable_usd"),
            pl.col("remedy").sort_by(pl.col("excess_usd").fill_null(0), "remedy").last(),
        )
        .with_columns(CAUSE_LABEL, share_of_excess=share(pl.col("excess_usd"), pl.col("excess_usd").sum()))
        .sort("excess_usd", "lost_tokens", "cause", descending=True, nulls_last=True)
    )


class LifetimeDrop(NamedTuple):
    """Main threads that went from the one-hour cache to the five-minute one."""

    drops: pl.DataFrame
    """The first five-minute write after each drop."""
    expiries: int
    """The misses since then that an hour would have survived."""
    expiries_usd: float
    cheaper_writes_usd: float
    """What the lower write rate saved meanwhile, on the tokens that would have been written anyway."""


def lifetime_drop(bill: Bill) -> LifetimeDrop | None:
    is_drop = (pl.col("previous_lifetime_seconds") == ONE_HOUR) & WRITE_LIFETIME.eq(FIVE_MINUTES)
    main = bill.local.lazy().filter(IS_MAIN).with_columns(is_drop=is_drop.fill_null(False))
    drops = main.filter("is_drop").select("session_id", "time").collect()
    if drops.is_empty():
        return None
    rewritten = pl.when(_AN_HOUR_WOULD_DO).then("lost_tokens").otherwise(0)
    written = (pl.col("cache_write_tokens") - pl.col("cache_write_1h_tokens") - rewritten).clip(0)
    since_drop = main.filter(pl.col("is_drop").cum_max().over("thread_id")).select(
        expiries=_AN_HOUR_WOULD_DO.sum(),
        expiries_usd=pl.col("excess_usd").filter(_AN_HOUR_WOULD_DO).sum(),
        cheaper_writes_usd=(written * (pl.col("cache_write_1h_rate") - pl.col("cache_write_rate"))).sum(),
    )
    return LifetimeDrop(drops, *since_drop.collect().row(0))

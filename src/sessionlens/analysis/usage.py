"""Tokens, cost and cache figures, in total or grouped by any keys."""

from collections.abc import Sequence
from typing import Any, get_args

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.blocks import with_blocks
from sessionlens.errors import UsageError
from sessionlens.model import KEYS, TOKEN_COLUMNS
from sessionlens.settings import Weekday

_TIME_KEYS = ("day", "week", "month", "block", "turn")
_COLUMNS_OF_KEY = {
    "session": ("session_id",),
    "turn": ("session_id", "turn"),
    "block": ("block", "source", "block_is_estimated"),
    "pr": ("project", "pr"),
}


def known_sum(column: str) -> pl.Expr:
    """A sum that is null, not zero, when no value is known."""
    return pl.when(pl.col(column).count() > 0).then(pl.col(column).sum()).alias(column)


def share(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """A quotient that is null where there is nothing to divide by."""
    return pl.when(whole > 0).then(part / whole)


_READ, _WRITTEN = pl.col("cache_read_tokens").sum(), pl.col("cache_write_tokens").sum()
_OTHER_DOLLARS = ("excess_usd", "avoidable_usd", "no_cache_usd")
MEASURES = (
    pl.len().cast(pl.Int64).alias("requests"),
    *map(known_sum, (*TOKEN_COLUMNS, "cache_write_1h_tokens", "cost_usd")),
    pl.col("cost_usd").null_count().cast(pl.Int64).alias("unpriced_requests"),
    share(_READ, _READ + _WRITTEN + pl.col("input_tokens").sum()).alias("hit_rate"),
    share(_READ, _WRITTEN).alias("read_write_ratio"),
    pl.col("cause").count().cast(pl.Int64).alias("misses"),
    pl.col("lost_tokens").sum(),
    # With nothing priced, a miss cost of zero would claim too much.
    *(pl.when(pl.col("cost_usd").count() > 0).then(known_sum(name)).alias(name) for name in _OTHER_DOLLARS),
)
"""What every group reports, under the request table's column names."""


def week_start(day: pl.Expr, first_weekday: Weekday) -> pl.Expr:
    """The first day of the week that holds a day."""
    days_in = (day.dt.weekday().cast(pl.Int32) + 6 - get_args(Weekday).index(first_weekday)) % 7
    return day - pl.duration(days=days_in)


def week_label(start: pl.Expr) -> pl.Expr:
    """2026-W53: the ISO week that holds most of the week that begins on a day."""
    return (start + pl.duration(days=3)).dt.strftime("%G-W%V")


def usage(bill: Bill, by: Sequence[str]) -> pl.DataFrame:
    """One row for each group: in order of time where the first key is one of time, else the costliest first."""
    if unknown := [key for key in by if key not in KEYS]:
        raise UsageError(f"{unknown[0]!r} is not a key. Use any of: {', '.join(KEYS)}.")
    if not by:
        return bill.requests.select(MEASURES)
    requests = (with_blocks(bill.local, bill) if "block" in by else bill.local).lazy()
    day = pl.col("time").dt.date()
    calendar = {"day": day, "week": week_start(day, bill.settings.week_start), "month": day.dt.month_start()}
    columns = key_columns(by)
    groups = requests.group_by(calendar[name].alias(name) if name in calendar else name for name in columns).agg(
        *MEASURES, first_time=pl.col("time").min()
    )
    leading = "first_time" if by[0] == "turn" else by[0]
    order = [pl.col(leading)] if by[0] in _TIME_KEYS else []
    ordered = groups.sort(*order, -pl.col("cost_usd"), *columns, nulls_last=True).drop("first_time")
    if "month" in by:
        ordered = ordered.with_columns(pl.col("month").dt.strftime("%Y-%m"))
    if "week" in by:
        ordered = ordered.with_columns(week=week_label(pl.col("week")), week_start="week")
    return ordered.collect()


def key_columns(by: Sequence[str]) -> list[str]:
    """The columns that identify a group."""
    return list(dict.fromkeys(column for key in by for column in _COLUMNS_OF_KEY.get(key, (key,))))


def totals(bill: Bill) -> dict[str, Any]:
    """The measures of the whole selection."""
    return usage(bill, ()).row(0, named=True)

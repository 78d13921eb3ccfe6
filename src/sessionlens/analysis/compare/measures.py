"""What is compared. Each measure is one sum over another, so that it can be put together from any set of sessions."""

from typing import Final, Literal, NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context.steps import steps_of
from sessionlens.analysis.usage import share
from sessionlens.model import MAIN_AGENT


class Measure(NamedTuple):
    label: str
    unit: Literal["dollars", "share", "tokens"]
    amount: pl.Expr
    per: pl.Expr
    usd_per_unit: pl.Expr
    """What a set of requests would cost more if the measure were higher by one."""
    priced_through: pl.Expr | None = None
    """The quantity that `usd_per_unit` refers to, where it is not the measure itself."""


_COST, _READ = pl.col("cost_usd"), pl.col("cache_read_tokens")
_UNREAD = pl.col("input_tokens") + pl.col("cache_write_tokens")
_UNREAD_USD = pl.col("input_usd") + pl.col("cache_write_usd")
_IS_PRICED = _COST.is_not_null()
_IS_TURN = pl.col("role") == "turn"
_IS_PRICED_CALL = _IS_PRICED & ~_IS_TURN
_IS_MAIN = (pl.col("agent") == MAIN_AGENT) & (pl.col("role") == "conversation")
_CALLS = _IS_PRICED_CALL.sum()
_TURNS = pl.struct("session_id", "turn").filter(_IS_PRICED).n_unique()
_SAVED_BY_READING = share((_UNREAD_USD - _UNREAD * pl.col("cache_read_rate")).sum(), _UNREAD.filter(_IS_PRICED).sum())
# The prefix comes first in the prompt, so it is read if anything is.
_PREFIX_RATE = pl.when(_READ > 0).then("cache_read_rate").otherwise(share(_UNREAD_USD, _UNREAD))

MEASURES: Final = {
    "cost_per_request": Measure("Cost per request", "dollars", _COST.filter(_IS_PRICED_CALL).sum(), _CALLS, _CALLS),
    "cost_per_turn": Measure("Cost per turn", "dollars", _COST.sum(), _TURNS, _TURNS),
    "hit_rate": Measure(
        "Hit rate",
        "share",
        _READ.sum(),
        (_READ + _UNREAD).sum(),
        _IS_PRICED.sum() * _SAVED_BY_READING,
        # The rate also falls when there is less to read, which costs nothing. Only what goes unread is paid for.
        priced_through=_UNREAD.mean(),
    ),
    "fixed_prefix": Measure(
        "Fixed prefix",
        "tokens",
        pl.col("prefix_tokens").sum(),
        pl.col("prefix_tokens").count(),
        _PREFIX_RATE.filter(_IS_MAIN).sum(),
    ),
    "miss_cost": Measure("Miss cost", "dollars", pl.col("avoidable_usd").sum(), _CALLS, _CALLS),
}


def measurable(bill: Bill) -> pl.DataFrame:
    """The selected requests, with `prefix_tokens` on each cold start of a main conversation.

    Whole turns come with no session, so one person's day of them stands in for one.
    """
    day = pl.col("time").dt.convert_time_zone(bill.timezone).dt.date()
    sitting = pl.concat_str("session_id", "person", day, separator=" ", ignore_nulls=True)
    requests = bill.requests.with_columns(session_id=pl.when(_IS_TURN).then(sitting).otherwise("session_id"))
    is_cold = _IS_MAIN & pl.col("previous_id").is_null() & pl.col("forked_from").is_null()
    starts = steps_of(bill).requests.filter(is_cold, pl.col("context") > 0)
    # Where nothing tells the first prompt from the prefix, it counts as part of it.
    prefix = pl.when(pl.col("fixed_tokens") > 0).then("fixed_tokens").otherwise("context")
    prefixes = starts.select("request_id", prefix_tokens=prefix)
    return requests.join(prefixes, on="request_id", how="left", maintain_order="left")


def by_session(requests: pl.DataFrame) -> pl.DataFrame:
    """For each session, the `<measure>_amount` and `<measure>_per` of every measure."""
    sums = {f"{name}_{part}": getattr(each, part) for name, each in MEASURES.items() for part in ("amount", "per")}
    sessions = requests.group_by("session_id", maintain_order=True)
    return sessions.agg(**{name: value.cast(pl.Float64) for name, value in sums.items()})

"""What is compared. Each measure is one sum over another, so that it can be put together from any set of sessions."""

from typing import Final, Literal, NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context.steps import steps_of
from sessionlens.analysis.fixed_prefix import IS_COLD_START, UNREAD_TOKENS, UNREAD_USD, USD_PER_PREFIX_TOKEN
from sessionlens.analysis.usage import share
from sessionlens.reconcile.roles import IS_TURN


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
_IS_PRICED = _COST.is_not_null()
_IS_PRICED_CALL = _IS_PRICED & ~IS_TURN
_CALLS = _IS_PRICED_CALL.sum()
_TURNS = pl.struct("session_id", "turn").filter(_IS_PRICED).n_unique()
_SAVED_BY_READING = share(
    (UNREAD_USD - UNREAD_TOKENS * pl.col("cache_read_rate")).sum(), UNREAD_TOKENS.filter(_IS_PRICED).sum()
)

MEASURES: Final = {
    "cost_per_request": Measure("Cost per request", "dollars", _COST.filter(_IS_PRICED_CALL).sum(), _CALLS, _CALLS),
    "cost_per_turn": Measure("Cost per turn", "dollars", _COST.sum(), _TURNS, _TURNS),
    "hit_rate": Measure(
        "Hit rate",
        "share",
        _READ.sum(),
        (_READ + UNREAD_TOKENS).sum(),
        _IS_PRICED.sum() * _SAVED_BY_READING,
        # The rate also falls when there is less to read, which costs nothing. Only what goes unread is paid for.
        priced_through=UNREAD_TOKENS.mean(),
    ),
    "fixed_prefix": Measure(
        "Fixed prefix",
        "tokens",
        pl.col("prefix_tokens").sum(),
        pl.col("prefix_tokens").count(),
        USD_PER_PREFIX_TOKEN,
    ),
    "miss_cost": Measure("Miss cost", "dollars", pl.col("avoidable_usd").sum(), _CALLS, _CALLS),
}


def measurable(bill: Bill) -> pl.DataFrame:
    """The selected requests, with `prefix_tokens` on each cold start of a main conversation.

    Whole turns come with no session, so one person's day of them stands in for one.
    """
    day = pl.col("time").dt.convert_time_zone(bill.timezone).dt.date()
    sitting = pl.concat_str("session_id", "person", day, separator=" ", ignore_nulls=True)
    requests = bill.requests.with_columns(session_id=pl.when(IS_TURN).then(sitting).otherwise("session_id"))
    steps = steps_of(bill).requests.filter(pl.col("context") > 0)
    # Where nothing tells the first prompt from the prefix, it counts as part of it.
    prefix = pl.when(pl.col("fixed_tokens") > 0).then("fixed_tokens").otherwise("context")
    prefixes = steps.select("request_id", prefix_tokens=prefix)
    measured = requests.join(prefixes, on="request_id", how="left", maintain_order="left")
    return measured.with_columns(prefix_tokens=pl.when(IS_COLD_START).then("prefix_tokens"))


def by_session(requests: pl.DataFrame) -> pl.DataFrame:
    """For each session, the `<measure>_amount` and `<measure>_per` of every measure."""
    sums = {f"{name}_{part}": getattr(each, part) for name, each in MEASURES.items() for part in ("amount", "per")}
    sessions = requests.group_by("session_id", maintain_order=True)
    return sessions.agg(**{name: value.cast(pl.Float64) for name, value in sums.items()})

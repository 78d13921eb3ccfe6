"""Sessions and their parts: turns, subagents, and the client's own total."""

from typing import NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.usage import MEASURES, share
from sessionlens.pricing.columns import short_models
from sessionlens.reconcile.roles import IS_MAIN

_SHARE_OF_BILL = share(pl.col("cost_usd"), pl.col("cost_usd").sum()).alias("share_of_bill")
_SPAN = (pl.col("time").min().alias("first_time"), pl.col("context_tokens").max().alias("peak_context_tokens"))


def sessions(bill: Bill) -> pl.DataFrame:
    """One row for each session, the costliest first."""
    rows = bill.local.lazy().group_by("session_id").agg(pl.col("source", "project").first(), *_SPAN, *MEASURES)
    titled = rows.join(bill.sessions.select("session_id", "title"), on="session_id", how="left")
    return _costliest_first(titled.collect(), "session_id")


def turns(bill: Bill) -> pl.DataFrame:
    """One row for each turn of one session, the costliest first."""
    return _costliest_first(bill.local.group_by("turn").agg(*_SPAN, *MEASURES), "turn")


def agents(bill: Bill) -> pl.DataFrame:
    """One row for each type of subagent, the costliest first. Shares are of the whole bill."""
    rows = bill.local.group_by("agent").agg(
        *MEASURES,
        runs=pl.col("thread_id").n_unique(),
        model=pl.col("model").mode().sort().first(),
        is_summary=(pl.col("role") == "compaction").all(),
    )
    return _costliest_first(rows, "agent").filter(~IS_MAIN, ~pl.col("is_summary")).drop("is_summary")


def by_model(bill: Bill) -> pl.DataFrame:
    """One row for each model, however the agents spell it, the costliest first."""
    return _costliest_first(bill.requests.group_by(short_models(bill.requests["model"])).agg(MEASURES), "model")


def _costliest_first(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    return rows.with_columns(_SHARE_OF_BILL).sort("cost_usd", key, descending=[True, False], nulls_last=True)


class ClientTotal(NamedTuple):
    """The client's own figure for a session, beside ours for the same calls."""

    client_usd: float
    logged_usd: float
    inherited_usd: float
    """The part of `logged_usd` that a fork's parent spent, and that the client carries over."""
    unlogged_models: list[str]
    """Models that the client paid for, and that no logged request used."""
    has_unpriced: bool
    """Then `logged_usd` is incomplete, and the gap says nothing about unlogged calls."""


def client_total(bill: Bill, session_id: str) -> ClientTotal | None:
    facts = bill.sessions.filter(pl.col("session_id") == session_id).drop_nulls("client_total_usd").collect()
    if facts.is_empty():
        return None
    own = bill.everything.filter(pl.col("session_id") == session_id)
    inherited, fork, has_unpriced = 0.0, own, own["cost_usd"].has_nulls()
    visited = {session_id}
    while not (parent := _fork_point(bill, fork)).is_empty() and parent["session_id"][0] not in visited:
        visited.add(parent["session_id"][0])
        is_earlier = (pl.col("session_id") == parent["session_id"][0]) & (pl.col("time") <= parent["time"][0])
        fork = bill.everything.filter(is_earlier)
        inherited += float(fork["cost_usd"].sum())
        has_unpriced |= fork["cost_usd"].has_nulls()
    used = {bill.prices.spelling(model).name for model in own["model"].drop_nulls().unique()}
    unlogged = [model for model in facts["client_models"][0].split() if bill.prices.spelling(model).name not in used]
    logged = float(own["cost_usd"].sum()) + inherited
    return ClientTotal(facts["client_total_usd"][0], logged, inherited, unlogged, has_unpriced)


def _fork_point(bill: Bill, session: pl.DataFrame) -> pl.DataFrame:
    """The request in another session that this one's main thread continues, if any."""
    continued = session.filter(IS_MAIN, "follows_other_thread")["previous_id"].head(1)
    return bill.everything.filter(pl.col("request_id").is_in(continued.to_list()))

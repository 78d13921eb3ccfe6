"""Which of the records of one call is kept. The choice never depends on the order in which files were read."""

from datetime import timedelta

import polars as pl

from sessionlens.model import MAIN_AGENT, REPLAY_KEY


def without_copies(candidates: pl.DataFrame) -> pl.DataFrame:
    """One row for each call, in order of time. Calls at the same moment keep their order in their thread."""
    rows = candidates.with_row_index("row").lazy()
    if candidates["may_replay"].count():
        rows = rows.join(_replayed(rows), on="row", how="anti")
    if 0 < (candidates["role"] == "turn").sum() < candidates.height:
        rows = rows.join(_itemised(rows), on="row", how="anti")
    kept = rows.select("row", "time", "thread_id")
    if candidates["request_id"].hash().n_unique() < candidates.height:
        contested = pl.col("request_id").is_duplicated()
        kept = pl.concat([rows.filter(~contested).select("row", "time", "thread_id"), _winners(rows, contested)])
    found = kept.collect()
    is_in_order = found["time"].is_sorted() and found["time"].diff().min() != timedelta(0)
    if is_in_order and found.height == candidates.height and found["row"].is_sorted():
        return candidates  # which spares a copy of every column
    return candidates[found.sort("time", "thread_id", "row")["row"]]


def replay_notes(candidates: pl.DataFrame) -> pl.LazyFrame:
    """A note for each thread whose replay had to be told by its timing."""
    return (
        _without_parent(candidates.lazy())
        .group_by("source", "thread_id")
        .len()
        .select(
            "source",
            path="thread " + pl.col("thread_id"),
            kind=pl.lit("note"),
            message=pl.format(
                "is a fork whose parent's log was not read; its first {} requests were estimated from their timing "
                "to be the parent's, and left out",
                "len",
            ),
        )
    )


def _winners(rows: pl.LazyFrame, contested: pl.Expr) -> pl.LazyFrame:
    preferences = {
        "output": -pl.col("output_tokens"),
        "export": pl.col("is_export"),
        "copy": pl.col("is_copy"),
        "placeless": pl.col("folder").is_null(),
        "subagent": pl.col("agent") != MAIN_AGENT,
        "partial": pl.col("output_is_partial"),
        # With nothing to mark a copy, the original is the session that stopped: its copy went on.
        "session_end": pl.col("time").max().over("session_id"),
        "session": pl.col("session_id"),
        "thread": pl.col("thread_id"),
        # Of two states of one file, the longer knows more.
        "file_end": -pl.col("time").max().over("file_id").cast(pl.Int64),
        "history": pl.col("is_history"),
        "file": pl.col("file_id"),
    }
    return (
        rows.select("row", "request_id", "time", "thread_id", **preferences)
        .filter(contested)
        .sort(*preferences, nulls_last=True)
        .unique("request_id", keep="first")
        .select("row", "time", "thread_id")
    )


def _itemised(rows: pl.LazyFrame) -> pl.LazyFrame:
    """The sums of many calls whose calls another file gives one by one."""
    calls = rows.filter(pl.col("role") == "conversation").select("session_id", call_time="time").sort("call_time")
    sums = rows.filter(pl.col("role") == "turn").select("row", "session_id", "start", "time").sort("time")
    latest = sums.join_asof(calls, left_on="time", right_on="call_time", by="session_id", check_sortedness=False)
    return latest.filter(pl.col("call_time") >= pl.col("start")).select("row")


def _replayed(rows: pl.LazyFrame) -> pl.LazyFrame:
    """The rows that repeat a parent's calls. The parent's own replays count, which covers its ancestors."""
    parents = rows.select(*REPLAY_KEY, may_replay="thread_id", parent_time="time")
    matched = (
        rows.filter(pl.col("may_replay").is_not_null() & (pl.col("may_replay") != pl.col("thread_id")))
        .join(parents, on=["may_replay", *REPLAY_KEY])
        .filter(pl.col("parent_time") <= pl.col("time"))
    )
    return pl.concat([matched.select("row"), _without_parent(rows).select("row")])


def _without_parent(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Rows that look replayed, from a thread of which no log was read. An export has no running totals to match."""
    logged_threads = rows.filter(pl.col("running_tokens").is_not_null()).select(may_replay="thread_id")
    return rows.filter("looks_replayed").join(logged_threads, on="may_replay", how="anti")

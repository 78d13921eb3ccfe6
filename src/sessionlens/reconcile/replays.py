"""A fork's unmarked repeats of its parent's calls."""

import polars as pl

from sessionlens.model import REPLAY_KEY


def replayed(rows: pl.LazyFrame) -> pl.LazyFrame:
    """The rows that repeat a parent's calls. The parent's own replays count, which covers its ancestors."""
    parents = rows.select(*REPLAY_KEY, may_replay="thread_id", parent_time="time")
    matched = (
        rows.filter(pl.col("may_replay").is_not_null() & (pl.col("may_replay") != pl.col("thread_id")))
        # A subagent that is no fork can equal its parent's first call by chance, so its timing must agree too.
        .filter(pl.col("forked_from").is_not_null() | pl.col("looks_replayed"))
        .join(parents, on=["may_replay", *REPLAY_KEY])
        .filter(pl.col("parent_time") <= pl.col("time"))
    )
    return pl.concat([matched.select("row"), _without_parent(rows).select("row")])


def replay_notes(candidates: pl.DataFrame) -> pl.LazyFrame:
    """A note for each thread whose replay had to be told by its timing."""
    return (
        _without_parent((candidates if candidates["looks_replayed"].any() else candidates.clear()).lazy())
        .group_by("source", "thread_id")
        .agg(pl.len(), pl.col("session_id").min())
        .select(
            *("source", "session_id", "thread_id"),
            path="thread " + pl.col("thread_id"),
            kind=pl.lit("note"),
            message=pl.format(
                "is a fork whose parent's log was not read; its first {} requests were estimated from their timing "
                "to be the parent's, and left out",
                "len",
            ),
        )
    )


def _without_parent(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Rows that look replayed, from a thread of which no log was read. An export has no running totals to match."""
    logged_threads = rows.filter(pl.col("running_tokens").is_not_null()).select(may_replay="thread_id")
    return rows.filter("looks_replayed").join(logged_threads, on="may_replay", how="anti")

"""Which of the records of one call is kept. The choice never depends on the order in which files were read."""

from datetime import timedelta

import polars as pl

from sessionlens.model import REPLAY_KEY, TOKEN_COLUMNS
from sessionlens.reconcile.roles import IS_CONVERSATION, IS_MAIN, IS_TURN


def without_copies(candidates: pl.DataFrame) -> pl.DataFrame:
    """One row for each call, in order of time. Calls at the same moment keep their order in their thread."""
    rows = candidates.with_row_index("row")
    is_kept = pl.repeat(True, rows.height, eager=True)
    if rows["may_replay"].count():
        is_kept.scatter(_replayed(rows.lazy()).collect()["row"], False)
    if 0 < (rows["role"] == "turn").sum() < rows.height:
        is_kept.scatter(_itemised(rows.lazy()).collect()["row"], False)
    if rows["time_step_seconds"].count():
        is_kept.scatter(_rounded_off(rows), False)
    is_kept.scatter(_outranked(rows, is_kept & is_repeated(rows["request_id"])), False)
    if is_kept.all() and (rows["time"] > rows["time"].shift()).all():
        return candidates
    order = rows.select("row", "time", "thread_id").filter(is_kept).sort("time", "thread_id", "row")["row"]
    return candidates.rechunk()[order]


def is_repeated(ids: pl.Series) -> pl.Series:
    """True for every id that occurs twice, and very rarely for another. Sorted hashes tell that far faster."""
    hashes = ids.hash()
    ordered = hashes.sort()
    return hashes.is_in(ordered.filter(ordered == ordered.shift()).implode())


def replay_notes(candidates: pl.DataFrame) -> pl.LazyFrame:
    """A note for each thread whose replay had to be told by its timing."""
    return (
        _without_parent((candidates if candidates["looks_replayed"].any() else candidates.clear()).lazy())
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


def _outranked(rows: pl.DataFrame, is_contested: pl.Series) -> pl.Series:
    """The contested rows that are not the best record of their call."""
    contested = rows.filter(is_contested)
    if contested.is_empty():
        return contested["row"]
    for key, end in (("session_id", "session_end"), ("file_id", "file_end")):
        theirs = rows.select(key, "time").filter(pl.col(key).is_in(contested[key].unique().implode()))
        contested = contested.join(theirs.group_by(key).agg(pl.col("time").max().alias(end)), on=key)
    preferences = {
        "output": -pl.col("output_tokens"),
        "export": pl.col("is_export"),
        "copy": pl.col("is_copy"),
        "placeless": pl.col("folder").is_null(),
        "subagent": ~IS_MAIN,
        "partial": pl.col("output_is_partial"),
        # With nothing to mark a copy, the original is the session that stopped: its copy went on.
        "session_end": pl.col("session_end"),
        "session": pl.col("session_id"),
        "thread": pl.col("thread_id"),
        # Of two states of one file, the longer knows more.
        "file_end": -pl.col("file_end").cast(pl.Int64),
        "history": pl.col("is_history"),
        "file": pl.col("file_id"),
    }
    ranked = contested.select("row", "request_id", **preferences).sort(*preferences, "row", nulls_last=True)
    return ranked.filter(~pl.col("request_id").is_first_distinct())["row"]


def _itemised(rows: pl.LazyFrame) -> pl.LazyFrame:
    """The sums of many calls whose calls another file gives one by one."""
    calls = rows.filter(IS_CONVERSATION).select("session_id", call_time="time").sort("call_time")
    sums = rows.filter(IS_TURN).select("request_id", "session_id", "start", "time").sort("time")
    latest = sums.join_asof(calls, left_on="time", right_on="call_time", by="session_id", check_sortedness=False)
    # A fork holds a copy of its parent's sums, under its own session.
    itemised = latest.filter(pl.col("call_time") >= pl.col("start"))
    return rows.join(itemised, on="request_id", how="semi").select("row")


def _rounded_off(rows: pl.DataFrame) -> pl.Series:
    """The rows with a rounded time, and so another id, of which another file has a finer record."""
    key = ["source", "model", *TOKEN_COLUMNS]
    step, person, their_person = pl.col("time_step_seconds"), pl.col("person"), pl.col("person_right")
    known = (
        rows[["row", "file_id", "request_id", "time", "person", "time_step_seconds", *key]]
        .with_columns(pl.col("model").str.to_lowercase(), step.fill_null(0))
        .drop_nulls(key)
        .sort("time")
    )
    pairs = pl.concat(
        known.filter(step == own).join_asof(
            known.filter(step < own),
            on="time",
            by=key,
            strategy="nearest",
            tolerance=timedelta(seconds=own),
            check_sortedness=False,
        )
        for own in rows["time_step_seconds"].drop_nulls().unique()
    )
    return pairs.filter(
        pl.col("file_id") != pl.col("file_id_right"),
        pl.col("request_id") != pl.col("request_id_right"),
        (person.str.to_lowercase() == their_person.str.to_lowercase()).fill_null(True),
    )["row"]


def _replayed(rows: pl.LazyFrame) -> pl.LazyFrame:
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


def _without_parent(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Rows that look replayed, from a thread of which no log was read. An export has no running totals to match."""
    logged_threads = rows.filter(pl.col("running_tokens").is_not_null()).select(may_replay="thread_id")
    return rows.filter("looks_replayed").join(logged_threads, on="may_replay", how="anti")

"""Which of the records of one call is kept. The choice never depends on the order in which files were read."""

import polars as pl

from sessionlens.reconcile.replays import replayed
from sessionlens.reconcile.roles import IS_CONVERSATION, IS_MAIN, IS_TURN
from sessionlens.reconcile.rounding import rounded_off


def kept_rows(candidates: pl.DataFrame) -> pl.Series:
    """The number of one row for each call, in order of time. Calls at one moment keep their order in their thread."""
    rows = candidates.with_row_index("row")
    is_kept = pl.repeat(True, rows.height, eager=True)
    if rows["may_replay"].count():
        is_kept.scatter(replayed(rows.lazy()).collect()["row"], False)
    if 0 < (rows["role"] == "turn").sum() < rows.height:
        is_kept.scatter(_itemised(rows.lazy()).collect()["row"], False)
    if rows["time_step_seconds"].count():
        is_kept.scatter(rounded_off(rows), False)
    is_kept.scatter(_outranked(rows, is_kept & is_repeated(rows["request_id"])), False)
    if is_kept.all() and (rows["time"] > rows["time"].shift()).all():
        return rows["row"]
    return rows.select("row", "time", "thread_id").filter(is_kept).sort("time", "thread_id", "row")["row"]


def is_repeated(ids: pl.Series) -> pl.Series:
    """True for every id that occurs twice, and very rarely for another. Sorted hashes tell that far faster."""
    hashes = ids.hash()
    ordered = hashes.sort()
    return hashes.is_in(ordered.filter(ordered == ordered.shift()).implode())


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
        "uncharged": pl.col("charged_usd").is_null(),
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

"""What each request needs to know of those before it. An export carries these columns, so its rows stand alone."""

import polars as pl

from sessionlens.reconcile.roles import IS_CONVERSATION, IS_MAIN
from sessionlens.reconcile.threads import so_far

LINK_COLUMNS = (
    *("turn", "idle_seconds", "follows_other_thread"),
    *("previous_model", "previous_tier", "previous_effort", "previous_version"),
    "previous_context_tokens",
    "previous_cached_tokens",  # its reads and writes
    "previous_lifetime_seconds",  # that of the latest write up to it
    "previous_hour_tokens",  # where its one-hour writes end, if five-minute ones follow them
    "previous_turn_tokens",  # the context with which its turn began
    "opening_tokens",  # the context of the thread's first request
    "floor_tokens",  # the shortest part of that opening which the thread has read on its own before
    "repeats_a_read",  # the thread has read exactly this much before
)

_WRITTEN, _FOR_AN_HOUR = pl.col("cache_write_tokens"), pl.col("cache_write_1h_tokens")
_HOUR_END = pl.when((_FOR_AN_HOUR > 0) & (_FOR_AN_HOUR < _WRITTEN)).then(
    pl.col("cache_read_tokens") - pl.col("reread_tokens") + _FOR_AN_HOUR
)
_TURN = (pl.col("opens_turn") & IS_MAIN).cum_sum().clip(1)
_MAIN_TURN = _TURN.over("session_id")


def linked(requests: pl.DataFrame) -> pl.DataFrame:
    """Add LINK_COLUMNS to requests that are in order of time, and point `previous_id` at rows that were kept."""
    if requests.height > 1 and (requests["role"] == "turn").all() and "turn" not in requests.columns:
        # Whole turns have no predecessors, so one row shows what every row gets, and nothing need be joined.
        first = linked(requests.head(1)).select(LINK_COLUMNS)
        same = (pl.lit(column.item(), column.dtype).alias(column.name) for column in first)
        is_one_session = requests.select((pl.col("session_id") == requests["session_id"].first()).all()).item()
        return requests.with_columns(same).with_columns(turn=(_TURN if is_one_session else _MAIN_TURN).cast(pl.Int64))
    cached = pl.col("cache_read_tokens") + pl.col("cache_write_tokens")
    rows = requests.with_row_index("row").with_columns(
        thread=pl.col("row").first().over("thread_id"),
        cached=pl.min_horizontal(pl.when(~pl.col("writes_are_unlogged")).then(cached), "context_tokens"),
    )
    history = so_far(rows)
    last_in_thread = history["last_in_thread"]
    previous = _previous_rows(rows, last_in_thread)
    thread = pl.col("thread")

    def before(value: pl.Expr | str) -> pl.Expr:
        return (pl.col(value) if isinstance(value, str) else value).gather(previous)

    # The requests that a rewind cuts off read the same prefix, and so renewed it.
    renewed = pl.col("start").gather(
        pl.max_horizontal(pl.when(before("thread") == thread).then(last_in_thread), previous)
    )
    links = rows.with_columns(main_turn=_MAIN_TURN).select(
        previous_id=pl.coalesce(before("request_id"), "previous_id"),
        # A subagent belongs to the turn that started it, however long it runs.
        turn=pl.when(IS_MAIN).then("main_turn").otherwise(pl.col("main_turn").gather(thread)).cast(pl.Int64),
        idle_seconds=((pl.col("start") - renewed).dt.total_microseconds() / 1e6).clip(0),
        follows_other_thread=before("thread") != thread,
        previous_model=before("model"),
        previous_tier=before("tier"),
        previous_effort=before("effort"),
        previous_version=before("version"),
        previous_context_tokens=before("context_tokens"),
        previous_cached_tokens=before("cached"),
        previous_lifetime_seconds=history["lifetime"].gather(previous),
        previous_hour_tokens=before(_HOUR_END),
        previous_turn_tokens=history["turn_tokens"].gather(previous),
        opening_tokens=pl.col("context_tokens").gather(thread),
        floor_tokens=history["floor_tokens"],
        repeats_a_read=history["repeats_a_read"],
    )
    return requests.with_columns(
        pl.when("is_export").then(column.name).otherwise(column) if column.name in requests.columns else column
        for column in links
    )


def _previous_rows(rows: pl.DataFrame, last_in_thread: pl.Series) -> pl.Series:
    """The row of each request's predecessor: the one that it names, or else the one at which its thread forked."""
    # Nearly always that is the row before it in its thread, which is cheaper to confirm than any id is to look up.
    previous = last_in_thread.clone()
    is_other = rows["previous_id"].ne_missing(rows["request_id"].gather(previous))
    named = rows.select("row", "previous_id").filter(is_other)
    by_id = rows.select(previous_id="request_id", previous="row").filter(
        pl.col("previous_id").is_in(named["previous_id"].implode())
    )
    named = named.join(by_id, on="previous_id", how="left", maintain_order="left")
    previous.scatter(named["row"], named["previous"])
    forks = rows.select("row", "start", "forked_from", "running_tokens", "context_tokens", "output_tokens").filter(
        previous.is_null() & pl.col("forked_from").is_not_null()
    )
    if forks.is_empty():
        return previous
    parents = rows.select("time", "role", forked_from="thread_id", total_before="running_tokens", parent="row").filter(
        pl.col("forked_from").is_in(forks["forked_from"].unique().implode()), IS_CONVERSATION
    )
    # A fork whose total continues its parent's shows where it branched off. Any other is taken from the tip.
    exact = forks.with_columns(
        total_before=pl.col("running_tokens") - pl.col("context_tokens") - pl.col("output_tokens")
    ).join(parents, on=["forked_from", "total_before"])
    at_tip = forks.sort("start").join_asof(
        parents, left_on="start", right_on="time", by="forked_from", check_sortedness=False
    )
    found = pl.concat([exact.select("row", "parent"), at_tip.select("row", "parent")])
    found = found.filter(pl.col("parent") < pl.col("row")).unique("row", keep="first").sort("row")
    return previous.scatter(found["row"], found["parent"])

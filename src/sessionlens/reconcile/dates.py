"""Times that no agent can have logged."""

from datetime import UTC, datetime

import polars as pl

_EARLIEST, _LATEST = datetime(2000, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)


def is_plausible(time: str) -> pl.Expr:
    return pl.col(time).is_between(_EARLIEST, _LATEST)


def dated(requests: pl.DataFrame) -> tuple[pl.DataFrame, pl.LazyFrame]:
    """The requests that can be placed in time, and so priced, and a problem for each session that has others."""
    if requests.select((is_plausible("time") & is_plausible("start")).all()).item():
        return requests, pl.LazyFrame()
    start = pl.when(is_plausible("start")).then("start").otherwise("time")
    undated = requests.lazy().filter(~is_plausible("time"))
    problems = (
        undated.group_by("source", "session_id")
        .agg(pl.len(), pl.col("thread_id").min())
        .select(
            *("source", "session_id", "thread_id"),
            path="session " + pl.col("session_id"),
            kind=pl.lit("damaged"),
            message=pl.format("has requests with an impossible date, which were left out: {}", "len"),
        )
    )
    return requests.with_columns(start=start).filter(is_plausible("time")), problems

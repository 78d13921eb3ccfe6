"""Which requests count towards which window. One request counts towards a window of each limit that it draws on."""

from typing import Final, Literal

import polars as pl

from sessionlens.analysis.limits.windows import DRIFT, LIMIT

MAY_USE_LIMIT: Final = (pl.col("billing") != "metered") & ~pl.col("is_export")
"""An export carries no readings, and may be someone else's."""
_TIME = pl.col("time")


def members_of(windows: pl.DataFrame, readings: pl.DataFrame, requests: pl.DataFrame) -> pl.DataFrame:
    """`window_id` and `row`, the request's place in `requests`, with its `time` and `cost_usd`; in order of time."""
    own = (
        requests.select("source", "session_id", "model", "time", "cost_usd", "billing", "is_export")
        .with_row_index("row")
        .filter(MAY_USE_LIMIT)
    )
    limits_read = _limits_read(readings, own)
    own = own.join(limits_read, on=["session_id", "model"], how="left", maintain_order="left")
    columns = ("window_id", "row", "time", "cost_usd")
    found = [own.clear().with_columns(window_id=pl.lit(None, pl.Int64)).select(columns)]
    for (source, limit_id, _), of_limit in windows.group_by(LIMIT):
        drawing = own.filter(pl.col("source") == source, _draws_on(limit_id))
        found.append(_assigned(drawing, of_limit, readings).select(columns))
    return pl.concat(found).sort("time", "row", "window_id")


def _limits_read(readings: pl.DataFrame, requests: pl.DataFrame) -> pl.DataFrame:
    """For each model of each session, the limits whose percentages came back with its requests."""
    return (
        readings.filter(~pl.col("rejected"))
        .select("session_id", "time", "limit_id")
        .join_asof(requests.select("session_id", "time", "model"), on="time", by="session_id", check_sortedness=False)
        .group_by("session_id", "model")
        .agg(limits_read=pl.col("limit_id").unique())
    )


def _draws_on(limit_id: str) -> pl.Expr:
    """A limit with a suffix, as in `claude_opus`, is for some models only."""
    _, _, scope = limit_id.partition("_")
    was_read = pl.col("limits_read").list.contains(limit_id)
    return was_read | pl.col("model").str.contains(scope, literal=True) if scope else was_read.fill_null(True)


def _assigned(requests: pl.DataFrame, windows: pl.DataFrame, readings: pl.DataFrame) -> pl.DataFrame:
    """Windows overlap after an early reset, or with two accounts. Then a session's own readings decide."""
    bounds = windows.select("window_id", "opens_at", "ends_at", "window_minutes").sort("opens_at")
    marks = readings.select("window_id", "session_id", "time").join(bounds, on="window_id", maintain_order="left")
    times = requests.select("session_id", "time")

    def beside(strategy: Literal["forward", "backward"]) -> pl.DataFrame:
        return times.join_asof(marks, on="time", by="session_id", strategy=strategy, check_sortedness=False)

    following = beside("forward")
    latest_opened = times.join_asof(bounds, left_on="time", right_on="opens_at", check_sortedness=False)
    is_inside = _TIME.is_between("opens_at", "ends_at", closed="left")
    is_just_before = _TIME.is_between(pl.col("opens_at") - DRIFT, "opens_at")
    tries = (
        (following, is_inside),
        (beside("backward"), is_inside),
        (latest_opened, is_inside),
        (following, is_just_before),
    )
    choices = [frame.select(pl.when(fits).then("window_id")).to_series() for frame, fits in tries]
    return requests.with_columns(window_id=pl.coalesce(choices)).drop_nulls("window_id")

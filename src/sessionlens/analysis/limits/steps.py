"""A window as a staircase: each rise of its percentage, beside the requests made since the rise before.

Readings are whole percents, so a single one is up to a point off. The moment at which one ticks over is not.
"""

from typing import Final

import polars as pl

from sessionlens.analysis.limits.windows import FULL, LIMIT

FEWEST_STEPS: Final = 3
_ROUNDING_POINTS: Final = 1
_LEEWAY: Final = 2
"""A rise can be this many times what its requests usually take, and still be theirs."""

LOGGED_AT: Final = pl.col("time").dt.truncate("1s")
"""A request's time, for comparing with readings, some of which have whole seconds only."""
_RISE, _COST = pl.col("rise"), pl.col("cost_usd")


def steps_of(windows: pl.DataFrame, readings: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """One row for each window's first reading and for each new high, in order of time.

    A lower reading after a higher one is stale, as when it comes from a slower session, and is no step.
    """
    level = pl.col("used_percent")
    highs = (
        readings.drop_nulls("used_percent")
        .group_by("window_id", "time")
        .agg(level.max())
        .sort("time", "window_id")
        .filter((level > level.cum_max().shift(fill_value=-1)).over("window_id"))
        .with_columns(
            rise=(level - level.shift(fill_value=0)).over("window_id"), step=pl.int_range(pl.len()).over("window_id")
        )
    )
    behind = (
        members.with_columns(LOGGED_AT)
        .join_asof(highs, on="time", by="window_id", strategy="forward", check_sortedness=False)
        .group_by("window_id", "step")
        .agg(_COST.sum(), requests=pl.len(), unpriced=_COST.null_count())
    )
    return (
        highs.join(behind, on=["window_id", "step"], how="left", maintain_order="left")
        .with_columns(pl.col("cost_usd", "requests", "unpriced").fill_null(0))
        .join(windows.select("window_id", *LIMIT), on="window_id", maintain_order="left")
    )


def with_samples(steps: pl.DataFrame) -> pl.DataFrame:
    """Mark with `is_sample` the steps that show what a point is worth."""
    # The first reading lies somewhere within its point, and the last point may be overshot.
    is_whole = (pl.col("step") >= 2) & (pl.col("used_percent") < FULL) & (pl.col("unpriced") == 0)
    worth = pl.when(is_whole, _COST > 0).then(_COST / _RISE)
    typical = pl.when(worth.count() >= FEWEST_STEPS).then(worth.median())
    rough = steps.with_columns(usd_per_percent=pl.coalesce(typical.over("window_id"), typical.over(LIMIT)))
    # Requests that left the percentage all but still, now and at the next step, were paid for in some other way.
    shown = _RISE + _RISE.shift(-1, fill_value=FULL).over("window_id")
    has_moved = _COST / pl.col("usd_per_percent") <= _ROUNDING_POINTS + _LEEWAY * shown
    is_sample = (is_whole & (pl.col("unexplained_percent") == 0) & has_moved).fill_null(False)
    return with_unexplained(rough).with_columns(is_sample=is_sample).drop("usd_per_percent", "unexplained_percent")


def with_unexplained(steps: pl.DataFrame) -> pl.DataFrame:
    """Add `unexplained_percent`: of a rise far beyond what its requests take at `usd_per_percent`, the part beyond.

    With no such rate, only a rise with no request at all behind it is unexplained.
    """
    expected = (
        pl.when(pl.col("requests") == 0).then(0.0).when(pl.col("unpriced") == 0).then(_COST / pl.col("usd_per_percent"))
    )
    # Readings lag, so what the last step's requests did not show yet can show now.
    overdue = (pl.col("expected") - _RISE).clip(0).shift().over("window_id").fill_null(0)
    accounted = pl.col("expected") + overdue
    has_no_cause = pl.col("requests").cum_sum().over("window_id") == 0
    is_jump = has_no_cause | (_ROUNDING_POINTS + _LEEWAY * accounted < _RISE)
    return (
        steps.with_columns(expected=expected)
        .with_columns(unexplained_percent=pl.when(is_jump).then(_RISE - accounted).otherwise(0.0))
        .drop("expected")
    )

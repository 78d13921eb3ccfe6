"""From readings to windows. A window is known by its limit and by the time at which it resets."""

from datetime import timedelta
from typing import Final

import polars as pl

FULL: Final = 100
FIVE_HOURS: Final = 300
WEEK: Final = 10_080
"""Lengths of windows, in minutes."""
LIMIT: Final = ("source", "limit_id", "window_minutes")
"""The columns that identify a limit."""

LENGTH: Final = pl.duration(minutes="window_minutes")
DRIFT: Final = pl.min_horizontal(LENGTH / 20, timedelta(hours=1))
"""How far apart two resets of one window can be: 15 minutes for five hours, an hour for a week."""

_LONGEST_MINUTES: Final = 366 * 24 * 60
_SLIDE: Final = timedelta(minutes=2)
_NEARLY_FULL: Final = 90
_PERCENT, _RESET, _TIME = pl.col("used_percent"), pl.col("resets_at"), pl.col("time")


def in_windows(readings: pl.DataFrame, requests: pl.DataFrame) -> pl.DataFrame:
    """The readings that belong to a window, in order of time, each with its `window_id`."""
    readings = _with_lengths(_without_echoes(readings))
    is_dated = _RESET.is_not_null() & pl.col("window_minutes").is_not_null()
    dated = _by_reset(readings.filter(is_dated, _PERCENT.is_not_null()))
    refusals = _placed_refusals(readings.filter(~is_dated, "rejected"), dated, requests)
    return pl.concat([dated, refusals], how="diagonal").sort("time", "used_percent", "window_id", "session_id")


def windows_of(readings: pl.DataFrame) -> pl.DataFrame:
    """One row for each window. One that is known only by a refusal is taken as the five hours before it."""
    refused_at = pl.col("refused_at")
    return (
        readings.group_by("window_id")
        .agg(
            pl.col(LIMIT).first(),
            _RESET.sort().get((pl.len() - 1) // 2),
            pl.col("is_estimated").all(),
            peak_used_percent=_PERCENT.max(),
            readings=_PERCENT.count().cast(pl.Int64),
            last_reading_at=_TIME.max(),
            full_at=_TIME.filter(_PERCENT >= FULL).min(),
            refused_at=_TIME.filter("rejected").min(),
        )
        .with_columns(
            opens_at=pl.coalesce(_RESET - LENGTH, refused_at - timedelta(minutes=FIVE_HOURS)),
            ends_at=pl.coalesce(_RESET, refused_at),
        )
        .sort("opens_at", "window_id")
    )


def _without_echoes(readings: pl.DataFrame) -> pl.DataFrame:
    """Sound readings, less those that repeat a countdown: logged again later, it would seem to reset later."""
    own = [*LIMIT, "session_id"]
    countdown = (_RESET - _TIME).dt.total_milliseconds()
    is_echo = (countdown.diff().abs() <= 1) & (_PERCENT.diff() == 0)
    return (
        readings.with_columns(
            _PERCENT.fill_nan(None).clip(0, FULL),
            pl.when(pl.col("window_minutes").is_between(1, _LONGEST_MINUTES)).then("window_minutes"),
        )
        .sort("time", maintain_order=True)
        .filter(pl.col("rejected") | ~is_echo.over(own).fill_null(False))
    )


def _with_lengths(readings: pl.DataFrame) -> pl.DataFrame:
    """Give a reading that has a reset but no length that of a window with the same reset, or the shortest that fits."""
    is_estimated = pl.col("window_minutes").is_null()
    lacking = readings.filter(is_estimated, _RESET.is_not_null())
    known = readings.select("source", "limit_id", "resets_at", known="window_minutes").drop_nulls().unique()
    minutes_left = (_RESET - _TIME).dt.total_minutes()
    fitting = pl.when(minutes_left <= FIVE_HOURS).then(FIVE_HOURS).when(minutes_left <= WEEK).then(WEEK)
    guessed = (
        lacking.sort("resets_at")
        .join_asof(
            known.sort("resets_at", "known"),
            on="resets_at",
            by=["source", "limit_id"],
            strategy="nearest",
            tolerance="15m",
            check_sortedness=False,
        )
        .with_columns(window_minutes=pl.coalesce("known", fitting), is_estimated=True)
        .drop("known")
    )
    return pl.concat([readings.filter(~is_estimated | _RESET.is_null()).with_columns(is_estimated=False), guessed])


def _by_reset(readings: pl.DataFrame) -> pl.DataFrame:
    """Group readings whose resets lie together.

    Until a limit is used, its reset slides along with the clock. So readings of zero never link others, and make
    windows of their own only where they do not slide.
    """
    used = _grouped(readings.filter(_PERCENT > 0), first_id=0)
    idle = (
        readings.filter(_PERCENT == 0)
        .sort("resets_at")
        .join_asof(
            used.select(*LIMIT, "window_id", near="resets_at").sort("near"),
            left_on="resets_at",
            right_on="near",
            by=LIMIT,
            strategy="nearest",
            check_sortedness=False,
        )
    )
    is_near = ((_RESET - pl.col("near")).abs() <= DRIFT).fill_null(False)
    unused = _grouped(idle.filter(~is_near).drop("near"), first_id=used.height).with_columns(
        slides=(_RESET.max() - _RESET.min()).over("window_id") > _SLIDE
    )
    steady = unused.filter(~pl.col("slides").any().over(LIMIT)).drop("slides")
    # A stale reading, logged after its window closed, still tells how full that window was.
    return pl.concat([used, idle.filter(is_near).drop("near"), steady]).with_columns(
        time=pl.min_horizontal(_TIME, _RESET)
    )


def _grouped(readings: pl.DataFrame, first_id: int) -> pl.DataFrame:
    is_new = (_RESET.diff().over(LIMIT) > DRIFT).fill_null(True)
    return readings.sort(*LIMIT, "resets_at").with_columns(window_id=is_new.cast(pl.Int64).cum_sum() + first_id)


def _placed_refusals(refusals: pl.DataFrame, dated: pl.DataFrame, requests: pl.DataFrame) -> pl.DataFrame:
    """Put each refusal that names no reset in the open window that was all but full, or else in one of its own."""
    if refusals.is_empty():
        return dated.clear()
    nearly_full = (
        dated.filter(_PERCENT >= _NEARLY_FULL)
        .group_by("window_id")
        .agg(pl.col(*LIMIT, "is_estimated").first(), _RESET.min(), peak=_PERCENT.max(), since=_TIME.min())
    )
    refusals = refusals.with_row_index("row")
    placed = (
        refusals.select("row", "source", "time", "session_id", "used_percent", "rejected")
        .join(nearly_full, on="source")
        .filter(_TIME.is_between("since", "resets_at"))
        .sort("peak", "resets_at", "window_id")
        .unique("row", keep="last")
    )
    # Refusals with no request sent between them are one lockout.
    sent = requests.select("source", sent_at="start").sort("sent_at")
    lockout = pl.struct(*LIMIT, "sent_at").rank("dense").cast(pl.Int64)
    alone = (
        refusals.join(placed, on="row", how="anti")
        .sort("time")
        .join_asof(
            sent, left_on="time", right_on="sent_at", by="source", allow_exact_matches=False, check_sortedness=False
        )
        .with_columns(window_id=-lockout, resets_at=pl.lit(None, refusals["resets_at"].dtype), is_estimated=True)
    )
    return pl.concat([placed.select(dated.columns), alone.select(dated.columns)])

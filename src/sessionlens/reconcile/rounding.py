"""Rough records, whose id cannot be relied on, beside finer ones. A rough record has a `time_step_seconds`."""

import polars as pl

from sessionlens.reconcile.roles import IS_TURN
from sessionlens.reconcile.twins import poorer_twins
from sessionlens.sources import SOURCES

_STEP = pl.col("time_step_seconds")


def rounded_off(rows: pl.DataFrame) -> pl.Series:
    """The rows of which there is a better record under another id."""
    found = []
    for name in rows["source"].filter(rows["time_step_seconds"].is_not_null()).unique():
        own = rows.lazy().filter(source=name)
        found.append(_given_call_by_call(own.filter(~IS_TURN)))
        if name in SOURCES and (fingerprints := SOURCES[name].fingerprints):
            found.append(poorer_twins(own.filter(IS_TURN), fingerprints))
    return pl.concat(found)


def _given_call_by_call(calls: pl.LazyFrame) -> pl.Series:
    """The rough calls during which a finer call of their session ended that their own file does not account for."""
    place = ["file_id", "session_id"]
    finer = calls.filter(_STEP.is_null()).select("session_id", "request_id", end="time")
    unmatched = calls.filter(_STEP.is_not_null()).join(finer, on="request_id", how="anti")
    unaccounted = (
        unmatched.select(place).unique().join(finer, on="session_id").join(calls, ["file_id", "request_id"], how="anti")
    )
    next_ends = unmatched.sort("start").join_asof(
        unaccounted.sort("end"), left_on="start", right_on="end", by=place, strategy="forward", check_sortedness=False
    )
    is_during = (pl.col("end") - pl.col("start")).dt.total_seconds(fractional=True) <= _STEP
    return calls.join(next_ends.filter(is_during), on="request_id", how="semi").select("row").collect().to_series()

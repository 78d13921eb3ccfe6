"""Records whose time was rounded, beside finer records of the same requests."""

from datetime import timedelta

import polars as pl

from sessionlens.model import TOKEN_COLUMNS


def rounded_off(rows: pl.DataFrame) -> pl.Series:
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

"""Times and amounts as data formats write them."""

import polars as pl
import polars.selectors as cs

from sessionlens.analysis.noise import trimmed


def with_plain_values(rows: pl.DataFrame) -> pl.DataFrame:
    """The frame with every instant as ISO 8601 text in UTC, and no noise in its floats."""
    return rows.with_columns(
        cs.datetime().dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
        trimmed(cs.float()),
    )

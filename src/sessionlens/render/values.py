"""Times and amounts as data formats write them."""

import polars as pl
import polars.selectors as cs

_DIGITS = 13
"""Enough for a million dollars to a millionth, and few enough to hide the noise of adding floats."""


def with_plain_values(rows: pl.DataFrame) -> pl.DataFrame:
    """The frame with every instant as ISO 8601 text in UTC, and 1.268625 for 1.2686250000000001."""
    return rows.with_columns(
        cs.datetime().dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
        cs.float().round_sig_figs(_DIGITS),
    )

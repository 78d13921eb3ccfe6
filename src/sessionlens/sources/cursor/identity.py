"""An id for each row, from its time, model and token total: the only facts that every layout gives of a turn.

The id is the same in a personal export and the team's, and owes nothing to who the user is. It is plain arithmetic,
because polars' own hash changes between its versions.
"""

import polars as pl

_MULTIPLIER = pl.lit(0x9E3779B97F4A7C15, pl.UInt64)  # odd, so that no bit is lost as the products wrap at 64 bits
REQUEST_ID = pl.format("cursor-{}", "key")


def with_keys(rows: pl.DataFrame, has_exact_times: bool) -> pl.DataFrame:
    """Add the `key` of REQUEST_ID to rows with a `line`, `time`, `person`, `model_digest` and `total_tokens`."""
    total, milliseconds = pl.col("total_tokens"), pl.col("time").dt.epoch("ms")
    # Whole seconds outlive a spreadsheet that cuts the milliseconds off. A row with no total has nothing else to go by.
    moment = pl.when(total.is_null()).then(milliseconds).otherwise(milliseconds // 1000)
    key = pl.lit(0, pl.UInt64)
    for part in (moment, pl.col("model_digest").fill_null(0), total.fill_null(0)):
        key = (key + part.cast(pl.UInt64)) * _MULTIPLIER
    rows = rows.with_columns(rows.lazy().select(key=key).collect(engine="streaming").to_series().rechunk())
    return _with_twins_told_apart(rows, has_exact_times) if rows["key"].n_unique() < rows.height else rows


def _with_twins_told_apart(rows: pl.DataFrame, has_exact_times: bool) -> pl.DataFrame:
    """Number the rows that share a key, oldest first. One user's row at one exact time is the same turn again."""
    twins = rows.select("key", "time", "line", "person").with_row_index("row").filter(pl.col("key").is_duplicated())
    twins = twins.sort("time", "line", descending=[False, True])
    is_repeat = ~pl.struct("key", "time", "person").is_first_distinct() & has_exact_times
    numbered = twins.filter(~is_repeat).select(
        "row", pl.col("key") + pl.int_range(pl.len(), dtype=pl.UInt64).over("key")
    )
    rows = rows.with_columns(rows["key"].scatter(numbered["row"], numbered["key"]))
    repeats = twins.filter(is_repeat)["line"]
    return rows.filter(~pl.col("line").is_in(repeats.implode())) if len(repeats) else rows

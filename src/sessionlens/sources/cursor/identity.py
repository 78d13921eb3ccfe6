"""An id for each row, from its time, model and token total: the only facts that every layout gives of a turn.

The id is the same in a personal export and the team's, and owes nothing to who the user is. It is plain arithmetic,
because polars' own hash changes between its versions.
"""

from zlib import crc32

import polars as pl

_MULTIPLIER = pl.lit(0x9E3779B97F4A7C15, pl.UInt64)  # odd, so that no bit is lost as the products wrap at 64 bits
_PREFIX = "cursor-"
REQUEST_ID = pl.format(_PREFIX + "{}", "key")
_MOST_TWINS = 2**24
_MILLISECONDS = pl.col("time").dt.epoch("ms")


def model_digest(cell: str) -> int:
    return crc32(cell.strip().lower().encode())


def with_keys(rows: pl.DataFrame, has_exact_times: bool) -> pl.DataFrame:
    """Add the `key` of REQUEST_ID to rows with a `line`, `time`, `person`, `model_digest` and `total_tokens`."""
    total = pl.col("total_tokens")
    # Whole seconds outlive a spreadsheet that cuts the milliseconds off. A row with no total has nothing else to go by.
    moment = pl.when(total.is_null()).then(_MILLISECONDS).otherwise(_MILLISECONDS // 1000)
    key = _key(moment, pl.col("model_digest"), total)
    rows = rows.with_columns(rows.lazy().select(key=key).collect(engine="streaming").to_series().rechunk())
    return _with_twins_told_apart(rows, has_exact_times) if rows["key"].n_unique() < rows.height else rows


def fingerprints(turns: pl.DataFrame) -> pl.Series:
    """Equal for equal totals, and null with no total. The key is a sum, so the other parts can be taken out of it.

    Only the id keeps the total of a row without the four counts, in the ledger and in exports too.
    """
    key = pl.col("request_id").str.strip_prefix(_PREFIX).cast(pl.UInt64, strict=False)
    digests = {model: model_digest(model) for model in turns["model"].drop_nulls().unique()}
    digest = pl.col("model").replace_strict(digests, default=0, return_dtype=pl.UInt32)

    def rest(moment: pl.Expr) -> pl.Expr:
        return (key - _key(moment, digest, pl.lit(0))) // _MOST_TWINS

    return turns.select(pl.when(rest(_MILLISECONDS) > 0).then(rest(_MILLISECONDS // 1000))).to_series()


def _key(*parts: pl.Expr) -> pl.Expr:
    key = pl.lit(0, pl.UInt64)
    for part in parts:
        key = (key + part.fill_null(0).cast(pl.UInt64)) * _MULTIPLIER
    return key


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

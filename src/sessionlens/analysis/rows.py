"""Ways to work on large tables without copying them, as a join does, or going over them twice."""

import polars as pl


def rows_of(ids: pl.Series, among: pl.Series) -> pl.Series:
    """The row of each id among distinct ones, or null. An id that repeats in a row is looked up once."""
    is_new = ids.ne_missing(ids.shift()).scatter(0, True) if len(ids) else ids.is_null()
    rows = among.to_frame("id").with_row_index("row")
    found = ids.filter(is_new).to_frame("id").join(rows, on="id", how="left", maintain_order="left")
    return found["row"].gather(is_new.cum_sum() - 1)


def once(table: pl.DataFrame, values: pl.Expr) -> pl.Expr:
    """An expression worked out now. A table's own methods work it out again wherever it is mentioned."""
    return pl.lit(table.select(values).to_series())


def sums_by_row(values: pl.LazyFrame, height: int) -> pl.Series:
    """From a table of `row` and one other column, that column's sum for each of so many rows."""
    rows, sums = values.drop_nulls("row").group_by("row").sum().collect()
    return pl.zeros(height, sums.dtype, eager=True).scatter(rows, sums)

"""Lookups and sums by row number."""

import polars as pl
import pytest

from sessionlens.analysis.rows import rows_of, sums_by_row


@pytest.mark.parametrize(
    ("ids", "rows"),
    [
        ([], []),
        (["b", "b", "a", "b"], [2, 2, 0, 2]),
        ([None, None, "a", "unknown", None], [None, None, 0, None, None]),
    ],
)
def test_an_id_finds_its_row_and_a_missing_one_finds_none(ids, rows):
    assert rows_of(pl.Series(ids, dtype=pl.String), pl.Series(["a", None, "b"])).to_list() == rows


def test_a_row_without_values_sums_to_zero_and_a_value_without_a_row_is_left_out():
    values = pl.LazyFrame({"row": [2, 0, None, 2], "size": [1, 10, 100, 1000]})
    assert sums_by_row(values, 4).to_list() == [10, 0, 1 + 1000, 0]

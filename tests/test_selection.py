"""A wrong condition is refused where it is written."""

import polars as pl
import pytest

import sessionlens


@pytest.fixture
def logs():
    return sessionlens.load(sessionlens.samples() / "healthy.jsonl")


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (pl.col("cost") > 1, "no column 'cost'. Use one of: source, session_id"),
        (pl.col("cost_usd"), "cannot be applied"),
        (pl.col("model") > 1, "cannot be applied"),
        (pl.col("model").cast(pl.Int64) > 1, "cannot be applied"),
        ("shop", "'shop' is not a polars expression"),
    ],
    ids=["unknown column", "no truth value", "wrong type", "fails on the values", "no expression"],
)
def test_a_wrong_condition_fails_at_once(logs, condition, message):
    with pytest.raises(sessionlens.UsageError, match=message):
        logs.where(condition)


def test_a_condition_may_compare_a_request_with_the_others(logs):
    dearest = logs.where(pl.col("cost_usd") == pl.col("cost_usd").max())
    assert dearest.requests["cost_usd"].to_list() == [max(logs.requests["cost_usd"])]

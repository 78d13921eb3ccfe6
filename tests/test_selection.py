"""A wrong condition is refused where it is written, and a session brings only its own problems."""

import polars as pl
import pytest

import sessionlens
from scripts.logwriter import ClaudeLog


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


@pytest.fixture
def damaged_then_sound(tmp_path):
    """The ids of a session with a damaged line, and of a later one without."""
    for name, start in (("damaged", "2026-08-03T09:00Z"), ("sound", "2026-08-04T09:00Z")):
        log = ClaudeLog(start=start)
        for _ in range(2):
            log.prompt()
            log.reply(write=1_000)
        if name == "damaged":
            log.lines.insert(2, b'{"type":"assistant","message":{"usage":{"inp\n')
        log.save(tmp_path, name)
    return sessionlens.load(tmp_path).requests["session_id"].unique(maintain_order=True).to_list()


def test_a_session_is_not_blamed_for_the_damage_of_another(cli, tmp_path, damaged_then_sound):
    damaged, sound = damaged_then_sound
    for selection, is_damaged in (
        ([], True),
        ([damaged], True),
        ([damaged, sound], True),
        ([sound], False),
        (["--last"], False),
    ):
        run = cli(tmp_path, *selection)
        assert run.code == 0
        assert ("damaged.jsonl" in run.err, "1 damaged line" in run.out) == (is_damaged, is_damaged)


def test_a_problem_of_no_known_session_stays(tmp_path, damaged_then_sound):
    stray = tmp_path / "stray.csv"
    stray.write_text("not,a,log\n")
    assert sessionlens.load(tmp_path, stray).last().problems["path"].to_list() == [str(stray)]


def test_a_problem_that_names_a_session_goes_with_it(tmp_path):
    log = ClaudeLog()
    log.prompt()
    log.reply(write=1_000)
    log.reply(write=1_000)
    log.lines[-1]["timestamp"] = "1970-01-02T00:00:00Z"
    logs = sessionlens.load(log.save(tmp_path), sessionlens.samples() / "working-day.jsonl")
    assert logs.session(log.session_id).problems.height == 1
    assert logs.costliest().problems.is_empty()

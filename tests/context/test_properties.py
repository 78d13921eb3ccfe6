"""What holds for any conversation, however little its counts have to do with its content."""

import tempfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sessionlens
from scripts.logwriter import Call, ClaudeLog, CodexLog
from sessionlens.analysis.context import makeup
from sessionlens.analysis.context.labels import KIND_LABELS
from tests.rows import usd

MODELS = ["claude-opus-4-8", "claude-sonnet-4-6", "gpt-5.5", "home-made"]
COUNTS = st.sampled_from([0, 1, 300, 9_000, 150_000])
ACTIONS = st.sampled_from(["go", "go", "prompt", "pause", "compact", "rewind", "fork", "subagent", *MODELS])
STEPS = st.lists(st.tuples(ACTIONS, COUNTS, st.none() | COUNTS, COUNTS, COUNTS), min_size=1, max_size=16)


def conversation(log, steps):
    """The logs that some steps make."""
    logs, is_claude, opening = [log], isinstance(log, ClaudeLog), None
    log.prompt()
    for action, size, read, unread, output in steps:
        if action == "pause":
            log.idle(hours=2)
        elif action == "compact":
            log.compact(size)
        elif action == "rewind" and is_claude:
            log.last_uuid = opening
        elif action == "rewind":
            log.event("thread_rolled_back", num_turns=1)
        elif action in ("fork", "subagent"):
            log = getattr(log, action)()
            logs += [log] if action == "fork" or not is_claude else []
            log.idle(seconds=5)
        elif action in MODELS:
            log.model = action
        if action != "go":
            log.prompt(size)
        counts = {"write": unread} if is_claude else {"input": (log.cached if read is None else read) + unread}
        log.reply(Call("Read", {"file_path": "a.py"}, result=size), read=read, output=output, **counts)
        opening = opening or getattr(log, "last_uuid", None)
    return logs


@pytest.mark.parametrize("agent", [ClaudeLog, CodexLog])
@given(steps=STEPS)
def test_the_parts_add_up_for_any_selection_and_none_is_negative(tmp_path, agent, steps):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    for log in conversation(agent("any"), [("go", 10, 0, 5_000, 10), *steps]):
        log.save(folder)
    logs = sessionlens.load(folder, ledger=False)
    is_late = pl.col("time") > pl.col("time").median()
    by_kind = []
    for selection in (logs, logs.where(is_late), logs.where(~is_late)):
        rows = selection.context()
        assert rows["cost_usd"].sum() == usd(selection.requests["cost_usd"].sum())
        assert rows.filter((pl.col("cost_usd") < 0) | (pl.col("tokens") < 0) | pl.col("cost_usd").is_nan()).is_empty()
        by_kind.append([rows.filter(kind=kind)["cost_usd"].sum() for kind in KIND_LABELS])
    assert by_kind[0] == usd([late + early for late, early in zip(*by_kind[1:], strict=True)])

    held = makeup(logs.bill)
    in_all = held.select(pl.sum_horizontal(kind for kind in KIND_LABELS if kind in held.columns)).to_series()
    assert in_all.to_list() == pytest.approx(held["context_tokens"].to_list())

"""A problem that shows only across files goes with its own session, whatever its path is made to say."""

import pytest

import sessionlens
from scripts.logwriter import ClaudeLog, CodexLog

ANOTHER_SESSION = sessionlens.samples() / "working-day.jsonl"


def with_an_impossible_date():
    log = ClaudeLog()
    log.prompt()
    log.reply(write=1_000)
    log.reply(write=1_000)
    log.lines[-1]["timestamp"] = "1970-01-02T00:00:00Z"
    return log


def fork_without_its_parent():
    parent = CodexLog()
    parent.prompt()
    parent.reply(input=10_000)
    parent.reply(input=11_000)
    fork = parent.fork()
    fork.idle(minutes=1)
    fork.prompt()
    fork.reply(input=12_000)
    return fork


@pytest.mark.parametrize("redact", [False, True])
@pytest.mark.parametrize("make", [with_an_impossible_date, fork_without_its_parent])
def test_it_is_shown_for_its_own_session_alone(tmp_path, make, redact):
    log = make()
    logs = sessionlens.load(log.save(tmp_path), ANOTHER_SESSION, redact=redact)
    assert logs.session(log.session_id).problems.height == 1
    assert logs.costliest().problems.is_empty()

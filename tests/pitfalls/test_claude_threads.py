"""Claude Code replies that are easily given the wrong speed, identity or thread."""

import copy

import pytest

from scripts.logwriter import Call, ClaudeLog
from scripts.logwriter.claude import claude_usage
from tests.rows import column, usd

FAST = {"speed": "fast"}
UNFINISHED = {"stop_reason": None}


@pytest.fixture
def fast():
    log = ClaudeLog()
    log.prompt()
    log.reply(Call("Read"), write=100_000, usage=FAST)
    return log


def test_a_reply_with_no_final_count_keeps_the_speed_before_it(fast, requests_of):
    for _ in range(2):
        fast.reply(Call("Read"), read=100_000, write=1_000, output=5, message=UNFINISHED)
    rows = requests_of(fast)
    assert column(rows, "tier") == ["fast"] * 3
    assert rows[2]["cost_usd"] == usd(2 * (100_000 * 0.5 + 1_000 * 6.25 + 5 * 25) / 1e6)


@pytest.mark.parametrize("reply", [{}, {"message": UNFINISHED, "usage": {"speed": "standard"}}])
def test_a_reply_that_is_final_or_states_its_speed_inherits_none(fast, requests_of, reply):
    fast.reply(**reply)
    assert requests_of(fast)[-1]["tier"] == "standard"


def test_the_final_line_of_a_reply_settles_its_speed(fast, requests_of):
    fast.reply(Call("Read", result=None), text="Reading.", usage={"speed": "standard"})
    fast.lines[-2]["message"] |= UNFINISHED | {"usage": claude_usage(read=100_000, output=1)}
    assert requests_of(fast)[-1]["tier"] == "standard"


@pytest.mark.parametrize(
    "change", [lambda log: log.command("fast"), lambda log: setattr(log, "model", "claude-haiku-4-5")]
)
def test_the_speed_is_not_carried_past_a_toggle_or_to_another_model(fast, requests_of, change):
    change(fast)
    fast.reply(message=UNFINISHED)
    assert requests_of(fast)[-1]["tier"] == "standard"


@pytest.mark.parametrize("ids", [["a", "b", "c"], ["same"] * 3])
def test_a_gateways_replies_that_are_logged_twice_are_billed_once(requests_of, ids):
    log = ClaudeLog()
    for reply_id, output in zip(ids, (300, 200, 100), strict=True):
        log.prompt()
        log.reply(Call("Read"), text="Reading.", input=1_000, output=output, message={"id": reply_id})
    log.lines += copy.deepcopy(log.lines)
    assert column(requests_of(log), "cost_usd") == usd([(1_000 * 5 + out * 25) / 1e6 for out in (300, 200, 100)])


def test_a_streamed_subagent_has_a_thread_of_its_own(requests_of):
    log = ClaudeLog()

    def stream(kind, message, call=None, **fields):
        log.raw({"type": kind, "message": message, "parent_tool_use_id": call, "uuid": log.new_uuid(), **fields})

    def reply(call=None, content=(), **counts):
        message = {"id": log.new_id("msg_01"), "model": log.model, "usage": claude_usage(**counts)}
        stream("assistant", message | {"content": list(content)}, call)

    stream("user", {"content": "Go."}, timestamp=log.timestamp)
    start = {"type": "tool_use", "id": "toolu_1", "name": "Agent", "input": {"subagent_type": "Explore"}}
    reply(content=[start], write=50_000)
    reply("toolu_1", write=15_000)
    reply(read=50_000, write=500)
    found = {(row["agent"], row["cache_write_tokens"], row["cause"]) for row in requests_of(log)}
    assert found == {("main", 50_000, None), ("Explore", 15_000, None), ("main", 500, None)}


@pytest.mark.parametrize(("damaged", "lost"), [(0, 0), (1, 0), (None, 15_000)], ids=["first", "second", "a fork"])
def test_a_subagent_is_not_taken_for_a_fork_because_a_line_is_damaged(requests_of, damaged, lost):
    log = ClaudeLog()
    log.prompt()
    log.reply(Call("Agent", result=None), write=100_000)
    agent = log.subagent()
    agent.last_uuid = log.last_uuid if damaged is None else None
    agent.prompt()
    agent.attachment("skill_listing")
    agent.reply(write=15_000)
    if damaged is not None:
        agent.lines[damaged] = b'{"parentUuid":null,"isSidechain":true,"mess\n'
    assert column(requests_of(log), "lost_tokens") == [0, lost]

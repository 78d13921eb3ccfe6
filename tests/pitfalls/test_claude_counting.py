"""Which lines of a Claude Code transcript are billed calls. Opus 4.8 costs $5, $0.50, $6.25 and $25 a million."""

import copy
import json

import pytest

from scripts.logwriter import Call, ClaudeLog, claude_usage
from tests.rows import column, tokens, usd


@pytest.fixture
def log():
    log = ClaudeLog()
    log.prompt()
    return log


def replies(log):
    return [line for line in log.lines if line["type"] == "assistant"]


def iteration(kind, model=None, **counts):
    return {"type": kind, "model": model, **claude_usage(**counts)}


def test_the_lines_of_one_reply_are_one_request(log, requests_of):
    log.reply(Call("Read"), text="Let me look.", input=100, output=20)
    assert len(replies(log)) == 2
    assert tokens(requests_of(log)) == [(100, 0, 0, 20)]


@pytest.mark.parametrize("outputs", [(9, 9, 159), (159, 9, 9), (9, 159, 9)])
def test_the_largest_output_count_of_a_streamed_reply_is_final(log, requests_of, outputs):
    log.reply(Call("Read"), thinking=50, text="Let me look.", input=100)
    for line, output in zip(replies(log), outputs, strict=True):
        line["message"]["usage"]["output_tokens"] = output
        line["message"]["stop_reason"] = "tool_use" if output == 159 else None
    [row] = requests_of(log)
    assert (row["output_tokens"], row["output_is_partial"]) == (159, False)


def test_output_that_never_got_its_final_count_is_a_lower_bound(log, requests_of, cli, tmp_path):
    log.reply(Call("Agent", result=None), write=9_000)
    agent = log.subagent()
    agent.prompt()
    agent.reply(input=3, write=5_000, output=1, message={"stop_reason": None})
    rows = requests_of(log)
    assert tokens(rows)[1] == (3, 0, 5_000, 1)
    assert column(rows, "output_is_partial") == [False, True]
    assert "For 1 request the final output was never logged" in " ".join(cli("report", tmp_path).out.split())


@pytest.mark.parametrize("request_id", [None, ""], ids=["absent", "empty"])
@pytest.mark.parametrize("message_id", ["msg_01Xy7Lq2Vb9Kd3Rt5Mw8Zc4N", "0b547751-f5a0-4bd1-ad82-1ca880b1134d"])
def test_a_reply_without_a_request_id_counts_once(log, requests_of, message_id, request_id):
    log.reply(Call("Read"), Call("Grep"), text="Looking.", input=100, output=20, message={"id": message_id})
    for second, line in enumerate(replies(log)):
        line["timestamp"] = f"2026-08-03T09:00:0{second + 3}.000Z"
        del line["requestId"]
        if request_id is not None:
            line["requestId"] = request_id
    assert tokens(requests_of(log)) == [(100, 0, 0, 20)]


def relayed_session():
    """Three replies through a relay that gives each the same id. The second follows a tool's result."""
    log = ClaudeLog()
    relay = {"message": {"id": "msg_1"}, "requestId": None}
    log.prompt()
    log.reply(Call("Read"), text="Looking.", input=100, **relay)
    log.reply(input=200, **relay)
    log.prompt()
    log.reply(input=300, **relay)
    return log


def test_a_relay_that_reuses_one_id_loses_no_request(requests_of):
    rows = requests_of(relayed_session(), relayed_session())
    assert sorted(column(rows, "input_tokens")) == [100, 100, 200, 200, 300, 300]
    assert len(set(column(rows, "request_id"))) == 6


def test_copied_history_counts_once_beside_a_relay(log, requests_of):
    log.reply(input=7)
    rows = requests_of(log, log.fork(marked=False), relayed_session())
    assert sorted(column(rows, "input_tokens")) == [7, 100, 200, 300]


def test_a_second_copy_of_a_relayed_session_counts_once(requests_of, tmp_path):
    log = relayed_session()
    log.save(tmp_path / "backup")
    assert column(requests_of(log), "input_tokens") == [100, 200, 300]


def forked(parent, style):
    fork = parent.fork(marked=style == "current client")
    for line in list(fork.lines):
        if style == "branch command":
            line["forkedFrom"] = {"sessionId": parent.session_id, "messageUuid": line["uuid"]}
            fork.raw(line)
        elif style == "old session id":
            line["sessionId"] = parent.session_id
    fork.prompt()
    fork.reply(write=500)
    return fork


FORK_STYLES = ["current client", "branch command", "old session id"]


@pytest.mark.parametrize("style", FORK_STYLES)
@pytest.mark.parametrize("fork_folder", ["a", "z"])
def test_a_forks_copied_history_is_charged_to_the_original(log, requests_of, tmp_path, style, fork_folder):
    first = log.reply(write=9_000)
    fork = forked(log, style)
    log.save(tmp_path / "m")
    fork.save(tmp_path / fork_folder)
    rows = requests_of()
    assert column(rows, "session_id") == [log.session_id, fork.session_id]
    assert column(rows, "previous_id") == [None, first]


@pytest.mark.parametrize("style", FORK_STYLES)
def test_copied_history_counts_once_when_the_original_is_gone(log, requests_of, style):
    log.reply(write=9_000)
    assert column(requests_of(forked(log, style)), "cache_write_tokens") == [9_000, 500]


def test_a_side_question_adds_only_its_own_request(log, requests_of):
    log.reply(write=9_000)
    aside = log.subagent()
    replayed = copy.deepcopy(replies(log)[0])
    aside.raw(replayed | {"isSidechain": True, "agentId": aside.agent_id, "requestId": "req_011AnotherRequestId0000"})
    aside.prompt("By the way, what is a coupon?")
    aside.reply(read=9_000, write=40)
    rows = requests_of(log)
    assert column(rows, "cache_write_tokens") == [9_000, 40]
    assert rows[0]["thread_id"] == log.session_id


@pytest.fixture
def agent(log):
    """A subagent with one request, which is not saved with its parent."""
    log.reply(Call("Agent", result=None), write=9_000)
    agent = log.subagent("Explore")
    log.subagents.clear()
    agent.prompt()
    agent.reply(write=4_000)
    return agent


def assert_parent_and_subagent(rows, log):
    assert column(rows, "cache_write_tokens") == [9_000, 4_000]
    assert column(rows, "session_id") == [log.session_id] * 2
    assert [row["agent"] == "main" for row in rows] == [True, False]
    assert column(rows, "cause") == [None, None]


def test_a_subagent_inside_the_main_file_is_billed(log, agent, requests_of):
    log.lines += [{key: value for key, value in line.items() if key != "agentId"} for line in agent.lines]
    assert_parent_and_subagent(requests_of(log), log)


@pytest.mark.parametrize("place", [".", "{session}/subagents", "{session}/subagents/workflows/wf_1"])
def test_a_subagents_file_comes_with_its_session(log, agent, cli, tmp_path, place):
    folder = tmp_path / place.format(session=log.session_id)
    agent.save(folder, f"agent-{agent.agent_id}")
    (folder / "journal.jsonl").write_text(json.dumps({"type": "result", "usage": claude_usage(input=77)}) + "\n")
    rows = cli("requests", log.save(tmp_path), "--json").json
    assert_parent_and_subagent(sorted(rows, key=lambda row: row["time"]), log)


@pytest.mark.parametrize("has_own_file", [True, False])
def test_a_reply_nested_in_progress_lines_counts_once(log, agent, requests_of, has_own_file):
    [reply] = replies(agent)
    earlier = copy.deepcopy(reply)
    earlier["message"]["id"] = "msg_01OnlyInRepeatedHistory0"
    data = {"type": "agent_progress", "agentId": agent.agent_id, "message": reply, "normalizedMessages": [earlier] * 3}
    log.now = agent.now
    log.line("progress", data=data)
    log.line("progress", data=data)
    if has_own_file:
        log.subagents.append(agent)
    assert_parent_and_subagent(requests_of(log), log)


def test_the_usage_in_an_agent_tools_result_is_not_added(log, agent, requests_of):
    log.subagents.append(agent)
    log.result("Found it.", toolUseResult={"totalTokens": 4_100, "usage": claude_usage(write=4_000, output=100)})
    assert_parent_and_subagent(requests_of(log), log)


def test_an_advisor_with_an_impossible_count_is_owned_up_to_and_the_reply_still_counts(log, cli, tmp_path):
    passes = [iteration("message", input=1_000), iteration("advisor_message", "claude-opus-4-8", input=-5)]
    log.reply(input=1_000, usage={"iterations": passes})
    run = cli("requests", log.save(tmp_path), "--json")
    assert [row["input_tokens"] for row in run.json] == [1_000]
    assert "further passes cannot be counted" in run.err


def test_an_advisor_is_billed_apart_at_its_own_price(log, requests_of):
    log.model = "claude-sonnet-4-6"
    passes = [
        iteration("message", input=1_000, output=100),
        iteration("advisor_message", "claude-opus-4-8", input=160_000, output=8_000),
        iteration("message", input=2_000, output=300),
    ]
    log.reply(input=3_000, output=400, usage={"iterations": passes})
    assert {(row["role"], row["model"]): row["cost_usd"] for row in requests_of(log)} == {
        ("conversation", "claude-sonnet-4-6"): usd((3_000 * 3 + 400 * 15) / 1e6),
        ("advisor", "claude-opus-4-8"): usd((160_000 * 5 + 8_000 * 25) / 1e6),
    }


def test_several_passes_are_all_billed_but_the_last_is_the_context(log, requests_of):
    log.reply(write=490_000)
    log.prompt()
    passes = [iteration("message", read=490_000, write=3_000), iteration("message", input=2, read=493_000, write=1_000)]
    log.reply(input=2, read=983_000, write=4_000, output=0, usage={"iterations": passes})
    log.prompt()
    log.reply(read=494_000, write=500_000)
    rows = requests_of(log)
    assert tokens(rows)[1] == (2, 983_000, 4_000, 0)
    assert rows[1]["context_tokens"] == 2 + 493_000 + 1_000
    assert column(rows, "cause") == [None] * 3


def test_the_sum_of_several_passes_does_not_reach_a_long_context_tier(requests_of):
    log = ClaudeLog(model="claude-sonnet-4-5", start="2026-03-02T09:00Z")
    log.prompt()
    log.reply(read=300_000, output=0, usage={"iterations": [iteration("message", read=150_000)] * 2})
    assert column(requests_of(log), "cost_usd") == usd([300_000 * 0.3 / 1e6])


@pytest.mark.parametrize(
    ("declined_output", "declined_usd"),
    [(0, 0), (200, (10_000 * 10 + 200 * 50) / 1e6)],
    ids=["before any output it is free", "in mid-stream it is billed"],
)
def test_each_attempt_of_a_fallback_is_priced_at_its_own_model(log, requests_of, declined_output, declined_usd):
    attempts = [
        iteration("message", "claude-fable-5", input=10_000, output=declined_output),
        iteration("fallback_message", "claude-opus-4-8", input=10_000, output=400),
    ]
    log.reply(input=10_000, output=400, usage={"iterations": attempts}, requestedModel="claude-fable-5")
    assert {(row["role"], row["model"]): row["cost_usd"] for row in requests_of(log)} == {
        ("declined", "claude-fable-5"): usd(declined_usd),
        ("conversation", "claude-opus-4-8"): usd((10_000 * 5 + 400 * 25) / 1e6),
    }


@pytest.mark.parametrize(
    ("day", "category", "expected_usd"),
    [
        ("2026-06-01", "cyber", 0.05),
        ("2026-06-02", "cyber", 0),
        ("2026-09-23", "bio", 0),
        ("2026-09-24", "bio", 0.05),
        ("2026-09-24", "cyber", 0),
    ],
)
def test_a_refusal_before_any_output_is_billed_by_its_date_and_category(requests_of, day, category, expected_usd):
    log = ClaudeLog(start=f"{day}T12:00Z")
    log.prompt()
    log.reply(input=10_000, output=0, message={"stop_reason": "refusal", "stop_details": {"category": category}})
    assert column(requests_of(log), "cost_usd") == usd([expected_usd])


def test_an_error_line_is_no_request_and_no_change_of_model(log, requests_of):
    log.reply(write=50_000)
    log.prompt()
    log.rejection()
    log.prompt()
    log.reply(write=100)
    assert [(row["model"], row["cause"]) for row in requests_of(log)] == [("claude-opus-4-8", None)] * 2


def test_an_error_line_does_not_renew_the_cache(log, requests_of):
    log.reply(write=50_000)
    log.idle(minutes=4)
    log.prompt()
    log.rejection()
    log.idle(minutes=4)
    log.prompt()
    log.reply(read=0, write=50_200)
    assert column(requests_of(log), "cause") == [None, "ttl_expired"]


def test_no_tokens_are_estimated_from_a_tools_result(log, requests_of):
    log.reply(Call("Read", result=400_000), input=10, output=20)
    assert tokens(requests_of(log)) == [(10, 0, 0, 20)]


def test_the_clients_total_stands_beside_ours_and_is_never_added(log, requests_of, cli, tmp_path):
    log.reply(input=1_000_000, output=0)
    log.line("system", subtype="away_summary", content="You were adding refunds.")
    log.cost_state({"claude-opus-4-8": 5.75})
    log.cost_state({"claude-opus-4-8": 5.75})
    assert column(requests_of(log), "cost_usd") == usd([5])
    report = cli("report", tmp_path).out
    assert all(figure in report for figure in ("$5.00", "$5.75", "$0.75"))


def test_the_clients_statistics_file_changes_nothing(log, cli, home):
    log.reply(Call("Read"), text="Looking.", input=100, output=20)
    log.save(home / ".claude" / "projects" / "-home-dev-shop")
    summed_by_line = {"modelUsage": {"claude-opus-4-8": {"inputTokens": 200, "outputTokens": 40}}}
    (home / ".claude" / "stats-cache.json").write_text(json.dumps(summed_by_line))
    assert tokens(cli("requests", "--json").json) == [(100, 0, 0, 20)]

"""The CLI's events: causes, forks and what fills the context."""

import pytest

import sessionlens
from scripts.logwriter.copilot import CopilotLog
from tests.rows import column, usd


@pytest.fixture
def rows_of(cli, tmp_path):
    def rows(*logs):
        for log in logs:
            log.write(tmp_path / log.session_id / "events.jsonl")
        run = cli("requests", tmp_path, "--json")
        assert run.err == ""
        return run.json

    return rows


def started(**more):
    log = CopilotLog()
    log.event("system.message", content="You are an agent.")
    log.prompt()
    log.call(read=0, written=20_000, **more)
    return log


def test_credits_are_the_cost_and_a_multiplier_is_not(rows_of):
    log = started(cost=3, copilotUsage={"totalNanoAiu": 8_000_000_000})
    log.call(read=20_000, written=1000, cost=3, isByok=True, copilotUsage={"totalNanoAiu": 0})
    # 3 × 3 + 20,000 × 0.30 + 1,000 × 3.75 + 100 × 15 a million
    assert column(rows_of(log), "cost_usd") == usd([0.08, 0.011259])


def test_a_new_system_prompt_explains_a_miss(rows_of):
    log = started()
    log.event("system.message", content="You are a good agent.")
    log.call(read=8000, written=12_500)
    row = rows_of(log)[-1]
    assert (row["cause"], row["evidence"]) == ("system_changed", "the system prompt changed (4 bytes longer)")


def test_another_number_of_tools_explains_a_miss(rows_of):
    log = started(availableToolCount=18)
    log.call(read=0, written=22_000, availableToolCount=25)
    row = rows_of(log)[-1]
    assert (row["cause"], row["evidence"]) == ("tools_changed", "tools: 18 became 25")


def test_a_change_of_effort_explains_a_miss(rows_of):
    log = started(reasoningEffort="medium")
    log.call(read=8000, written=12_500, reasoningEffort="high")
    assert column(rows_of(log), "cause") == [None, "effort_change"]


def compact(log):
    log.idle(minutes=4)
    used = {"model": log.model, "inputTokens": 20_503, "outputTokens": 400, "cacheReadTokens": 20_000, "duration": 900}
    log.event("session.compaction_complete", success=True, trigger="manual", compactionTokensUsed=used)


def test_a_compaction_keeps_the_cache_alive_and_explains_the_rebuild(rows_of):
    log = started()
    compact(log)
    log.idle(minutes=4)
    log.call(read=8000, written=6000)
    rows = rows_of(log)
    assert column(rows, "role") == ["conversation", "compaction", "conversation"]
    assert column(rows, "cause") == [None, None, "compaction"]


@pytest.mark.parametrize("has_parent", [True, False])
def test_a_fork_counts_its_parents_calls_once_and_as_the_parents(rows_of, has_parent):
    parent = started()
    compact(parent)
    parent.call(read=8000, written=6000)
    fork = parent.fork()
    fork.call(read=8000, written=6500)
    rows = rows_of(*([parent] if has_parent else []), fork)
    assert column(rows, "session_id") == [parent.session_id] * 3 + [fork.session_id]
    assert (rows[-1]["cause"], rows[-1]["evidence"]) == ("resume", "forked from another session")


def test_a_compaction_right_after_a_fork_is_the_forks(rows_of):
    parent = started()
    fork = parent.fork()
    compact(fork)
    fork.call(read=8000, written=6000)
    rows = rows_of(parent, fork)
    assert column(rows, "session_id") == [parent.session_id, fork.session_id, fork.session_id]
    assert column(rows, "previous_id")[1:] == column(rows, "request_id")[:-1]


def test_a_repeated_line_counts_once_and_an_identical_call_counts_again(rows_of):
    log = started()
    log.lines += log.lines
    log.call(read=0, written=20_000)
    assert len(rows_of(log)) == 2


def test_a_commands_result_is_measured_under_the_call_that_carried_it(tmp_path):
    log = started(command="pytest -q", result=4000)
    log.call(read=20_000, written=2000)
    bill = sessionlens.load(log.write(tmp_path / "events.jsonl")).bill
    (result,) = (item for item in bill.items.collect().to_dicts() if item["kind"] == "tool_result")
    assert (result["program"], result["size"]) == ("pytest", 4000 + len('""'))
    assert result["request_id"] == bill.requests["request_id"][1]


@pytest.mark.parametrize(
    ("version", "second_exit", "outputs"),
    [
        ("1.0.59", (3, 500), [200, 500]),  # three replies and three calls: the totals started again
        ("1.0.59", (5, 700), [200, 500]),  # resumed under a version whose totals go on
        ("1.0.80", (5, 700), [200, 500]),
        ("1.0.80", (3, 150), [200, 150]),  # a compaction reset them
        ("1.0.80", (2, 200), [200]),
    ],
)
def test_older_versions_give_each_runs_totals(rows_of, version, second_exit, outputs):
    log = CopilotLog(version=version)
    for replies, (calls, output) in ((2, (2, 200)), (3, second_exit)):
        for _ in range(replies):
            log.event("assistant.message", content="Done.")
        log.idle(minutes=1)
        used = {"requests": {"count": calls}, "usage": {"inputTokens": 10 * output, "outputTokens": output}}
        log.event("session.shutdown", modelMetrics={log.model: used | {"totalNanoAiu": output * 10**8}})
    rows = rows_of(log)
    assert column(rows, "output_tokens") == outputs
    assert column(rows, "cost_usd") == usd([output / 1000 for output in outputs])


def test_tools_of_another_size_explain_a_miss(rows_of):
    log = started(availableToolCount=18, toolTokenCount=8200)
    log.call(read=0, written=22_000, availableToolCount=18, toolTokenCount=8400)
    assert rows_of(log)[-1]["evidence"] == "tools: 8,200 tokens became 8,400"


def test_a_compaction_that_also_has_a_usage_record_counts_once(rows_of):
    log = started()
    log.call(read=20_000, written=0, output=400, initiator="compaction")
    used = {"model": log.model, "inputTokens": 20_003, "outputTokens": 400, "cacheReadTokens": 20_000}
    log.event("session.compaction_complete", success=True, compactionTokensUsed=used)
    log.call(read=8000, written=6000)
    assert column(rows_of(log), "cause") == [None, None, "compaction"]


def test_a_compaction_in_the_background_explains_the_first_shorter_call(rows_of):
    log = started()
    compact(log)
    log.call(read=20_000, written=1000, duration=20_000)
    log.call(read=8000, written=6000)
    assert column(rows_of(log), "cause") == [None, None, None, "compaction"]


def test_a_compaction_that_names_no_model_has_that_of_the_last_reply(rows_of):
    log = CopilotLog(version="1.0.78")
    log.event("assistant.message", model="claude-sonnet-4.6")
    log.event("session.compaction_complete", compactionTokensUsed={"inputTokens": 20_000, "outputTokens": 400})
    assert column(rows_of(log), "cost_usd") == usd([(20_000 * 3 + 400 * 15) / 1e6])


def test_advice_names_the_clis_own_command(tmp_path):
    log = started()
    for model in ("claude-opus-4.6", "claude-sonnet-4.6") * 3:
        log.switch(model)
        log.prompt()
        log.call(read=0, written=150_000)
    advice = sessionlens.load(log.write(tmp_path / "events.jsonl")).advice()
    assert advice.filter(id="pin-model")["action"].item().endswith("/model")


def test_a_model_that_caches_unasked_is_never_said_to_have_its_cache_off(rows_of):
    log = CopilotLog()
    log.model = "gemini-3.1-pro-preview"
    for size in (20_000, 20_100):
        log.call(read=0, written=0, inputTokens=size)
    assert column(rows_of(log), "cause") == [None, "unexplained"]

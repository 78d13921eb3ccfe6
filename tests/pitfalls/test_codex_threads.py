"""What a Codex request follows, when it began, and what happened before it, in the rollouts of each age."""

import pytest

import sessionlens
from scripts.logwriter import Call, CodexLog, codex_usage
from tests.rows import column, usd


def turn(log, size, **reply):
    log.prompt()
    log.reply(input=size, **reply)
    return log


def without_history(log, **meta):
    """A paginated file, which points at the history that it goes on from."""
    return CodexLog(start=log.now, records=True, history_base={"thread_id": log.thread_id}, **meta)


def call_of_2025(log, size, read, tool_seconds):
    """Each request has a context line, and its count comes before its reply."""
    log.line("turn_context", {"model": log.model})
    log.idle(seconds=5)
    usage = codex_usage(size, read, 100)
    log.total = {key: log.total[key] + count for key, count in usage.items()}
    log.token_count(usage)
    log.item("function_call", name="shell", arguments="{}", call_id=str(size))
    log.item("function_call_output", call_id=str(size), output="x" * (size // 100))
    log.idle(seconds=tool_seconds)


@pytest.fixture
def log_of_2025():
    log = CodexLog(model="gpt-5", version="0.44.0")
    log.message("user", "Go.")
    for size, read, wait in ((20_000, 0, 1), (21_000, 20_000, 3600), (22_000, 0, 1), (23_000, 22_000, 1)):
        call_of_2025(log, size, read, wait)
    return log


def test_in_2025_a_wait_belongs_to_the_request_that_follows_it(requests_of, log_of_2025):
    rows = requests_of(log_of_2025)
    assert column(rows, "idle_seconds") == [None, 5 + 1, 5 + 3600, 5 + 1]
    assert column(rows, "cause") == [None, None, "ttl_expired", None]


def test_in_2025_a_result_belongs_to_the_request_that_follows_it(tmp_path, log_of_2025):
    bill = sessionlens.load(log_of_2025.save(tmp_path)).bill
    results = bill.items.collect().filter(kind="tool_result").sort("size")
    assert results["request_id"].to_list() == bill.requests["request_id"].to_list()[1:]


@pytest.mark.parametrize("was_answered", [True, False])
def test_a_rollback_counts_a_turn_that_was_stopped(requests_of, was_answered):
    log = turn(turn(CodexLog(), 20_000), 60_000)
    log.prompt()
    if was_answered:
        log.reply(Call("exec_command"), input=70_000)
    log.message("user", "<turn_aborted>")
    log.event("turn_aborted")
    log.event("thread_rolled_back", num_turns=1)
    rows = requests_of(turn(log, 61_000, read=0))
    assert (rows[-1]["previous_id"], rows[-1]["lost_tokens"]) == (rows[1]["request_id"], 60_000)


def test_a_reverted_thread_goes_on_in_another_file_from_where_it_was_cut(requests_of, tmp_path):
    log = turn(CodexLog(records=True), 20_000)
    total = log.total
    turn(log, 60_000)
    reverted = without_history(log, id=log.thread_id)
    reverted.thread_id, reverted.total = log.thread_id, total
    turn(reverted, 30_000, read=0).save(tmp_path, "reverted")
    first, _, last = requests_of(log)
    assert (last["previous_id"], last["lost_tokens"]) == (first["request_id"], 20_000)


def test_a_paginated_fork_follows_its_parent(requests_of):
    parent = turn(CodexLog(records=True), 20_000)
    fork = without_history(parent, forked_from_id=parent.thread_id)
    fork.total = parent.total
    assert column(requests_of(parent, turn(fork, 21_000, read=0)), "cause") == [None, "resume"]


def test_a_migrated_subagent_keeps_its_own_request_and_not_its_parents(requests_of):
    parent = turn(CodexLog(), 20_000)
    child = parent.subagent()
    child.replay(parent)
    del child.lines[1]  # the parent's header
    turn(child, 21_000)
    child.meta |= {"forked_from_id": parent.thread_id, "history_mode": "paginated"}
    child.meta["subagent_history_start_ordinal"] = len(child.lines)
    assert column(requests_of(parent, child), "context_tokens") == [20_000, 21_000]


def test_a_compaction_in_the_context_that_a_subagent_inherits_is_not_its_own(requests_of):
    parent = turn(CodexLog(records=True), 20_000)
    child = parent.subagent()
    child.meta["forked_from_id"] = parent.thread_id
    child.compact()
    assert requests_of(parent, turn(child, 21_000, read=0))[-1]["cause"] == "unexplained"


def test_a_summary_call_is_known_by_its_text_where_no_id_names_it(requests_of):
    log = turn(CodexLog(), 90_000)
    turn(log, 91_000, read=0, text="We fixed the cart.")
    log.compact("Another model wrote this:\nWe fixed the cart.")
    rows = requests_of(turn(log, 12_000, read=8000))
    assert column(rows, "role") == ["conversation", "compaction", "conversation"]
    assert column(rows, "cause") == [None, "compaction", "compaction"]


def test_the_summary_before_a_switch_is_priced_at_the_old_model(requests_of):
    log = turn(CodexLog(records=True), 90_000)
    log.model = "gpt-5.4"
    log.compact(usage=codex_usage(91_000, 90_000, 1000))
    rows = requests_of(turn(log, 12_000, read=0))
    assert column(rows, "model") == ["gpt-5.5", "gpt-5.5", "gpt-5.4"]
    assert rows[1]["cost_usd"] == usd((1000 * 5 + 90_000 * 0.5 + 1000 * 30) / 1e6)
    assert rows[2]["cause"] == "model_switch"


@pytest.mark.parametrize(
    ("before", "patch", "records", "evidence"),
    [
        ({}, {"tools": {"mcp__db": ""}}, True, 'server "db" added'),
        ({"tools": {}}, {"tools": {"mcp__db": ""}}, False, 'server "db" added'),
        ({"tools": {"mcp__db": "", "goals": ""}}, {"tools": {"mcp__db": None}}, True, 'server "db" removed'),
        ({"tools": {"mcp__db": ""}}, {"tools": None}, True, 'server "db" removed'),
        ({"top_level_tools": {"shell": "1"}}, {"top_level_tools": {"shell": "2"}}, True, "tools: shell redefined"),
        ({"tools": {"mcp__db": ""}}, {"environments": {}}, True, "no logged change"),
        ({}, {"tools": {"mcp__db": ""}}, False, "no logged change"),  # the earlier client did not list its tools
    ],
)
def test_a_patch_of_the_tool_list_explains_a_miss(requests_of, before, patch, records, evidence):
    log = CodexLog(records=records)
    log.line("world_state", {"full": True, "state": before})
    turn(log, 20_000).line("world_state", {"full": False, "state": patch})
    assert requests_of(turn(log, 21_000, read=0))[-1]["evidence"].startswith(evidence)


def test_a_repeated_header_gives_the_new_branch_and_a_parents_does_not(requests_of):
    log = turn(CodexLog(), 1000)
    log.line("session_meta", log.meta | {"git": {"branch": "fix"}})
    log.line("session_meta", CodexLog(branch="other").meta)
    assert column(requests_of(turn(log, 2000)), "branch") == ["main", "fix"]


def test_a_rollout_from_before_usage_was_logged_is_no_foreign_file(cli, tmp_path):
    (tmp_path / "old.jsonl").write_text(
        '{"id":"a-1","timestamp":"2025-08-01T09:00:00Z","instructions":null}\n{"record_type":"state"}\n'
    )
    turn(CodexLog(), 1000).save(tmp_path)
    run = cli("requests", tmp_path, "--json")
    assert (len(run.json), run.err) == (1, "")

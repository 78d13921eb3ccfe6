"""Copilot Chat's debug log, on files made from the format's description."""

import pytest

from scripts.logwriter.copilot import CopilotChatLog
from tests.rows import column, tokens, usd


@pytest.fixture
def rows_of(cli, tmp_path):
    return lambda log: cli("requests", log.write(tmp_path / "main.jsonl"), "--json").json


def test_writes_are_unknown_and_a_miss_is_still_found(rows_of):
    log = CopilotChatLog()
    log.call(20_000, cached=0, usd=0.08)
    log.call(21_000, cached=20_000, usd=0.01)
    log.idle(minutes=10)
    log.call(22_000, cached=0, usd=0.09)
    rows = rows_of(log)
    assert tokens(rows)[1] == (1000, 20_000, None, 100)
    assert column(rows, "cost_usd") == usd([0.08, 0.01, 0.09])
    assert column(rows, "cause") == [None, None, "ttl_expired"]
    assert rows[2]["excess_usd"] == usd(21_000 * (3.75 - 0.30) / 1e6)


def test_with_no_count_of_reads_there_is_no_price_and_no_miss(rows_of):
    log = CopilotChatLog()
    log.call(20_000, cached=None)
    log.call(21_000, cached=None)
    row = rows_of(log)[1]
    assert (row["context_tokens"], row["input_tokens"], row["cost_usd"], row["cause"]) == (21_000, None, None, None)


def test_a_model_that_caches_unasked_has_a_list_price_without_credits(rows_of):
    log = CopilotChatLog()
    log.call(20_000, cached=8000, model="gpt-5")
    assert rows_of(log)[0]["cost_usd"] == usd((12_000 * 1.25 + 8000 * 0.125 + 100 * 10) / 1e6)


def test_a_side_call_is_no_switch_and_a_new_tool_list_is_a_cause(rows_of):
    log = CopilotChatLog()
    log.call(20_000, cached=0, debugName="panel/editAgent", toolsFile="tools_0.json")
    log.call(3000, cached=0, debugName="progress", model="gpt-5-mini")
    log.call(24_000, cached=0, debugName="panel/editAgent", toolsFile="tools_1.json")
    found = [(row["agent"], row["cause"]) for row in rows_of(log)]
    assert found == [("main", None), ("progress", None), ("main", "tools_changed")]


def test_a_chat_is_found_in_the_editors_folder_with_its_subagents_and_project(cli, home):
    workspace = home / ".config/Code/User/workspaceStorage/1f3a"
    chat = workspace / "GitHub.copilot-chat/debug-logs/chat-1"
    for at, name in enumerate(("main", "runSubagent-7", "title-9")):
        log = CopilotChatLog(start=f"2026-08-03T09:0{at}:00Z")
        log.call(5000, cached=0)
        log.write(chat / f"{name}.jsonl")
    (workspace / "workspace.json").write_text('{"folder": "file:///c%3A/code/my%20shop"}')
    for run in (cli("requests", "--json", "--no-ledger"), cli("requests", chat / "main.jsonl", "--json")):
        assert (column(run.json, "agent"), run.err) == (["main", "subagent", "title"], "")
        assert {(row["session_id"], row["project"]) for row in run.json} == {("chat-1", "my shop")}


def test_the_reviews_hit_rate_counts_prompts_whose_writes_are_unknown(cli, tmp_path):
    log = CopilotChatLog()
    log.call(10_000, cached=0, usd=0.04)
    log.call(30_000, cached=10_000, usd=0.08)
    assert " 25% " in cli("review", log.write(tmp_path / "main.jsonl"), "--week", "2026-W32").out  # 10,000 of 40,000


def test_where_other_calls_count_their_reads_a_call_with_no_count_read_nothing(rows_of):
    log = CopilotChatLog()
    log.call(20_000, cached=None, usd=0.08)
    log.call(21_000, cached=20_000, usd=0.01)
    log.idle(minutes=10)
    log.call(22_000, cached=None, usd=0.09)
    rows = rows_of(log)
    assert column(rows, "input_tokens") == [20_000, 1000, 22_000]
    assert (rows[2]["cause"], rows[2]["lost_tokens"]) == ("ttl_expired", 21_000)


def test_a_summary_explains_the_rebuild_whichever_model_wrote_it(rows_of):
    log = CopilotChatLog()
    log.call(90_000, cached=0, debugName="panel/editAgent")
    log.call(120_000, cached=0, debugName="summarizeConversationHistory-full", model="gpt-4.1")
    log.call(20_000, cached=8000, debugName="panel/editAgent")
    found = [(row["agent"], row["cause"]) for row in rows_of(log)]
    assert found == [("main", None), ("summary", None), ("main", "compaction")]


def test_any_other_log_in_a_chats_folder_is_a_subagents(cli, tmp_path):
    for at, name in enumerate(("main", "searchSubagent-7")):
        log = CopilotChatLog(start=f"2026-08-03T09:0{at}:00Z")
        log.call(5000, cached=0)
        log.write(tmp_path / f"debug-logs/chat-1/{name}.jsonl")
    rows = cli("requests", tmp_path / "debug-logs/chat-1/main.jsonl", "--json").json
    assert column(rows, "agent") == ["main", "subagent"]

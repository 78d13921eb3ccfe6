"""Which lines of a Codex rollout are billed calls. GPT-5.5 costs $5 a million, $0.50 cached and $30 for output."""

import pytest
import zstandard

from scripts.logwriter import CodexLog, codex_usage
from tests.rows import column, tokens, usd


def talk(log, *sizes):
    """One turn for each size of prompt, half a minute apart."""
    for size in sizes:
        log.idle(seconds=30)
        log.prompt()
        log.reply(input=size)
    return log


def sizes(rows):
    return column(rows, "context_tokens")


def test_a_repeated_count_is_one_request(requests_of):
    log = talk(CodexLog(), 1_000)
    log.idle(seconds=20)
    log.token_count(codex_usage(1_000, output=100))
    assert sizes(requests_of(log)) == [1_000]


def test_equal_counts_with_a_growing_total_are_two_requests(requests_of):
    log = CodexLog()
    log.prompt()
    log.reply(input=1_000, read=0)
    log.reply(input=1_000, read=0)
    assert sizes(requests_of(log)) == [1_000, 1_000]


def test_a_forks_replay_stays_with_the_parent_on_the_parents_day(requests_of):
    parent = talk(CodexLog(), 1_000, 2_000)
    parent.idle(days=2)
    fork = talk(parent.fork(), 3_000)
    assert [(row["thread_id"], row["time"][:10], row["context_tokens"]) for row in requests_of(parent, fork)] == [
        (parent.thread_id, "2026-08-03", 1_000),
        (parent.thread_id, "2026-08-03", 2_000),
        (fork.thread_id, "2026-08-05", 3_000),
    ]


def test_a_replay_is_found_when_only_the_spawn_names_the_parent_and_times_are_kept(requests_of):
    parent = talk(CodexLog(), 1_000, 2_000)
    child = parent.subagent()
    child.replay(parent, keep_times=True)
    rows = requests_of(parent, talk(child, 3_000))
    assert sizes(rows) == [1_000, 2_000, 3_000]
    assert column(rows, "thread_id") == [parent.thread_id, parent.thread_id, child.thread_id]


@pytest.mark.parametrize("parent_is_there", [True, False])
def test_a_child_that_replays_no_counts_keeps_all_its_requests(requests_of, parent_is_there):
    parent = talk(CodexLog(), 1_000)
    child = parent.subagent()
    child.meta["forked_from_id"] = parent.thread_id
    child.line("session_meta", parent.meta)
    talk(child, 23_000, 23_300)
    rows = requests_of(parent, child) if parent_is_there else requests_of(child)
    assert [row["context_tokens"] for row in rows if row["thread_id"] == child.thread_id] == [23_000, 23_300]


def test_without_its_parent_a_replay_is_followed_across_a_second_and_called_an_estimate(requests_of, cli, tmp_path):
    parent = talk(CodexLog(), 1_000, 2_000, 3_000)
    parent.idle(seconds=59.99)
    fork = parent.fork()
    assert len({line["timestamp"][:19] for line in fork.lines}) == 2
    assert sizes(requests_of(talk(fork, 4_000))) == [4_000]
    run = cli("report", tmp_path)
    assert "estimate" in run.out + run.err


def test_a_total_inherited_from_the_parent_is_not_usage(requests_of):
    child = CodexLog().subagent()
    child.total = codex_usage(3_160_000_000, 3_000_000_000, 9_000_000)
    child.token_count(codex_usage())
    assert sizes(requests_of(talk(child, 5_000, 6_000))) == [5_000, 6_000]


def test_counting_goes_on_after_the_total_is_reset(requests_of):
    log = talk(CodexLog(), 50_000, 60_000)
    log.total = codex_usage()
    assert sizes(requests_of(talk(log, 7_000, 8_000))) == [50_000, 60_000, 7_000, 8_000]


def test_records_and_counts_are_matched_call_by_call(requests_of):
    log = talk(CodexLog(), 1_000, 2_000)
    log.records = True
    talk(log, 3_000)
    log.idle(seconds=10)
    log.compact(usage=codex_usage(3_200, 3_000, 900))
    log.token_count(codex_usage() | {"total_tokens": 1_400})
    rows = requests_of(talk(log, 1_500))
    assert sizes(rows) == [1_000, 2_000, 3_000, 3_200, 1_500]
    assert rows[3]["role"] == "compaction"


def test_a_recorded_request_takes_the_responses_id(requests_of):
    log = CodexLog(records=True)
    log.prompt()
    response_id = log.reply(input=1_000)
    assert column(requests_of(log), "request_id") == [response_id]


def test_the_first_header_names_the_thread(requests_of):
    parent = talk(CodexLog(), 1_000)
    child = parent.subagent()
    child.line("session_meta", parent.meta)
    rows = requests_of(parent, talk(child, 2_000))
    assert column(rows, "thread_id") == [parent.thread_id, child.thread_id]
    assert column(rows, "session_id") == [parent.thread_id] * 2


def one_request(requests_of, model="gpt-5.5", **counts):
    log = CodexLog(model=model)
    log.prompt()
    log.reply(**counts)
    [row] = requests_of(log)
    return row


def test_cached_tokens_are_part_of_the_input(requests_of):
    row = one_request(requests_of, input=1_000, read=800, output=0)
    assert (row["input_tokens"], row["cache_read_tokens"]) == (200, 800)
    assert row["cost_usd"] == usd((200 * 5 + 800 * 0.5) / 1e6)


def test_reasoning_is_part_of_the_output(requests_of):
    row = one_request(requests_of, input=23_000, output=251, reasoning=53)
    assert row["output_tokens"] == 251
    assert row["cost_usd"] == usd((23_000 * 5 + 251 * 30) / 1e6)


def test_cache_writes_are_part_of_the_input_and_cost_a_quarter_more(requests_of):
    row = one_request(requests_of, "gpt-5.6-sol", input=93_000, read=87_000, write=5_800, output=0)
    assert tokens([row]) == [(200, 87_000, 5_800, 0)]
    assert row["cost_usd"] == usd((200 * 5 + 87_000 * 0.5 + 5_800 * 6.25) / 1e6)


def test_writes_that_an_older_client_did_not_log_are_unknown(requests_of):
    row = one_request(requests_of, "gpt-5.6-sol", input=93_000, read=87_000, output=0)
    assert row["cache_write_tokens"] is None
    assert row["cost_usd"] == usd((6_000 * 5 + 87_000 * 0.5) / 1e6)


def test_usage_before_any_model_is_named_is_unpriced(requests_of):
    log = CodexLog()
    log.meta["base_instructions"]["provenance"] = {"type": "model", "model": "gpt-5.4"}
    log.reply(input=1_000)
    [row] = requests_of(log)
    assert (row["model"], row["cost_usd"], row["input_tokens"]) == (None, None, 1_000)


def test_archived_rollouts_are_read_and_count_once(cli, home):
    moved, in_both = talk(CodexLog(), 1_000), talk(CodexLog(), 2_000)
    in_both.save(home / ".codex" / "sessions" / "2026" / "08" / "03")
    for log in (moved, in_both):
        log.save(home / ".codex" / "archived_sessions")
    assert sorted(sizes(cli("requests", "--json").json)) == [1_000, 2_000]


@pytest.mark.parametrize("plain_is_kept", [True, False])
def test_a_compressed_rollout_counts_once(requests_of, tmp_path, plain_is_kept):
    plain = talk(CodexLog(), 1_000, 2_000).save(tmp_path)
    plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
    if not plain_is_kept:
        plain.unlink()
    assert sizes(requests_of()) == [1_000, 2_000]


def test_a_count_with_no_usage_is_no_request(requests_of):
    log = talk(CodexLog(), 1_000)
    log.prompt(40_000)
    log.message("assistant", 4_000)
    log.token_count(None)
    assert sizes(requests_of(log)) == [1_000]


def test_a_subagent_whose_first_call_equals_its_parents_by_chance_still_counts(requests_of):
    parent = CodexLog()
    parent.prompt()
    parent.reply(input=10_000)
    child = parent.subagent()
    child.prompt()
    child.reply(input=10_000)
    assert [row["input_tokens"] for row in requests_of(parent, child)] == [10_000, 10_000]

"""The profile against arithmetic. Opus 4.8 costs, for a million tokens: $0.50 read, $6.25 written, $25 of output."""

from dataclasses import replace

import polars as pl
import pytest

import sessionlens
from scripts.logwriter import Call, ClaudeLog, CodexLog, claude_usage
from sessionlens.analysis.context import item_costs, makeup
from sessionlens.analysis.context.profile import profile_of
from tests.rows import usd

READ, WRITE, OUTPUT = 0.5e-6, 6.25e-6, 25e-6


def read(name, size=159_998):
    """A read whose result, with its quotes, takes four bytes for each of 40,000 tokens."""
    return Call("Read", {"file_path": name}, result=size)


def load(folder, *logs, **options):
    for log in logs:
        log.save(folder)
    return sessionlens.load(folder, **options)


def prefix_items(bill):
    return item_costs(bill, bill.marked["place"], ["prefix"])


def part(logs, **names):
    """The tokens, requests carried and cost of the one row with these names."""
    return logs.context().filter(**names).select("tokens", "requests_carried", "cost_usd").row(0)


@pytest.fixture
def log():
    """A 20,000-token prefix and a 100-token prompt, then a 40,000-token file, which the second request sends."""
    log = ClaudeLog()
    log.prompt(400)
    log.reply(read("schema.sql"), write=20_100)
    log.reply(write=40_100)
    return log


def carry_on(log, **counts):
    """A request that adds the last reply, of 100 tokens, and a prompt of 100."""
    log.prompt(400)
    return log.reply(**{"write": 200} | counts)


def test_an_item_costs_its_write_and_a_read_on_each_later_request(tmp_path, log):
    carry_on(log)
    carry_on(log)
    logs = load(tmp_path, log)
    assert part(logs, kind="tool_result") == (40_000, 3, usd(40_000 * (WRITE + 2 * READ)))
    assert part(logs, kind="prefix") == (20_000, 4, usd(20_000 * (WRITE + 3 * READ)))
    assert part(logs, kind="output") == (400, None, usd(400 * OUTPUT))
    # Three prompts, read again on three, one and no requests.
    assert part(logs, kind="prompt") == (300, 2.3, usd(100 * (3 * WRITE + 4 * READ)))


def test_growth_is_shared_by_size(tmp_path):
    log = ClaudeLog()
    log.prompt(400)
    log.reply(read("a", 29_998), read("b", 9_998), write=20_100)  # with their quotes, 30,000 and 10,000 bytes
    log.reply(write=100 + 12_000)
    logs = load(tmp_path, log)
    assert [part(logs, kind="tool_result", file=name)[0] for name in "ab"] == [9_000, 3_000]


def test_thinking_is_the_output_that_is_not_seen(tmp_path):
    log = ClaudeLog()
    log.prompt(400)
    log.reply(text=398, thinking="", write=20_100, output=5_000)
    carry_on(log, write=5_100)
    logs = load(tmp_path, log)
    assert [part(logs, kind="reply", name=name)[0] for name in ("text", "thinking")] == [100, 4_900]


def test_a_miss_is_charged_to_its_cause_and_not_to_the_items(tmp_path, log):
    log.idle(minutes=10)
    carry_on(log, read=0, write=60_400)
    logs = load(tmp_path, log)
    assert part(logs, kind="miss", name="ttl_expired") == (60_200, None, usd(60_200 * (WRITE - READ)))
    assert part(logs, kind="tool_result") == (40_000, 2, usd(40_000 * (WRITE + READ)))


def test_a_prefix_that_another_session_cached_is_paid_at_the_read_rate(tmp_path):
    log = ClaudeLog()
    log.prompt(400)
    log.reply(read=15_000, write=5_100)
    logs = load(tmp_path, log)
    assert part(logs, kind="prefix")[2] == usd(15_000 * READ + 5_000 * WRITE)
    assert part(logs, kind="prompt")[2] == usd(100 * WRITE)


def test_a_compaction_drops_the_conversation_and_keeps_the_prefix(tmp_path, log):
    log.compact(8_000, usage=claude_usage(read=60_200, input=300, output=2_000))
    carry_on(log, read=20_000, write=2_100)
    carry_on(log)
    logs = load(tmp_path, log)
    # The call that writes the summary still reads the file.
    assert part(logs, kind="tool_result") == (40_000, 2, usd(40_000 * (WRITE + READ)))
    assert part(logs, kind="prefix") == (20_000, 5, usd(20_000 * (WRITE + 4 * READ)))
    assert part(logs, name="summary")[:2] == (pytest.approx(2_000, abs=2), 2)
    assert "unattributed" not in logs.context()["kind"]


def test_a_rewind_drops_what_came_after_its_target(tmp_path, log):
    target = log.last_uuid
    log.prompt(400)
    log.reply(read("abandoned.py", 40_000), write=200)
    log.reply(write=10_100)
    log.last_uuid = target
    carry_on(log, read=60_200)
    carry_on(log)
    logs = load(tmp_path, log)
    assert part(logs, kind="tool_result", file="abandoned.py") == (10_000, 1, usd(10_000 * WRITE))
    assert part(logs, kind="tool_result", file="schema.sql") == (40_000, 5, usd(40_000 * (WRITE + 4 * READ)))


def test_a_fork_carries_its_parents_items_even_when_selected_alone(tmp_path, log):
    fork = log.fork()
    carry_on(log)
    carry_on(fork)
    carry_on(fork)
    logs = load(tmp_path, log, fork)
    assert part(logs, kind="tool_result") == (40_000, 4, usd(40_000 * (WRITE + 3 * READ)))
    assert part(logs.session(fork.session_id), kind="tool_result") == (40_000, 2, usd(40_000 * 2 * READ))


def test_an_unmarked_shrink_scales_the_conversation_and_spares_the_prefix(tmp_path, log):
    carry_on(log, read=20_000 + 40_200 // 2, write=0)
    logs = load(tmp_path, log)
    assert part(logs, kind="tool_result") == (40_000, 2, usd(40_000 * WRITE + 20_000 * READ))
    assert part(logs, kind="prefix")[2] == usd(20_000 * (WRITE + 2 * READ))


def test_a_new_tokenizer_stretches_the_items_and_adds_none(tmp_path):
    log = ClaudeLog(model="claude-sonnet-4-6")
    log.prompt(400)
    log.reply(read("schema.sql"), write=20_100)
    log.reply(text=398, write=40_100)
    log.model = "claude-opus-4-8"
    carry_on(log, read=0, write=round(60_200 * 1.25) + 200)
    held = makeup(load(tmp_path, log).bill).row(-1, named=True)
    assert (held["prefix"], held["tool_result"]) == pytest.approx((25_000, 50_000))


def test_a_period_pays_only_for_its_own_requests(tmp_path, log):
    log.idle(days=1)
    carry_on(log)
    logs = load(tmp_path, log, since="2026-08-04")
    assert part(logs, kind="tool_result") == (40_000, 1, usd(40_000 * READ))
    assert logs.tool_calls.is_empty()


def test_growth_that_nothing_logged_could_explain_is_unattributed(tmp_path, log):
    carry_on(log, write=30_200)
    assert part(load(tmp_path, log), kind="unattributed", name="unlogged additions") == (30_000, 1, usd(30_000 * WRITE))


def test_a_logged_prefix_is_split_into_its_parts(tmp_path):
    log = ClaudeLog(records=True)
    log.system, log.tools = 8_000, {"Bash": 16_000, "mcp__tracker__search": 32_000}
    log.instructions("rule\n" * 1_600)
    log.prompt(400)
    log.reply(write=16_100)
    logs = load(tmp_path, log)
    rows = logs.context().filter(kind="prefix")
    assert {(name, server): tokens for name, server, tokens in rows.select("name", "server", "tokens").rows()} == (
        pytest.approx(
            {
                ("tools", "tracker"): 8_000,
                ("tools", None): 4_000,
                ("system prompt", None): 2_000,
                ("instructions", None): 2_000,
            },
            rel=0.01,
        )
    )
    assert prefix_items(logs.bill).filter(name="instructions")["lines"].item() == 1_600


def test_codex_splits_its_prefix_and_follows_a_file_read_by_a_command(tmp_path):
    log = CodexLog(instructions=7_998)
    log.prompt(398)
    log.reply(Call("exec_command", {"cmd": "sed -n '1,400p' cart.py"}, result=40_000), input=6_100)
    log.reply(input=16_200)
    logs = load(tmp_path, log)
    assert [part(logs, name=name)[0] for name in ("system prompt", "tools")] == [2_000, 4_000]
    # gpt-5.5 costs $5 a million uncached.
    assert part(logs, kind="tool_result", file="cart.py", program="sed") == (10_000, 1, usd(10_000 * 5e-6))


def test_unpriced_requests_have_tokens_and_no_dollars(tmp_path):
    log = ClaudeLog(model="home-made")
    log.prompt(400)
    log.reply(read("schema.sql"), write=20_100)
    log.reply(write=40_100)
    logs = load(tmp_path, log)
    assert part(logs, kind="tool_result") == (40_000, 1, None)
    assert logs.context()["cost_usd"].count() == 0


def test_without_content_the_input_is_unattributed(tmp_path, log):
    rows = load(tmp_path, log, content=False, ledger=False).context()
    assert dict(rows.select("kind", "cost_usd").rows()) == {
        "unattributed": usd(60_200 * WRITE + 20_100 * READ),
        "output": usd(200 * OUTPUT),
    }


def test_what_was_charged_is_split_in_place_of_the_list_price(tmp_path, log):
    logs = load(tmp_path, log)
    halved = replace(logs.bill, everything=logs.bill.everything.with_columns(pl.col("cost_usd") / 2))
    assert part(type(logs)(halved), kind="tool_result")[2] == usd(40_000 * WRITE / 2)


def test_links_that_form_a_loop_still_add_up(tmp_path, log):
    bill = load(tmp_path, log).bill
    looped = replace(bill, everything=bill.everything.with_columns(previous_id=pl.col("request_id").reverse()))
    assert profile_of(looped).items["cost_usd"].sum() == usd(60_200 * WRITE + 20_100 * READ)


def test_a_bill_is_profiled_once_and_a_narrower_one_afresh(tmp_path, log):
    bill = load(tmp_path, log).bill
    assert profile_of(bill) is profile_of(bill)
    assert prefix_items(bill.where(pl.lit(False))).is_empty()


def test_a_charge_with_no_rates_is_not_split_and_its_output_is_not_free(tmp_path):
    log = ClaudeLog(model="home-made")
    log.prompt()
    log.reply(write=20_000)
    logs = load(tmp_path, log)
    charged = type(logs)(replace(logs.bill, everything=logs.bill.everything.with_columns(cost_usd=0.4)))
    assert part(charged, kind="unattributed")[2] == usd(0.4)
    assert part(charged, kind="output") == (100, None, None)
    assert part(charged, kind="prefix")[2] is None

"""Advice on what the context holds. A token that is written once and read N times costs 6.25 + N × 0.50 a million."""

import pytest

from scripts.logwriter import Call, ClaudeLog
from tests.advice.habits import carry, miss, opened, pausing
from tests.rows import usd

M = 1e6


def carried(tokens, reads, rel=1e-9):
    return pytest.approx(tokens * (6.25 + reads * 0.5) / M, rel=rel)


def test_the_compaction_point_allows_for_the_clients_margin(advice):
    tip = advice(carry(opened(write=110_000), 40))["compact-earlier"]
    # The summary call stands in for the second request, which then reads the prefix and writes 20k.
    added = 4_000 * 25 + 20_000 * 0.5 + 20_000 * 6.25
    assert tip["saving_usd"] == usd((40 * 90_000 * 0.5 - added) / M)
    assert '"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "133000"' in tip["action"]
    assert not tip["is_free"]


def test_the_compaction_point_names_the_expiries_that_it_makes_cheaper(advice):
    assert "made 3 cache expiries dearer" in advice(carry(pausing(write=110_000), 40))["compact-earlier"]["evidence"]


@pytest.mark.parametrize(("hours", "expected"), [(2, "compact-before-breaks"), (14, "one-task-per-session")])
def test_a_break_gets_one_piece_of_advice(advice, hours, expected):
    log = opened()
    log.idle(hours=hours)
    tips = advice(carry(miss(log), 20))
    savings = {
        "compact-before-breaks": 60_000 * (6.25 + 20 * 0.5) - 100_000 * 0.5 - 4_000 * 25,
        "one-task-per-session": 76_000 * (6.25 + 20 * 0.5),
    }
    assert {name: tip["saving_usd"] for name, tip in tips.items()} == {expected: usd(savings[expected] / M)}


def test_an_unlogged_summary_call_on_a_cold_cache_is_estimated(advice):
    log = opened()
    log.idle(hours=2)
    log.compact()
    log.prompt()
    log.reply(read=20_000, write=5_000)
    tip = advice(log)["compact-while-warm"]
    assert (tip["saving_usd"], tip["is_estimate"]) == (usd(100_000 * (5 - 0.5) / M), True)


def test_compacting_over_and_over_by_hand(advice):
    log = opened(write=60_000)
    for _ in range(4):
        log.compact()
        log.reply(read=20_000, write=30_000)
        log.reply(write=30_000)
    tips = advice(log)
    restored = 30_000 + 4_000
    assert tips["state-in-files"]["saving_usd"] == usd(4 * (restored - 2_000) * 6.25 / M)
    assert tips["rewind"]["saving_usd"] == usd(4 * (80_000 * 0.5 + 4_000 * 25 + restored * 6.25) / M)


def test_a_heavy_prefix(advice):
    log = ClaudeLog()
    log.prompt()
    log.reply(write=60_000)
    assert advice(carry(log, 40))["trim-prefix"]["saving_usd"] == carried(30_000, 40, rel=1e-3)


def test_long_instructions_wait_for_a_reload(advice):
    log = ClaudeLog()
    log.instructions(("x" * 79 + "\n") * 1_000)  # 20,000 tokens at four bytes each
    log.prompt()
    log.reply(write=30_000)
    tip = advice(carry(log, 60))["shorten-instructions"]
    assert tip["saving_usd"] == carried(16_000, 60)
    assert (tip["title"], tip["takes_effect"]) == ("Cut CLAUDE.md to 200 lines", "after /clear, /compact or a restart")


@pytest.mark.parametrize("lines_now", [150, 600])
def test_instructions_that_were_cut_count_only_for_what_is_left(advice, lines_now):
    def session(name, lines, days_later):
        log = ClaudeLog(name)
        log.idle(days=days_later)
        log.instructions(("x" * 79 + "\n") * lines)  # 20 tokens a line
        log.prompt()
        log.reply(write=30_000)
        return carry(log, 60)

    tip = advice(session("old", 1_000, 0), session("new", lines_now, 1)).get("shorten-instructions")
    if lines_now <= 200:
        assert tip is None
    else:
        assert tip["saving_usd"] == carried(2 * 400 * 20, 60)
        assert "600 lines, 12k tokens" in tip["evidence"]


def with_server(server, day, is_used):
    """Half of a 30k prefix is one server's definitions."""
    log = ClaudeLog(records=True, start=f"2026-08-{day:02}T09:00Z")
    log.tools, log.system = {f"mcp__{server}__search": 60_000}, 60_000
    log.prompt()
    log.reply(*[Call(f"mcp__{server}__search")] * is_used, write=30_000)
    return carry(log, 60)


def test_a_server_used_in_under_a_fifth_of_sessions(advice):
    tip = advice(*(with_server("tracker", day, day == 1) for day in range(1, 7)))["unused-mcp"]
    assert tip["saving_usd"] == carried(5 * 15_000, 60, rel=0.01)
    assert tip["evidence"] == "tracker was used in 1 of the 6 sessions that loaded it."
    assert tip["is_free"]


def test_a_server_in_use_calls_for_tool_search_or_its_command(advice):
    tips = advice(with_server("github", 1, True))
    assert "unused-mcp" not in tips
    assert tips["tool-search"]["saving_usd"] == carried(12_000, 60, rel=0.01)
    assert tips["cli-for-mcp"]["saving_usd"] == carried(15_000, 60, rel=0.01)


def with_result(call):
    """The result takes 40,000 tokens."""
    log = ClaudeLog()
    log.prompt()
    log.reply(call, write=20_000)
    log.reply(write=40_100)
    return carry(log, 40)


def test_long_command_output(advice):
    tip = advice(with_result(Call("Bash", {"command": "pytest -v"}, result=160_000)))["filter-output"]
    assert tip["saving_usd"] == carried(38_000, 40)
    assert "pytest" in tip["evidence"]


def test_long_reading_is_still_paid_for_once_and_needs_a_cold_start(advice):
    tips = advice(with_result(Call("Bash", {"command": "cat schema.sql"}, result=160_000)))
    assert tips["delegate-reading"]["saving_usd"] == usd((32_000 * 40 * 0.5 - 20_000 * 6.25) / M)
    assert "filter-output" not in tips


def test_a_large_paste(advice):
    log = opened(write=110)
    log.prompt(120_000)
    log.reply(write=30_100)
    assert advice(carry(log, 40))["avoid-pastes"]["saving_usd"] == carried(28_000, 40)

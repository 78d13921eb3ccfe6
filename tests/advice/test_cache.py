"""Advice on lifetimes, misses and models. Opus 4.8 costs 5, reads 0.50, and writes 6.25 or 10 dollars a million."""

import pytest

from scripts.logwriter import Call, ClaudeLog, CodexLog
from tests.advice.habits import carry, miss, opened, pausing
from tests.rows import usd

M = 1e6
ONE_MISS = 100_000 * (6.25 - 0.5) / M


@pytest.mark.parametrize(
    ("version", "action"),
    [
        ("2.1.300", 'settings.json: "promptCacheTtl": "1h"'),
        ("2.1.220", 'settings.json: "env": {"ENABLE_PROMPT_CACHING_1H": "1"}'),
        ("2.1.50", 'claude update\nsettings.json: "promptCacheTtl": "1h"'),
    ],
)
def test_the_longer_lifetime_comes_with_the_setting_of_that_version(advice, version, action):
    tip = advice(pausing(version=version))["cache-lifetime"]
    assert tip["saving_usd"] == usd(3 * ONE_MISS - 100_000 * 3.75 / M)
    assert tip["share_of_bill"] == pytest.approx(1.35 / ((400_000 * 6.25 + 20_000 * 0.5 + 500 * 25) / M))
    assert (tip["action"], tip["is_free"], tip["takes_effect"]) == (action, True, "after a restart")
    assert tip["evidence"].startswith("3 pauses")


def test_the_shorter_lifetime_needs_many_prompts_without_a_pause(advice):
    assert "cache-lifetime" not in advice(opened(ttl="1h"))
    tip = advice(carry(opened(ttl="1h"), 20))["cache-lifetime"]
    assert tip["saving_usd"] == usd((2 * 100_000 + 20 * 110) * 3.75 / M)
    assert "5M" in tip["action"]


def test_subagents_get_their_own_lifetime(advice):
    log = opened(version="2.1.300")
    helper = log.subagent()
    helper.prompt()
    helper.reply(Call("Bash", seconds=400), write=100_000)
    helper.reply(read=0, write=100_000)
    tips = advice(log)
    assert tips["subagent-cache-lifetime"]["saving_usd"] == usd(ONE_MISS - 100_000 * 3.75 / M)
    assert "cache-lifetime" not in tips


def test_a_lifetime_that_later_logs_show_is_not_advised(load):
    old = pausing()
    logs = load(old, opened(ttl="1h", start="2026-08-04T09:00Z"))
    assert "cache-lifetime" not in logs.session(old.session_id).advice()["id"]


def test_a_habit_that_recent_sessions_no_longer_show_is_not_advised(advice):
    log = opened(effort="high")
    log.effort = "low"
    assert advice(miss(log))["pin-effort"]["saving_usd"] == usd(ONE_MISS)
    assert "pin-effort" not in advice(*(opened(write=1_000, start=f"2026-09-{day}T09:00Z") for day in range(10, 20)))


def test_a_known_bug_asks_for_an_update_until_it_is_made(advice):
    log = miss(opened(version="2.1.150"), label="tools_changed")
    tip = advice(log)["update-client"]
    assert (tip["saving_usd"], tip["action"]) == (usd(ONE_MISS), "claude update")
    assert advice(opened(version="2.1.300", start="2026-08-04T09:00Z")) == {}


def test_on_a_current_client_a_prefix_that_keeps_changing_is_the_users_to_find(advice):
    log = opened(version="2.1.300")
    for _ in range(3):
        miss(log, label="system_changed")
    assert {name: tip["saving_usd"] for name, tip in advice(log).items()} == {"steady-prefix": usd(3 * ONE_MISS)}


def test_turning_caching_on_pays_for_its_writes(advice):
    log = ClaudeLog()
    for _ in range(5):
        log.prompt()
        log.reply(input=30_000)
    assert advice(log)["enable-caching"]["saving_usd"] == usd(30_000 * (5 * 5 - 6.25 - 4 * 0.5) / M)


def test_a_switch_names_its_break_even_point(advice):
    log = opened(model="claude-opus-4-6")
    log.model = "claude-sonnet-4-6"
    tip = advice(miss(log))["pin-model"]
    # The miss cost 100,000 × 3.45, and each request then saves 100,000 × 0.20 + 100 × 10: 16.4 requests.
    assert tip["saving_usd"] == usd(0.345)
    assert "after 17 requests" in tip["evidence"]


def test_a_bug_is_reported_in_the_version_that_had_the_misses(advice):
    before, after = miss(opened(version="2.1.230"), label="tools_changed"), ClaudeLog("later", version="2.1.240")
    after.idle(days=1)
    assert advice(before, carry(after, 2))["update-client"]["evidence"].startswith("In 2.1.230,")


def planned():
    log = opened(model="claude-opus-4-6")
    log.attachment("plan_mode_exit")
    log.model = "claude-sonnet-4-6"
    return miss(log)


def test_opusplan_that_does_not_pay_for_its_toggle(advice):
    tip = advice(planned())["drop-opusplan"]
    assert tip["saving_usd"] == usd((100_000 * 3.75 + 100 * 15 - 100_000 * 0.5 - 100 * 25) / M)
    assert tip["action"] == "/model claude-opus-4-6"


def test_one_model_throughout_covers_the_threads_other_switches(advice):
    log = planned()
    log.model = "claude-opus-4-6"
    tips = advice(miss(log))
    assert "pin-model" not in tips
    # The toggle as above, and then a write of 100,000 tokens on Opus that becomes a read.
    assert tips["drop-opusplan"]["saving_usd"] == usd(0.324 + ONE_MISS)
    assert "1 other switch lost 100k" in tips["drop-opusplan"]["evidence"]


def test_opusplan_that_pays_is_kept(advice):
    tips = advice(carry(planned(), 40))
    assert "drop-opusplan" not in tips
    assert tips["plan-early"]["saving_usd"] == usd(0.345)


@pytest.mark.parametrize(
    ("agent", "tool", "is_simple"), [("Explore", "Grep", True), ("dev", "Edit", False), ("reviewer", "Grep", False)]
)
def test_only_simple_subagents_are_moved_to_a_cheaper_model(advice, agent, tool, is_simple):
    log = opened(write=1_000)
    for _ in range(3):
        log.idle(minutes=6)
        helper = log.subagent(agent)
        helper.prompt()
        helper.reply(Call(tool), write=20_000)
        helper.reply(write=80_000)
    # Sonnet 5.6 writes at 2.50, reads at 0.10 and answers at 10, with the same tokenizer.
    expected = [usd(3 * (100_000 * 3.75 + 20_000 * 0.4 + 200 * 15) / M)] * is_simple
    assert [tip["saving_usd"] for name, tip in advice(log).items() if name == "subagent-model"] == expected


def test_parallel_cold_starts_could_read_what_a_like_one_did(advice):
    logs = [ClaudeLog(start=f"2026-08-03T09:00:0{second}Z") for second in range(4)]
    for log, read in zip(logs, (15_000, 0, 0, 0), strict=True):
        log.prompt()
        log.reply(read=read, write=25_000 - read)
    assert advice(*logs)["share-cold-starts"]["saving_usd"] == usd(3 * 15_000 * 5.75 / M)


def test_codex_is_advised_in_its_own_terms(advice):
    log = CodexLog()
    log.prompt()
    log.reply(input=20_000)
    log.prompt()
    log.reply(input=130_000)
    log.effort = "high"
    log.prompt()
    log.reply(input=130_000, read=0)
    for _ in range(40):
        log.poll(input=130_000)
    log.reply(input=130_000)
    tips = advice(log)
    assert tips["pin-effort"]["saving_usd"] == usd(130_000 * (5 - 0.5) / M)
    assert tips["stop-polling"]["saving_usd"] == usd(39 * (130_000 * 0.5 + 100 * 30) / M)
    assert tips["compact-earlier"]["action"] == "config.toml: model_auto_compact_token_limit = 100000"
    assert not any("claude" in tip["action"].lower() for tip in tips.values())

"""What counts as a miss, what it cost, and the cause that it is given."""

import pytest

from scripts.logwriter import Call, ClaudeLog, CodexLog
from tests.misses.sessions import PREFIX, assert_blamed, go_on, warm, warm_codex
from tests.rows import column, usd


class TestWhatIsAMiss:
    @pytest.mark.parametrize(
        ("cached", "lost", "is_miss"),
        [(100_000, 5_000, False), (100_000, 5_001, True), (10_000, 1_999, False), (10_000, 2_000, True)],
    )
    def test_it_loses_2000_tokens_and_over_a_twentieth(self, requests_of, cached, lost, is_miss):
        log = ClaudeLog()
        log.prompt()
        log.reply(write=cached)
        last = requests_of(go_on(log, read=cached - lost))[-1]
        assert (last["cause"] is not None, last["lost_tokens"]) == (is_miss, lost if is_miss else 0)

    @pytest.mark.parametrize(("ttl", "write_rate"), [("5m", 6.25), ("1h", 10)])
    def test_its_extra_cost_is_the_write_less_the_read(self, miss_of, ttl, write_rate):
        miss = miss_of(go_on(warm(ttl=ttl), read=PREFIX))
        assert miss["lost_tokens"] == 80_000
        assert miss["excess_usd"] == miss["avoidable_usd"] == usd(80_000 * (write_rate - 0.5) / 1e6)

    def test_at_openai_its_extra_cost_is_the_input_less_the_read(self, miss_of):
        assert miss_of(go_on(warm_codex()))["excess_usd"] == usd(100_000 * (5 - 0.5) / 1e6)

    def test_a_forks_first_request_can_miss(self, miss_of):
        parent = warm()
        parent.idle(minutes=30)
        fork = go_on(parent.fork())
        miss = miss_of(parent, fork)
        assert (miss["session_id"], miss["cause"], miss["lost_tokens"]) == (fork.session_id, "ttl_expired", 100_000)

    def test_the_misses_command_lists_only_misses(self, cli, tmp_path):
        log = go_on(go_on(warm()), read=101_000)
        assert column(cli("misses", log.save(tmp_path), "--json").json, "lost_tokens") == [100_000]


class TestExpiry:
    @pytest.mark.parametrize(("ttl", "minutes", "lasts"), [("5m", 7, "5"), ("1h", 74, "60")])
    def test_a_pause_outlasts_the_cache(self, miss_of, ttl, minutes, lasts):
        log = warm(ttl=ttl)
        log.idle(minutes=minutes, seconds=-5)  # The last reply took five seconds, and they count.
        assert_blamed(miss_of(go_on(log)), "ttl_expired", "likely", f"idle for {minutes} min", f"lasts {lasts}")

    def test_the_requests_that_a_rewind_cuts_off_kept_its_prefix_warm(self, miss_of):
        log = warm(ttl="1h")
        checkpoint = log.last_uuid
        for _ in range(4):
            log.idle(minutes=20)
            log.prompt()
            log.reply(write=1_000)
        log.last_uuid = checkpoint
        miss = miss_of(go_on(log, PREFIX, label="system_changed"))
        assert (miss["cause"], miss["lost_tokens"]) == ("system_changed", 100_000 - PREFIX)
        assert miss["idle_seconds"] < 60

    def test_a_clock_that_was_set_back_shows_no_pause(self, miss_of):
        log = warm()
        log.idle(hours=-1)
        miss = miss_of(go_on(log))
        assert (miss["lost_tokens"], miss["idle_seconds"]) == (100_000, 0)

    def test_a_cache_that_gave_all_but_the_dropped_reasoning_had_not_expired(self, miss_of):
        log = CodexLog(model="gpt-5.4")
        log.prompt()
        log.reply(Call("exec_command"), input=50_000)
        log.reply(input=90_000)
        log.idle(minutes=40)
        log.prompt()
        log.reply(input=80_000, read=49_920)
        assert miss_of(log)["cause"] == "reasoning_dropped"

    @pytest.mark.parametrize("for_an_hour", [10_000, 70_000])
    @pytest.mark.parametrize(
        ("minutes", "reads_it", "is_expiry"),
        [(2, True, False), (20, True, True), (20, False, False), (70, False, True)],
    )
    def test_each_of_two_lifetimes_ends_by_itself(self, miss_of, for_an_hour, minutes, reads_it, is_expiry):
        log = ClaudeLog(ttl="1h")
        log.prompt()
        split = {"ephemeral_1h_input_tokens": for_an_hour, "ephemeral_5m_input_tokens": 80_000 - for_an_hour}
        log.reply(read=PREFIX, write=80_000, usage={"cache_creation": split})
        log.idle(minutes=minutes)
        miss = miss_of(go_on(log, read=PREFIX + for_an_hour * reads_it))
        assert miss["lost_tokens"] == 80_000 - for_an_hour * reads_it
        assert (miss["cause"] == "ttl_expired", miss["lifetime_seconds"]) == (is_expiry, 3_600)

    def test_the_lifetime_is_that_of_the_latest_write(self, miss_of):
        log = warm(ttl="1h")
        log.prompt()
        log.reply(input=5)
        log.ttl = "5m"
        log.idle(minutes=20)
        miss = miss_of(go_on(log))
        assert miss["lifetime_seconds"] == 3_600
        assert miss["cause"] != "ttl_expired"

    def test_a_drop_from_an_hour_to_five_minutes_is_reported_with_its_cost(self, cli, tmp_path):
        log = warm(ttl="1h")
        log.ttl = "5m"
        go_on(log, read=100_000)
        log.idle(minutes=20)
        report = " ".join(cli("report", go_on(log).save(tmp_path)).out.split())
        assert "usage credits" in report.lower()
        assert "$0.58" in report  # 101,000 × (6.25 − 0.50) a million

    def test_the_clock_runs_while_a_reply_is_written(self, miss_of):
        log = warm()
        log.prompt()
        log.reply(Call("Bash", seconds=90), seconds=240)
        log.reply(read=0, write=101_000)
        miss = miss_of(log)
        assert (miss["cause"], miss["idle_seconds"]) == ("ttl_expired", 240 + 90)

    def test_an_expiry_outranks_a_change_in_the_same_pause(self, miss_of):
        log = warm()
        log.idle(minutes=30)
        log.model = "claude-sonnet-4-6"
        assert miss_of(go_on(log, label="model_changed"))["cause"] == "ttl_expired"

    def test_a_codex_cache_is_gone_after_two_hours(self, miss_of):
        log = warm_codex()
        log.idle(hours=2)
        assert_blamed(miss_of(go_on(log)), "ttl_expired", "likely", "idle")


class TestChangedSettings:
    @pytest.mark.parametrize(("label", "confidence"), [(None, "likely"), ("model_changed", "confirmed")])
    def test_model_switch(self, miss_of, label, confidence):
        log = warm()
        log.command("model", "sonnet", "Set model to Sonnet 4.6")
        log.model = "claude-sonnet-4-6"
        miss = miss_of(go_on(log, label=label))
        assert_blamed(miss, "model_switch", confidence, "Opus 4.8", "Sonnet 4.6")
        assert miss["excess_usd"] == usd(100_000 * (3.75 - 0.3) / 1e6)

    @pytest.mark.parametrize(
        ("attachment", "before", "after"),
        [
            ("plan_mode_exit", "claude-opus-4-8", "claude-sonnet-4-6"),
            ("plan_mode", "claude-sonnet-4-6", "claude-opus-4-8"),
        ],
    )
    def test_opusplan_toggle(self, miss_of, attachment, before, after):
        log = warm(model=before)
        log.attachment(attachment)
        log.model = after
        assert_blamed(miss_of(go_on(log)), "opusplan_toggle", "likely", "plan mode")

    def test_a_model_chosen_on_leaving_plan_mode_is_no_toggle(self, miss_of):
        log = warm()
        log.attachment("plan_mode_exit")
        log.command("model", "sonnet", "Set model to Sonnet 4.6")
        log.model = "claude-sonnet-4-6"
        assert miss_of(go_on(log))["cause"] == "model_switch"

    @pytest.mark.parametrize(("start", "read"), [(warm, PREFIX), (warm_codex, 0)])
    def test_effort_change(self, miss_of, start, read):
        log = start(effort="medium")
        log.effort = "high"
        assert_blamed(miss_of(go_on(log, read)), "effort_change", "likely", "medium", "high")

    def test_fast_mode(self, miss_of):
        miss = miss_of(go_on(warm(), usage={"speed": "fast"}))
        assert_blamed(miss, "fast_mode", "likely", "fast")
        assert miss["excess_usd"] == usd(100_000 * (12.5 - 1) / 1e6)

    def test_cache_disabled(self, requests_of):
        log = ClaudeLog()
        for size in (50_000, 51_000, 52_000):
            log.prompt()
            log.reply(input=size)
        rows = requests_of(log)
        assert column(rows, "cause") == [None, "cache_disabled", "cache_disabled"]
        assert column(rows, "excess_usd") == usd([0, 50_000 * 4.5 / 1e6, 51_000 * 4.5 / 1e6])
        assert rows[1]["confidence"] in ("likely", "possible")
        assert "cach" in rows[1]["evidence"]


class TestChangedPrefix:
    def test_mcp_change_seen_in_the_logged_requests(self, miss_of):
        log = warm(records=True)
        log.tools["mcp__tracker__search"] = 500
        assert_blamed(miss_of(go_on(log)), "mcp_change", "confirmed", "tracker")

    def test_mcp_change_seen_in_a_command(self, miss_of):
        log = warm()
        log.command("mcp", output="Reconnected to tracker.")
        assert_blamed(miss_of(go_on(log)), "mcp_change", "likely", "tracker")

    def test_tools_changed_seen_in_the_logged_requests(self, miss_of):
        log = warm(records=True)
        log.tools["WebFetch"] = 500
        assert_blamed(miss_of(go_on(log)), "tools_changed", "confirmed", "WebFetch")

    def test_tools_changed_after_a_tool_search(self, miss_of):
        log = warm(version="2.1.150")
        log.prompt()
        log.reply(Call("ToolSearch", {"query": "select:WebFetch"}))
        log.reply(read=0, write=101_000)
        assert_blamed(miss_of(log), "tools_changed", "likely", "ToolSearch")

    def test_system_changed_seen_in_the_logged_requests(self, miss_of):
        log = warm(records=True)
        log.system = 4_500
        assert_blamed(miss_of(go_on(log, read=12_000)), "system_changed", "confirmed", "system prompt")

    @pytest.mark.parametrize(
        ("label", "read", "cause"),
        [
            ("tools_changed", 0, "tools_changed"),
            ("system_changed", 12_000, "system_changed"),
            ("messages_changed", PREFIX, "history_rewritten"),
        ],
    )
    def test_the_apis_label_names_the_layer(self, miss_of, label, read, cause):
        assert_blamed(miss_of(go_on(warm(), read, label=label)), cause, "confirmed", "API")

    def test_resume(self, miss_of):
        log = warm()
        log.restart()
        assert_blamed(miss_of(go_on(log, read=12_000)), "resume", "likely", "exit")

    def test_a_resume_outranks_the_layer_that_it_changed(self, miss_of):
        log = warm()
        log.restart()
        assert_blamed(miss_of(go_on(log, read=12_000, label="system_changed")), "resume", "confirmed", "system")

    def test_client_upgrade(self, miss_of):
        log = warm(version="2.1.220")
        log.restart("2.1.221")
        assert_blamed(miss_of(go_on(log)), "client_upgrade", "likely", "2.1.220", "2.1.221")


class TestChangedHistory:
    def test_a_compaction_loses_only_what_is_sent_again_and_is_not_avoidable(self, miss_of):
        log = warm()
        log.compact(trigger="auto")
        log.reply(read=PREFIX, write=9_000)
        miss = miss_of(log)
        assert_blamed(miss, "compaction", "likely", "compact")
        assert (miss["lost_tokens"], miss["avoidable_usd"]) == (9_000, 0)

    def test_history_rewritten_seen_in_the_logged_requests(self, miss_of):
        log = warm(records=True)
        log.messages[2] = "a tool's result, cleared"
        assert_blamed(miss_of(go_on(log, read=21_000)), "history_rewritten", "confirmed", "message")

    def test_reasoning_dropped_at_a_new_turn(self, miss_of):
        log = CodexLog(model="gpt-5.4")
        log.prompt()
        log.reply(Call("exec_command"), input=20_480, output=9_000, reasoning=8_000)
        log.reply(input=60_000, output=2_000, reasoning=1_500)
        log.prompt()
        log.reply(input=53_000, read=20_480)
        miss = miss_of(log)
        assert_blamed(miss, "reasoning_dropped", "likely", "reasoning")
        assert miss["lost_tokens"] == 53_000 - 20_480

    def test_unexplained(self, miss_of):
        log = warm_codex()
        log.prompt()
        log.reply(Call("exec_command"), input=100_500)
        log.reply(input=101_000, read=0)
        miss = miss_of(log)
        assert_blamed(miss, "unexplained", "possible")
        assert miss["evidence"]


def run_a_subagent(log):
    log.reply(Call("Agent", result=None))
    agent = log.subagent("Explore", model="claude-haiku-4-5")
    agent.prompt()
    agent.reply(write=30_000)
    log.result("Found it.")


HARMLESS = {
    "file edit": lambda log: log.reply(Call("Edit", {"file_path": "/home/dev/shop/cart.py"})),
    "CLAUDE.md edit": lambda log: log.reply(Call("Edit", {"file_path": "/home/dev/shop/CLAUDE.md"})),
    "skill": lambda log: log.reply(Call("Skill", {"skill": "review"})),
    "skill listing": lambda log: log.attachment("skill_listing", content="- review: Review a change"),
    "plugins reloaded": lambda log: log.attachment("skill_listing", content="- review: Review", isInitial=True),
    "recap": lambda log: log.line("system", subtype="away_summary"),
    "permission mode": lambda log: log.state("permission-mode", permissionMode="acceptEdits"),
    "plan mode": lambda log: log.attachment("plan_mode"),
    "subagent": run_a_subagent,
    "deferred tools": lambda log: log.attachment("deferred_tools_delta", addedNames=["mcp__tracker__search"]),
    "same model": lambda log: log.command("model", output="Kept model as Opus 4.8"),
    "branch": lambda log: setattr(log, "branch", "refunds"),
    "date": lambda log: log.attachment("date_change", newDate="2026-08-04"),
}


class TestNeverBlamed:
    @pytest.mark.parametrize("action", HARMLESS)
    def test_a_harmless_action_is_no_miss(self, requests_of, action):
        log = warm()
        HARMLESS[action](log)
        assert set(column(requests_of(go_on(log, read=100_000)), "cause")) == {None}

    @pytest.mark.parametrize("action", HARMLESS)
    def test_a_harmless_action_does_not_explain_a_miss(self, miss_of, action):
        log = warm()
        HARMLESS[action](log)
        miss = miss_of(go_on(log, read=PREFIX))
        assert miss["confidence"] == "possible", miss["evidence"]
        assert miss["cause"] in ("unexplained", "history_rewritten")

    def test_a_rewind_is_compared_with_the_request_that_it_returns_to(self, requests_of):
        log = ClaudeLog()
        log.prompt()
        first = log.reply(write=30_000)
        checkpoint = log.last_uuid
        go_on(log, read=30_000)
        log.last_uuid = checkpoint
        log.prompt("Try another way.")
        log.reply(read=30_000, write=40_000)
        last = requests_of(log)[-1]
        assert (last["previous_id"], last["cause"]) == (first, None)

    def test_changes_and_labels_that_lose_nothing_are_no_miss(self, requests_of):
        log = warm(records=True, effort="medium")
        log.idle(minutes=9)
        log.restart("2.1.359")
        log.effort = "high"
        log.tools["mcp__tracker__search"] = 500
        rows = requests_of(go_on(log, read=100_000, label="tools_changed"))
        assert {(row["cause"], row["lost_tokens"], row["excess_usd"]) for row in rows} == {(None, 0, 0)}

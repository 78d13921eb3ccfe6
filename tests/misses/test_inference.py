"""Causes that rest on the counts and the clock, and what in a log overrules a cause."""

import pytest

from scripts.logwriter import Call, ClaudeLog
from tests.misses.sessions import PREFIX, assert_blamed, go_on, warm, warm_codex

NULL_DIAGNOSIS = {"message": {"diagnostics": None}}


def in_mid_turn(*calls):
    """The thread has a floor of 20,000 tokens, an opening of 40,000 and 100,000 cached."""
    log = ClaudeLog()
    log.prompt()
    log.reply(Call("Read"), read=PREFIX, write=20_000)
    log.reply(*calls or [Call("Read")], write=60_000)
    return log


class TestCounts:
    @pytest.mark.parametrize(
        ("opens_turn", "read", "context", "cause"),
        [
            (True, 0, 70_000, "history_rewritten"),
            (True, 0, 101_000, "tools_changed"),
            (True, 40_000, 101_000, "history_rewritten"),
            (True, 25_000, 101_000, "history_rewritten"),
            (True, PREFIX, 99_000, "history_rewritten"),
            (True, PREFIX, 101_000, "system_changed"),
            (True, PREFIX + 10, 101_000, "system_changed"),
            (False, PREFIX, 101_000, "history_rewritten"),
            (False, PREFIX + 90, 101_000, "tools_changed"),
        ],
    )
    def test_how_much_was_read_names_a_layer(self, miss_of, opens_turn, read, context, cause):
        log = in_mid_turn()
        if opens_turn:
            log.prompt()
        log.reply(read=read, write=context - read)
        assert_blamed(miss_of(log), cause, "possible")

    def test_the_floor_is_read_after_a_hook_added_text(self, miss_of):
        log = in_mid_turn()
        log.attachment("hook_additional_context", hookName="PostToolUse:Read")
        assert_blamed(miss_of(go_on(log, PREFIX)), "history_rewritten", "possible", "hook")

    @pytest.mark.parametrize(("calls", "cause"), [(9, "history_rewritten"), (10, "unexplained")])
    def test_the_floor_is_read_after_many_parallel_calls(self, miss_of, calls, cause):
        log = in_mid_turn(*[Call("Read")] * calls)
        log.reply(read=PREFIX, write=81_000)
        assert miss_of(log)["cause"] == cause


class TestClock:
    def test_a_pause_just_short_of_the_lifetime(self, miss_of):
        log = warm(ttl="1h")
        log.idle(minutes=57)
        assert_blamed(miss_of(go_on(log)), "ttl_expired", "possible", "idle for 57 min")

    def test_a_cache_that_fades(self, miss_of):
        log = warm_codex(model="gpt-5.4")
        log.idle(minutes=15)
        assert_blamed(miss_of(go_on(log)), "ttl_expired", "possible", "fades")

    @pytest.mark.parametrize(
        ("minutes", "label", "verdict"),
        [
            (59, None, ("ttl_expired", "possible", "recap")),
            (59, "tools_changed", ("tools_changed", "confirmed")),
            (61, "tools_changed", ("ttl_expired", "likely", "idle for 64 min")),
        ],
    )
    def test_a_recap_may_renew_the_cache(self, miss_of, minutes, label, verdict):
        log = warm(ttl="1h")
        log.idle(minutes=3)
        log.line("system", subtype="away_summary")
        log.idle(minutes=minutes)
        assert_blamed(miss_of(go_on(log, label=label)), *verdict)

    def test_a_retry_starts_the_request_anew(self, miss_of):
        log = warm()
        log.prompt()
        log.idle(minutes=6)
        log.line("system", subtype="api_error")
        log.reply(read=0, write=101_000)
        miss = miss_of(log)
        assert (miss["cause"], miss["idle_seconds"]) == ("ttl_expired", 5 + 6 * 60)

    @pytest.mark.parametrize(("opens_turn", "cause"), [(False, "compaction"), (True, "ttl_expired")])
    def test_a_slow_compaction_in_mid_turn_is_no_pause(self, miss_of, opens_turn, cause):
        log = in_mid_turn()
        log.idle(minutes=6)
        log.compact(trigger="auto")
        if opens_turn:
            log.prompt()
        log.reply(read=PREFIX, write=9_000)
        assert miss_of(log)["cause"] == cause


class TestContradicted:
    @pytest.mark.parametrize("read", [0, PREFIX])
    @pytest.mark.parametrize(("records", "reply"), [(True, {}), (False, NULL_DIAGNOSIS)])
    def test_no_layer_is_blamed_for_a_prompt_that_only_grew(self, miss_of, records, reply, read):
        assert_blamed(miss_of(go_on(warm(records=records), read, **reply)), "unexplained", "possible", "only grown")

    @pytest.mark.parametrize(
        "reply",
        [{}, {"message": {"diagnostics": {"cache_miss_reason": None}}}, {"label": "previous_message_not_found"}],
        ids=["not asked", "unfinished", "not found"],
    )
    def test_the_lack_of_a_diagnosis_clears_no_layer(self, miss_of, reply):
        assert_blamed(miss_of(go_on(warm(), **reply)), "tools_changed", "possible")

    def test_a_null_diagnosis_does_not_clear_a_context_that_shrank(self, miss_of):
        log = warm()
        log.reply(read=PREFIX, write=9_000, **NULL_DIAGNOSIS)
        assert miss_of(log)["cause"] == "history_rewritten"

    def test_the_apis_label_outranks_equal_logged_requests(self, miss_of):
        assert_blamed(miss_of(go_on(warm(records=True), label="system_changed")), "system_changed", "confirmed")

    @pytest.mark.parametrize(
        ("records", "read", "cause"), [(True, PREFIX, "unexplained"), (False, 90_000, "history_rewritten")]
    )
    def test_a_tool_search_that_left_the_tools_alone(self, miss_of, records, read, cause):
        log = warm(records=records)
        log.reply(Call("ToolSearch"))
        log.reply(read=read, write=101_000 - read)
        assert_blamed(miss_of(log), cause, "possible")

    def test_a_reconnection_that_left_the_tools_alone(self, miss_of):
        log = warm(records=True)
        log.command("mcp", output="Reconnected to tracker.")
        assert miss_of(go_on(log))["cause"] == "unexplained"

    def test_a_restart_that_left_the_prompt_alone(self, miss_of):
        log = warm(records=True)
        log.restart()
        assert_blamed(miss_of(go_on(log)), "resume", "possible", "only grown")

    def test_choosing_the_effort_in_force(self, miss_of):
        log = warm(effort="high")
        log.command("effort", "high")
        assert miss_of(go_on(log))["cause"] != "effort_change"

    def test_a_logged_edit_outranks_an_effort_change(self, miss_of):
        log = warm(records=True, effort="medium")
        log.effort = "high"
        log.messages[2] = "edited"
        assert_blamed(miss_of(go_on(log, 30_000)), "history_rewritten", "confirmed")

    def test_a_forked_subagent_that_misses_is_no_resume(self, miss_of):
        log = warm()
        agent = log.subagent()
        agent.state("fork-context-ref", parentSessionId=log.session_id)
        agent.prompt()
        agent.reply(read=0, write=101_000)
        miss = miss_of(log)
        assert (miss["agent"], miss["lost_tokens"]) == ("general-purpose", 100_000)
        assert miss["cause"] != "resume"

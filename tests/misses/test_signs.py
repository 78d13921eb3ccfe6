"""Each thing in a Claude Code transcript that points to a cause."""

import pytest

from scripts.logwriter import Call, ClaudeLog
from tests.misses.sessions import PREFIX, assert_blamed, go_on, warm
from tests.rows import column

OPUS, SONNET = "claude-opus-4-8", "claude-sonnet-4-6"


def hook(name):
    return lambda log: log.attachment("hook_success", hookName=name)


def write_state(log, *modes):
    """The state lines that a running client repeats, and then a `permission-mode` line for each of some modes."""
    log.state("last-prompt")
    for mode in ("default", *modes):
        log.state("permission-mode", permissionMode=mode)


RESTARTS = {
    "/exit": lambda log: log.command("quit"),
    "/resume": lambda log: log.command("resume"),
    "unanswered turn": ClaudeLog.synthetic,
    "resume hook": hook("SessionStart:resume"),
    "start-up hook": hook("SessionStart:startup"),
    "its resume hook ran": lambda log: log.line("progress", data={"hookName": "SessionStart:resume"}),
    "forked": hook("SessionStart:fork"),
    "wrote its total": lambda log: log.cost_state({OPUS: 0.5}),
    "restated": lambda log: write_state(log, "default"),
}
NO_RESTARTS = {
    "state lines repeat": lambda log: [write_state(log) for _ in range(2)],
    "the mode changes": lambda log: write_state(log, "acceptEdits"),
    "an error": ClaudeLog.rejection,
    "a compaction's hook": hook("SessionStart:compact"),
}


class TestRestart:
    @pytest.mark.parametrize("evidence", RESTARTS)
    def test_a_line_shows_it(self, miss_of, evidence):
        log = warm()
        RESTARTS[evidence](log)
        assert_blamed(miss_of(go_on(log, PREFIX)), "resume", "likely", evidence)

    @pytest.mark.parametrize("case", NO_RESTARTS)
    def test_a_similar_line_does_not(self, miss_of, case):
        log = warm()
        NO_RESTARTS[case](log)
        assert miss_of(go_on(log, PREFIX))["cause"] != "resume"

    @pytest.mark.parametrize(
        ("before", "after", "evidence"),
        [
            ({"session_id": "first"}, {"session_id": "second"}, "session id"),
            ({"entrypoint": "cli"}, {"entrypoint": "claude-vscode"}, "another kind of client"),
            ({"entrypoint": "sdk-cli"}, {"entrypoint": "sdk-cli"}, "headless"),
        ],
    )
    def test_the_replies_come_from_another_process(self, miss_of, before, after, evidence):
        log = go_on(warm(), read=100_000, **before)
        assert_blamed(miss_of(go_on(log, PREFIX, **after)), "resume", "likely", evidence)

    def test_a_fork_that_misses_within_the_lifetime(self, miss_of):
        parent = warm()
        assert_blamed(miss_of(parent, go_on(parent.fork(), PREFIX)), "resume", "likely", "forked")

    @pytest.mark.parametrize(("by_hand", "cause"), [(False, "resume"), (True, "effort_change")])
    def test_it_outranks_the_effort_that_it_reset(self, miss_of, by_hand, cause):
        log = warm(effort="high")
        log.restart()
        if by_hand:
            log.command("effort", "medium")
        log.effort = "medium"
        assert miss_of(go_on(log, PREFIX))["cause"] == cause


class TestPlanMode:
    def test_it_is_entered_again_after_a_tool_left_it(self, requests_of):
        log = ClaudeLog()
        log.prompt(permissionMode="plan")
        log.reply(Call("ExitPlanMode"), write=50_000)
        log.model = SONNET
        log.reply(read=0, write=51_000)
        log.model = OPUS
        log.prompt(permissionMode="plan")
        log.reply(read=0, write=52_000)
        assert column(requests_of(log), "cause") == [None, "opusplan_toggle", "opusplan_toggle"]

    def test_it_is_left_by_hand_after_a_plan_was_refused(self, miss_of):
        log = ClaudeLog()
        log.prompt(permissionMode="plan")
        log.reply(Call("ExitPlanMode"), write=50_000)
        log.reply()
        log.model = SONNET
        log.prompt(permissionMode="default")
        log.reply(read=0, write=51_000)
        assert_blamed(miss_of(log), "opusplan_toggle", "likely", "left")

    @pytest.mark.parametrize(
        "enter", [lambda log: log.reply(Call("EnterPlanMode")), lambda log: log.attachment("plan_mode_reentry")]
    )
    def test_other_ways_in(self, miss_of, enter):
        log = warm(model=SONNET)
        enter(log)
        log.model = OPUS
        assert_blamed(miss_of(go_on(log)), "opusplan_toggle", "likely", "entered")

    @pytest.mark.parametrize(("outputs", "cause"), [(["Kept"], "opusplan_toggle"), (["Set", "Kept"], "model_switch")])
    def test_a_model_command_that_kept_the_model_chose_none(self, miss_of, outputs, cause):
        log = warm(model=SONNET)
        for output in outputs:
            log.command("model", output=f"{output} model as Opus")
        log.attachment("plan_mode")
        log.model = OPUS
        assert miss_of(go_on(log))["cause"] == cause

    def test_a_switch_against_its_direction_is_no_toggle(self, miss_of):
        log = warm()
        log.attachment("plan_mode")
        log.model = SONNET
        assert miss_of(go_on(log))["cause"] == "model_switch"


class TestSettings:
    @pytest.mark.parametrize(
        "change",
        [
            lambda log: log.command("effort", "high"),
            lambda log: log.attachment("ultra_effort_enter"),
            lambda log: log.attachment("ultra_effort_exit"),
        ],
    )
    def test_effort_where_the_level_is_not_logged(self, miss_of, change):
        log = warm()
        change(log)
        assert_blamed(miss_of(go_on(log, PREFIX)), "effort_change", "likely", "/effort")

    def test_thinking_settings(self, miss_of):
        log = warm(records=True)
        log.params = {"thinking": {"type": "enabled", "budget_tokens": 8000}}
        assert_blamed(miss_of(go_on(log, PREFIX)), "effort_change", "likely", "thinking off → enabled 8000")

    def test_betas_are_evidence_but_no_cause(self, miss_of):
        log = warm(records=True)
        log.params = {"betas": ["new-beta"]}
        assert_blamed(
            miss_of(go_on(log)), "unexplained", "possible", "may be coincidence: beta headers: new-beta added"
        )

    def test_settings_of_an_unknown_form_are_passed_over(self, miss_of):
        log = warm(records=True)
        log.params = {"thinking": True}
        assert miss_of(go_on(log))["cause"] == "unexplained"

    def test_the_api_reports_a_speed_as_a_model(self, miss_of):
        log = warm()
        log.command("fast")
        assert_blamed(miss_of(go_on(log, label="model_changed")), "fast_mode", "confirmed", "/fast")

    def test_the_api_reports_a_model_that_the_log_does_not_show(self, miss_of):
        assert_blamed(miss_of(go_on(warm(), label="model_changed")), "model_switch", "confirmed", "API")

    @pytest.mark.parametrize(("before", "after", "phrase"), [("5m", "1h", "5 min to 1 h"), ("1h", "5m", "1 h to 5")])
    @pytest.mark.parametrize(
        ("reply", "cause", "confidence"),
        [
            ({"message": {"diagnostics": None}}, "unexplained", "possible"),
            ({"label": "tools_changed"}, "tools_changed", "confirmed"),
            ({}, "tools_changed", "possible"),
        ],
    )
    def test_a_new_lifetime_is_evidence_but_no_cause(self, miss_of, before, after, phrase, reply, cause, confidence):
        log = warm(ttl=before)
        log.ttl = after
        assert_blamed(
            miss_of(go_on(log, **reply)),
            cause,
            confidence,
            f"may be coincidence: the cache's lifetime went from {phrase}",
        )


class TestTools:
    @pytest.mark.parametrize(
        ("load", "evidence"),
        [
            (lambda log: log.command("remote-control"), "Remote Control"),
            (lambda log: log.line("system", subtype="bridge_status"), "Remote Control"),
            (lambda log: log.command("chrome"), "/chrome"),
        ],
    )
    def test_something_adds_tools(self, miss_of, load, evidence):
        log = warm()
        load(log)
        assert_blamed(miss_of(go_on(log)), "tools_changed", "likely", evidence)

    def test_a_server_is_disabled(self, miss_of):
        log = warm()
        output = '<local-command-stdout>MCP server "tracker" disabled</local-command-stdout>'
        log.line("system", subtype="local_command", content=output)
        assert_blamed(miss_of(go_on(log)), "mcp_change", "likely", '"tracker" disabled')

    @pytest.mark.parametrize(("label", "confidence"), [(None, "possible"), ("tools_changed", "likely")])
    @pytest.mark.parametrize(
        ("delta", "name"), [("deferred_tools_delta", "mcp__tracker__search"), ("mcp_instructions_delta", "tracker")]
    )
    def test_a_deferred_server_goes_as_the_tools_change(self, miss_of, delta, name, label, confidence):
        log = warm()
        log.attachment(delta, removedNames=[name])
        assert_blamed(miss_of(go_on(log, label=label)), "mcp_change", confidence, "tracker")

    def test_logged_tools_are_reordered(self, miss_of):
        log = warm(records=True)
        log.tools = dict(reversed(log.tools.items()))
        assert_blamed(miss_of(go_on(log)), "tools_changed", "confirmed", "reordered")


class TestHistory:
    @pytest.mark.parametrize(
        ("shorten", "evidence"),
        [
            (lambda log: log.line("system", subtype="microcompact_boundary"), "old tool results"),
            (lambda log: log.prompt("A summary.", isCompactSummary=True), "compaction"),
        ],
    )
    def test_other_marks_of_a_compaction(self, miss_of, shorten, evidence):
        log = warm()
        shorten(log)
        log.reply(read=PREFIX, write=9_000)
        assert_blamed(miss_of(log), "compaction", "likely", evidence, "100k → 29k")

    @pytest.mark.parametrize("is_logged_first", [True, False])
    def test_the_api_drops_reasoning(self, miss_of, is_logged_first):
        log = warm()
        log.prompt()
        if is_logged_first:
            log.attachment("thinking_drop")
        log.reply(read=30_000, write=71_000)
        if not is_logged_first:
            log.attachment("thinking_drop")
        assert_blamed(miss_of(log), "reasoning_dropped", "likely", "API")

    @pytest.mark.parametrize(
        ("model", "context", "verdict"),
        [
            ("claude-sonnet-4-5", 95_000, ("reasoning_dropped", "likely")),
            ("claude-sonnet-4-5", 101_000, ("reasoning_dropped", "possible")),
            (OPUS, 95_000, ("history_rewritten", "possible")),
        ],
    )
    def test_only_older_models_drop_reasoning_at_a_new_turn(self, miss_of, model, context, verdict):
        log = warm(model=model)
        log.reply(thinking="Let me see.")
        log.prompt()
        log.reply(read=21_000, write=context - 21_000)
        assert_blamed(miss_of(log), *verdict)

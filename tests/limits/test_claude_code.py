"""Claude Code's refusals, and the readings that its status line records."""

from datetime import timedelta

import pytest
from pytest import approx

import sessionlens
from tests.limits.plans import RESET, at, claude, load, points, record, words


def refuse(log, text, **fields):
    log.synthetic(text, isApiErrorMessage=True, **({"error": "rate_limit"} | fields))


def test_a_refusal_gives_the_window_and_shares_of_the_logged_usage(cli, tmp_path):
    earlier, log = claude("08:00"), claude("12:00", requests=3)
    log.subagent("Explore").reply(output=20_000, seconds=0)
    log.rejection(timedelta(minutes=117))
    logs = load(tmp_path, earlier, log)
    row = logs.limits().select("opens_at", "resets_at", "locked_out_at", "peak_used_percent", "cost_usd").row()
    assert row == (at("09:00"), RESET, at("12:03"), 100, approx(2))
    assert logs.limit_parts("agent").select("name", "share_of_usage").rows() == [("main", 0.75), ("Explore", 0.25)]
    assert "Locked out at 12:03, 117 min before the reset." in words(cli("limits", tmp_path))


def test_a_models_own_limit_counts_that_model_alone(tmp_path):
    log = claude(requests=2)
    log.rejection(timedelta(days=2), "seven_day_opus")
    logs = load(tmp_path, log, claude(model="claude-sonnet-4-6"))
    assert logs.limits().select("limit_id", "window_minutes", "requests").rows() == [("claude_opus", 10_080, 2)]


@pytest.mark.parametrize(
    ("text", "minutes", "resets_at", "is_estimated"),
    [
        ("You've hit your session limit · resets 3:30pm (Europe/Paris)", 300, at("13:30"), False),
        ("You've hit your weekly limit · resets Aug 6, 12am (UTC)", 10_080, at("00:00", 6), False),
        ("You've hit your weekly limit · resets 3am (UTC)", 10_080, at("03:00", 4), False),
        ("You've hit your limit · resets 12pm (UTC)", 300, at("12:00"), True),
        (f"Claude AI usage limit reached|{RESET.timestamp():.0f}", 300, RESET, True),
        ("You've hit your limit · resets 1pm (No/Where)", None, None, True),
        ("You've hit your limit.", None, None, True),
    ],
)
def test_an_older_refusal_is_read_from_its_wording(tmp_path, text, minutes, resets_at, is_estimated):
    log = claude()
    refuse(log, text)
    found = load(tmp_path, log).limits().select("window_minutes", "resets_at", "is_estimated", "locked_out_at")
    assert found.rows() == [(minutes, resets_at, is_estimated, at("09:01"))]


def test_other_api_errors_are_no_lockout(tmp_path):
    log = claude()
    refuse(log, "API Error: Request rejected (429) · Rate limited. Please try again later.")
    refuse(log, "Please log in.", error="authentication_failed")
    refuse(log, "Overloaded.", error="server_error", quotaLimits={"status": "allowed", "resetsAt": 1_785_765_600})
    assert load(tmp_path, log).limits().is_empty()


def test_refusals_with_no_request_between_them_are_one_lockout(tmp_path):
    log = claude()
    for _ in range(2):
        log.rejection()
        log.idle(minutes=30)
        log.rejection()
        log.idle(hours=4)
        log.prompt()
        log.reply(seconds=60)
    assert load(tmp_path, log).limits()["locked_out_at"].to_list() == [at("09:01"), at("13:32")]


def test_the_status_lines_readings_calibrate_and_place_a_bare_refusal(home):
    folder = home / ".claude" / "projects" / "shop"
    log, headless = claude(requests=0), claude("09:30", requests=2)
    for percent in range(5, 91, 5):
        log.reply(output=20_000, seconds=60.5)
        record(log, percent)
    record(log, 12, "seven_day", at("09:00", 8))
    log.idle(minutes=30)
    record(log, 100)
    log.idle(minutes=1)
    log.rejection()
    log.save(folder)
    headless.save(folder)
    for _ in range(2):  # the second time from the ledger
        logs = sessionlens.load()
        assert logs.problems.is_empty()
        assert logs.limits().select("window_minutes", "peak_used_percent", "locked_out_at").rows() == [
            (10_080, 12, None),
            (300, 100, at("09:49:09")),
        ]
        assert dict(logs.usage("billing").select("billing", "requests").rows()) == {"subscription": 18, "unknown": 2}
        # Each request is five points: 18 in one session, and 2 in one that has no status line.
        assert points(logs, "session") == approx({log.session_id: 90, headless.session_id: 10})


def test_metered_requests_use_no_limit(tmp_path):
    log, keyed = claude("10:00"), claude("09:30")
    keyed.state("api-request-route", credential="key")
    log.rejection(timedelta(hours=3))
    assert load(tmp_path, log, keyed).limits()["requests"].to_list() == [1]

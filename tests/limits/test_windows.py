"""Nothing splits a window in two, or merges two."""

from datetime import timedelta

from tests.limits.plans import RESET, at, claude, climb, codex, load, spend


def windows(logs, *columns):
    return logs.limits().select(*columns).rows()


def test_a_window_has_its_logged_bounds(cli, tmp_path):
    climb(codex("10:00"), [3, 3, 4]).save(tmp_path)
    (row,) = cli("limits", tmp_path, "--json").json
    assert (row["source"], row["window_minutes"], row["peak_used_percent"]) == ("codex", 300, 4)
    assert (row["opens_at"][:16], row["resets_at"][:16]) == ("2026-08-03T09:00", "2026-08-03T14:00")
    assert (row["locked_out"], row["is_estimated"]) == (False, False)


def test_a_drifting_reset_is_one_window_and_the_next_is_another(tmp_path):
    log = codex("13:50")
    for percent, seconds in ((40, 0), (41, -45), (42, 420), (43, 3), (44, -200)):
        spend(log, 0.5, percent, RESET + timedelta(seconds=seconds))
    log.idle(minutes=6)
    climb(log, [45, 46], resets_at=at("19:01"))  # higher still, so only its reset tells it apart
    assert windows(load(tmp_path, log), "resets_at", "peak_used_percent", "requests") == [
        (RESET, 44, 5),
        (at("19:01"), 46, 2),
    ]


def test_limits_with_one_reset_stay_apart_and_keep_their_own_models(tmp_path):
    main, spark = codex(), codex(model="gpt-5.3-codex")
    main.limit(60, RESET, minutes=10_080, slot="secondary")
    climb(main, [1, 2, 3])
    climb(spark, [7, 8], limit_id="codex_spark")
    found = windows(load(tmp_path, main, spark), "limit_id", "window_minutes", "peak_used_percent", "requests")
    assert sorted(found) == [("codex", 300, 3, 3), ("codex", 10_080, 60, 3), ("codex_spark", 300, 8, 2)]


def test_an_early_reset_opens_a_window_that_takes_the_later_requests(tmp_path):
    log = climb(codex(), [70, 71, 72], resets_at=at("09:00", 6), minutes=10_080)
    log.idle(hours=2)
    climb(log, [1, 2], resets_at=at("11:00", 10), minutes=10_080)
    assert windows(load(tmp_path, log), "peak_used_percent", "requests") == [(72, 3), (2, 2)]


def test_two_accounts_at_once_keep_their_own_sessions(tmp_path):
    work, own = climb(codex("11:00"), [20, 21, 22]), climb(codex("11:00"), [1, 2], resets_at=at("16:00"))
    assert sorted(windows(load(tmp_path, work, own), "peak_used_percent", "requests")) == [(2, 2), (22, 3)]


def test_an_unused_limit_whose_reset_slides_has_no_window(tmp_path):
    log = codex()
    for minutes in range(12):
        spend(log, 0.5, 0, log.now + timedelta(hours=5, seconds=minutes), limit_id="codex_spark")
        log.idle(minutes=3 if minutes % 4 else 40)
    assert load(tmp_path, log).limits().is_empty()


def test_a_window_still_at_zero_is_listed(tmp_path):
    assert windows(load(tmp_path, climb(codex(), [0, 0])), "resets_at", "peak_used_percent") == [(RESET, 0)]


def test_a_countdown_logged_again_later_is_no_new_window(tmp_path):
    log = codex()
    log.rate_limits = {"primary": {"used_percent": 9.0, "window_minutes": 299, "resets_in_seconds": 7_200}}
    spend(log, 0.5)
    log.idle(minutes=50)
    log.token_count(None)
    assert windows(load(tmp_path, log), "window_minutes", "resets_at") == [(300, at("11:01"))]


def test_a_fork_replays_no_reading_into_a_later_window(tmp_path):
    parent = climb(codex(), [50, 51])
    parent.idle(hours=6)
    fork = parent.fork()
    fork.idle(seconds=30)
    fork.prompt()
    climb(fork, [1, 2], resets_at=at("20:02"))
    assert windows(load(tmp_path, parent, fork), "peak_used_percent", "requests") == [(51, 2), (2, 2)]


def test_impossible_readings_hide_nothing(cli, tmp_path):
    log = climb(codex(), [5])
    for window in ({"used_percent": 7, "window_minutes": 10**12, "resets_at": 1e9}, {"used_percent": -3}, {}):
        log.rate_limits = {"primary": window}
        spend(log, 0.5)
    log.save(tmp_path)
    assert 5 in [row["peak_used_percent"] for row in cli("limits", tmp_path, "--json").json]
    assert "1 reading with no reset time" in cli("limits", tmp_path).out


def test_a_full_limit_is_a_lockout_unless_a_later_prompt_is_answered(tmp_path):
    log = climb(codex(), [99, 100, 100])  # the running turn is let finish
    assert windows(load(tmp_path, log), "locked_out_at") == [(at("09:02"),)]
    log.idle(minutes=5)
    log.prompt()
    climb(log, [100])
    assert windows(load(tmp_path, log), "full_at", "locked_out") == [(at("09:02"), False)]


def test_a_refused_turn_is_a_lockout_of_the_full_window(tmp_path):
    log = codex()
    log.limit(40, at("09:00", 8), minutes=10_080, slot="secondary")
    climb(log, [99, 100])
    log.idle(minutes=3)
    log.event("task_complete", error={"message": "Try again later.", "codex_error_info": "usage_limit_exceeded"})
    assert windows(load(tmp_path, log), "window_minutes", "locked_out_at") == [(10_080, None), (300, at("09:05"))]


def test_blocks_take_logged_bounds_and_mark_the_rest(tmp_path):
    before = codex("07:40")
    spend(before, 0.5)
    logged = climb(codex("09:30"), [1, 2], resets_at=at("14:20"))
    after = codex("14:30")
    spend(after, 0.5)
    blocks = load(tmp_path, before, logged, after, claude("09:45")).usage("block")
    assert blocks.select("block", "source", "block_is_estimated", "requests").rows() == [
        (at("07:00"), "codex", True, 1),
        (at("09:00"), "claude-code", True, 1),
        (at("09:20"), "codex", False, 2),
        (at("14:20"), "codex", True, 1),
    ]

"""The calibration, and what each part of a window took. Unless a test says otherwise, a point is $0.50."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from benchmarks.backtest_limits import backtest
from sessionlens.analysis.limits.parts import PART_KEYS
from sessionlens.reports.limit_words import limit_share
from tests.limits.plans import RESET, at, claude, climb, codex, load, points, spend, words


def side_by_side():
    """Each minute one session spends $0.50 and, half a minute later, the other $1.50: 10 and 30 points in all."""
    small, large = codex(), codex("09:00:30", cwd="/home/dev/billing")
    for minute in range(10):
        spend(small, 0.5, 4 * minute + 1)
        spend(large, 1.5, 4 * minute + 4)
    return small, large


def test_whole_percents_do_not_bend_the_calibration_or_the_parts(tmp_path):
    # At $0.10 a request, four readings in five stand still. 22 requests are 4.4 points, and 38 are 7.6.
    first = climb(codex(), [count // 5 for count in range(1, 23)], usd=0.1)
    second = climb(codex("10:00"), [count // 5 for count in range(23, 61)], usd=0.1)
    logs = load(tmp_path, first, second)
    rate = logs.limit_calibration().row(0, named=True)
    assert (rate["usd_per_percent"], rate["measured_percent"]) == (approx(0.5), 11)
    assert points(logs, "session") == approx({second.session_id: 7.6, first.session_id: 4.4})


def test_parallel_sessions_share_one_window(tmp_path):
    small, large = side_by_side()
    logs = load(tmp_path, small, large)
    assert logs.limits()["peak_used_percent"].to_list() == [40]
    assert points(logs, "session") == approx({large.session_id: 30, small.session_id: 10})


def test_a_slower_sessions_stale_reading_adds_no_rise(tmp_path):
    fast = climb(codex(), [1, 2, 3, 4, 5, 7, 8, 9, 10, 11])
    slow = climb(codex("09:04:30"), [2])  # its point shows in the other's next reading
    assert points(load(tmp_path, fast, slow), "session") == approx({fast.session_id: 10, slow.session_id: 1})


def test_a_filter_changes_neither_the_calibration_nor_a_sessions_part(tmp_path):
    small, large = side_by_side()
    shop = load(tmp_path, small, large, project="shop")
    assert shop.limit_calibration()["usd_per_percent"].to_list() == approx([0.5])
    assert points(shop, "session") == approx({small.session_id: 10, "filtered_out": 30})
    assert limit_share(shop.bill)(5, "codex") == "about 10% of a five-hour limit"


def test_one_file_alone_gives_bounds_and_says_so(cli, tmp_path):
    path = side_by_side()[0].save(tmp_path)
    assert "Only one session was read, so its figures are upper bounds" in words(cli("limits", path))
    # Its $0.50 seems to take four points.
    assert limit_share(load(tmp_path).bill)(1, None) == "up to 8% of a five-hour limit"


def test_a_jump_with_no_request_behind_it_is_unexplained(tmp_path):
    morning, later = climb(codex(), range(1, 11)), climb(codex("11:00"), range(36, 41))
    logs = load(tmp_path, morning, later)
    assert logs.limit_calibration()["usd_per_percent"].to_list() == approx([0.5])
    assert points(logs, "session") == approx({morning.session_id: 10, later.session_id: 5, "unexplained": 25})


def test_what_was_used_before_the_first_request_is_unexplained(tmp_path):
    log = climb(codex("12:00"), range(61, 71))
    assert points(load(tmp_path, log), "agent") == approx({"main": 10, "unexplained": 60})


def test_a_reading_that_lags_a_costly_request_is_not_unexplained(tmp_path):
    log = climb(codex(), range(1, 9))
    spend(log, 5, 9)  # ten points, of which nine show only with the next reading
    climb(log, range(19, 24))
    assert points(load(tmp_path, log), "agent") == approx({"main": 23})


def test_a_miss_and_polling_take_their_cost(cli, tmp_path):
    # $5 a million uncached, $0.50 cached; and here a point is $0.05.
    log = codex()
    log.limit(10, RESET)
    log.reply(input=100_000, output=0)  # $0.50
    for percent in range(11, 21):
        log.limit(percent, RESET)
        log.poll(input=100_000, output=0)  # $0.05 each
    log.limit(21, RESET)
    log.reply(input=100_000, output=0)  # $0.05
    log.idle(hours=2)
    log.prompt()
    log.limit(31, RESET)
    log.reply(input=100_000, read=0, output=0)  # $0.50, of which $0.45 is the miss
    logs = load(tmp_path, log, climb(codex(day=1), [1], resets_at=at("14:00", 1)))
    assert points(logs, "activity") == approx({"other_work": 12, "polling": 10, "ttl_expired": 9})
    said = words(cli("limits", tmp_path))
    assert "Polling took about 10% of this window; one cache miss (TTL expiry at 11:06) took about 9%." in said


def test_the_spread_runs_between_stretches_of_five_points(tmp_path):
    log = climb(codex(), range(7), usd=0.4)
    climb(log, range(7, 12), usd=0.6)
    rate = load(tmp_path, log).limit_calibration().row(0, named=True)
    # Two stretches, of $0.40 and $0.60 a point: a tenth of the way in from each end.
    assert [rate[f"{end}usd_per_percent"] for end in ("low_", "", "high_")] == approx([0.42, 0.5, 0.58])


def test_too_few_readings_give_shares_of_the_logged_usage(cli, tmp_path):
    first, second = climb(codex(), [1, 1, 2]), climb(codex("10:00"), [2])
    logs = load(tmp_path, first, second)
    assert logs.limit_calibration().is_empty()
    assert limit_share(logs.bill)(1, "codex") is None
    assert logs.limit_parts("session").select("share_of_usage", "used_percent").rows() == [(0.75, None), (0.25, None)]
    assert "too few readings" in words(cli("limits", tmp_path))


def test_a_small_window_borrows_a_recent_calibration_but_not_an_old_one(tmp_path):
    measured = climb(codex(day=1), range(1, 11), resets_at=at("14:00", 1))
    soon, late = climb(codex(), [1, 2]), climb(codex(day=31), [1, 2], resets_at=at("14:00", 31))
    logs = load(tmp_path, measured, soon, late)
    rates = logs.limits().select("usd_per_percent", "rate_is_borrowed").rows()
    assert rates == [(approx(0.5), False), (approx(0.5), True), (None, False)]
    assert "The window above has too few" in " ".join(repr(logs.limit_report(2)).split())


def test_an_unpriced_request_stays_out_of_the_calibration_and_keeps_a_part(tmp_path):
    known = climb(codex(), range(1, 11))
    unknown = climb(codex("10:00", model="gpt-next"), range(11, 16))
    logs = load(tmp_path, known, unknown)
    assert logs.limit_calibration()["usd_per_percent"].to_list() == approx([0.5])
    assert points(logs, "model") == approx({"gpt-5.5": 10, "gpt-next": 5})


def test_requests_after_the_limit_is_full_take_none_of_it(tmp_path):
    before, after = climb(codex(), range(10, 101, 10), usd=5), climb(codex("12:00"), [100, 100])
    assert points(load(tmp_path, before, after), "session") == approx({before.session_id: 100})


@pytest.mark.parametrize(
    ("usd", "source", "phrase"),
    [
        (9, "codex", "about 18% of a five-hour limit"),
        (0.2, "codex", "under 1% of a five-hour limit"),
        (120, "codex", "about 2.4 five-hour limits"),
        (9, "claude-code", None),
        (9, None, None),
        (None, "codex", None),
    ],
)
def test_dollars_as_a_share_of_the_limit(tmp_path, usd, source, phrase):
    assert limit_share(load(tmp_path, *side_by_side(), claude()).bill)(usd, source) == phrase


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(1, 40), st.integers(-2, 12)), min_size=8, max_size=30))
def test_the_parts_add_up_to_the_peak(tmp_path_factory, requests):
    sessions = climb(codex(), range(1, 9)), climb(codex("09:08:30"), [9])
    level = peak = 9
    for session, twentieths, rise in requests:
        level = min(100, max(1, level + rise))
        peak = max(peak, level)
        spend(sessions[session], twentieths / 20, level)
    # An earlier, steady window lends its calibration if this one has none.
    logs = load(tmp_path_factory.mktemp("logs"), *sessions, climb(codex(day=2), range(9), resets_at=at("14:00", 2)))
    for by in PART_KEYS:
        parts = logs.limit_parts(by)["used_percent"]
        assert parts.sum() == approx(peak)
        assert parts.min() >= 0


def test_the_backtest_predicts_from_the_first_half_alone(tmp_path):
    log = climb(codex(), range(11))
    climb(log, range(11, 21), usd=0.6)
    result = backtest(load(tmp_path, log).bill).row(0, named=True)
    # $6.00 at the first half's $0.50 would be 12 points, and it took 10.
    assert (result["predicted"], result["actual"], result["error"]) == approx((12, 10, 0.2))


def test_requests_that_moved_nothing_stay_out_of_the_calibration(tmp_path):
    log, keyed = climb(codex(), range(1, 7)), codex("09:10")
    spend(keyed, 20)  # on an API key, which its log does not say
    log.idle(minutes=10)
    climb(log, range(7, 13))
    assert load(tmp_path, log, keyed).limit_calibration()["usd_per_percent"].to_list() == approx([0.5])

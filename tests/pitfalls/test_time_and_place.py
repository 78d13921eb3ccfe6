"""Which day, week and project a request belongs to, and which folders are read."""

import os
import zoneinfo
from datetime import datetime

import pytest

from scripts.logwriter import ClaudeLog, CodexLog
from tests.rows import column


def session(inputs_by_time, **options):
    log = ClaudeLog(**options)
    for time, size in inputs_by_time.items():
        log.now = datetime.fromisoformat(time)
        log.prompt()
        log.reply(input=size)
    return log


def one_request(size, **options):
    return session({"2026-08-03T09:00Z": size}, **options)


@pytest.fixture
def inputs_by(cli, tmp_path):
    def totals(key, *options):
        rows = cli("usage", tmp_path, "--by", key, "--json", *options).json
        return {row[key]: row["input_tokens"] for row in rows}

    return totals


def test_a_day_is_the_users_own_and_the_zone_is_named(inputs_by, cli, settings, tmp_path):
    session({"2026-01-25T04:08Z": 10}).save(tmp_path)
    assert inputs_by("day", "--timezone", "UTC") == {"2026-01-25": 10}
    assert inputs_by("day", "--timezone", "America/Los_Angeles") == {"2026-01-24": 10}
    settings('timezone = "America/Los_Angeles"')
    assert inputs_by("day", "--until", "2026-01-24") == {"2026-01-24": 10}
    assert "America/Los_Angeles" in cli("usage", tmp_path, "--by", "day").out


def test_a_misspelt_zone_is_an_error(cli, tmp_path):
    run = cli("usage", one_request(10).save(tmp_path), "--timezone", "Europe/Londn")
    assert (run.code, run.out) == (2, "")
    assert "Europe/Londn" in run.err


@pytest.fixture
def no_zone_database():
    zoneinfo.reset_tzpath([])
    zoneinfo.ZoneInfo.clear_cache()
    yield
    zoneinfo.reset_tzpath()


@pytest.mark.usefixtures("no_zone_database")
def test_zones_work_on_a_system_that_has_none(inputs_by, tmp_path):
    session({"2026-01-24T20:00Z": 10}).save(tmp_path)
    assert inputs_by("day", "--timezone", "UTC") == {"2026-01-24": 10}
    assert inputs_by("day", "--timezone", "Asia/Tokyo") == {"2026-01-25": 10}


@pytest.mark.parametrize("option", ["--since", "--until"])
@pytest.mark.parametrize("date", ["2026-02-30", "2026/07/10", "soon"])
def test_a_wrong_date_is_an_error(cli, tmp_path, option, date):
    run = cli("usage", one_request(10).save(tmp_path), option, date)
    assert (run.code, run.out) == (2, "")
    assert date in run.err


def test_a_period_selects_requests_and_not_whole_sessions(cli, tmp_path):
    log = session({"2026-08-03T09:00Z": 110, "2026-08-05T23:59Z": 60, "2026-08-06T00:00Z": 7})
    run = cli("usage", log.save(tmp_path), "--by", "session", "--since", "2026-08-05", "--until", "20260805", "--json")
    assert column(run.json, "input_tokens") == [60]


def test_a_rollout_in_an_older_days_folder_still_counts(requests_of, tmp_path):
    log = CodexLog()
    log.prompt()
    log.reply(input=110)
    log.idle(days=2)
    log.prompt()
    log.reply(input=60, read=0)
    log.save(tmp_path / "2026" / "08" / "03")
    assert column(requests_of(options=["--since", "2026-08-05"]), "input_tokens") == [60]


def test_a_periods_first_request_is_judged_against_the_one_before_it(requests_of):
    log = ClaudeLog()
    log.prompt()
    log.reply(write=50_000)
    log.idle(days=2)
    log.prompt()
    log.reply(read=0, write=50_100)
    [row] = requests_of(log, options=["--since", "2026-08-05"])
    assert (row["cause"], row["lost_tokens"]) == ("ttl_expired", 50_000)


def test_a_week_with_a_clock_change_runs_from_local_midnight_to_local_midnight(inputs_by, tmp_path):
    # Berlin goes from UTC+1 to UTC+2 on Sunday 29 March 2026.
    times = {"2026-03-22T22:59Z": 1, "2026-03-22T23:00Z": 20, "2026-03-29T21:59Z": 300, "2026-03-29T22:00Z": 4_000}
    session(times).save(tmp_path)
    assert inputs_by("week", "--timezone", "Europe/Berlin") == {"2026-W12": 1, "2026-W13": 320, "2026-W14": 4_000}


def test_the_first_days_of_a_year_can_belong_to_the_last_week_of_the_one_before(inputs_by, tmp_path):
    session({"2026-12-31T09:00Z": 1, "2027-01-02T09:00Z": 20}).save(tmp_path)
    assert inputs_by("week") == {"2026-W53": 21}


def test_a_week_can_start_on_sunday(inputs_by, settings, tmp_path):
    session({"2026-08-01T09:00Z": 1, "2026-08-02T09:00Z": 20, "2026-08-03T09:00Z": 300}).save(tmp_path)
    assert sorted(inputs_by("week").values()) == [21, 300]
    settings('week_start = "sunday"')
    assert sorted(inputs_by("week").values()) == [1, 320]


def test_weeks_say_when_they_start_and_whether_they_are_whole(cli, tmp_path):
    path = session({"2026-08-05T09:00Z": 1}).save(tmp_path)
    text = cli("usage", path, "--by", "week", "--since", "2026-08-05").out.lower()
    assert "monday" in text
    assert "part" in text


@pytest.mark.parametrize("command", ["report", "usage"])
def test_a_period_with_no_logs_is_not_said_to_cost_nothing(cli, tmp_path, command):
    run = cli(command, one_request(10).save(tmp_path), "--until", "2026-06-30")
    assert "$0" not in run.out
    assert "no " in (run.out + run.err).lower()


@pytest.mark.parametrize(
    ("folders", "projects"),
    [
        ([r"C:\Users\x\my-app", r"C:\Users\x\my app", r"C:\Users\x\other\app"], {"my-app", "my app", "app"}),
        (["/home/x/my-app", "/home/x/my app", "/home/x/other/app"], {"my-app", "my app", "app"}),
    ],
    ids=["windows", "posix"],
)
def test_a_project_is_named_by_the_records_and_not_by_the_logs_folder(inputs_by, tmp_path, folders, projects):
    for folder in folders:
        one_request(10, cwd=folder).save(tmp_path / "C--Users-x-my-app")
    assert inputs_by("project") == dict.fromkeys(projects, 10)


def test_a_repository_inside_another_is_a_project_and_a_subfolder_is_not(inputs_by, tmp_path):
    outer = tmp_path / "work"
    for checkout in (outer, outer / "shop"):
        (checkout / ".git").mkdir(parents=True)
    for size, folder in ((1, outer), (20, outer / "shop"), (300, outer / "deleted-subfolder")):
        one_request(size, cwd=str(folder)).save(tmp_path)
    assert inputs_by("project") == {"work": 301, "shop": 20}


def test_a_time_has_its_date_when_the_report_spans_days(cli, tmp_path):
    log = ClaudeLog(start="2026-08-03T23:00Z")
    for _ in range(2):
        log.prompt()
        log.reply(read=0, write=50_000)
        log.idle(minutes=90)
    path = log.save(tmp_path)
    assert "04 Aug 00:30  TTL expiry" in cli("misses", path, "--timezone", "UTC").out
    assert "\n00:30  TTL expiry" in cli("misses", path, "--timezone", "UTC", "--since", "2026-08-04").out


def test_named_folders_replace_the_usual_ones(cli, home, tmp_path):
    one_request(1).save(home / ".claude" / "projects" / "shop")
    one_request(20).save(tmp_path / "a")
    one_request(300).save(tmp_path / "b")
    assert column(cli("requests", "--json").json, "input_tokens") == [1]
    assert sorted(column(cli("requests", tmp_path / "a", tmp_path / "b", "--json").json, "input_tokens")) == [20, 300]


def test_the_agents_own_variables_move_their_folders(cli, home, tmp_path, monkeypatch):
    one_request(1).save(home / ".claude" / "projects" / "shop")
    one_request(20).save(tmp_path / "claude" / "projects" / "shop")
    for size, folder in ((300, home / ".codex"), (4_000, tmp_path / "codex")):
        log = CodexLog()
        log.prompt()
        log.reply(input=size)
        log.save(folder / "sessions")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    assert sorted(column(cli("requests", "--json").json, "input_tokens")) == [20, 4_000]


def test_with_no_logs_the_folders_that_were_tried_are_listed(cli):
    run = cli()
    assert run.code == 1
    assert ".claude" in run.err
    assert ".codex" in run.err


def test_a_files_modification_time_dates_nothing(inputs_by, cli, tmp_path):
    older, newer = session({"2026-08-03T09:00Z": 1}), session({"2026-08-05T09:00Z": 20})
    older.save(tmp_path)
    long_ago = datetime.fromisoformat("2020-01-01T00:00Z").timestamp()
    os.utime(newer.save(tmp_path), (long_ago, long_ago))
    assert inputs_by("day", "--since", "2026-08-01") == {"2026-08-03": 1, "2026-08-05": 20}
    assert column(cli("requests", tmp_path, "--last", "--json").json, "session_id") == [newer.session_id]

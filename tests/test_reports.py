"""What the session report, the overview, `misses` and `usage` say, in the words that a user reads."""

import re

import pytest

import sessionlens
from scripts.logwriter import ClaudeLog
from scripts.make_samples import SAMPLES
from sessionlens.analysis.advice import ranking

WORKING_DAY = SAMPLES / "working-day.jsonl"


def prose(run):
    assert run.code == 0, run.err
    return " ".join(run.out.split())


def pausing(*minutes, **options):
    """A session that writes 100k tokens, and writes them again after each pause."""
    log = ClaudeLog(**options)
    log.prompt()
    log.reply(write=100_000, output=0)
    for pause in minutes:
        log.idle(minutes=pause)
        log.prompt()
        log.reply(read=0, write=100_000, output=0)
    return log


def test_a_busy_day_leads_with_its_answer_and_fits_a_screen(cli):
    report = cli(WORKING_DAY).out
    answer, _, rest = report.partition("Do this next")
    assert len(answer.splitlines()) <= 16
    assert len(report.splitlines()) <= 40
    assert all(part in answer for part in ("Caching saved", "read:write", "TTL expiry"))
    assert all(part in rest for part in ("takes effect", "Costliest turns", "Subagents", "The client's own total"))


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_what_a_screen_has_no_room_for_is_in_the_other_formats(cli, format):
    evidence, report = "1 MCP change lost 314k cached tokens.", prose(cli(WORKING_DAY, "--format", format))
    assert evidence in prose(cli(WORKING_DAY))
    assert all(part in report for part in (evidence, "Cache misses", "Began"))


def test_costly_turns_on_several_days_are_dated(cli, tmp_path):
    # Two writes of 100k at $6.25 a million.
    report = prose(cli(pausing(24 * 60).save(tmp_path)))
    assert re.search(r"Costliest turns: #1 \$0.6[23] at 03 Aug 09:00 · #2 \$0.6[23] at 04 Aug 09:0", report)


def test_a_date_in_a_sentence_is_never_broken(cli, tmp_path, monkeypatch):
    path = pausing().save(tmp_path)
    for width in range(30, 42):
        monkeypatch.setenv("COLUMNS", str(width))
        assert "3 Aug 2026." in cli(path, "--since", "2026-12-01").out


def test_no_width_breaks_a_costly_turn(cli, tmp_path, monkeypatch):
    path = pausing(24 * 60, 24 * 60).save(tmp_path)
    for width in range(46, 90, 7):
        monkeypatch.setenv("COLUMNS", str(width))
        turns = cli(path).out.partition("Costliest turns")[2]
        assert len(re.findall(r"#\d \S+ at 0[345] Aug 09:0\d", turns)) == 3
        assert max(map(len, turns.splitlines())) <= width


@pytest.mark.parametrize("command", ["report", "misses", "whatif"])
def test_no_hint_is_a_command_line_without_the_selection(cli, tmp_path, command):
    for paths in ([WORKING_DAY], [pausing(*[10] * 7).save(tmp_path)], [WORKING_DAY, tmp_path]):
        assert not re.search(r"sessionlens (misses|whatif|context|usage)", prose(cli(command, *paths)))


def test_a_page_lists_every_miss_and_a_screen_five(cli, tmp_path):
    path = pausing(*[70] * 7).save(tmp_path)
    assert cli(path).out.count("idle for 70 min") == 5
    rows = re.findall(r"<tr.*?</tr>", sessionlens.load(path)._repr_html_(), re.DOTALL)
    assert sum("idle for 70 min" in row for row in rows) == 7


def test_a_page_says_in_words_only_what_its_cards_do_not():
    session = sessionlens.load(WORKING_DAY)._repr_html_()
    assert (session.count("$89.80"), session.count("14:1<"), session.count("Compactions add")) == (1, 1, 1)
    assert "Locked out at" in sessionlens.load(SAMPLES / "lockout").limit_report()._repr_html_()


def test_the_headline_says_what_compactions_add_to_the_misses(cli, tmp_path):
    log = pausing(10)
    log.compact()
    log.prompt()
    log.reply(read=0, write=40_000, output=0)
    # Opus 4.8 writes at $6.25 and reads at $0.50: 100k × 5.75 = $0.575, and 40k × 5.75 = $0.23, of 240k × 6.25 = $1.50.
    assert "extra, 38% of the bill. Compactions add $0.23." in prose(cli(log.save(tmp_path)))


@pytest.mark.parametrize("paths", [[WORKING_DAY], [WORKING_DAY, SAMPLES / "healthy.jsonl"]])
@pytest.mark.parametrize(("format", "runs"), [("json", 1), ("text", 1), ("csv", 0)])
def test_advice_is_worked_out_once_and_only_where_it_is_shown(cli, monkeypatch, paths, format, runs):
    calls, habits_of = [], ranking.habits_of
    monkeypatch.setattr(ranking, "habits_of", lambda bill: calls.append(bill) or habits_of(bill))
    assert cli(*paths, "--format", format).code == 0
    assert len(calls) == runs


@pytest.mark.parametrize("paths", [[WORKING_DAY], [WORKING_DAY, SAMPLES / "healthy.jsonl"]])
def test_a_report_as_json_holds_all_the_advice(cli, paths):
    ids = [row["id"] for row in cli(*paths, "--json").json["advice"]]
    assert len(ids) > 3
    assert ids == [row["id"] for row in cli("whatif", *paths, "--advice", "--json").json]


@pytest.mark.parametrize(("ttl", "minutes", "is_suggested"), [("5m", 10, True), ("5m", 70, False), ("1h", 70, False)])
def test_the_one_hour_cache_is_suggested_only_where_it_would_have_lasted(cli, tmp_path, ttl, minutes, is_suggested):
    [miss] = cli("misses", pausing(minutes, ttl=ttl).save(tmp_path), "--json").json
    assert miss["cause"] == "ttl_expired"
    assert ("1h" in miss["remedy"]) == is_suggested


def test_an_unpriced_session_claims_no_dollars_of_its_own(cli, tmp_path):
    log = pausing(*[70] * 7, model="mystery-1")
    log.cost_state({"mystery-1": 9.0})
    path = log.save(tmp_path)
    report = prose(cli(path))
    assert "And 2 more: rerun as `misses`." in report
    assert "own total is $9.00, which includes the requests that have no price here." in report
    assert "$0.00" not in report
    assert "Costliest turns" not in report
    assert ", –:" not in prose(cli("misses", path))


def test_under_a_filter_the_clients_total_is_set_against_the_whole_session(cli, tmp_path):
    log = pausing(24 * 60)
    log.cost_state({"claude-opus-4-8": 1.5})
    report = prose(cli(log.save(tmp_path), "--since", "2026-08-04"))
    # Two writes of 100k at $6.25 a million.
    assert "whole session is $1.50, $0.25 more than the logged $1.25" in report


def test_a_guessed_cause_is_marked_wherever_one_miss_is_named(cli, tmp_path):
    path = pausing(70, model="mystery-1").save(tmp_path)
    assert all("TTL expiry?" in prose(cli(command, path)) for command in ("report", "misses", "requests"))
    assert "TTL expiry?" in sessionlens.load(path).plot.timeline().to_json()


def test_one_moment_or_one_day_is_not_written_as_a_range(cli, tmp_path):
    path = pausing().save(tmp_path)
    assert "3 Aug 2026, 09:00 UTC" in prose(cli(path))
    assert "The records are from 3 Aug 2026." in prose(cli(path, "--since", "2026-12-01"))


def test_a_title_breaks_between_its_facts(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "56")
    assert cli(WORKING_DAY).out.splitlines()[1] == "Claude Code · 30 turns"


def test_usage_by_many_keys_fits_and_keeps_its_dates_whole(cli):
    lines = cli("usage", WORKING_DAY, "--by", "block,model,block,agent").out.splitlines()
    assert lines[0] == "Usage by block, model and agent"
    assert lines[4].startswith("2026-08-03 09:00")
    assert max(map(len, lines)) <= 80


def test_usage_by_six_keys_gives_up_the_count_of_requests_to_fit(cli):
    lines = cli("usage", WORKING_DAY, "--by", "day,week,branch,project,model,session").out.splitlines()
    assert lines[3].split()[-2:] == ["Session", "Cost"]
    assert max(map(len, lines)) <= 80


def test_a_column_of_zeros_is_the_first_to_go(cli):
    header = cli("usage", SAMPLES / "codex.jsonl", "--by", "block").out.splitlines()[3]
    assert header.split()[-3:] == ["Input", "Read", "Output"]


def test_the_list_of_commands_cuts_no_summary_short(cli):
    assert "..." not in cli("--help").out.partition("Commands:")[2]


def test_a_format_that_does_not_exist_is_refused_by_name(tmp_path):
    with pytest.raises(sessionlens.UsageError, match="'pdf' is not a format"):
        sessionlens.load(WORKING_DAY).report().save(tmp_path / "report", format="pdf")


def test_a_report_is_not_written_over_its_own_input(cli, tmp_path):
    download = (SAMPLES / "cursor" / "usage-events.csv").read_bytes()
    path, earlier_report = tmp_path / "usage.csv", tmp_path / "report.csv"
    path.write_bytes(download)
    earlier_report.write_text("old")
    assert cli("usage", path, "--output", path).code == 2
    assert path.read_bytes() == download
    assert cli("usage", path, "--output", earlier_report).code == 0


def test_history_keeps_its_dates_whole_in_a_narrow_terminal(cli, home, monkeypatch):
    pausing().save(home / ".claude" / "projects" / "shop")
    cli("usage")
    monkeypatch.setenv("COLUMNS", "56")
    assert "2026-08-03 2026-08-03" in prose(cli("history"))
    assert "All their logs still exist." in prose(cli("history"))


@pytest.mark.parametrize("name", ["~nobody-at-all/report.md", "x" * 300 + ".md"], ids=["unknown user", "too long"])
def test_an_impossible_output_path_is_refused_by_name(cli, name):
    run = cli(SAMPLES / "healthy.jsonl", "--output", name)
    assert (run.code, "cannot be written" in run.err) == (2, True)


def test_a_total_in_json_has_no_float_noise(cli, tmp_path):
    log = ClaudeLog()
    for tokens in (20_000, 40_000):
        log.reply(input=tokens, read=0, write=0, output=0)
    # $0.1 + $0.2 at $5 a million, which floats make 0.30000000000000004.
    assert cli(log.save(tmp_path), "--json").json["cost_usd"] == 0.3

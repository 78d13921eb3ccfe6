"""The report, the chart and the sample."""

import pytest

import sessionlens
from scripts.make_lockout_sample import LOCKOUT, write_lockout
from tests.limits.plans import at, claude, climb, codex, words


def test_the_committed_sample_is_what_the_script_writes(tmp_path):
    write_lockout(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        path.name: path.read_bytes() for path in LOCKOUT.iterdir()
    }


def test_the_sample_tells_its_story_in_80_columns(cli):
    run = cli("limits", LOCKOUT)
    # A point is $0.06. The web app took $0.54, and the miss 197,000 tokens at $4.50 a million more: $0.89.
    assert "About 9% of the limit is unexplained" in words(run)
    assert "(TTL expiry at 12:52) took about 15%" in words(run)
    assert "Locked out at 13:02" in run.out
    assert max(map(len, run.out.splitlines())) <= 80


def test_every_time_in_the_list_has_its_day_and_an_earlier_lockout_is_pointed_out(cli):
    said = words(cli("limits", LOCKOUT, "--window", 2))
    assert "06 Aug 10:00 06 Aug 15:00 100% 06 Aug 13:02" in said
    assert "--window 1 explains the latest lockout" in said


def test_the_main_report_gives_the_misses_as_a_share_of_the_limit(cli):
    assert "the misses are about 15% of a five-hour limit" in words(cli("report", LOCKOUT))


def test_the_chart_labels_the_large_steps():
    figure = sessionlens.load(LOCKOUT).plot.limit()
    assert [note.text for note in figure.layout.annotations] == ["Unexplained +9%", "TTL expiry +15%"]
    assert figure.data[0].y[-1] == 1


def test_times_are_local_and_titles_can_be_hidden(cli):
    said = words(cli("limits", LOCKOUT, "--timezone", "Asia/Tokyo", "--redact"))
    assert "19:00 to 00:00 on Fri 7 Aug Asia/Tokyo" in said
    assert "flaky" not in said


def test_with_no_readings_it_says_so_and_shows_the_latest_five_hours(cli, tmp_path):
    for log in (claude("01:00"), claude("09:00", requests=3), claude("10:00")):
        log.save(tmp_path)
    assert cli("limits", tmp_path, "--json").json == []
    assert "no limit readings" in words(cli("limits", tmp_path))
    assert [row["share_of_usage"] for row in cli("limits", tmp_path, "--by", "session", "--json").json] == [0.75, 0.25]


def test_a_period_chooses_the_windows(cli, tmp_path):
    log = climb(codex(), [1, 2])
    log.idle(days=1)
    climb(log, [7], resets_at=at("14:00", 4)).save(tmp_path)
    assert [row["peak_used_percent"] for row in cli("limits", tmp_path, "--until", "20260803", "--json").json] == [2]
    assert "2% of the limit was used" in words(cli("limits", tmp_path, "--window", 2))
    assert "No data" in cli("limits", tmp_path, "--since", "20260901").out


@pytest.mark.parametrize("format", ["text", "markdown", "html", "csv", "parquet"])
@pytest.mark.parametrize("case", ["readings", "refusal", "refusal alone", "nothing"])
def test_every_kind_of_window_has_every_format(cli, tmp_path, case, format):
    log = climb(codex(), range(9)) if case == "readings" else claude()
    if case == "refusal alone":
        log.idle(days=1)
    if case.startswith("refusal"):
        log.rejection()
    run = cli("limits", log.save(tmp_path), "--format", format)
    assert (run.code, run.err) == (0, "")
    assert run.out_bytes


@pytest.mark.parametrize(
    ("option", "remedy"), [(("--window", 3), "from 1, the latest, to 2"), (("--by", "day"), "agent")]
)
def test_a_wrong_option_names_the_remedy(cli, option, remedy):
    run = cli("limits", LOCKOUT, *option)
    assert run.code == 2
    assert remedy in run.err

"""`compare`, from logs to verdicts."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import sessionlens
from scripts.logwriter import ClaudeLog
from scripts.logwriter.cursor import CursorExport
from sessionlens.render.figures.compare import changes
from sessionlens.reports.document import Chart

TEAM = Path(__file__).parents[2] / "sample_sessions" / "team"
BEFORE, AFTER = datetime(2026, 8, 3, 9, tzinfo=UTC), datetime(2026, 8, 10, 9, tzinfo=UTC)
AT = ("--at", "2026-08-10")


def sessions(folder, start, prefix, count=8, misses=False, **options):
    """Alike sessions of one turn: a prompt of 100 tokens on a prefix, then a request that adds 1,000."""
    for number in range(count):
        log = ClaudeLog(start=start + timedelta(hours=number), **options)
        log.prompt(400)
        log.reply(write=prefix + 100, output=200)
        if misses:
            log.idle(minutes=10)
        log.reply(**({"read": 0, "write": prefix + 1100} if misses else {"write": 1000}), output=200)
        log.save(folder)


def measures(run):
    assert run.code == 0, run.err
    return {row["measure"]: row for row in run.json["measures"]}


def verdicts(run):
    return {name: row["verdict"] for name, row in measures(run).items()}


def prose(run):
    return " ".join(run.out.split())


def test_a_smaller_prefix_by_hand(cli, tmp_path):
    sessions(tmp_path, BEFORE, prefix=49_900)
    sessions(tmp_path, AFTER, prefix=19_900)
    found = measures(cli("compare", tmp_path, *AT, "--json"))
    # Opus 4.8, in dollars per million: write 6.25, read 0.50, output 25.
    before = (51_000 * 6.25 + 50_000 * 0.5 + 400 * 25) / 1e6
    after = (21_000 * 6.25 + 20_000 * 0.5 + 400 * 25) / 1e6
    saved = 8 * 30_000 * (6.25 + 0.5) / 1e6
    expected = {
        "cost_per_request": (before / 2, after / 2, -saved),
        "cost_per_turn": (before, after, -saved),
        "hit_rate": (50 / 101, 20 / 41, -8 * 30_000 * (6.25 - 0.5) / 1e6),
        "fixed_prefix": (49_900, 19_900, -saved),
    }
    for name, (base, other, worth) in expected.items():
        row = found[name]
        assert (row["base"], row["other"], row["worth_usd"]) == pytest.approx((base, other, worth)), name
        assert row["share_of_base"] == pytest.approx(other / base - 1)
        assert row["share_of_bill"] == pytest.approx(worth / (8 * before))
        assert row["verdict"] == "lower"
    assert (found["miss_cost"]["verdict"], found["miss_cost"]["share_of_base"]) == ("no clear difference", None)


def test_misses_that_stop_and_the_whole_bill_behind_a_filter(cli, tmp_path):
    sessions(tmp_path, BEFORE, prefix=19_900, misses=True)
    sessions(tmp_path, AFTER, prefix=19_900)
    sessions(tmp_path, BEFORE + timedelta(hours=1), prefix=19_900, count=2, misses=True, cwd="/home/dev/api")
    row = measures(cli("compare", tmp_path, *AT, "--project", "shop", "--json"))["miss_cost"]
    miss, session = 20_000 * (6.25 - 0.5) / 1e6, (41_000 * 6.25 + 400 * 25) / 1e6
    assert (row["base"], row["other"], row["share_of_base"]) == pytest.approx((miss / 2, 0, -1))
    assert (row["verdict"], row["share_of_bill"]) == ("lower", pytest.approx(-8 * miss / (10 * session)))


def test_equal_sides_show_no_difference(cli, tmp_path):
    sessions(tmp_path, BEFORE, prefix=19_900, count=9)
    sessions(tmp_path, AFTER, prefix=19_900, count=13)
    assert set(verdicts(cli("compare", tmp_path, *AT, "--json")).values()) == {"no clear difference"}
    assert "No clear difference:" in cli("compare", tmp_path, *AT).out


def test_few_sessions_make_no_claim(cli, tmp_path):
    sessions(tmp_path, BEFORE, prefix=90_000)
    sessions(tmp_path, AFTER, prefix=9_000, count=7)
    rows = measures(cli("compare", tmp_path, *AT, "--json")).values()
    assert {(row["verdict"], row["low"], row["high"]) for row in rows} == {("too few sessions", None, None)}
    assert "Too few sessions to tell: 8 against 7." in cli("compare", tmp_path, *AT).out


def test_an_unpriced_side_is_unknown_and_not_free(cli, tmp_path):
    sessions(tmp_path, BEFORE, prefix=49_900)
    sessions(tmp_path, AFTER, prefix=19_900, model="house-model")
    found = verdicts(cli("compare", tmp_path, *AT, "--json"))
    assert (found["cost_per_request"], found["miss_cost"], found["fixed_prefix"]) == ("no data", "no data", "lower")
    reverse = ("--by", "model", "--between", "house", "opus")
    assert {row["worth_usd"] for row in measures(cli("compare", tmp_path, *reverse, "--json")).values()} == {None}
    assert "no known price: house-model" in prose(cli("compare", tmp_path, *reverse))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--at", "2026-08-03"], "No data before that day"),
        (["--at", "2026-08-04"], "No data on or after that day"),
        ([*AT, "--project", "nothing"], "No data: no request matches"),
    ],
)
def test_an_empty_side_is_no_saving(cli, tmp_path, options, words):
    sessions(tmp_path, BEFORE, prefix=9_000, count=1)
    assert words in cli("compare", tmp_path, *options).out
    assert set(verdicts(cli("compare", tmp_path, *options, "--json")).values()) == {"no data"}


def test_the_day_is_a_local_one(cli, tmp_path):
    sessions(tmp_path, datetime(2026, 8, 9, 21, tzinfo=UTC), prefix=9_000, count=4)
    for zone, counts in (("UTC", [3, 1]), ("Europe/Berlin", [1, 3])):
        sides = cli("compare", tmp_path, *AT, "--timezone", zone, "--json").json["sides"]
        assert [side["sessions"] for side in sides] == counts


@pytest.fixture
def mixed(tmp_path):
    sessions(tmp_path, BEFORE, 9_000, count=2, version="2.1.99")
    sessions(tmp_path, AFTER, 9_000, count=3, version="2.1.220", model="claude-sonnet-4-6", cwd="/home/dev/shop-api")
    sessions(tmp_path, AFTER, 9_000, count=1, version="2.1.221", model="us.anthropic.claude-sonnet-4-6-v1:0")
    return tmp_path


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--by", "version"], [("2.1.99", 2), ("2.1.220", 3)]),
        (["--by", "project", "--between", "api", "SHOP"], [("shop-api", 3), ("shop", 3)]),
        (["--by", "model", "--between", "sonnet", "claude-opus-4-8"], [("Sonnet 4.6", 4), ("Opus 4.8", 2)]),
    ],
)
def test_choosing_two_groups(cli, mixed, options, expected):
    sides = cli("compare", mixed, *options, "--json").json["sides"]
    assert [(side["side"], side["sessions"]) for side in sides] == expected


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "Say what to compare"),
        ([*AT, "--by", "model"], "Say what to compare"),
        (["--at", "soon"], "not a date"),
        (["--at", "0001-01-01"], "no day before"),
        (["--by", "colour"], "Use one of: project"),
        (["--by", "person"], "these requests have none"),
        (["--by", "project", "--between", "shop", "Shop"], "Both sides are shop"),
        (["--by", "project", "--between", "shop", "web"], "No request has the project 'web'"),
        (["--by", "version", "--between", "2.1.99", "2.1.22"], "More than one version fits"),
    ],
)
def test_wrong_usage(cli, mixed, options, words):
    run = cli("compare", mixed, *options)
    assert (run.code, run.out) == (2, "")
    assert words in run.err


def test_a_persons_day_of_whole_turns_counts_as_a_session(cli, tmp_path):
    table = CursorExport()
    for start, cost in ((BEFORE, "0.50"), (AFTER, "0.20")):
        for day in range(4):
            for minute, user in enumerate(("ana", "bo", "ana")):
                table.turn(start + timedelta(day, minutes=minute), user=user, cost=cost)
    table.write(tmp_path / "cursor.csv", "team")
    turn = measures(cli("compare", tmp_path / "cursor.csv", *AT, "--json"))["cost_per_turn"]
    assert (turn["base_sessions"], turn["verdict"], turn["change"]) == (4 * 2, "lower", pytest.approx(0.20 - 0.50))


def test_it_finds_the_fix_in_the_sample_team(cli):
    options = (TEAM, "--project", "billing", "--at", "2026-08-24")
    run = cli("compare", *options, "--json")
    found = measures(run)
    assert found["fixed_prefix"]["change"] == pytest.approx(4_000 - 36_000, rel=0.02)
    assert {found[name]["verdict"] for name in ("fixed_prefix", "cost_per_request", "cost_per_turn")} == {"lower"}
    assert cli("compare", *options, "--json").out == run.out
    text = cli("compare", *options).out
    assert text.split("\n\n")[1].startswith("Fixed prefix fell from")
    assert max(map(len, text.splitlines())) <= 80


def test_python_gives_the_frame_the_report_and_the_chart():
    team = sessionlens.load(TEAM, until="2026-09-06")
    assert set(team.where(project="search").compare("2026-08-24")["verdict"]) == {"no clear difference"}
    report = team.where(project="billing").compare_report("2026-08-24")
    chart = next(block for block in report.document.blocks if isinstance(block, Chart))
    lower = next(trace for trace in changes(**chart.arguments).to_plotly().data if trace.name == "Lower")
    assert dict(zip(lower.y, lower.x, strict=True))["Fixed prefix"] == pytest.approx(20 / 52 - 1, abs=0.02)

"""A missing file never looks like a saving."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import sessionlens
from scripts.logwriter.cursor import CursorExport
from sessionlens.ledger import parquet
from tests.rows import usd
from tests.team.made_up import BEFORE, DURING, WEEK, session

WEDNESDAY_NOON = datetime(2026, 8, 12, 12, tzinfo=UTC)


def statuses(review):
    return {row["person"]: row["status"] for row in review["coverage"]}


def prose(run):
    return " ".join(run.out.split())


def test_a_quiet_week_is_told_from_a_stale_partial_or_missing_export(team, settings):
    settings('team = ["Ana", "eve"]')
    team.add("ana", session(BEFORE), session(DURING))
    team.add("bo", session(BEFORE), since="2026-08-10")
    team.add("cy", session(BEFORE), until="2026-08-09")
    team.add("di", session(BEFORE), session(DURING), now=WEDNESDAY_NOON)
    expected = {"Ana": "complete", "bo": "quiet", "cy": "stale", "di": "partial", "eve": "missing"}
    assert statuses(team.review()) == expected
    assert dict(sessionlens.load(team.folder).review(WEEK).findings.coverage["person", "status"].rows()) == expected
    text = prose(team.run())
    assert "The records of cy, di and eve do not cover the whole week." in text
    assert "2 of 7 days; nothing after Wed 12 Aug 2026, 12:00" in text


def test_a_stale_export_is_a_gap_and_a_quiet_week_a_saving(team):
    team.add("ana", session(BEFORE), session(DURING))
    team.add("bo", session(BEFORE, opening=400_000), until="2026-08-09")
    review = team.review()
    assert {row["part"]: row["usd"] for row in review["change"] if row["usd"]} == usd({"coverage": -2.7})
    assert [(row["cost_usd"], row["change_usd"]) for row in review["by_person"]] == [(usd(0.27), 0), (None, None)]
    assert "At least $0.27 by 1 person. On the days that both weeks' records cover, that is the same" in prose(
        team.run()
    )

    team.add("bo", session(BEFORE), since="2026-08-10")
    review = team.review()
    assert review["by_person"][1]["change_usd"] == usd(-2.7)
    assert review["change"][-1] == {"part": "coverage", "usd": 0}


def test_exports_that_meet_cover_the_week_and_those_that_leave_a_day_out_do_not(team):
    for person, second_start in (("ana", "2026-08-13"), ("bo", "2026-08-14")):
        team.add(person, session(BEFORE), until="2026-08-12")
        team.add(person, session(BEFORE), since=second_start)
    assert statuses(team.review()) == {"ana": "quiet", "bo": "partial"}


def test_a_second_machine_that_went_silent_is_noticed(team):
    team.add("ana", session(BEFORE), session(DURING), machine="desk")
    team.add("ana", session(BEFORE), machine="laptop", until="2026-08-09")
    assert "nothing from laptop after Sun 9 Aug 2026 " in prose(team.run())


def test_a_cursor_table_answers_only_for_the_days_up_to_its_last_row(team):
    CursorExport().turn("2026-08-04T09:00:00Z", user="a@example.com").write(team.folder / "cursor.csv", "team")
    assert statuses(team.review()) == {"a@example.com": "stale"}


def cursor_table(path, *days, user="ana"):
    """A turn of $1 on each of these days of August."""
    table = CursorExport()
    for day in days:
        table.turn(f"2026-08-{day:02}T09:00:00Z", user=user, cost="1.00")
    table.write(path, "team")


def parts(review):
    return {row["part"]: row["usd"] for row in review["change"] if row["usd"]}


@pytest.mark.parametrize(("days", "gap"), [((3, 4), -2), ((10, 16), 2)])
def test_a_cursor_table_of_one_week_is_a_gap_and_leaves_the_persons_other_agents_compared(days, gap, team):
    team.add("ana", session(BEFORE), session(DURING), session(DURING))
    cursor_table(team.folder / "cursor.csv", *days)
    assert parts(team.review()) == usd({"requests": 0.27, "coverage": gap})
    assert "it rose by $0.27, or 100%, from $0.27 to $0.54." in prose(team.run())


def test_a_cursor_table_missing_between_two_others_is_a_gap_and_a_weekend_is_not(team):
    cursor_table(team.folder / "first.csv", 3, 7)
    cursor_table(team.folder / "third.csv", 17, 21)
    review = team.review()
    assert (review["cost_usd"], parts(review), statuses(review)) == (None, {"coverage": -2}, {"ana": "missing"})
    cursor_table(team.folder / "second.csv", 10, 14)
    assert statuses(team.review()) == {"ana": "complete"}


def test_whole_turns_have_unknown_misses_and_no_table_of_projects(team):
    cursor_table(team.folder / "cursor.csv", 10, 11)
    assert team.review()["avoidable_usd"] is None
    text = prose(team.run())
    assert "nothing from Cursor after Tue 11 Aug 2026" in text
    assert "By project" not in text


def test_an_export_of_the_time_before_someone_began_changes_nothing(team):
    team.add("ana", session(BEFORE), session(DURING))
    team.add("bo", session(DURING))
    trend = team.review()["trend"]
    team.add("bo", session(DURING), until="2026-08-03")
    assert team.review()["trend"] == trend
    assert trend[-2]["is_complete"]


def test_a_budget_of_someone_with_no_file_shows_no_spend_and_does_not_doubt_the_name(team, settings):
    settings('team = ["Bo"]\nbudgets = [{ usd = 10, person = "bo" }]')
    team.add("ana", session(DURING))
    assert "bo 2026-W33 $10.00 – no records Use" in prose(team.run())


def test_bad_files_are_named_and_the_review_goes_on(team, monkeypatch):
    team.add("ana", session(DURING))
    cut = team.add("bo", session(DURING))
    cut.write_bytes(cut.read_bytes()[:-100])
    pl.DataFrame({"a": [1]}).write_parquet(team.folder / "foreign.parquet")
    (team.folder / "empty.parquet").touch()
    with monkeypatch.context() as later_release:
        later_release.setattr(parquet, "FORMAT_VERSION", 2)
        newer = team.add("cy", session(DURING))
    run = team.run()
    assert run.code == 0
    assert "At least $0.27 by 1 person" in prose(run)
    assert "4 files could not be read" in prose(run)
    assert all(
        name in run.out and name in run.err for name in (cut.name, newer.name, "foreign.parquet", "empty.parquet")
    )
    assert "upgrade" in run.out


def test_an_unpriced_model_is_named_and_never_counted_as_free(team):
    team.add("ana", session(DURING), session(DURING, model="acme-1"))
    review = team.review()
    assert {row["model"]: row["cost_usd"] for row in review["by_model"]} == {
        "claude-opus-4-8": usd(0.27),
        "acme-1": None,
    }
    assert review["unpriced"] == [{"model": "acme-1", "tier": "standard", "requests": 2, "people": ["ana"]}]
    assert "Dollars leave out 2 requests" in prose(team.run())


def test_a_week_of_only_unpriced_and_uncharged_turns_is_not_called_free(team):
    table = CursorExport().turn("2026-08-11T09:00:00Z", cost="Included")
    table.turn("2026-08-11T10:00:00Z", kind="Errored, No Charge", cost="0.00").write(team.folder / "cursor.csv", "team")
    text = prose(team.run())
    assert "No price is known for 1 request this week. The others were not charged." in text
    assert "active day cost" not in text


def test_a_week_with_no_data_costs_null_and_points_to_the_latest_that_has_some(team):
    team.add("ana", session(DURING))
    assert team.review(week="2026-W50")["cost_usd"] is None
    assert "No data for this week. The latest request is in 2026-W33" in prose(team.run(week="2026-W50"))


def test_a_week_in_progress_says_so(team):
    now = datetime.now(UTC)
    team.add("ana", session(now - timedelta(days=8)), now=now)
    assert "The week is in progress" in prose(team.run(week=f"{now:%G-W%V}"))

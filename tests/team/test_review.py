"""The review's figures, its weeks, and the made-up team."""

import re
from datetime import UTC, date, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sessionlens
from scripts.logwriter.cursor import CursorExport
from scripts.make_team_samples import TEAM, TEAM_SAMPLES, write_export
from sessionlens.analysis.team.weeks import Calendar
from tests.rows import column, usd
from tests.team.made_up import BEFORE, DURING, session

NO_CHANGE = dict.fromkeys(("requests", "context", "model_mix", "misses", "rest", "coverage"), 0)


def parts(review):
    return {row["part"]: row["usd"] for row in review["change"]}


def test_spend_by_person_and_project_with_subscriptions_apart(team, settings):
    settings('[billing]\nclaude-code = "subscription"')
    team.add("ana", session(BEFORE), session(DURING, miss=True), session("2026-08-12T09:00Z", cwd="/src/billing"))
    settings('[billing]\nclaude-code = "metered"')
    team.add("bo", session(BEFORE), session(DURING))
    review = team.review()
    assert (review["cost_usd"], review["previous_cost_usd"]) == usd((0.52 + 0.27 + 0.27, 2 * 0.27))
    assert (review["subscription_usd"], review["metered_usd"]) == usd((0.52 + 0.27, 0.27))
    ana, bo = review["by_person"]
    assert (ana["cost_per_active_day_usd"], bo["cost_per_active_day_usd"]) == usd((0.79 / 2, 0.27))
    assert (ana["avoidable_usd"], ana["hit_rate"]) == usd((0.23, 2 / 5))
    assert {row["project"]: row["change_usd"] for row in review["by_project"]} == usd({"shop": 0.25, "billing": 0.27})
    assert review["spread"]["mean_usd"] == usd(1.06 / 3)
    assert [(row["cause"], row["people"]) for row in review["causes"]] == [("ttl_expired", ["ana"])]
    assert column(review["trend"], "cost_usd") == [None] * 10 + [usd(0.54), usd(1.06)]


def test_the_cards_keep_unknown_billing_apart_from_metered(team, settings):
    team.add("ana", session(DURING, miss=True))
    settings('[billing]\nclaude-code = "metered"')
    team.add("bo", session(DURING))
    settings("")
    page = team.run("--format", "html").out
    cards = dict(re.findall(r'>([^<]+)</div>\s*<div class="value">([^<]+)<', page))
    assert (cards["Metered"], cards["Billing unknown"]) == ("$0.27", "$0.52")
    assert "On subscriptions" not in cards


@pytest.mark.parametrize(
    ("this_week", "expected"),
    [
        ([{}, {}], {"requests": 0.27}),
        ([{"opening": 80_000}], {"context": 0.27}),
        ([{"model": "claude-sonnet-4-6"}], {"model_mix": 0.27 * 3 / 5 - 0.27}),
        # The second request writes again what it would have read.
        ([{"replies": 0, "miss": True}], {"misses": 40_000 * (6.25 - 0.50) / 1e6}),
        ([{"output": 1_000}], {"rest": 2 * 1_000 * 25 / 1e6}),
        ([{"ttl": "1h"}], {"rest": 40_000 * (10 - 6.25) / 1e6}),
        (
            [{"opening": 80_000, "model": "claude-sonnet-4-6"}] * 2,
            {"requests": 0.27, "context": 2 * 0.27, "model_mix": 4 * 0.27 * (3 / 5 - 1)},
        ),
    ],
)
def test_each_change_lands_in_its_own_part(this_week, expected, team):
    team.add("ana", session(BEFORE), *(session(DURING, **options) for options in this_week))
    assert parts(team.review()) == usd(NO_CHANGE | expected)


def test_cursor_turns_go_into_the_same_review_under_the_teams_names(team, settings):
    settings('[people]\n"Ana@example.com" = "ana"')
    team.add("ana", session(BEFORE), session(DURING))
    table = CursorExport().turn("2026-08-03T09:00:00Z", kind="On-Demand", cost="1.00", user="ana@example.com")
    table.turn("2026-08-10T09:00:00Z", written=None, kind="On-Demand", cost="3.00", user="ana@example.com")
    table.turn("2026-08-16T09:00:00Z", cost="0.50", user="bo@example.com").write(team.folder / "cursor.csv", "team")
    review = team.review()
    assert {row["person"]: row["cost_usd"] for row in review["by_person"]} == usd({"ana": 3.27, "bo@example.com": 0.5})
    assert (review["metered_usd"], review["subscription_usd"]) == usd((3.0, 0.5))
    assert sum(parts(review).values()) == pytest.approx(3.77 - 1.27)
    assert column(review["coverage"], "status") == ["complete", "complete"]


def test_a_model_has_one_row_however_it_is_spelt(team):
    team.add("ana", session(DURING), session(DURING, model="us.anthropic.claude-opus-4-8-v1:0"))
    assert [(row["model"], row["requests"]) for row in team.review()["by_model"]] == [("claude-opus-4-8", 4)]


def test_a_prefix_that_grew_is_a_regression(team):
    team.add("ana", *(session(start, opening=size) for start, size in [(BEFORE, 20_000), (DURING, 50_000)] * 3))
    (found,) = team.review()["regressions"]
    assert [found[key] for key in ("kind", "name", "usual", "now")] == ["prefix", "shop", 20_000, 50_000]
    assert found["extra_usd"] == usd(3 * 30_000 * (6.25 + 0.50) / 1e6)
    assert "grew from 20k to 50k" in team.run().out


@pytest.mark.parametrize(("misses_before", "expected"), [(False, [("cause", "ttl_expired")]), (True, [])])
def test_a_cause_is_a_regression_only_if_it_got_worse(misses_before, expected, team):
    team.add("ana", session(BEFORE, miss=misses_before), *(session(DURING, miss=True) for _ in range(5)))
    assert [(row["kind"], row["name"]) for row in team.review()["regressions"]] == expected


def test_a_session_far_above_the_rest_is_an_outlier(team):
    costly = session(DURING, opening=400_000)
    team.add("ana", costly, *(session(DURING, replies=replies) for replies in range(9)))
    assert column(team.review()["outliers"], "session_id") == [costly.session_id]


@pytest.mark.parametrize(
    ("now", "first_weekday", "label", "first"),
    [
        ("2027-01-02", "monday", "2026-W52", date(2026, 12, 21)),
        ("2027-01-04", "monday", "2026-W53", date(2026, 12, 28)),
        ("2027-01-03", "sunday", "2026-W53", date(2026, 12, 27)),
        ("2026-01-05", "monday", "2026-W01", date(2025, 12, 29)),
    ],
)
def test_the_default_is_the_last_full_week_across_new_year(now, first_weekday, label, first):
    moment = datetime.fromisoformat(now).replace(hour=12, tzinfo=UTC)
    week = Calendar.of(None, "UTC", first_weekday, moment).week
    assert (week.label, week.first) == (label, first)
    assert Calendar.of(label, "UTC", first_weekday, moment).week == week


def test_a_week_with_a_clock_change_runs_from_midnight_to_midnight(team):
    # Berlin's week of 19 October begins at 22:00 UTC on the Sunday before, and ends at 23:00.
    times = {"2026-10-18T21:50Z": 1, "2026-10-18T22:10Z": 2, "2026-10-25T22:50Z": 4, "2026-10-25T23:10Z": 8}
    logs = (session(time, opening=160_000 * dollars, replies=0) for time, dollars in times.items())
    team.add("ana", *logs, now=datetime(2026, 10, 25, 23, tzinfo=UTC), timezone="Europe/Berlin")
    review = team.review("--timezone", "Europe/Berlin", week="2026-W43")
    assert (review["cost_usd"], review["is_complete"]) == (usd(2 + 4), True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--week", "32"], "is not a week"),
        (["--week", "2025-W53"], "2025 has no week 53"),
        (["--week", "2099-W01"], "has not begun"),
        (["--fail-over", "nan"], "is not a budget"),
        (["--source", "emacs"], "is not a source"),
        (["--last"], "--week"),
        (["no-such-folder"], "does not exist"),
    ],
)
def test_wrong_usage_is_explained(options, message, team):
    run = team.run(*options)
    assert run.code == 2
    assert message in run.err


def test_an_empty_folder_is_an_error_that_says_how_to_fill_it(team):
    run = team.run()
    assert run.code == 1
    assert "sessionlens export" in run.err


def test_with_no_folder_it_reviews_ones_own_logs(cli, home):
    session(DURING).save(home / ".claude" / "projects" / "shop")
    assert cli("review", "--week", "2026-W33", "--json").json["cost_usd"] == usd(0.27)


def test_names_from_exports_stay_text_in_every_format(team):
    team.add("ana", *(session(start, cwd="/src/<img src=x>[b]|*", miss=True) for start in (BEFORE, DURING)))
    assert "<img src=x>[b]|*" in team.run().out
    assert r"&lt;img src=x>\[b\]\|\*" in team.run("--format", "markdown").out
    assert "<img src=x>" not in team.run("--format", "html").out


def test_the_made_up_team_has_one_regression_and_it_leads_the_actions():
    team = sessionlens.load(TEAM_SAMPLES)
    found = team.review("2026-W37").findings
    assert found.regressions.select("kind", "name", "cause", "people").rows() == [
        ("version", "2.1.231", "tools_changed", ["ana", "chidi", "dana"])
    ]
    assert found.actions.height == 3
    assert sorted(found.actions["people"][0]) == ["ana", "chidi", "dana"]

    after_the_fix = team.review("2026-W35").findings
    assert after_the_fix.regressions.is_empty()
    assert min(after_the_fix.change, key=after_the_fix.change.get) == "context"


def test_the_same_files_give_the_same_json(cli):
    first, second = (cli("review", TEAM_SAMPLES, "--week", "2026-W37", "--json").out for _ in range(2))
    assert first == second


def test_the_made_up_team_is_what_its_script_writes(tmp_path):
    written = write_export(TEAM[2], tmp_path)
    assert_frame_equal(pl.read_parquet(written), pl.read_parquet(TEAM_SAMPLES / written.name))


def test_the_page_draws_what_changed(team):
    team.add("ana", session(BEFORE, opening=20_000), session(DURING, opening=50_000))
    # 30k more tokens, written at $6.25 and then read at $0.50 a million: $0.2025.
    assert "The parts add up to the change from the week before, +$0.20." in team.run("--format", "html").out

"""Budgets, and the exit code that a scheduled job acts on."""

from datetime import UTC, datetime

import pytest

from tests.rows import usd
from tests.team.made_up import BEFORE, DURING, session


def costing(dollars, start=DURING, **options):
    return session(start, opening=160_000 * dollars, replies=0, **options)


@pytest.mark.parametrize(("limit", "code"), [("2.99", 3), ("3", 0), ("0", 3)])
def test_fail_over_exits_3_after_printing_the_report(limit, code, team):
    team.add("ana", costing(5, BEFORE), costing(3))
    run = team.run("--fail-over", limit)
    assert run.code == code
    assert "Coverage" in run.out
    assert ("Over budget: the team spent $3.00" in run.err) == bool(code)


def test_budgets_of_a_person_and_a_project_leave_subscriptions_out(team, settings):
    team.add("ana", costing(1), costing(2, cwd="/src/billing"))
    settings('[billing]\nclaude-code = "subscription"')
    team.add("bo", costing(4), costing(1, model="acme-1"))
    settings(
        'budgets = [{usd = 3}, {usd = 2.5, person = "Ana"}, {usd = 1, project = "shop"}, {usd = 1, person = "anna"}]'
    )
    run = team.run("--json")
    assert run.code == 3
    verdicts = [(row["spent_usd"], row["status"]) for row in run.json["budgets"]]
    assert verdicts == [(usd(3), "within"), (usd(3), "over"), (usd(1), "within"), (0, "within")]
    assert "check the name" in team.run().out


def test_unpriced_usage_that_hides_the_answer_exits_3_with_the_lines_to_add(team, settings):
    team.add("ana", costing(1), costing(1, model="acme-1"))
    assert team.run().code == 0
    run = team.run("--fail-over", "5")
    assert run.code == 3
    assert '[prices."acme-1"]' in run.out
    assert team.review("--fail-over", "0.5")["budgets"][0]["status"] == "over"

    settings('[prices."acme-1"]\ninput = 1\noutput = 1')
    assert team.run("--fail-over", "5").code == 0


def test_a_month_in_progress_shows_its_projection(team, settings):
    settings('budgets = [{usd = 10, period = "month"}]')
    team.add("ana", costing(1, "2026-07-31T09:00Z"), costing(5, BEFORE), costing(3))
    run = team.run("--json")
    (august,) = run.json["budgets"]
    assert (run.code, august["spent_usd"], august["projected_usd"]) == (0, usd(8), usd(8 / 16 * 31))
    assert "heading over" in team.run().out


def test_a_month_that_ends_in_the_week_gets_its_verdict(team, settings):
    settings('budgets = [{usd = 4, period = "month"}]')
    logs = costing(3), costing(2, "2026-08-31T09:00Z"), costing(1, "2026-09-01T09:00Z")
    team.add("ana", *logs, now=datetime(2026, 9, 7, tzinfo=UTC))
    rows = team.review(week="2026-W36")["budgets"]
    assert [(row["label"], row["spent_usd"], row["projected_usd"], row["status"]) for row in rows] == [
        ("2026-08", usd(5), None, "over"),
        ("2026-09", usd(1), usd(1 / 6 * 30), "within"),
    ]

"""Everything that the weekly review finds, as tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from sessionlens.analysis.period import Period
from sessionlens.analysis.team import coverage, spend
from sessionlens.analysis.team.actions import team_actions
from sessionlens.analysis.team.budgets import budget_table
from sessionlens.analysis.team.change import split_change
from sessionlens.analysis.team.digest import Digest
from sessionlens.analysis.team.regressions import outliers, regressions
from sessionlens.analysis.team.weeks import Calendar
from sessionlens.ledger.export import About
from sessionlens.pricing.models import parse_model
from sessionlens.settings import Budget, Settings

BREAKDOWN_KEYS = ("person", "project", "model", "agent", "source")


@dataclass(frozen=True)
class Findings:
    calendar: Calendar
    trend: pl.DataFrame
    """Twelve weeks, of which the last is the one under review."""
    change: dict[str, float]
    """This week's cost less last week's, in parts that add up to it."""
    matched_previous_usd: float
    """Last week's cost on the days that both weeks' records answer for."""
    by: dict[str, pl.DataFrame]
    """The week by each of BREAKDOWN_KEYS."""
    spread: spend.Spread | None
    causes: pl.DataFrame
    regressions: pl.DataFrame
    outliers: pl.DataFrame
    actions: pl.DataFrame
    budgets: pl.DataFrame
    coverage: pl.DataFrame
    unpriced: pl.DataFrame
    """In this week and the last."""
    problems: pl.DataFrame
    latest_request: datetime | None
    is_narrowed: bool
    """Filters left some requests out."""

    @property
    def this_week(self) -> dict[str, Any]:
        return self.trend.row(-1, named=True)

    @property
    def last_week(self) -> dict[str, Any]:
        return self.trend.row(-2, named=True)

    @property
    def is_within_budget(self) -> bool:
        """False if a budget is exceeded, or unpriced usage hides whether it is."""
        return bool((self.budgets["status"] == "within").all())


def findings(
    digest: Digest,
    exports: Sequence[About],
    calendar: Calendar,
    period: Period,
    settings: Settings,
    budgets: Sequence[Budget],
    is_narrowed: bool,
) -> Findings:
    week = calendar.week
    spans = pl.concat([digest.spans, coverage.spans_of_exports(exports, settings)])
    by_feed = coverage.covered_days(spans, calendar, period)
    days, covered = coverage.with_matches(digest.days, by_feed, week), coverage.by_person(by_feed)
    # Agents and clouds spell one model in many ways.
    spellings = {model: parse_model(model).name or model for model in days["model"].drop_nulls().unique()}
    by = {
        key: spend.breakdown(days.with_columns(pl.col("model").replace(spellings)), week, key) for key in BREAKDOWN_KEYS
    }
    people = coverage.coverage(spans, covered, days, calendar, settings.team)
    has_holes = people.filter(coverage.IS_HOLE).height + digest.problems.filter(coverage.IS_UNREAD).height > 0
    trend = spend.trend(days, covered, calendar, has_holes)
    return Findings(
        calendar=calendar,
        trend=trend,
        change=split_change(days, week),
        matched_previous_usd=float(days.filter("is_matched", week.earlier().holds_day)["cost_usd"].sum()),
        by=by | {"person": by["person"].sort("person")},
        spread=spend.spread(by["person"]),
        causes=spend.causes(digest.misses, week, has_week_before=trend["cost_usd"][-2] is not None),
        regressions=regressions(digest, calendar),
        outliers=outliers(digest.sessions, calendar),
        actions=team_actions(digest.advice, trend["cost_usd"][-1]),
        budgets=budget_table(budgets, days, calendar),
        coverage=people,
        unpriced=spend.unpriced(days.filter(week.holds_day | week.earlier().holds_day)),
        problems=digest.problems.sort("path", "line"),
        latest_request=spans.select(pl.col("last_request").max()).item(),
        is_narrowed=is_narrowed,
    )

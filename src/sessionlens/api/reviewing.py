"""The weekly review, of loaded logs or of a folder too large to load at once."""

from __future__ import annotations

from datetime import date

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.period import Period, resolve_zone
from sessionlens.analysis.team.digest import Digest
from sessionlens.analysis.team.review import Findings, findings
from sessionlens.analysis.team.weeks import DAY, Calendar, midnight
from sessionlens.api.batches import Batches
from sessionlens.api.billing import bill_of
from sessionlens.api.loading import Names, Place, chosen_sources, existing_path
from sessionlens.api.parsing import Progress
from sessionlens.api.report import Report
from sessionlens.api.selection import Selection
from sessionlens.errors import NoLogsError, UsageError
from sessionlens.ledger.tables import Tables
from sessionlens.reports.review import review_report
from sessionlens.settings import Budget, Settings, read_settings

_GIVE_EXPORTS = "Give the folder that holds the team's exports."


class Review(Report):
    """The weekly review. It shows as a report, and `findings` holds its tables, such as `findings.by["project"]`."""

    def __init__(self, found: Findings) -> None:
        super().__init__(review_report(found))
        self.findings = found


def review(
    *paths: Place,
    week: str | None = None,
    fail_over: float | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    timezone: str | None = None,
    project: Names = None,
    model: Names = None,
    source: Names = None,
    redact: bool = False,
    progress: Progress | None = None,
) -> Review:
    """The same as `load(...).review(...)`, but it reads a few people at a time, so a team of any size fits in memory.

    Raises:
        NoLogsError: Nothing readable was found.
        UsageError: An argument or a setting is wrong.
    """
    settings = read_settings()
    budgets = _budgets(settings, fail_over)
    zone = resolve_zone(timezone or settings.timezone)
    calendar = Calendar.of(week, zone, settings.week_start)
    period = Period.parse(since, until, zone)
    chosen_sources(source)
    if not paths:
        raise UsageError(f"{_GIVE_EXPORTS} For your own logs, use load().review().")
    found = [existing_path(path, _GIVE_EXPORTS) for path in paths]
    batches = Batches(found, midnight(calendar.first_day, zone), midnight(calendar.last_day + DAY, zone), progress)
    if batches.is_empty:
        named = [f"\n{problem.path} {problem.message}." for problem in batches.problems[:10]]
        raise NoLogsError(
            f"No export or log was found in {', '.join(map(str, paths))}.{''.join(named)}\n"
            "Each person writes one with: sessionlens export --as NAME --output FOLDER"
        )

    def digested(candidates: Tables) -> Digest:
        selection = Selection(bill_of(_for_review(candidates, calendar), settings, zone))
        chosen = selection.where(since=period.since, until=period.until, project=project, model=model, source=source)
        return Digest.of(chosen.bill, calendar)

    digest = Digest.joined(map(digested, batches))
    unread = pl.DataFrame(
        [(one.path, one.line, one.kind, one.message) for one in batches.problems], digest.problems.schema, orient="row"
    )
    problems = pl.concat([digest.problems, unread])
    if redact:
        problems = problems.with_columns(path=pl.format("log {}", pl.col("path").rank("dense")))
    is_narrowed = any((since, until, project, model, source))
    return Review(
        findings(digest._replace(problems=problems), batches.exports, calendar, period, settings, budgets, is_narrowed)
    )


def _for_review(candidates: Tables, calendar: Calendar) -> Tables:
    """With only the items that the week's advice needs: the rest would be most of the work."""
    requests = candidates.requests.collect().lazy()
    is_in_week = Period(calendar.week.first, calendar.week.last).condition(calendar.timezone)
    needed = requests.filter(is_in_week.any().over("session_id")).select("request_id")
    items = candidates.items.join(needed, on="request_id", how="semi", maintain_order="left")
    return candidates._replace(requests=requests, items=items)


def review_of(bill: Bill, week: str | None, fail_over: float | None) -> Review:
    settings = bill.settings
    budgets = _budgets(settings, fail_over)
    calendar = Calendar.of(week, bill.timezone, settings.week_start)
    digest, exports = Digest.of(bill, calendar), bill.exports
    return Review(findings(digest, exports, calendar, bill.period, settings, budgets, bill.condition is not None))


def _budgets(settings: Settings, fail_over: float | None) -> list[Budget]:
    if fail_over is None:
        return list(settings.budgets)
    if not 0 <= fail_over < float("inf"):
        raise UsageError(f"{fail_over} is not a budget. Give the week's limit in dollars, such as 500.")
    return [Budget(fail_over), *settings.budgets]

"""The weekly review: the answer and what to do first, then the figures behind them, then what they leave out."""

import polars as pl

from sessionlens.analysis.noise import steady, throughout
from sessionlens.analysis.team.review import Findings
from sessionlens.analysis.team.weeks import Week, local_day
from sessionlens.pricing.rates import TABLE_DATE
from sessionlens.reports import common
from sessionlens.reports.document import Block, Document, Notes, Paragraph
from sessionlens.reports.review import budgets, coverage, faults, spend


def review_report(found: Findings) -> Document:
    week, notes = found.calendar.week, _notes(found)
    blocks: list[Block]
    if found.this_week["requests"]:
        blocks = [
            spend.headline(found),
            *coverage.warnings(found),
            *spend.trend_blocks(found),
            *budgets.budget_blocks(found),
            *faults.action_blocks(found),
            *faults.regression_blocks(found),
            *spend.change_blocks(found),
            *faults.cause_blocks(found),
            *spend.breakdown_blocks(found),
            *faults.outlier_blocks(found),
        ]
    else:
        blocks = [_no_requests(found), *coverage.warnings(found), *budgets.budget_blocks(found)]
    blocks += [*coverage.coverage_blocks(found), notes]
    dates = f"{week.first:%a} {week.first.day} {week.first:%b} to {week.last:%a} {common.day(week.last)}"
    subtitle = f"{dates}, {found.calendar.timezone}"
    summary = throughout(_summary(found, notes), steady)
    return Document(f"Weekly review · {week.label}", blocks, summary["by_person"], subtitle, summary)


def _no_requests(found: Findings) -> Paragraph:
    calendar = found.calendar
    text = "No requests were made this week." if found.this_week["is_complete"] else "No data for this week."
    if found.latest_request:
        latest = Week.holding(local_day(found.latest_request, calendar.timezone), calendar.first_weekday).label
        text += f" The latest request is in {latest}: see it with --week {latest}"
    return Paragraph(text)


def _notes(found: Findings) -> Notes:
    lines = ["Filters apply: every figure, budgets included, counts only the requests that match."] * found.is_narrowed
    if found.this_week["requests"]:
        lines.append(
            "Per day is per day on which a person made a request. Hit is the share of input read from the cache. "
            "Misses is what avoidable ones cost extra."
        )
    lines += common.caveats(found.by["source"]["source"])
    lines.append(f"Dollars are API list prices as of {TABLE_DATE}, unless your settings or the vendor give others.")
    return Notes(lines)


def _summary(found: Findings, notes: Notes) -> dict[str, object]:
    this_week, last_week, week = found.this_week, found.last_week, found.calendar.week
    is_known = this_week["cost_usd"] is not None and last_week["cost_usd"] is not None
    return {
        **this_week,
        "week_end": week.last,
        "timezone": found.calendar.timezone,
        "previous_cost_usd": last_week["cost_usd"],
        "change_usd": this_week["cost_usd"] - last_week["cost_usd"] if is_known else None,
        "change": pl.DataFrame({"part": list(found.change), "usd": list(found.change.values())}),
        "trend": found.trend,
        **{f"by_{key}": rows for key, rows in found.by.items()},
        "spread": found.spread and found.spread._asdict(),
        "causes": found.causes,
        "regressions": found.regressions,
        "outliers": found.outliers,
        "actions": found.actions,
        "budgets": found.budgets,
        "is_within_budget": found.is_within_budget,
        "coverage": found.coverage,
        "unpriced": found.unpriced,
        "problems": found.problems,
        "notes": notes.lines,
    }

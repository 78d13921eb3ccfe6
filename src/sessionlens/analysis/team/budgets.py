"""Spend against budgets. Use that is known to be on a subscription is left out."""

from collections.abc import Iterator, Sequence
from datetime import date

import polars as pl

from sessionlens.analysis.team.weeks import DAY, Calendar
from sessionlens.settings import Budget

_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("person", "project", "period", "label"), pl.String()),
        **dict.fromkeys(("counted_from", "counted_until"), pl.Date()),
        **dict.fromkeys(("budget_usd", "spent_usd", "projected_usd"), pl.Float64()),
        "unpriced_requests": pl.Int64(),
        "unpriced_models": pl.List(pl.String),
        "has_records": pl.Boolean(),
        "status": pl.String(),
    }
)


def budget_table(budgets: Sequence[Budget], days: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    """One row for each budget and period. The status is `over`, `within`, or `unknown` if unpriced use may decide."""
    latest: date = days.select(pl.col("day").max()).item() or calendar.week.last
    until = min(calendar.last_day, max(calendar.week.last, latest))
    lowered = days.select(
        pl.col("person", "project").str.to_lowercase(), "day", "billing", "model", "cost_usd", "unpriced_requests"
    )
    rows = []
    for budget in budgets:
        scope = {"person": budget.person, "project": budget.project}
        theirs = lowered.filter(True, **{key: name.lower() for key, name in scope.items() if name})
        for label, first, last in _periods(budget, calendar, until):
            counted = theirs.filter(
                pl.col("day").is_between(first, min(last, until)), pl.col("billing") != "subscription"
            )
            spent, unpriced = float(counted["cost_usd"].sum()), int(counted["unpriced_requests"].sum())
            models = counted.filter(pl.col("unpriced_requests") > 0)["model"].drop_nulls().unique().sort().to_list()
            projected = spent * (last - first + DAY).days / (until - first + DAY).days if until < last else None
            status = "over" if round(spent, 2) > budget.usd else "unknown" if unpriced else "within"
            rows.append(
                (
                    *(*scope.values(), budget.period, label, first, min(last, until)),
                    *(budget.usd, spent, projected, unpriced, models, not theirs.is_empty(), status),
                )
            )
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _periods(budget: Budget, calendar: Calendar, until: date) -> Iterator[tuple[str, date, date]]:
    """The week, or each month from the week's first day on: a month that ends in the week still gets its verdict."""
    week = calendar.week
    if budget.period == "week":
        yield week.label, week.first, week.last
        return
    first = week.first.replace(day=1)
    while first <= until:
        following = (first + 31 * DAY).replace(day=1)
        yield f"{first:%Y-%m}", first, following - DAY
        first = following

"""Each budget's verdict, and the settings that would settle one which unpriced usage leaves open."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.analysis.team.review import Findings
from sessionlens.analysis.team.weeks import WEEK
from sessionlens.reports.document import Block, Column, Step, Steps, Table
from sessionlens.reports.prices import price_setting
from sessionlens.reports.wording import listed


def budget_blocks(found: Findings) -> list[Block]:
    budgets = found.budgets
    if budgets.is_empty():
        return []
    rows = budgets.with_columns(
        scope=pl.Series([_scope(budget) for budget in budgets.iter_rows(named=True)]),
        verdict=pl.Series([_verdict(budget, found) for budget in budgets.iter_rows(named=True)]),
        **{usd: pl.when("has_records").then(usd) for usd in ("spent_usd", "projected_usd")},
    )
    columns = [
        Column("scope", "For"),
        Column("label", "Period"),
        Column("budget_usd", "Budget", "dollars"),
        Column("spent_usd", "Spent", "dollars"),
        *([Column("projected_usd", "Projected", "dollars")] if rows["projected_usd"].count() else []),
        Column("verdict", "Verdict", "text"),
    ]
    note = "Use known to be on a subscription is left out."
    if (in_progress := rows.drop_nulls("projected_usd")["counted_until"]).len():
        note += f" Projections carry on the daily average up to {in_progress[0].day} {in_progress[0]:%b}."
    counted = found.trend.filter(pl.col("week_start") + WEEK > budgets["counted_from"].min())
    if not counted["is_complete"].all():
        note += " The records have gaps, so more may have been spent."
    return [Table("Budgets", rows, columns, note=note), *_prices_to_add(budgets)]


def verdicts(budgets: pl.DataFrame) -> Iterator[str]:
    """A sentence for each budget that is not known to be kept."""
    for budget in budgets.filter(pl.col("status") != "within").iter_rows(named=True):
        spent, limit = units.dollars(budget["spent_usd"]), units.dollars(budget["budget_usd"])
        figures = f"{_scope(budget)} spent {spent} of {limit} in {budget['label']}"
        if budget["status"] == "over":
            yield f"Over budget: {figures}."
        else:
            unpriced = units.counted(budget["unpriced_requests"], "request")
            yield f"Budget unknown: {figures}, and made {unpriced} with no known price. The report says what to add."


def _scope(budget: Mapping[str, Any]) -> str:
    return " on ".join(filter(None, (budget["person"], budget["project"]))) or "the team"


def _verdict(budget: Mapping[str, Any], found: Findings) -> str:
    if budget["status"] == "over":
        return f"OVER by {units.dollars(budget['spent_usd'] - budget['budget_usd'])}"
    if budget["status"] == "unknown":
        return "UNKNOWN: unpriced use"
    if not budget["has_records"]:
        return "no records; check the name" if _may_be_misspelt(budget, found) else "no records"
    return "heading over" if (budget["projected_usd"] or 0) > budget["budget_usd"] else "within"


def _may_be_misspelt(budget: Mapping[str, Any], found: Findings) -> bool:
    """Not if the name is a known person's, or there are no requests among which to find a project."""
    if budget["person"] and budget["person"].lower() not in found.coverage["person"].str.to_lowercase():
        return True
    return bool(budget["project"] and found.trend["requests"].sum())


def _prices_to_add(budgets: pl.DataFrame) -> list[Block]:
    undecided = budgets.filter(status="unknown")
    if undecided.is_empty():
        return []
    models = sorted({model for models in undecided["unpriced_models"].to_list() for model in models})
    if not models:
        step = Step("The unpriced requests name no model.", "`sessionlens requests` on the same files lists them.")
    else:
        lines = "\n\n".join(map(price_setting, models))
        step = Step(f"Give {listed(models)} a price.", "Add to the settings, in USD per million tokens:", lines)
    return [Steps("To settle the budgets", [step])]

"""What to do, what got worse, what the misses came from, and the sessions that stand out."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.analysis.misses import CAUSE_LABEL
from sessionlens.analysis.team.coverage import UNNAMED
from sessionlens.analysis.team.review import Findings
from sessionlens.misses.causes import CAUSES, remedy
from sessionlens.reports import common
from sessionlens.reports.advice import instructions
from sessionlens.reports.document import Block, Column, Paragraph, Step, Steps, Table
from sessionlens.reports.wording import listed, more_note, source_title

_MOST_ROWS = 5


def action_blocks(found: Findings) -> list[Block]:
    steps = [_action(action, found.by["source"].height > 1) for action in found.actions.iter_rows(named=True)]
    if not steps:
        return [Paragraph("Nothing was found that would save a useful amount.", "Do this next")]
    return [
        Steps("Do this next", steps),
        *[Paragraph("These savings overlap, so they do not add up.")] * (len(steps) > 1),
    ]


def _action(action: Mapping[str, Any], names_client: bool) -> Step:
    people = action["people"]
    title = action["title"] + (f" ({source_title(action['source'])})" if names_client else "")
    saving = f"{units.dollars(action['saving_usd'])}, {units.percent(action['share_of_bill'])} of the week's bill"
    example = f"For {people[0]}: " if len(people) > 1 else ""
    detail = f"{_affects(people)}{example}{action['evidence']} {instructions(action)}"
    return Step(f"{title}: saves {saving}.", detail, action["command"])


def _affects(people: list[str]) -> str:
    return "" if people == [UNNAMED] else f"Affects {listed(people)}. "


def regression_blocks(found: Findings) -> list[Block]:
    if found.regressions.is_empty():
        has_past = found.trend["requests"].head(-1).tail(4).sum()
        return [Paragraph("No cause, project prefix or client version got clearly worse.", "Regressions")] * bool(
            has_past
        )
    return [
        Steps("Regressions", [_regression(row) for row in found.regressions.head(_MOST_ROWS).iter_rows(named=True)])
    ]


def _regression(row: Mapping[str, Any]) -> Step:
    name, source, people = row["name"], row["source"], _affects(row["people"])
    client = source_title(source)
    worth = f"{units.dollars(row['extra_usd'])} extra"
    if row["kind"] == "prefix":
        sizes = f"{units.tokens(row['usual'])} to {units.tokens(row['now'])} tokens"
        return Step(
            f"{worth}: the fixed prefix of {name} grew from {sizes}.",
            f"{people}Look for longer instructions or a new MCP server with `sessionlens context --project`.",
        )
    usual = f"at most {units.percent(row['usual'])}" if row["usual"] else "nothing"
    rates = f"added {units.percent(row['now'])} to what requests cost otherwise, against {usual} in recent weeks"
    cause, cure = CAUSES[row["cause"]].label, remedy(row["cause"], source)
    if row["kind"] == "version":
        return Step(
            f"{worth}: {client} {name} misses the cache more, above all by “{cause}”.",
            f"{people}Breaks aside, its misses {rates}. {cure}",
        )
    return Step(f"{worth}: more “{cause}” misses in {client}.", f"{people}They {rates}. {cure}")


def cause_blocks(found: Findings) -> list[Block]:
    if found.causes.is_empty():
        return []
    rows = found.causes.with_columns(
        CAUSE_LABEL, who=pl.Series([listed(people, 3) for people in found.causes["people"].to_list()])
    )
    columns = [
        Column("label", "Cause"),
        Column("misses", "Misses", "count"),
        Column("avoidable_usd", "Extra", "dollars"),
        Column("previous_usd", "Week before", "dollars"),
        Column("who", "Who", "text"),
    ]
    return [Table("Causes of cache misses", rows, columns)]


def outlier_blocks(found: Findings) -> list[Block]:
    if found.outliers.is_empty():
        return []
    rows = found.outliers.head(_MOST_ROWS).with_columns(
        # Some agents' ids open with the time, which the first eight digits give only to the minute.
        pl.col("session_id").str.replace(r"^([0-9a-f]{8}-[0-9a-f]{4})-.*", "$1"),
        times=pl.format("{}×", pl.col("times_median").round().cast(pl.Int64)),
    )
    columns = [
        Column("session_id", "Session"),
        Column("person", "Person"),
        Column("project", "Project"),
        common.COST,
        Column("times", "Of median", "count"),
        Column("avoidable_usd", "Misses", "dollars"),
        Column("peak_context_tokens", "Context", "tokens", optional=True),
    ]
    note = f"For one in depth: sessionlens FOLDER SESSION. {more_note(found.outliers, _MOST_ROWS) or ''}".strip()
    return [Table("Outlying sessions", rows, columns, note=note)]

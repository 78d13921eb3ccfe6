"""The part of an overview for rows that are whole turns, which have no sessions or misses to show."""

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.turns import GAPS, costliest_turns, turn_spend, writes_by_gap
from sessionlens.pricing.columns import short_models
from sessionlens.reconcile.roles import IS_TURN
from sessionlens.reports import common
from sessionlens.reports.common import COST
from sessionlens.reports.document import Block, Column, Table

_ROWS_SHOWN = 5
_MARKED_RISE = 2
_HIT_RATE = Column("hit_rate", "Hit rate", "percent")


def turn_blocks(bill: Bill) -> list[Block]:
    """Spend by plan, the costliest turns and writes after a pause. Nothing where every row is one call."""
    turns = bill.where(IS_TURN)
    if turns.requests.is_empty():
        return []
    agents = common.source_titles(turns)
    return [_spend(turns, agents), *_costliest(turns, agents), *_pauses(bill, agents)]


def _spend(turns: Bill, agents: str) -> Table:
    rows = turn_spend(turns)
    columns = [
        Column("plan", "Plan"),
        Column("requests", "Turns", "count"),
        _HIT_RATE,
        COST,
        Column("share_of_turns_cost", "Of their cost", "share"),
    ]
    notes = []
    if "included" in rows["plan"]:
        notes.append("Included use comes out of a plan's allowance; on-demand use is billed on top.")
    if unpriced := rows["unpriced_requests"].sum():
        notes.append(f"The cost leaves out {units.counted(int(unpriced), 'turn')} with no known price.")
    return Table(f"{agents} turns, by plan", rows, columns, note=" ".join(notes) or None)


def _costliest(turns: Bill, agents: str) -> list[Block]:
    rows = costliest_turns(turns, _ROWS_SHOWN)
    if rows.height < 2:
        return []
    columns = [
        Column("time", "Time", "time"),
        *([Column("person", "Person")] if turns.requests["person"].drop_nulls().n_unique() > 1 else []),
        Column("model", "Model"),
        Column("tokens", "Tokens", "tokens"),
        _HIT_RATE,
        COST,
    ]
    return [Table(f"Costliest {agents} turns", rows.with_columns(short_models(rows["model"])), columns)]


def _pauses(bill: Bill, agents: str) -> list[Block]:
    rows = writes_by_gap(bill)
    if rows.height < 2 or rows["gap"][0] != GAPS[0]:
        return []
    columns = [
        Column("gap", "Since the last turn"),
        Column("turns", "Turns", "count"),
        Column("median_write_tokens", "Median write", "tokens"),
    ]
    return [Table(f"Cache writes of {agents} turns after a pause", rows, columns, note=_pattern(rows))]


def _pattern(gaps: pl.DataFrame) -> str:
    soon, later = gaps["median_write_tokens"].head(2)
    if later <= _MARKED_RISE * soon:
        return "Turns after a pause write no more than twice as much as the others."
    return (
        f"After a pause a turn writes {units.tokens(later - soon)} more, as it would if the cache had expired. "
        "A new chat looks the same, so this is a pattern, not a count of misses."
    )

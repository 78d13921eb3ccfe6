"""One row for each miss, and the tables of misses that other reports show."""

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.misses import HEDGED_LABEL, IS_GUESS, IS_MISS, by_cause, miss_table
from sessionlens.analysis.usage import totals
from sessionlens.misses.causes import CAUSES
from sessionlens.reports import common
from sessionlens.reports.document import Block, Chart, Column, Document, Step, Steps, Table
from sessionlens.reports.headline import headline
from sessionlens.reports.wording import rerun_as

_EXTRA = Column("excess_usd", "Extra", "dollars")
_LOST = Column("lost_tokens", "Lost", "tokens")
GUESS_NOTE = "? marks a cause inferred from the counts alone."
_EXPECTED = "A compaction's rebuild is expected, and is not counted as avoidable."


def misses_report(bill: Bill) -> Document:
    rows, causes = miss_table(bill), by_cause(bill)
    blocks: list[Block] = [common.no_data(bill) if bill.requests.is_empty() else headline(bill, totals(bill))]
    if rows.height:
        steps = [
            Step(f"{cause['label']}{_amount(cause['excess_usd'])}:", cause["remedy"])
            for cause in causes.iter_rows(named=True)
            if CAUSES[cause["cause"]].is_avoidable
        ]
        chart = Chart("causes.extra_cost", {"bill": bill})
        blocks += [
            chart,
            _table(bill, bill.local.filter(IS_MISS)),
            *([Steps("Remedies", steps)] if steps else []),
        ]
    return Document("Cache misses", [*blocks, common.notes(bill)], rows, common.span(bill))


def costliest_misses(bill: Bill, count: int | None = None, title: str | None = None) -> list[Block]:
    """With no `count`, all of them."""
    misses = bill.local.filter(IS_MISS).sort("excess_usd", "lost_tokens", descending=True, nulls_last=True)
    count = count or misses.height
    rest = misses.slice(count)
    usd = None if rest["excess_usd"].has_nulls() else float(rest["excess_usd"].sum())
    more = f"And {rest.height} more{_amount(usd, ' in all')}: {rerun_as('misses')}."
    return [_table(bill, misses.head(count), title, more if rest.height else None)] if misses.height else []


def _amount(usd: float | None, suffix: str = "") -> str:
    return "" if usd is None else f", {units.dollars(usd)}{suffix}"


def cause_blocks(bill: Bill, causes: pl.DataFrame) -> list[Block]:
    if causes.is_empty():
        return []
    columns = [
        Column("label", "Cause"),
        Column("misses", "Misses", "count"),
        _LOST,
        _EXTRA,
        Column("share_of_excess", "Of all extra", "share"),
    ]
    note = _EXPECTED if "compaction" in causes["cause"] else None
    return [Chart("causes.extra_cost", {"bill": bill}), Table("Causes of misses", causes, columns, note=note)]


def _table(bill: Bill, misses: pl.DataFrame, title: str | None = None, note: str | None = None) -> Table:
    rows = misses.with_columns(HEDGED_LABEL, short_id=common.short_session_ids(bill))
    columns = [
        common.time_column(bill),
        Column("label", "Cause"),
        _LOST,
        _EXTRA,
        Column("evidence", "Evidence", "text"),
    ]
    if rows["session_id"].n_unique() > 1:
        columns.insert(1, Column("short_id", "Session", optional=True))
    remarks = [
        note,
        GUESS_NOTE if rows.select(IS_GUESS.any()).item() else None,
        _EXPECTED if "compaction" in rows["cause"] else None,
    ]
    return Table(title, rows, columns, note=" ".join(filter(None, remarks)) or None)

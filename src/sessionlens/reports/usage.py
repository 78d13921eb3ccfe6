"""Tokens, cost and cache figures by any keys."""

from collections.abc import Sequence

import polars as pl
from msgspec.structs import replace

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.usage import key_columns, totals, usage
from sessionlens.model import TOKEN_COLUMNS
from sessionlens.reports import common
from sessionlens.reports.common import COST, MISS_COST, REQUESTS
from sessionlens.reports.document import Block, Chart, Column, Document, Table
from sessionlens.reports.wording import listed

_KEY_LABELS = {"session_id": "Session", "pr": "PR", "mcp": "MCP server"}
_DATES = ("day", "week", "month", "block")
"""Keys that mean nothing once they are cut."""
_KEYS_BESIDE_REQUESTS = 4
"""With more keys than this, the cost may be the only figure that fits."""
TOKENS = [
    Column(name, label, "tokens", optional=True)
    for name, label in zip(TOKEN_COLUMNS, ("Input", "Read", "Write", "Output"), strict=True)
]


def usage_report(bill: Bill, by: Sequence[str]) -> Document:
    rows = usage(bill, by)
    title = f"Usage by {listed(list(dict.fromkeys(by)), most=None)}"
    if rows.is_empty():
        return Document(title, [common.no_data(bill)], rows)
    subtitle = f"{common.span(bill)} · dollars {common.price_basis(bill)}"
    return Document(title, [lambda: _blocks(bill, by, rows)], rows, subtitle)


def _blocks(bill: Bill, by: Sequence[str], rows: pl.DataFrame) -> list[Block]:
    keys = [name for name in key_columns(by) if name != "block_is_estimated"]
    columns = [
        *(Column(name, _KEY_LABELS.get(name, name.title()), "time" if name in _DATES else "name") for name in keys),
        replace(REQUESTS, optional=len(keys) > _KEYS_BESIDE_REQUESTS),
        COST,
        replace(MISS_COST, optional=True),
        Column("hit_rate", "Hit", "percent", optional=True),
        *TOKENS,
        Column("read_write_ratio", "R:W", "ratio", optional=True),
    ]
    table = Table(None, _labelled(bill, rows, keys), columns, total={keys[0]: "Total", **totals(bill)})
    blocks: list[Block] = [table, common.notes(bill, *_remarks(bill, by, rows))]
    if by[0] in ("day", "week"):
        blocks.insert(0, Chart("trends.cost_over_time", {"bill": bill, "period": by[0]}))
    return blocks


def _labelled(bill: Bill, rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """The keys as people read them."""
    if "session_id" in keys:
        rows = rows.with_columns(common.short_session_ids(bill))
    if "block" in keys:
        mark = pl.when("block_is_estimated").then(pl.lit(" ~")).otherwise(pl.lit(""))
        rows = rows.with_columns(pl.col("block").dt.strftime("%Y-%m-%d %H:%M") + mark)
    if "week" in keys:
        first, last = bill.local["time"][0].date(), bill.local["time"][-1].date()
        is_partial = (pl.col("week_start") < first) | (pl.col("week_start") + pl.duration(days=6) > last)
        rows = rows.with_columns(week=pl.when(is_partial).then(pl.col("week") + " *").otherwise("week"))
    return rows.with_columns(pl.col(keys).cast(pl.String).fill_null("(none)"))


def _remarks(bill: Bill, by: Sequence[str], rows: pl.DataFrame) -> list[str]:
    remarks = ["Hit is cache reads as a share of input. Miss cost leaves out compactions."]
    if "week" in by:
        remarks.append(
            f"Weeks start on {bill.settings.week_start.title()}. * marks one that the records cover in part."
        )
    if "block" in by and rows["block_is_estimated"].any():
        remarks.append("~ marks a five-hour window whose start is estimated, because no reset time was logged.")
    first = bill.everything["time"].dt.convert_time_zone(bill.timezone)[0]
    if bill.period.since and bill.period.since < first.date():
        remarks.append(f"There is no data before {common.day(first)}.")
    return remarks

"""The bill under one scenario, or a ranking of many."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.reports import common
from sessionlens.reports.document import Block, Column, Document, Headline, Metric, Table

_QUALITY = "A replay counts tokens. It cannot tell whether the work would have been as good."
_COLUMNS = (
    Column("scenario", "Scenario"),
    Column("saving_usd", "Saving", "dollars"),
    Column("share_of_bill", "Of the bill", "percent"),
    Column("remark", "Note"),
)


def whatif_report(bill: Bill, rows: pl.DataFrame, is_ranking: bool) -> Document:
    """`rows` are those of `analysis.whatif`."""
    blocks: list[Block]
    if bill.requests.is_empty():
        blocks = [common.no_data(bill)]
    elif not rows["actual_usd"].count():
        blocks = [Headline(["There is nothing to replay: no request has both token counts and a known price."])]
    else:
        blocks = _ranking(bill, rows) if is_ranking else [_verdict(bill, rows.row(0, named=True))]
    own = [] if rows["is_free"].all() else [_QUALITY]
    if not is_ranking:
        own = [*"".join(rows["assumptions"]).splitlines(), *own]
    elif rows.height:
        own.insert(0, "Savings overlap, so do not add them. Give options together for one replay and its assumptions.")
        own.append("For the settings that make these changes: sessionlens whatif --advice")
    return Document("What if", [*blocks, common.notes(bill, *own)], rows, common.span(bill))


def _verdict(bill: Bill, row: Mapping[str, Any]) -> Headline:
    saving, share = row["saving_usd"], units.percent(abs(row["share_of_bill"] or 0))
    actual, replayed, amount = map(units.dollars, (row["actual_usd"], row["replayed_usd"], abs(saving)))
    sentences = [f"With {row['description']}:"]
    if row["changed_requests"]:
        effect = f"saves {amount}," if saving >= 0 else f"costs {amount} more,"
        added = row["added_compactions"]
        sentences += [
            f"{replayed} in place of {actual} {common.price_basis(bill)}. That {effect} {share} of the bill.",
            f"It changes {row['changed_requests']:,} of {units.counted(bill.requests.height, 'request')}"
            + (f" and adds {units.counted(added, 'compaction')}." if added else "."),
        ]
    else:
        sentences.append(f"No request changes, so the bill stays at {actual} {common.price_basis(bill)}.")
    metrics = [
        Metric("Actual", actual, common.price_basis(bill)),
        Metric("Replayed", replayed, row["description"]),
        Metric("Saving" if saving >= 0 else "Extra cost", amount, f"{share} of the bill"),
    ]
    return Headline(sentences, metrics)


def _ranking(bill: Bill, rows: pl.DataFrame) -> list[Block]:
    remark = (
        pl.when(pl.col("saving_usd") < 0)
        .then(pl.lit("costs more"))
        .when("is_free")
        .then(pl.lit("free"))
        .otherwise(pl.lit("may hurt quality"))
    )
    actual = units.dollars(rows["actual_usd"][0])
    headline = Headline([f"The bill is {actual} {common.price_basis(bill)}. Replayed with one change at a time:"])
    return [headline, Table(None, rows.with_columns(pl.col("share_of_bill").abs(), remark=remark), _COLUMNS)]

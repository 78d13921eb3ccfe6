"""The bill under one scenario, or a ranking of many."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.reconcile.roles import IS_TURN
from sessionlens.reports import common
from sessionlens.reports.document import Block, Column, Document, Headline, Metric, Table

_QUALITY = "A replay counts tokens. It cannot tell whether the work would have been as good."
_SHOWN_BY_TURNS = {"pin_model", "no_cache"}
"""The changes that need only a row's token totals."""
_WHY_NOT = "For whole turns, only --pin-model and --no-cache can be replayed."
_SCENARIO = (Column("scenario", "Scenario", "text"), Column("description", "That is, with", "text", optional=True))


def whatif_report(bill: Bill, rows: pl.DataFrame, changed: Collection[str]) -> Document:
    """`rows` are those of `analysis.whatif`, and `changed` the names of the settings given: none for a ranking."""
    blocks: list[Block]
    own: list[str] = []
    quality = [] if rows["is_free"].all() else [_QUALITY]
    hidden = bill.where(IS_TURN & bool(set(changed) - _SHOWN_BY_TURNS))
    if bill.requests.is_empty():
        blocks = [common.no_data(bill)]
    elif not rows["actual_usd"].count():
        blocks = [Headline(["There is nothing to replay: no request has both token counts and a known price."])]
    elif not changed:
        blocks = _ranking(bill, rows)
        own = [
            "Savings overlap, so do not add them. Give options together for one replay and its assumptions.",
            *quality,
            "For the changes worth making, with their settings, add --advice.",
        ]
    elif hidden.requests.height == bill.requests.height and not rows["changed_requests"][0]:
        agents = common.source_titles(hidden)
        blocks = [Headline([f"{agents}'s rows cannot show the effect of {rows['description'][0]}.", _WHY_NOT])]
    else:
        blocks = [_verdict(bill, rows.row(0, named=True))]
        own = [*rows["assumptions"][0].splitlines(), *quality]
        if count := hidden.requests.height:
            turns = units.counted(count, f"{common.source_titles(hidden)} row")
            own.append(f"The replay cannot show the whole effect on {turns}. {_WHY_NOT}")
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
    return Headline(sentences, metrics, captions=sentences[-1:])


def _ranking(bill: Bill, rows: pl.DataFrame) -> list[Block]:
    saving = pl.col("saving_usd")
    saves = rows.filter(saving >= 0).with_columns(
        quality=pl.when("is_free").then(pl.lit("same")).otherwise(pl.lit("may suffer"))
    )
    costs = rows.filter(saving < 0).with_columns(pl.col("saving_usd", "share_of_bill").abs())
    actual, basis = units.dollars(rows["actual_usd"][0]), common.price_basis(bill)
    metrics = [Metric("Actual", actual, basis)]
    for label, best in (("Largest saving", saves), ("Largest at the same quality", saves.filter("is_free"))):
        if best.height:
            metrics.append(Metric(label, units.dollars(best["saving_usd"][0]), f"with {best['description'][0]}"))
    saved = [Column("saving_usd", "Saving", "dollars"), common.SHARE_OF_BILL, Column("quality", "Quality")]
    extra = [Column("saving_usd", "Extra", "dollars"), Column("share_of_bill", "Of the bill", "percent")]
    tables = (Table("What saves", saves, [*_SCENARIO, *saved]), Table("What costs more", costs, [*_SCENARIO, *extra]))
    caption = "Each row replays the bill with one change."
    headline = Headline([f"The bill is {actual} {basis}. Each row replays it with one change."], metrics, [caption])
    return [headline, *(table for table in tables if table.rows.height)]

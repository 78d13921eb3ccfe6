"""One row for each request."""

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.misses import HEDGED_LABEL, IS_GUESS
from sessionlens.analysis.usage import totals
from sessionlens.pricing.columns import short_models
from sessionlens.reports import common
from sessionlens.reports.document import Column, Document, Table
from sessionlens.reports.misses import GUESS_NOTE
from sessionlens.reports.usage import TOKENS


def requests_report(bill: Bill) -> Document:
    rows = bill.request_table
    if rows.is_empty():
        return Document("Requests", [common.no_data(bill)], rows)
    shown = bill.local.with_columns(short_models(bill.local["model"]), HEDGED_LABEL.fill_null(""))
    columns = [
        common.time_column(bill),
        Column("model", "Model"),
        *TOKENS,
        common.COST,
        Column("label", "Miss"),
        Column("agent", "Agent", optional=True),
    ]
    table = Table(None, shown, columns, total={"model": "Total", **totals(bill)})
    remarks = [GUESS_NOTE] if shown.select(IS_GUESS.any()).item() else []
    return Document("Requests", [table, common.notes(bill, *remarks)], rows, common.span(bill))

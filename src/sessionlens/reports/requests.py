"""One row for each request."""

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.misses import CAUSE_LABEL
from sessionlens.analysis.usage import totals
from sessionlens.pricing.columns import short_models
from sessionlens.reports import common
from sessionlens.reports.document import Column, Document, Table
from sessionlens.reports.usage import TOKENS


def requests_report(bill: Bill) -> Document:
    rows = bill.request_table
    if rows.is_empty():
        return Document("Requests", [common.no_data(bill)], rows)
    shown = bill.local.with_columns(short_models(bill.local["model"]), CAUSE_LABEL.fill_null(""))
    columns = [
        Column("time", "Time", "time"),
        Column("model", "Model"),
        *TOKENS,
        common.COST,
        Column("label", "Miss"),
        Column("agent", "Agent", optional=True),
    ]
    table = Table(None, shown, columns, total={"model": "Total", **totals(bill)})
    return Document("Requests", [table, common.notes(bill)], rows, common.span(bill))

"""The default report: one session in depth, or an overview of many."""

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.usage import totals
from sessionlens.reports.common import no_data, notes
from sessionlens.reports.document import Document
from sessionlens.reports.overview import overview_report
from sessionlens.reports.session import session_report


def main_report(bill: Bill) -> Document:
    if bill.requests.is_empty():
        return Document(
            "Report", [no_data(bill), notes(bill)], bill.requests.select("session_id"), summary=totals(bill)
        )
    is_one_conversation = bill.requests["session_id"].n_unique() == 1 and bill.requests["context_tokens"].count()
    return session_report(bill) if is_one_conversation else overview_report(bill)

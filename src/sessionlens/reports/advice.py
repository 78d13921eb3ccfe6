"""What to do next: the top of the advice for a session report or an overview, or all of it."""

from collections.abc import Mapping
from typing import Any

from sessionlens import units
from sessionlens.analysis.advice import SHOWN, Advice, advise
from sessionlens.analysis.bill import Bill
from sessionlens.reports import common
from sessionlens.reports.document import Block, Document, Paragraph, Step, Steps
from sessionlens.reports.limit_words import limit_share
from sessionlens.reports.wording import listed, rerun_as, source_title


def advice_blocks(bill: Bill) -> list[Block]:
    return _blocks(bill, advise(bill), SHOWN)


def advice_report(bill: Bill) -> Document:
    advice = advise(bill)
    blocks = _blocks(bill, advice, advice.rows.height) or [_why_none(bill)]
    return Document("What to change", [*blocks, common.notes(bill)], advice.rows, common.span(bill))


def _why_none(bill: Bill) -> Block:
    requests = bill.requests
    if requests.is_empty():
        return common.no_data(bill)
    if not requests["cost_usd"].count():
        return Paragraph("Advice is ranked by dollars, and none of these requests has a known price.")
    if not requests["context_tokens"].count():
        return Paragraph("These records do not show single requests, so there is nothing to base advice on.")
    return Paragraph("No change would save enough to be worth making, or your recent logs show it already made.")


def _blocks(bill: Bill, advice: Advice, count: int) -> list[Block]:
    shown = advice.rows.head(count)
    if shown.is_empty():
        return []
    names_agent = bill.requests["source"].n_unique() > 1
    more = f" (for all {advice.rows.height}, {rerun_as('whatif --advice')})" if advice.rows.height > count else ""
    of_limit = limit_share(bill)
    steps = Steps(
        f"Do this next{more}",
        [
            Step(
                _lead(row, names_agent, of_limit(row["saving_usd"], row["source"])),
                f"{row['evidence']} {instructions(row)}",
                row["command"],
            )
            for row in shown.to_dicts()
        ],
    )
    replayed = [str(number) for number, is_estimate in enumerate(shown["is_estimate"], start=1) if not is_estimate]
    if len(replayed) < 2:
        return [steps]
    which = "these" if len(replayed) == shown.height else listed(replayed, most=None)
    usd = advice.combined_usd(count)
    saving = f"{units.dollars(usd)}, {units.percent(usd / advice.bill_usd)} of the bill"
    return [steps, Paragraph(f"Replayed together, {which} save {saving}.")]


def _lead(row: Mapping[str, Any], names_agent: bool, of_limit: str | None) -> str:
    agent = f" ({source_title(row['source'])})" if names_agent else ""
    saving = f"{'about ' * row['is_estimate']}{units.dollars(row['saving_usd'])}"
    if of_limit:
        saving += f" ({of_limit})"
    return f"{row['title']}{agent}: saves {saving}, {units.percent(row['share_of_bill'])} of the bill."


def instructions(row: Mapping[str, Any]) -> str:
    """What a row of advice risks, when it takes effect and how to follow it, leading up to any command."""
    terms = f"{'Free' if row['is_free'] else 'May hurt quality'}; takes effect {row['takes_effect']}"
    how = row["action"].removesuffix(row["command"] or "").strip()
    return f"{terms}. {how}" if how else f"{terms}:"

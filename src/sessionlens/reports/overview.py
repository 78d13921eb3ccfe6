"""Many sessions: what they cost, the causes of misses by dollars, and the costliest sessions."""

from functools import partial

import polars as pl

from sessionlens import units
from sessionlens.analysis.advice import advice
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.misses import by_cause
from sessionlens.analysis.sessions import by_model, sessions
from sessionlens.analysis.usage import totals
from sessionlens.reports import common
from sessionlens.reports.advice import advice_blocks
from sessionlens.reports.common import COST, MISS_COST, REQUESTS, SHARE_OF_BILL
from sessionlens.reports.context import context_line
from sessionlens.reports.document import Block, Chart, Column, Detail, Document, Part, Table
from sessionlens.reports.headline import headline
from sessionlens.reports.misses import cause_blocks
from sessionlens.reports.session import session_report
from sessionlens.reports.turns import turn_blocks
from sessionlens.reports.wording import rerun_as

_ROWS_SHOWN = 5


def overview_report(bill: Bill) -> Document:
    total, by_session, causes = totals(bill), sessions(bill), by_cause(bill)
    models = by_model(bill)
    notes = common.notes(bill)
    blocks: list[Part] = [
        headline(bill, total),
        Chart("trends.cost_over_time", {"bill": bill}),
        partial(advice_blocks, bill),
        *cause_blocks(bill, causes),
        *common.lifetime_warning(bill),
        partial(context_line, bill),
        *turn_blocks(bill),
        *_costliest_sessions(bill, by_session),
        _models(models),
        Chart("trends.hit_rate", {"bill": bill}),
        Chart("causes.idle_cliff", {"bill": bill}),
        notes,
    ]
    summary = {
        **total,
        "causes": causes,
        "models": models,
        "sessions": by_session,
        "advice": partial(advice, bill),
        "notes": notes.lines,
    }
    conversations = by_session["peak_context_tokens"].count()
    title = f"{units.counted(conversations, 'session') if conversations else 'Usage'} · {common.span(bill)}"
    subtitle = f"{common.source_titles(bill)} · {units.counted(total['requests'], 'request')}"
    return Document(title, blocks, by_session, subtitle, summary)


def _costliest_sessions(bill: Bill, by_session: pl.DataFrame) -> list[Block]:
    conversations = by_session.filter(pl.col("peak_context_tokens").is_not_null())
    rows = conversations.head(_ROWS_SHOWN).with_columns(
        short_id=common.short_session_ids(bill),
        anchor=pl.format("session-{}", pl.int_range(1, pl.len() + 1)),
        began=pl.col("first_time").dt.date().cast(pl.String),
    )
    if rows.is_empty():
        return []
    columns = [
        Column("short_id", "Session", link="anchor"),
        Column("began", "Began"),
        Column("project", "Project"),
        MISS_COST,
        COST,
        SHARE_OF_BILL,
    ]
    if rows["title"].count():
        columns.append(Column("title", "Title", optional=True))
    details = [
        Detail(anchor, partial(_detail, bill, session_id))
        for anchor, session_id in rows.select("anchor", "session_id").rows()
    ]
    return [Table("Costliest sessions", rows, columns, note="For one in depth, add its id to this command."), *details]


def _detail(bill: Bill, session_id: str) -> Document:
    """The page already has the advice for all sessions together."""
    return session_report(bill.of_sessions([session_id]), with_advice=False)


def _models(models: pl.DataFrame) -> Table:
    rows = models.head(_ROWS_SHOWN)
    columns = [
        Column("model", "Model"),
        REQUESTS,
        Column("hit_rate", "Hit rate", "percent"),
        MISS_COST,
        COST,
        SHARE_OF_BILL,
    ]
    rest = models.height - rows.height
    more = f"And {rest} more: {rerun_as('usage --by model')}." if rest else None
    return Table("Models", rows, columns, note=more)

"""One session in depth."""

from functools import partial

import polars as pl

from sessionlens import units
from sessionlens.analysis import sessions
from sessionlens.analysis.advice import advice
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.misses import IS_MISS, miss_table
from sessionlens.analysis.usage import totals
from sessionlens.pricing.models import short_name
from sessionlens.reconcile.roles import IS_CONVERSATION, IS_MAIN
from sessionlens.reports import common
from sessionlens.reports.advice import advice_blocks
from sessionlens.reports.common import COST, MISS_COST, REQUESTS, SHARE_OF_BILL
from sessionlens.reports.context import context_line
from sessionlens.reports.document import Abridged, Block, Chart, Column, Document, Paragraph, Part, Sparkline, Table
from sessionlens.reports.headline import headline
from sessionlens.reports.misses import costliest_misses
from sessionlens.reports.wording import rerun_as

_MISSES_SHOWN = 5
_ROWS_SHOWN = 3


def session_report(bill: Bill, with_advice: bool = True) -> Document:
    about = sessions.sessions(bill).row(0, named=True)
    total = totals(bill)
    turns, agents = sessions.turns(bill), sessions.agents(bill)
    client = sessions.client_total(bill, about["session_id"])
    # The client's own total says what the log leaves out, so the general caveat would repeat it.
    beside = [_beside_the_client(client, bill.is_whole)] if client else []
    notes = common.notes(bill, *beside, with_caveats=client is None)
    branch = bill.requests["branch"].drop_nulls().mode().sort().first()
    title = (
        about["project"],
        branch,
        common.span(bill),
        common.source_titles(bill),
        units.counted(turns.height, "turn"),
    )
    misses = partial(costliest_misses, bill)
    blocks: list[Part] = [
        headline(bill, total),
        *_sparkline(bill),
        Chart("timeline.timeline", {"bill": bill}),
        Abridged(partial(misses, title="Cache misses"), partial(misses, _MISSES_SHOWN)),
        *common.lifetime_warning(bill),
        *([partial(advice_blocks, bill)] if with_advice else []),
        Chart("cumulative.cumulative_cost", {"bill": bill}),
        *_turns(bill, turns),
        partial(context_line, bill),
        *_subagents(agents),
        notes,
    ]
    summary = {
        **{key: about[key] for key in ("session_id", "source", "project", "title", "peak_context_tokens")},
        **total,
        "client_total_usd": client and client.client_usd,
        "miss_list": miss_table(bill),
        "turns": turns,
        "subagents": agents,
        "advice": partial(advice, bill),
        "notes": notes.lines,
    }
    subtitle = " · ".join(filter(None, (about["title"], f"session {about['session_id']}")))
    return Document(" · ".join(map(str, filter(None, title))), blocks, bill.request_table, subtitle, summary)


def _sparkline(bill: Bill) -> list[Block]:
    main = bill.requests.filter(IS_MAIN, IS_CONVERSATION)
    main = main.drop_nulls("context_tokens")
    if main.height < 2:
        return []
    marked = main.select(IS_MISS).to_series().to_list()
    return [Sparkline("Context", main["context_tokens"].to_list(), marked, "× miss" if any(marked) else "")]


def _turns(bill: Bill, turns: pl.DataFrame) -> list[Part]:
    if turns.height < 2 or not turns["cost_usd"].count():
        return []
    start = common.time_column(bill, "first_time", "Began")
    columns = [
        Column("turn", "Turn", "count"),
        start,
        REQUESTS,
        Column("peak_context_tokens", "Context", "tokens", optional=True),
        MISS_COST,
        COST,
        SHARE_OF_BILL,
    ]
    costliest = turns.head(_ROWS_SHOWN)
    clock = "%H:%M" if start.unit == "clock" else "%d %b %H:%M"
    costs = " · ".join(
        f"#{turn} {units.dollars(usd)} at {began:{clock}}"
        for turn, began, usd in costliest.select("turn", "first_time", "cost_usd").drop_nulls("cost_usd").rows()
    )
    table, line = Table("Costliest turns", costliest, columns), Paragraph(f"Costliest turns: {costs}", is_in_list=True)
    return [Abridged(lambda: [table], lambda: [line])]


def _subagents(agents: pl.DataFrame) -> list[Block]:
    if agents.is_empty():
        return []
    listed = [
        f"{agent} ({units.counted(runs, 'run')}{f' on {short_name(model)}' if model else ''}) "
        + ("unpriced" if usd is None else units.dollars(usd))
        for agent, runs, model, usd in agents.head(_ROWS_SHOWN).select("agent", "runs", "model", "cost_usd").rows()
    ]
    if rest := agents.height - len(listed):
        listed.append(f"and {rest} more ({rerun_as('usage --by agent')})")
    shares = agents["share_of_bill"]
    of_bill = f", {units.percent(float(shares.sum()))} of the bill" if shares.count() else ""
    return [Paragraph(f"Subagents{of_bill}: {', '.join(listed)}.", is_in_list=True)]


def _beside_the_client(total: sessions.ClientTotal, is_whole: bool) -> str:
    gap = total.client_usd - total.logged_usd
    text = f"The client's own total{'' if is_whole else ' for the whole session'} is {units.dollars(total.client_usd)}"
    if total.inherited_usd:
        text += f", with {units.dollars(total.inherited_usd)} carried over from the session that it forked"
    if total.has_unpriced:
        return f"{text}, which includes the requests that have no price here."
    if abs(gap) < 1e-6:
        return f"{text}: the same as the logged requests."
    text += f", {units.dollars(abs(gap))} {'less' if gap < 0 else 'more'}"
    if not is_whole:
        text += f" than the logged {units.dollars(total.logged_usd)}"
    if gap < 0:
        return f"{text}: it is written at exit, so it lacks any later requests, or it uses other prices."
    models = f" (it names {', '.join(map(short_name, total.unlogged_models))})" if total.unlogged_models else ""
    return f"{text}: unlogged calls, such as titles{models}."

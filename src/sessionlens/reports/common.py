"""Sentences and columns that several reports share."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import HAS_UNKNOWN_WRITES, Bill
from sessionlens.analysis.misses import lifetime_drop
from sessionlens.pricing.rates import TABLE_DATE
from sessionlens.reports.document import Block, Column, Notes, Paragraph
from sessionlens.reports.wording import models_listed, source_title
from sessionlens.sources import SOURCES

COST = Column("cost_usd", "Cost", "dollars")
REQUESTS = Column("requests", "Requests", "count")
SHARE_OF_BILL = Column("share_of_bill", "Of the bill", "share")
MISS_COST = Column("avoidable_usd", "Miss cost", "dollars")
_SHORT_ID_LENGTHS = (8, 13, 18)


def price_basis(bill: Bill) -> str:
    basis = "at the prices in your settings" if bill.prices.is_adjusted else "at API list prices"
    stated = bill.requests.select(pl.col("reported_usd").count()).item()
    if stated == bill.requests.height > 0:
        return "as the vendor reports it"
    return f"{basis} or as reported" if stated else basis


def lifetime_warning(bill: Bill) -> list[Block]:
    drop = lifetime_drop(bill)
    if drop is None:
        return []
    sessions = drop.drops["session_id"].n_unique()
    where = (
        f"At {drop.drops['time'][0]:%H:%M} on {day(drop.drops['time'][0])}"
        if sessions == 1
        else f"In {sessions} sessions"
    )
    expiries = units.counted(drop.expiries, "expiry", "expiries")
    outcome = (
        f"Since then {expiries} that an hour would have survived cost {units.dollars(drop.expiries_usd)}, and"
        if drop.expiries
        else "That caused no expiry, and"
    )
    text = (
        f"{where} the main thread's cache lifetime dropped from an hour to five minutes. {outcome} the cheaper writes "
        f"saved {units.dollars(drop.cheaper_writes_usd)}. Going past a subscription's limit, onto usage credits, can "
        "cause such a drop."
    )
    return [Paragraph(text, is_warning=bool(drop.expiries))]


def notes(bill: Bill, *own: str, with_caveats: bool = True) -> Notes:
    """A report's own notes, then what its totals leave out. The caveats say which calls each agent does not log."""
    dated = [f"Prices as of {TABLE_DATE}. On a subscription, dollars are value, not cash."]
    unlogged = caveats(bill.requests["source"]) if with_caveats else []
    return Notes([*own, *_gaps(bill), *unlogged, *(dated if bill.requests.height else [])])


def _gaps(bill: Bill) -> Iterator[str]:
    requests = bill.requests
    unpriced = requests.filter(pl.col("cost_usd").is_null()).select("model", "tier")
    if unpriced.height:
        yield (
            f"Dollars leave out {units.counted(unpriced.height, 'request')} with no known price: "
            f"{models_listed(unpriced)}. `sessionlens prices` shows how to add one."
        )
    if partial := requests["output_is_partial"].sum():
        yield f"For {units.counted(int(partial), 'request')} the final output was never logged, so output is a floor."
    if unknown := requests.select((HAS_UNKNOWN_WRITES & pl.col("charged_usd").is_null()).sum()).item():
        yield f"For {units.counted(unknown, 'request')} cache writes were not logged, so their surcharge is left out."
    kinds = bill.problems["kind"]
    losses = {"damaged line": (kinds == "damaged").sum(), "unread file": kinds.is_in(["unreadable", "foreign"]).sum()}
    if counts := [units.counted(int(count), noun) for noun, count in losses.items() if count]:
        yield f"Totals may miss what was in {' and '.join(counts)}; --verbose names them all."


def caveats(sources: pl.Series) -> list[str]:
    """What the logs of each of these agents leave out."""
    return [SOURCES[name].caveat for name in sources.unique().sort() if name in SOURCES and SOURCES[name].caveat]


def no_data(bill: Bill) -> Paragraph:
    """For an empty selection, which is not the same as one that cost nothing."""
    times = bill.everything["time"].dt.convert_time_zone(bill.timezone)
    days = list(dict.fromkeys(map(day, (times[0], times[-1])))) if len(times) else []
    known = f" The records are from {' to '.join(days)}." if days else ""
    return Paragraph(f"No data: no request matches this period and these filters.{known}")


def day(time: Any) -> str:
    """3 Aug 2026."""
    return f"{time.day} {time:%b %Y}"


def time_column(bill: Bill, name: str = "time", label: str = "Time", optional: bool = False) -> Column:
    """The date is left out only where the whole selection falls on one day, which the report's heading names."""
    is_one_day = bill.local["time"].dt.date().n_unique() <= 1
    return Column(name, label, "clock" if is_one_day else "time", optional)


def span(bill: Bill) -> str:
    """From when to when the selection runs, with its zone, and what it was narrowed to."""
    return " · ".join(filter(None, (_dates(bill), *(f"only {narrowing}" for narrowing in bill.filters))))


def _dates(bill: Bill) -> str:
    if bill.local.is_empty():
        return ""
    first, last = bill.local["time"][0], bill.local["time"][-1]
    if first.date() == last.date():
        clock = "–".join(dict.fromkeys(f"{time:%H:%M}" for time in (first, last)))
        return f"{first:%a} {day(first)}, {clock} {bill.timezone}"
    return f"{day(first)} to {day(last)}, {bill.timezone}"


def source_titles(bill: Bill) -> str:
    return ", ".join(map(source_title, bill.requests["source"].unique().sort()))


def short_session_ids(bill: Bill) -> pl.Expr:
    """The start of each session's id, long enough to be given as a PATH."""
    ids = bill.everything["session_id"].unique()
    length = next((length for length in _SHORT_ID_LENGTHS if ids.str.head(length).is_unique().all()), None)
    return pl.col("session_id").str.head(length) if length else pl.col("session_id")

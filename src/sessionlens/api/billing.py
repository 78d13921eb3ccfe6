"""From candidate rows to a bill: reconcile, price, judge."""

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.period import Period, resolve_zone
from sessionlens.ledger.tables import Tables, collected
from sessionlens.misses.judge import judged
from sessionlens.pricing.columns import priced
from sessionlens.pricing.rates import PriceList
from sessionlens.reconcile import reconcile
from sessionlens.settings import Settings


def bill_of(candidates: Tables, settings: Settings, timezone: str | None = None, redact: bool = False) -> Bill:
    zone = resolve_zone(timezone or settings.timezone)
    prices = PriceList(settings)
    facts = reconcile(candidates, settings.billing)
    if redact:
        facts = _redacted(facts)
    requests, events, problems = collected(facts.requests, facts.events, facts.problems)
    if settings.person:
        requests = requests.with_columns(pl.col("person").fill_null(settings.person))
    return Bill(
        everything=judged(priced(requests, prices), events, prices),
        events=events,
        items=_once(facts.items),
        sessions=facts.sessions,
        readings=_once(facts.readings),
        problems=problems,
        prices=prices,
        settings=settings,
        timezone=zone,
        period=Period(),
    )


def _once(table: pl.LazyFrame) -> pl.LazyFrame:
    """A table that is computed when it is first needed, and then kept in place of what it was computed from."""

    def computed() -> pl.DataFrame:
        nonlocal table
        frame = table.collect()
        table = frame.lazy()
        return frame

    return pl.defer(computed, schema=table.collect_schema())


def _redacted(facts: Tables) -> Tables:
    """Without titles, paths and branches. Files get numbers, so that two reads of one file still show as such.

    A request's folder stays: no output shows it, and an export needs it to know what to withhold.
    """
    nothing = pl.lit(None, pl.String)
    return facts._replace(
        requests=facts.requests.with_columns(branch=nothing),
        sessions=facts.sessions.with_columns(title=nothing),
        items=facts.items.with_columns(file=pl.format("file {}", pl.col("file").rank("dense"))),
        problems=facts.problems.with_columns(path=pl.format("log {}", pl.col("path").rank("dense"))),
    )

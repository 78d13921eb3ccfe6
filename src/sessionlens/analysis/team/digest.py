"""A bill reduced to the sums that a review needs. Digests of different people add up, so a team is read in batches."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.fixed_prefix import IS_COLD_START, USD_PER_PREFIX_TOKEN
from sessionlens.analysis.team.actions import advice_by_person
from sessionlens.analysis.team.change import PRICE_MEASURES, STRATUM
from sessionlens.analysis.team.coverage import named, spans_of_logs
from sessionlens.analysis.team.weeks import Calendar
from sessionlens.analysis.usage import known_sum, week_start
from sessionlens.misses.causes import CAUSES
from sessionlens.reconcile.roles import IS_TURN

_IS_AVOIDABLE = pl.col("cause").is_in([name for name, cause in CAUSES.items() if cause.is_avoidable])
_COUNT = pl.len().cast(pl.Int64)


class Digest(NamedTuple):
    days: pl.DataFrame
    """Sums by day, person, project, model, agent and so on."""
    misses: pl.DataFrame
    """Avoidable misses by day, person, cause and client."""
    sessions: pl.DataFrame
    """Each session's part in each recent week, whose first day is `day`."""
    advice: pl.DataFrame
    spans: pl.DataFrame
    """The time that the input other than exports answers for."""
    problems: pl.DataFrame

    @classmethod
    def of(cls, bill: Bill, calendar: Calendar) -> "Digest":
        day = pl.col("time").dt.convert_time_zone(calendar.timezone).dt.date()
        rows = (
            bill.requests.lazy()
            .with_columns(named(bill.settings), day=day)
            .filter(pl.col("day").is_between(calendar.first_day, calendar.last_day))
        )
        days, misses, sessions = pl.collect_all([_days(rows), _misses(rows), _sessions(rows, calendar)])
        return cls(
            days,
            misses,
            sessions,
            advice=advice_by_person(bill, calendar.week),
            spans=spans_of_logs(bill, calendar),
            problems=bill.problems.select("path", "line", "kind", "message"),
        )

    @classmethod
    def joined(cls, digests: Iterable["Digest"]) -> "Digest":
        return cls(*(pl.concat(frames, how="vertical_relaxed") for frames in zip(*digests, strict=True)))


def _days(rows: pl.LazyFrame) -> pl.LazyFrame:
    keys = ("day", "person", "project", "model", "tier", "agent", "source", "version", "billing")
    prompt = pl.col("input_tokens") + pl.col("cache_read_tokens") + pl.col("cache_write_tokens")
    return (
        rows.with_columns(**PRICE_MEASURES, stratum=STRATUM, prompt_tokens=prompt)
        .group_by(*keys, "stratum")
        .agg(
            _COUNT.alias("requests"),
            pl.col("cost_usd").null_count().cast(pl.Int64).alias("unpriced_requests"),
            known_sum("cost_usd"),
            known_sum("avoidable_usd"),
            pl.col("cache_read_tokens", "prompt_tokens", *PRICE_MEASURES).sum(),
        )
    )


def _misses(rows: pl.LazyFrame) -> pl.LazyFrame:
    return (
        rows.filter(_IS_AVOIDABLE)
        .group_by("day", "person", "cause", "source", "version")
        .agg(_COUNT.alias("misses"), known_sum("avoidable_usd"))
    )


def _sessions(rows: pl.LazyFrame, calendar: Calendar) -> pl.LazyFrame:
    """A cold start's whole context stands in for its prefix: earlier weeks are read without their items."""
    return (
        rows.filter(~IS_TURN, calendar.baseline_holds_day | calendar.week.holds_day)
        .with_columns(
            day=week_start(pl.col("day"), calendar.first_weekday),
            opening_tokens=pl.when(IS_COLD_START).then("context_tokens"),
            opening_model=pl.when(IS_COLD_START).then("model"),
        )
        .group_by("day", "session_id", "person")
        .agg(
            pl.col("source", "project", "opening_tokens", "opening_model").first(ignore_nulls=True),
            _COUNT.alias("requests"),
            known_sum("cost_usd"),
            known_sum("avoidable_usd"),
            usd_per_prefix_token=USD_PER_PREFIX_TOKEN,
            peak_context_tokens=pl.col("context_tokens").max(),
        )
    )

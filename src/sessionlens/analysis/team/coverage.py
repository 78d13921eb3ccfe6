"""Which days each person's records answer for, so that a missing file is never taken for a saving."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.period import Period
from sessionlens.analysis.team.export import IS_DOWNLOADED
from sessionlens.analysis.team.weeks import DAY, WEEK, Calendar, Week, local_day, midnight
from sessionlens.ledger.export import About
from sessionlens.ledger.tables import TIME
from sessionlens.settings import Settings

UNNAMED = "(unnamed)"
IS_HOLE = pl.col("status").is_in(["missing", "stale", "partial"])
IS_UNREAD = pl.col("kind").is_in(["unreadable", "foreign", "empty"])
"""Of a problem: a whole file is lost, and whose it was cannot be known."""
_OWN_MACHINE = _OWN_LOGS = ""
_LONG_WEEKEND = timedelta(days=3)
_HOLDS_TIME = pl.col("start") < pl.col("end")
"""An export of a period before its owner's first log answers for no time at all."""
_SPAN_SCHEMA = pl.Schema(
    {
        "person": pl.String(),
        "feed": pl.String(),
        "origin": pl.String(),
        "start": TIME,
        "end": TIME,
        "last_request": TIME,
        "is_filtered": pl.Boolean(),
    }
)
"""A feed is a vendor's table or the person's own logs, whose origins are machines. Each must answer for a day."""


def named(settings: Settings) -> pl.Expr:
    """The `person` column under the names that the settings give."""
    names = {name.lower(): name for name in settings.team}
    names |= {alias.lower(): name for alias, name in settings.people.items()}
    person = pl.col("person").fill_null(UNNAMED)
    return person.str.to_lowercase().replace_strict(names, default=person).alias("person") if names else person


def spans_of_exports(exports: Sequence[About], settings: Settings) -> pl.DataFrame:
    rows = [
        (one.person, _OWN_LOGS, one.machine or _OWN_MACHINE, one.start, one.end, one.last_request, one.is_filtered)
        for one in exports
    ]
    return pl.DataFrame(rows, _SPAN_SCHEMA, orient="row").with_columns(named(settings))


def spans_of_logs(bill: Bill, calendar: Calendar) -> pl.DataFrame:
    """Logs run from the week of their first request until now. A vendor's tables answer for everyone in any of them."""
    zone = calendar.timezone
    rows = bill.everything.lazy().filter(~pl.col("is_export")).with_columns(named(bill.settings))
    first, last = pl.col("time").min().alias("first"), pl.col("time").max().alias("last")
    own = rows.filter(~IS_DOWNLOADED).group_by("person").agg(first, last).collect()
    spans = []
    for person, began, latest in own.rows():
        start = midnight(Week.holding(local_day(began, zone), calendar.first_weekday).first, zone)
        spans.append((person, _OWN_LOGS, _OWN_MACHINE, start, calendar.now, latest, False))
    downloaded = rows.filter(IS_DOWNLOADED)
    users = downloaded.group_by("person", "source").agg(last).collect()
    tables = _table_spans(downloaded.group_by("source", "file_id").agg(first, last).collect(), zone)
    for person, source, latest, start, end in users.join(tables, on="source").rows():
        spans.append((person, source, source, start, end, latest, False))
    return pl.DataFrame(spans, _SPAN_SCHEMA, orient="row")


def _table_spans(files: pl.DataFrame, zone: str) -> pl.DataFrame:
    """Each file runs from its first day to its last. More than a long weekend between two means that one is missing."""
    rows = [
        (source, midnight(local_day(first, zone), zone), midnight(local_day(last, zone) + DAY, zone))
        for source, _, first, last in files.rows()
    ]
    spans = pl.DataFrame(rows, {"source": pl.String, "start": TIME, "end": TIME}, orient="row")
    return _joined_up(spans, ["source"], slack=_LONG_WEEKEND + timedelta(hours=1))  # the clocks may change


def covered_days(spans: pl.DataFrame, calendar: Calendar, period: Period) -> pl.DataFrame:
    """For each feed of each person, and each day since it began, whether it answers for the whole of that day."""
    days = pl.date_range(calendar.first_day, calendar.week.last, eager=True).alias("day")
    bounds = days.to_frame().with_columns(
        day_start=pl.Series([midnight(day, calendar.timezone) for day in days], dtype=TIME),
        day_end=pl.Series([midnight(day + DAY, calendar.timezone) for day in days], dtype=TIME),
    )
    holds = (pl.col("start") <= pl.col("day_start")) & (pl.col("day_end") <= pl.col("end"))
    is_asked_for = pl.col("day").is_between(period.since or calendar.first_day, period.until or calendar.week.last)
    return (
        _joined_up(_current(spans, calendar).filter(_HOLDS_TIME), ["person", "feed", "origin"])
        .join(bounds, how="cross")
        .filter(pl.col("start") < pl.col("day_end"))
        .group_by("person", "feed", "origin", "day")
        .agg(is_covered=holds.any())
        .group_by("person", "feed", "day")
        .agg(pl.col("is_covered").all())
        .with_columns(pl.col("is_covered") & is_asked_for)
    )


def by_person(covered: pl.DataFrame) -> pl.DataFrame:
    """A person's day is covered if it is in all their feeds."""
    return covered.group_by("person", "day").agg(pl.col("is_covered").all())


def with_matches(days: pl.DataFrame, covered: pl.DataFrame, week: Week) -> pl.DataFrame:
    """Add `is_matched`: the feed that a row came by answers for this weekday in both the week and the one before."""
    keys = ["person", "feed", "day"]
    known = covered.filter("is_covered").select(keys)
    later = known.filter(week.holds_day).join(known.with_columns(pl.col("day") + WEEK), on=keys)
    matched = pl.concat([later, later.with_columns(pl.col("day") - WEEK)]).with_columns(is_matched=True)
    feeds = covered.select("person", "feed", source="feed").unique()
    return (
        days.join(feeds, on=["person", "source"], how="left", maintain_order="left")
        .with_columns(pl.col("feed").fill_null(_OWN_LOGS))
        .join(matched, on=keys, how="left", maintain_order="left")
        .with_columns(pl.col("is_matched").fill_null(False))
        .drop("feed")
    )


def coverage(
    spans: pl.DataFrame, covered: pl.DataFrame, days: pl.DataFrame, calendar: Calendar, team: Sequence[str]
) -> pl.DataFrame:
    """One row for each person. The status is `complete`, `quiet`, `partial`, `stale` or `missing`."""
    week, zone = calendar.week, calendar.timezone
    begins, ends = midnight(week.first, zone), midnight(week.last + DAY, zone)
    touches = _HOLDS_TIME & (pl.col("start") < ends) & (pl.col("end") > begins)
    records = (
        _current(spans, calendar)
        .with_columns(origin_end=pl.col("end").max().over("person", "origin"))
        .group_by("person")
        .agg(
            touches=touches.any(),
            is_filtered=(touches & pl.col("is_filtered")).any(),
            records_until=pl.col("origin_end").min(),
            origin=pl.col("origin").sort_by("origin_end", "origin").first().replace(_OWN_MACHINE, None),
        )
    )
    counts = covered.filter("is_covered").group_by("person")
    counted = counts.agg(
        covered_days=week.holds_day.sum().cast(pl.Int64),
        previous_covered_days=week.earlier().holds_day.sum().cast(pl.Int64),
    )
    requests = days.filter(week.holds_day).group_by("person").agg(pl.col("requests").sum())
    is_whole = pl.col("touches") & (pl.col("covered_days") >= calendar.days_over)
    status = pl.coalesce(
        pl.when(is_whole & (pl.col("requests") > 0)).then(pl.lit("complete")),
        pl.when(is_whole).then(pl.lit("quiet")),
        pl.when("touches").then(pl.lit("partial")),
        pl.when(pl.col("records_until") <= begins).then(pl.lit("stale")),
        pl.lit("missing"),
    )
    people = pl.concat([pl.Series("person", team, pl.String), spans["person"]]).unique().sort().to_frame()
    for facts in (records, counted, requests):
        people = people.join(facts, on="person", how="left", maintain_order="left")
    return people.with_columns(
        pl.col("covered_days", "previous_covered_days", "requests").fill_null(0), pl.col("is_filtered").fill_null(False)
    ).select(
        "person",
        status.alias("status"),
        *("covered_days", "previous_covered_days", "requests", "records_until", "origin", "is_filtered"),
    )


def _current(spans: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    """Without the machines that went silent before the trend begins, while their owner went on with another."""
    end = pl.col("end")
    is_alive = end.max().over("person", "origin") > midnight(calendar.first_day, calendar.timezone)
    return spans.filter(is_alive | (end == end.max().over("person")))


def _joined_up(spans: pl.DataFrame, keys: list[str], slack: timedelta = timedelta(0)) -> pl.DataFrame:
    """Spans with the same keys that overlap, or lie no more than `slack` apart, as one."""
    reach = pl.col("end").cum_max().shift().over(keys) + slack
    return (
        spans.sort(*keys, "start")
        .with_columns(run=(pl.col("start") > reach).fill_null(True).cum_sum())
        .group_by(*keys, "run")
        .agg(pl.col("start").min(), pl.col("end").max())
        .drop("run")
    )

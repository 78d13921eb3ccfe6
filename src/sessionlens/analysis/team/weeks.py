"""The team's weeks: whole days in one zone, from one weekday, named by their ISO week."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from sessionlens.analysis.usage import week_label, week_start
from sessionlens.errors import UsageError
from sessionlens.settings import Weekday

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
TREND_WEEKS = 12
BASELINE_WEEKS = 4
"""How many earlier weeks say what is usual."""
_LABEL = re.compile(r"(20\d\d)-?W(\d\d?)", re.IGNORECASE)


def midnight(day: date, timezone: str) -> datetime:
    """The moment at which a local day begins, in UTC."""
    return datetime.combine(day, time(), ZoneInfo(timezone)).astimezone(UTC)


def local_day(moment: datetime, timezone: str) -> date:
    return moment.astimezone(ZoneInfo(timezone)).date()


@dataclass(frozen=True)
class Week:
    first: date

    @classmethod
    def holding(cls, day: date, first_weekday: Weekday) -> Week:
        return cls(pl.select(week_start(pl.lit(day), first_weekday)).item())

    @classmethod
    def parse(cls, label: str, first_weekday: Weekday) -> Week:
        """The week that shares most of its days with an ISO week."""
        found = _LABEL.fullmatch(label.strip())
        if not found:
            raise UsageError(f"{label!r} is not a week. Write it as 2026-W32.")
        try:
            thursday = date.fromisocalendar(int(found[1]), int(found[2]), 4)
        except ValueError as error:
            raise UsageError(f"{found[1]} has no week {found[2]}. Write a week as 2026-W32.") from error
        return cls.holding(thursday, first_weekday)

    @property
    def last(self) -> date:
        return self.first + 6 * DAY

    @property
    def label(self) -> str:
        return str(pl.select(week_label(pl.lit(self.first))).item())

    @property
    def holds_day(self) -> pl.Expr:
        """Whether a row's `day` is in this week."""
        return pl.col("day").is_between(self.first, self.last)

    def earlier(self, weeks: int = 1) -> Week:
        return Week(self.first - weeks * WEEK)


@dataclass(frozen=True)
class Calendar:
    """The week under review, and the days around it that the review looks at."""

    week: Week
    timezone: str
    first_weekday: Weekday
    now: datetime

    @classmethod
    def of(cls, label: str | None, timezone: str, first_weekday: Weekday, now: datetime | None = None) -> Calendar:
        """With no label, the last full week."""
        now = now or datetime.now(UTC)
        current = Week.holding(local_day(now, timezone), first_weekday)
        week = Week.parse(label, first_weekday) if label else current.earlier()
        if week.first > current.first:
            raise UsageError(f"{week.label} has not begun. The last full week is {current.earlier().label}.")
        return cls(week, timezone, first_weekday, now)

    @property
    def today(self) -> date:
        return local_day(self.now, self.timezone)

    @property
    def days_over(self) -> int:
        """How many of the week's days have ended."""
        return min(7, (self.today - self.week.first).days)

    @property
    def first_day(self) -> date:
        return self.week.earlier(TREND_WEEKS - 1).first

    @property
    def last_day(self) -> date:
        """The latest review runs up to today, so that its month is current. An older one stays as it was."""
        return self.today if self.today <= self.week.last + WEEK else self.week.last

    @property
    def baseline_holds_day(self) -> pl.Expr:
        return pl.col("day").is_between(self.week.earlier(BASELINE_WEEKS).first, self.week.first, closed="left")

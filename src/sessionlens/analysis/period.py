"""Time zones, and periods of whole local days as people type them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import polars as pl
import tzlocal

from sessionlens.errors import UsageError

_RELATIVE = re.compile(r"(\d{1,5})([dw])")
_ABSOLUTE = re.compile(r"\d{4}-\d\d-\d\d|\d{8}")


def resolve_zone(name: str | None) -> str:
    """The IANA name of a zone that the user chose, or of this machine's."""
    if name is None:
        try:
            return (tzlocal.get_localzone_name() or "UTC").replace("Etc/UTC", "UTC")
        except (LookupError, ValueError, OSError):
            return "UTC"
    known = {zone.lower(): zone for zone in available_timezones()} if name != "UTC" else {"utc": "UTC"}
    if zone := known.get(name.strip().lower().replace(" ", "_")):
        try:
            pl.Series(dtype=pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
            return zone
        except pl.exceptions.PolarsError:
            pass
    raise UsageError(f"{name!r} is not a time zone. Use a name such as Europe/Berlin, America/New_York or UTC.")


def today(timezone: str) -> date:
    return datetime.now(ZoneInfo(timezone)).date()


def parse_day(value: str | date, timezone: str) -> date:
    """2026-08-03, 20260803, today, yesterday, or 7d or 2w: the first of that many days, today being the last."""
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    text = str(value).strip().lower()
    text = {"today": "1d", "yesterday": "2d"}.get(text, text)
    if (relative := _RELATIVE.fullmatch(text)) and int(relative[1]):
        return today(timezone) - timedelta(days=int(relative[1]) * (7 if relative[2] == "w" else 1) - 1)
    try:
        if _ABSOLUTE.fullmatch(text):
            return date.fromisoformat(text)
    except ValueError as error:
        raise UsageError(f"{value!r} is not a date: {error}.") from error
    raise UsageError(f"{value!r} is not a date. Write it as 2026-08-03, 20260803 or 7d.")


@dataclass(frozen=True)
class Period:
    """Whole local days, both ends included. None is an open end."""

    since: date | None = None
    until: date | None = None

    @classmethod
    def parse(cls, since: str | date | None, until: str | date | None, timezone: str) -> Period:
        period = cls(*(None if day is None else parse_day(day, timezone) for day in (since, until)))
        if period.since and period.until and period.since > period.until:
            raise UsageError(f"The period starts on {period.since}, after it ends on {period.until}. Swap the dates.")
        return period

    def __and__(self, other: Period) -> Period:
        return Period(
            max(filter(None, (self.since, other.since)), default=None),
            min(filter(None, (self.until, other.until)), default=None),
        )

    def condition(self, timezone: str) -> pl.Expr:
        """Whether a row's `time` falls in the period."""
        day = pl.col("time").dt.convert_time_zone(timezone).dt.date()
        return day.is_between(self.since or date.min, self.until or date.max)

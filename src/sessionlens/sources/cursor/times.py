"""The Date column, however a spreadsheet has spelled it. The order of day, month and year is never guessed."""

from typing import NamedTuple

import polars as pl

from sessionlens.errors import UnreadableError
from sessionlens.sources.cursor.precision import DAY_MS, rounding
from sessionlens.sources.cursor.sheet import REMEDY, Sheet

CURSORS_OWN = "%Y-%m-%dT%H:%M:%S.%3fZ"  # polars parses `%.3f` five times more slowly
_TIME = pl.Datetime("us", "UTC")
_YEARS = (2020, 2099)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SPREADSHEET_DAYS_TO_1970 = 25_569
_SPELLING = r"""(?x)
    ^'?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*)?
    (?<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?<mark>[-/.\s])\s*
    (?<second>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.,\s]+
    (?<third>\d{1,4})
    (?:(?:t|,?\s+(?:at\s)?)
        (?<hour>\d{1,2})[:.](?<minute>\d\d)(?:[:.](?<seconds>\d\d)(?:[.,](?<fraction>\d+))?)?
        \s*(?:(?<half>[ap])\.?m\.?)?
        \s*(?<zone>(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zone_hours>\d\d?):?(?<zone_minutes>\d\d)?)?)
    )?$"""


class Times(NamedTuple):
    of_rows: pl.Series
    are_exact: bool
    """They are finer than a second."""
    step_seconds: float | None
    """What they were rounded to."""


def times(sheet: Sheet, plain: pl.Series) -> Times:
    """Each row's time, given those in Cursor's own spelling."""
    extremes = pl.select(pl.lit(plain).min().append(pl.lit(plain).max())).to_series()
    if not plain.null_count() and extremes.dt.year().is_between(*_YEARS).all():
        return Times(plain.cast(_TIME), are_exact=True, step_seconds=None)
    text = sheet.cells["date"].str.strip_chars().str.to_lowercase()
    parts = text.str.extract_groups(_SPELLING).struct.unnest().with_columns(text=text, **_number_and_unit(text))
    time = pl.coalesce(pl.lit(_days(sheet, parts)).cast(pl.Datetime("us")) + _since_midnight(), _from_number())
    found = parts.select(_in_our_years(time.cast(_TIME))).to_series()
    sheet.reject("date", found.is_null(), "is not a date and time that can be read")
    is_exact = bool(parts["fraction"].count() or (found.dt.millisecond() > 0).any())
    step = rounding(sheet, parts.with_columns(time=found).drop_nulls("time"))
    if (parts["first"].is_not_null() & (parts["zone"].fill_null("") == "")).any():
        sheet.note("has times without a zone, which were read as UTC, as Cursor writes them")
    return Times(found, is_exact, step)


def _in_our_years(time: pl.Expr) -> pl.Expr:
    return pl.when(time.dt.year().is_between(*_YEARS)).then(time)


def _days(sheet: Sheet, parts: pl.DataFrame) -> pl.Series:
    """Each row's day, in the one order that fits every row. A cell that fits no order has no say."""
    readings = parts.select(**_readings())
    dates = readings.with_columns(sheet.cells["line"], sheet.cells["date"], parts["mark"])
    dates = dates.filter(pl.any_horizontal(pl.col(readings.columns).is_not_null()))
    best, *others = sorted(readings.columns, key=lambda order: dates[order].null_count())
    if dates[best].null_count():
        misfits = dates.filter(pl.col(best).is_null())
        has_year_first = best == "year" or misfits.select(pl.coalesce("day", "month").is_null().first()).item()
        raise _unclear(sheet, misfits, f"its dates have day and {'year' if has_year_first else 'month'} in both orders")
    for rival in others:
        differing = dates.filter(pl.col(best) != pl.col(rival))
        is_ruled_out = dates[rival].null_count() or (rival == "month" and (differing["mark"] == ".").all())
        if differing.height and not is_ruled_out:  # no country writes the month first with dots
            raise _unclear(sheet, differing, f"no date shows if {best} or {rival} comes first")
    return readings[best]


def _readings() -> dict[str, pl.Expr]:
    """The day, by what is taken to come first. A date that shows its own order has it in every reading."""
    first, second, third = map(_number, ("first", "second", "third"))
    day_first, month_first, year_first = (
        _day(third, second, first),
        _day(third, first, second),
        _day(first, second, third),
    )
    names_month = pl.col("second").str.contains("^[a-z]")
    evident = (
        pl.when(pl.col("first").str.contains(r"^\d{4}$"))
        .then(year_first)
        .when(pl.col("first").str.contains("^[a-z]"))
        .then(month_first)
        .when(names_month & (third >= 100))
        .then(day_first)
    )
    return {
        "day": evident.otherwise(day_first),
        "month": evident.when(names_month).then(day_first).otherwise(month_first),
        "year": evident.otherwise(year_first),
    }


def _day(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    in_full = pl.when(year < 100).then(year + 2000).otherwise(year)
    return _in_our_years(pl.format("{}-{}-{}", in_full, month, day).str.to_date("%Y-%m-%d", strict=False))


def _unclear(sheet: Sheet, rows: pl.DataFrame, why: str) -> UnreadableError:
    line, cell = rows.select("line", "date").row(0)
    return UnreadableError(
        f"has {sheet.cell('date', cell)} on line {line}, and {why}; write dates as 2026-01-31, or {REMEDY}"
    )


def _number(part: str) -> pl.Expr:
    months = {name: number for number, name in enumerate(_MONTHS, 1)}
    named = pl.col(part).str.head(3).replace_strict(months, default=None, return_dtype=pl.Int64)
    return pl.coalesce(pl.col(part).cast(pl.Int64, strict=False), named)


def _since_midnight() -> pl.Expr:
    """In UTC. Null where the clock shows no such time."""
    hour, minute, seconds, zone_hours, zone_minutes = (
        pl.col(part).cast(pl.Int64, strict=False).fill_null(0)
        for part in ("hour", "minute", "seconds", "zone_hours", "zone_minutes")
    )
    half = pl.col("half")
    is_possible = (hour <= pl.when(half.is_null()).then(23).otherwise(12)) & (minute < 60) & (seconds < 60)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    offset = (60 * zone_hours + zone_minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    milliseconds = pl.col("fraction").str.pad_end(3, "0").str.head(3).cast(pl.Int64, strict=False).fill_null(0)
    elapsed = pl.duration(hours=hour, minutes=minute - offset, seconds=seconds, milliseconds=milliseconds)
    return pl.when(is_possible).then(elapsed)


def _number_and_unit(text: pl.Series) -> dict[str, pl.Expr]:
    """A spreadsheet's count of days, or seconds or milliseconds since 1970. For our years the three never overlap."""
    number = pl.lit(text.str.extract(r"^(\d{5}(?:[.,]\d+)?|\d{10}(?:[.,]\d+)?|\d{13})$").str.replace(",", "."))
    value = number.cast(pl.Float64, strict=False)
    return {"number": number, "unit_ms": pl.when(value < 1e5).then(DAY_MS).when(value < 1e10).then(1000).otherwise(1)}


def _from_number() -> pl.Expr:
    value, unit_ms = pl.col("number").cast(pl.Float64, strict=False), pl.col("unit_ms")
    since_1970 = pl.when(unit_ms == DAY_MS).then(value - _SPREADSHEET_DAYS_TO_1970).otherwise(value)
    return ((since_1970 * unit_ms).round().cast(pl.Int64) * 1000).cast(pl.Datetime("us"))

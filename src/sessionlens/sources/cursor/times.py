"""The Date column, however a spreadsheet has spelled it. Day and month are never guessed."""

import polars as pl

from sessionlens.errors import UnreadableError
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


def times(sheet: Sheet, plain: pl.Series) -> tuple[pl.Series, bool]:
    """Each row's time, given those in Cursor's own spelling, and whether the times still have their milliseconds."""
    extremes = pl.Series([plain.min(), plain.max()], dtype=plain.dtype)
    if not plain.null_count() and extremes.dt.year().is_between(*_YEARS).all():
        return plain.cast(_TIME), True
    text = sheet.cells["date"].str.strip_chars().str.to_lowercase()
    parts = text.str.extract_groups(_SPELLING).struct.unnest().with_columns(text=text)
    time = pl.coalesce(_midnight(sheet, parts) + _since_midnight(), _from_number(pl.col("text")))
    found = parts.select(pl.when(time.dt.year().is_between(*_YEARS)).then(time.cast(_TIME))).to_series()
    sheet.reject("date", found.is_null(), "is not a date and time that can be read")
    is_exact = bool(parts["fraction"].count() or (found.dt.millisecond() > 0).any())
    if found.count() and not is_exact:
        sheet.note("has times without their milliseconds, so rows that another export also holds may count twice")
    if (parts["first"].is_not_null() & (parts["zone"].fill_null("") == "")).any():
        sheet.note("has times without a zone, which were read as UTC, as Cursor writes them")
    return found, is_exact


def _midnight(sheet: Sheet, parts: pl.DataFrame) -> pl.Expr:
    first, second, third = map(_number, ("first", "second", "third"))
    year_leads = pl.col("first").str.contains(r"^\d{4}$")
    is_numeric = ~year_leads & (pl.col("first") + pl.col("second")).str.contains(r"^\d+$")
    month_leads = pl.col("first").str.contains("^[a-z]") | (is_numeric & _month_leads(sheet, parts, is_numeric))
    year = pl.when(year_leads).then(first).when(third < 100).then(third + 2000).otherwise(third)
    month = pl.when(month_leads).then(first).otherwise(second)
    day = pl.when(year_leads).then(third).when(month_leads).then(second).otherwise(first)
    return pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))


def _month_leads(sheet: Sheet, parts: pl.DataFrame, is_numeric: pl.Expr) -> bool:
    """Whether 01/02/2026 is in January. Another row's day above 12 shows it, and dots always have the day first."""
    first, second = _number("first"), _number("second")
    open_rows = parts.with_columns(sheet.cells["line"], sheet.cells["date"]).filter(is_numeric & (first != second))
    day_leads, month_leads, is_dotted = open_rows.select(
        a=(first > 12).any(), b=(second > 12).any(), c=(pl.col("mark") == ".").all()
    ).row(0)
    if day_leads != month_leads:
        return bool(month_leads)
    if is_dotted and not month_leads:
        return False
    line, cell = open_rows.select("line", "date").row(0)
    why = "its dates have day and month in both orders" if day_leads else "no date shows if day or month comes first"
    raise UnreadableError(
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


def _from_number(text: pl.Expr) -> pl.Expr:
    """A spreadsheet's count of days, or seconds or milliseconds since 1970. For our years the three never overlap."""
    number = text.str.extract(r"^(\d{5}(?:[.,]\d+)?|\d{10}(?:[.,]\d+)?|\d{13})$").str.replace(",", ".")
    value = number.cast(pl.Float64, strict=False)
    from_days = (value - _SPREADSHEET_DAYS_TO_1970) * 86_400_000
    milliseconds = pl.when(value < 1e5).then(from_days).when(value < 1e10).then(value * 1000).otherwise(value)
    return (milliseconds.round().cast(pl.Int64) * 1000).cast(pl.Datetime("us"))

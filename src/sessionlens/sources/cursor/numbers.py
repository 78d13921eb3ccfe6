"""Token counts and dollars, however a spreadsheet has spelled them. What could be two numbers is never guessed."""

import re

import polars as pl

from sessionlens.sources.cursor.sheet import REMEDY, Sheet

_LARGEST_COUNT = 10**12
_BLANKS = ("", "-", "–", "—", "nan", "n/a", "na", "null", "none")
_SPACES = r"[\s'’]"
_COUNT = r"^(\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|[1-9]\d{0,2}(?:\.\d{3})+)(?:[.,]0{1,2})?$"
_SCIENTIFIC = r"^(\d)(?:[.,](\d+))?e\+?(\d{1,2})$"
_NO_AMOUNT = (*_BLANKS, "included", "free")
_DRESSING = re.compile(rf"us\$|\$us|usd|\$|{_SPACES}")
_AMOUNTS = {
    ".": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?(?:e[-+]?\d\d?)?|\.\d+"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:e[-+]?\d\d?)?|,\d+"),
}
"""By decimal mark."""


def counts(sheet: Sheet, field: str, plain: pl.Series, is_needed: pl.Series | bool = True) -> pl.Series:
    """A column of token counts, given the cells that are plain integers. An empty cell is unknown."""
    cells = sheet.cells[field]
    others = cells.filter(plain.is_null()).cast(pl.String)
    if not others.str.len_bytes().sum() and plain.is_between(0, _LARGEST_COUNT).all():
        return plain
    text = cells.cast(pl.String).str.replace_all(_SPACES, "").str.to_lowercase()
    grouped = text.str.extract(_COUNT).str.replace_all("[.,]", "").cast(pl.Int64, strict=False)
    first, decimals, exponent = text.str.extract_groups(_SCIENTIFIC).struct.unnest()
    digits = first + decimals.fill_null("")
    has_lost_digits = digits.str.len_bytes() <= exponent.cast(pl.UInt32)
    sheet.reject(field, has_lost_digits & is_needed, f"has lost digits to scientific notation; {REMEDY}")
    scientific = text.str.replace(",", ".").cast(pl.Float64, strict=False).round().cast(pl.Int64, strict=False)
    value = pl.select(pl.coalesce(grouped, pl.when(~has_lost_digits).then(scientific)).alias(field)).to_series()
    is_count = (value <= _LARGEST_COUNT).fill_null(False)
    sheet.reject(field, ~is_count & ~text.is_in(_BLANKS) & is_needed, "is not a number of tokens")
    return value


def dollars(sheet: Sheet, field: str) -> dict[str, float]:
    """The amount in each distinct cell of a column that holds one."""
    cells = sheet.cells[field]
    texts = {cell: _DRESSING.sub("", cell.lower()) for cell in sheet.distinct[field]}
    readings = {cell: _readings(text) for cell, text in texts.items() if text not in _NO_AMOUNT}
    # A cell that can be read in only one way shows the column's decimal mark. Cursor's own is the point.
    marks = {mark for by_mark in readings.values() if len(by_mark) == 1 for mark in by_mark}
    if not marks and sheet.header.separator == "," and not any("," in cell for cell in readings):
        marks = {"."}
    amounts = {}
    unclear: list[str] = []
    wrong: list[str] = []
    for cell, by_mark in readings.items():
        values = set(by_mark.values())
        if len(values) == 1:
            amounts[cell] = values.pop()
        elif values and len(marks) == 1:
            amounts[cell] = by_mark[min(marks)]
        else:
            (unclear if values else wrong).append(cell)
    if unclear:
        sheet.reject(field, cells.is_in(unclear), f"may have a decimal mark or a thousands separator; {REMEDY}")
    if wrong:
        sheet.reject(field, cells.is_in(wrong), "is not an amount in dollars")
    return amounts


def _readings(text: str) -> dict[str, float]:
    return {
        mark: float(text.replace("," if mark == "." else ".", "").replace(mark, "."))
        for mark, pattern in _AMOUNTS.items()
        if len(text) < 30 and pattern.fullmatch(text)
    }

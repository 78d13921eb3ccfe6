"""Finds an export's header row, and which column is which. Columns go by name, since every layout moves them."""

import csv
import re
from contextlib import suppress
from typing import NamedTuple

from sessionlens.model import TOKEN_COLUMNS

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 50
_FIELDS = {
    "Date": "date",
    "User": "user",
    "Kind": "kind",
    "Model": "model",
    "Input (w/ Cache Write)": "cache_write_tokens",
    "Input (w/o Cache Write)": "input_tokens",
    "Cache Read": "cache_read_tokens",
    "Output": "output_tokens",
    "Output Tokens": "output_tokens",
    "Tokens": "total_tokens",
    "Total Tokens": "total_tokens",
    "Cost": "cost",
    "Cost ($)": "cost",
    "Cost to you": "cost_to_you",
}
"""By the titles that Cursor writes."""
_SPACING = re.compile(r"\s")
_ALL_BUT_LETTERS = re.compile(r"[^a-z%€£¥₹]")  # the sign of another unit makes it another column
_BY_TITLE, _BY_LETTERS = (
    {ignored.sub("", title.lower()): field for title, field in _FIELDS.items()}
    for ignored in (_SPACING, _ALL_BUT_LETTERS)
)
_INPUT_COLUMNS = {"cache_write_tokens", "input_tokens"}
COUNT_FIELDS = (*TOKEN_COLUMNS, "total_tokens")


class Header(NamedTuple):
    line: int
    separator: str
    titles: list[str]

    @property
    def fields(self) -> list[str | None]:
        """What each column holds; None for one that is not read.

        A title with other punctuation stands in for Cursor's own only where no column has that.
        """
        own = [_BY_TITLE.get(_SPACING.sub("", title.lower())) for title in self.titles]
        alike = [_BY_LETTERS.get(_ALL_BUT_LETTERS.sub("", title.lower())) for title in self.titles]
        return [field or (None if like in own else like) for field, like in zip(own, alike, strict=True)]

    def title_of(self, field: str) -> str:
        return self.titles[self.fields.index(field)].strip()


def find_header(head: bytes) -> Header | None:
    """The header among the opening lines of a file, below any title."""
    for number, line in enumerate(head.splitlines()[:_MOST_TITLE_LINES], 1):
        if b"token" in line.lower() or b"cache" in line.lower():
            text = line.decode("utf-8-sig", errors="replace")
            for separator in _SEPARATORS:
                with suppress(csv.Error):
                    header = Header(number, separator, next(csv.reader([text], delimiter=separator)))
                    if _is_cursors(set(header.fields)):
                        return header
    return None


def is_export(head: bytes) -> bool:
    """NULs are passed over, so that an export in a wide encoding is told how to be saved, and not called foreign."""
    return not head.startswith(b"{") and find_header(head.replace(b"\0", b"")) is not None


def _is_cursors(fields: set[str | None]) -> bool:
    return bool(fields & _INPUT_COLUMNS) or fields >= {"date", "kind", "model", "total_tokens"}

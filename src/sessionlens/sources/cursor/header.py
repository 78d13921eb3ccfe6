"""Finds an export's header row, and which column is which. Columns go by name, since every layout moves them."""

import csv
import re
from contextlib import suppress
from typing import NamedTuple

from sessionlens.model import TOKEN_COLUMNS

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 50
_FIELDS = {
    "date": "date",
    "user": "user",
    "kind": "kind",
    "model": "model",
    "inputwcachewrite": "cache_write_tokens",
    "inputwocachewrite": "input_tokens",
    "cacheread": "cache_read_tokens",
    "output": "output_tokens",
    "outputtokens": "output_tokens",
    "tokens": "total_tokens",
    "totaltokens": "total_tokens",
    "cost": "cost",
    "costtoyou": "cost_to_you",
}
"""By the letters of a column's title, so that case, spaces and punctuation do not matter."""
_INPUT_COLUMNS = {"cache_write_tokens", "input_tokens"}
COUNT_FIELDS = (*TOKEN_COLUMNS, "total_tokens")


class Header(NamedTuple):
    line: int
    separator: str
    titles: list[str]

    @property
    def fields(self) -> list[str | None]:
        """What each column holds; None for one that is not read."""
        return [_FIELDS.get(re.sub(r"[^a-z]", "", title.lower())) for title in self.titles]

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

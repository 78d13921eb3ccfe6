"""Text from logs, made harmless: it cannot drive a terminal, start a new line or reorder what follows it."""

import re
from typing import Final

LINE_BREAKS: Final = r"[\t\n\r\u2028\u2029]+"
CONTROLS: Final = r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"
REPLACEMENT: Final = "\N{REPLACEMENT CHARACTER}"

# A file name that is not UTF-8 reaches Python as lone surrogates, which cannot be encoded.
_UNPRINTABLE = re.compile(rf"{CONTROLS}|[\ud800-\udfff]")


def plain(text: str) -> str:
    """The text on one line, with a visible mark in place of each control code."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(REPLACEMENT, re.sub(LINE_BREAKS, " ", text))


def plain_lines(text: str) -> list[str]:
    """The same for text whose line breaks are meant, such as a setting to copy."""
    return [plain(line) for line in text.split("\n")]

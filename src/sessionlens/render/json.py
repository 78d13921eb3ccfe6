"""A document as JSON: its summary, or else an array of row objects, one to a line."""

import re
from datetime import UTC, date, datetime
from io import BytesIO
from typing import Final

import orjson
import polars as pl

from sessionlens.analysis.noise import throughout, trimmed
from sessionlens.render.values import with_plain_values
from sessionlens.reports.document import Document

# JSON lets C1 controls and bidi overrides through, and JSON is often printed. One pattern for each leading byte is
# many times faster than one for all.
_RAW_CONTROLS: Final = [
    re.compile(pattern)
    for pattern in (rb"\x7f", rb"\xc2[\x80-\x9f]", rb"\xd8\x9c", rb"\xe2(?:\x80[\x8e\x8f\xa8-\xae]|\x81[\xa6-\xa9])")
]


def write(document: Document) -> bytes:
    if document.summary is None:
        content = _array(document.rows)
    else:
        options = orjson.OPT_INDENT_2 | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_APPEND_NEWLINE
        content = orjson.dumps(throughout(dict(document.summary), trimmed), default=_convert, option=options)
    for pattern in _RAW_CONTROLS:
        content = pattern.sub(lambda control: b"\\u%04x" % ord(control[0].decode()), content)
    return content


def _array(rows: pl.DataFrame) -> bytes:
    if rows.is_empty():
        return b"[]\n"
    lines = BytesIO()
    with_plain_values(rows).write_ndjson(lines)
    return b"[\n%b]\n" % lines.getvalue().replace(b"\n", b",\n", rows.height - 1)


def _convert(value: object) -> object:
    match value:
        case pl.DataFrame():
            return with_plain_values(value).to_dicts()
        case datetime():
            return value.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        case date():
            return value.isoformat()
        case _ if callable(value):
            return value()
    raise TypeError(f"{type(value).__name__} has no JSON form")

"""Facts as CSV, in which they pass from a parsing process to the tables.

A row as a JSON array is all but a line of CSV. msgspec writes it and polars reads it several times faster than Python
can turn rows into columns.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from sessionlens.model import TABLE_TYPES, TOKEN_COLUMNS
from sessionlens.sources.source import Facts

_ROWS_IN_A_PACK = 1000
_VARYING_IN_REQUESTS = (
    *("request_id", "previous_id", "time", "start", "opens_turn", "output_is_partial", *TOKEN_COLUMNS),
    *("cache_write_1h_tokens", "context_tokens", "running_tokens", "reported_usd", "charged_usd"),
)
VARYING = {table: row.__struct_fields__ for table, row in TABLE_TYPES.items()} | {"requests": _VARYING_IN_REQUESTS}
"""By table, the columns that change from row to row."""
STEADY = {
    table: tuple(name for name in row.__struct_fields__ if name not in VARYING[table])
    for table, row in TABLE_TYPES.items()
}
"""The others, which are sent once for each run of rows that agree in all of them."""

_PICKERS = {
    table: [itemgetter(*map(row.__struct_fields__.index, names[table])) for names in (VARYING, STEADY)]
    for table, row in TABLE_TYPES.items()
    if STEADY[table]
}
_json_lines = msgspec.json.Encoder().encode_lines


class Pack(NamedTuple):
    """Some rows of one table of one file. Text keeps JSON's escapes, and a missing value is `null`."""

    table: str
    rows: bytes
    """The varying columns."""
    runs: bytes
    """Each run's length, source and file id, and its steady columns."""


def packs(facts: Facts, source: str, file_id: int) -> Iterator[Pack]:
    """Empty a file's facts."""
    for table in TABLE_TYPES:
        # From the end of a reversed list, so that a huge file's rows are never held twice.
        facts_left = getattr(facts, table)
        facts_left.reverse()
        while facts_left:
            rows = list(map(astuple, facts_left[: -_ROWS_IN_A_PACK - 1 : -1]))
            del facts_left[-_ROWS_IN_A_PACK:]
            if table in _PICKERS:
                pick_varying, pick_steady = _PICKERS[table]
                runs = [(len(list(run)), source, file_id, *shared) for shared, run in groupby(rows, pick_steady)]
                yield Pack(table, _csv(map(pick_varying, rows)), _csv(runs))
            else:
                yield Pack(table, _csv(rows), _csv([(len(rows), source, file_id)]))


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    lines = _json_lines(rows)
    if lines.find(b"\\") >= 0:
        # To a CSV reader, an escaped quote would end the text.
        lines = lines.replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
    # A text that reads `null` is not a missing value.
    return lines.replace(b'"null"', b'"\\u006eull"').replace(b"]\n[", b"\n")[1:-2] + b"\n"

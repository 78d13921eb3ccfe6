"""Facts as plain columns, in which they pass from a parsing process to the tables."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import astuple

from sessionlens.model import TABLE_TYPES, TOKEN_COLUMNS
from sessionlens.sources.source import Facts

_ROWS_IN_A_PACK = 1000
_VARYING = {
    "requests": (
        *("request_id", "previous_id", "time", "start", "opens_turn", "output_is_partial", *TOKEN_COLUMNS),
        *("cache_write_1h_tokens", "context_tokens", "running_tokens", "reported_usd", "charged_usd"),
    )
}
"""By table, the columns that change from row to row. A table that is not named has no others."""


class Pack(Struct, array_like=True):
    """Some rows of one table. The steady columns have one value for each run of rows that agree in all of them."""

    table: str
    varying: dict[str, list[object]]
    steady: dict[str, list[object]]
    run_lengths: list[int]


def packs(parsed: Iterable[tuple[str, int, Facts]]) -> Iterator[Pack]:
    """Empty each file's facts, given with its source and id, while they are still in the processor's cache."""
    packers = [_Packer(table) for table in TABLE_TYPES]
    for source, file_id, facts in parsed:
        for packer in packers:
            # From the end of a reversed list, so that a huge file's rows are never held twice.
            rows = getattr(facts, packer.table)
            rows.reverse()
            while rows:
                packer.add(rows[: -_ROWS_IN_A_PACK - 1 : -1], source, file_id)
                del rows[-_ROWS_IN_A_PACK:]
                if packer.height >= _ROWS_IN_A_PACK:
                    yield packer.take()
    yield from (packer.take() for packer in packers if packer.height)


class _Packer:
    """The rows of one table that have not been passed on yet."""

    def __init__(self, table: str) -> None:
        fields = TABLE_TYPES[table].__struct_fields__
        self.table = table
        self._varying = _VARYING.get(table, fields)
        self._steady = [name for name in fields if name not in self._varying]
        self._pick_varying = itemgetter(*map(fields.index, self._varying))
        self._pick_steady = itemgetter(*map(fields.index, self._steady)) if self._steady else None
        self._clear()

    def add(self, rows: Sequence[Struct], source: str, file_id: int) -> None:
        values = list(map(astuple, rows))
        if self._pick_steady:
            for shared, run in groupby(values, self._pick_steady):
                self._runs.append((len(list(run)), source, file_id, *shared))
            values = list(map(self._pick_varying, values))
        else:
            self._runs.append((len(rows), source, file_id))
        for column, added in zip(self._columns, zip(*values, strict=True), strict=True):
            column += added
        self.height += len(rows)

    def take(self) -> Pack:
        lengths, *steady = map(list, zip(*self._runs, strict=True))
        pack = Pack(
            self.table,
            dict(zip(self._varying, self._columns, strict=True)),
            dict(zip(("source", "file_id", *self._steady), steady, strict=True)),
            lengths,
        )
        self._clear()
        return pack

    def _clear(self) -> None:
        self._columns: list[list[object]] = [[] for _ in self._varying]
        self._runs: list[tuple[object, ...]] = []
        self.height = 0

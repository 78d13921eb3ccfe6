"""From packs of CSV to tables."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec
import polars as pl

from sessionlens.api.packing import STEADY, VARYING, Pack
from sessionlens.ledger.tables import SCHEMAS, TIME, Tables

_BYTES_AT_ONCE = 4 << 20


def unpacked(packs: Iterable[Pack]) -> Tables:
    readers: dict[str, tuple[_Reader, _Reader]] = {}
    for table, rows, runs in packs:
        if table not in readers:
            types = {**SCHEMAS[table], "length": pl.UInt32()}
            readers[table] = (
                _Reader(VARYING[table], types),
                _Reader(("length", "source", "file_id", *STEADY[table]), types),
            )
        readers[table][0].add(rows)
        readers[table][1].add(runs)
    return Tables.of({table: _joined(table, rows.frame(), runs.frame()) for table, (rows, runs) in readers.items()})


def _joined(table: str, rows: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    run_of_row = runs.select(pl.row_index().repeat_by("length").explode()).to_series()
    # A literal column takes no memory for as long as nothing changes it.
    steady = (
        pl.lit(column[0], column.dtype).alias(column.name) if column.n_unique() == 1 else column.gather(run_of_row)
        for column in runs.drop("length")
    )
    times = [name for name in rows.columns if SCHEMAS[table][name] == TIME]
    microseconds = (pl.col(times) * 1e6).round().cast(pl.Int64, strict=False)
    return rows.with_columns(microseconds.cast(TIME), *steady).select(*SCHEMAS[table])


class _Reader:
    """Some columns of one table so far."""

    def __init__(self, columns: Sequence[str], types: Mapping[str, pl.DataType]) -> None:
        self._schema = {name: pl.Float64() if types[name] == TIME else types[name] for name in columns}
        self._frames: list[pl.DataFrame] = []
        self._waiting: list[bytes] = []
        self._waiting_bytes = 0

    def add(self, lines: bytes) -> None:
        if self._waiting_bytes > _BYTES_AT_ONCE:
            self._read_waiting()
        self._waiting.append(lines)
        self._waiting_bytes += len(lines)

    def frame(self) -> pl.DataFrame:
        self._read_waiting()
        frames, self._frames = self._frames, []
        return pl.concat(frames, rechunk=True)

    def _read_waiting(self) -> None:
        lines, self._waiting, self._waiting_bytes = b"".join(self._waiting), [], 0
        frame = pl.read_csv(lines, has_header=False, schema=self._schema, null_values="null")
        if lines.find(b"\\") >= 0:
            frame = frame.with_columns(_unescaped(column) for column in frame if column.dtype == pl.String)
        self._frames.append(frame)


def _unescaped(texts: pl.Series) -> pl.Series:
    escaped = texts.filter(texts.str.contains("\\", literal=True)).unique()
    return texts.replace({text: msgspec.json.decode(f'"{text}"') for text in escaped}) if len(escaped) else texts

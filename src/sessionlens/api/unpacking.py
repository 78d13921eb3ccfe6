"""From packs of plain columns to tables."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count, repeat

import polars as pl

from sessionlens.api.packing import Pack
from sessionlens.ledger.tables import SCHEMAS, TIME, Tables


def unpacked(packs: Iterable[Pack]) -> Tables:
    unpackers: dict[str, _Unpacker] = {}
    for pack in packs:
        if pack.table not in unpackers:
            unpackers[pack.table] = _Unpacker(pack.table)
        unpackers[pack.table].add(pack)
    return Tables.of({table: unpacker.frame() for table, unpacker in unpackers.items()})


class _Unpacker:
    """One table so far."""

    def __init__(self, table: str) -> None:
        self._schema = SCHEMAS[table]
        self._varying: dict[str, list[pl.Series]] = defaultdict(list)
        self._steady: dict[str, list[object]] = defaultdict(list)
        self._runs = count()
        self._run_of_row: list[pl.Series] = []

    def add(self, pack: Pack) -> None:
        for name, values in pack.varying.items():
            self._varying[name].append(self._series(name, values))
        for name, values in pack.steady.items():
            self._steady[name] += values
        runs = (repeat(next(self._runs), length) for length in pack.run_lengths)
        self._run_of_row.append(pl.Series(list(chain.from_iterable(runs)), dtype=pl.UInt32))

    def frame(self) -> pl.DataFrame:
        varying = pl.DataFrame([pl.concat(self._varying.pop(name), rechunk=True) for name in list(self._varying)])
        run_of_row = pl.concat(self._run_of_row, rechunk=True)
        # A literal column takes no memory for as long as nothing changes it.
        steady = (
            pl.lit(values[0], self._schema[name]).alias(name)
            if values.count(values[0]) == len(values)
            else pl.lit(self._series(name, values)).gather(run_of_row)
            for name, values in self._steady.items()
        )
        times = [name for name in varying.columns if self._schema[name] == TIME]
        microseconds = (pl.col(times) * 1e6).round().cast(pl.Int64, strict=False)
        return varying.with_columns(microseconds.cast(TIME), *steady).select(*self._schema)

    def _series(self, name: str, values: list[object]) -> pl.Series:
        dtype = self._schema[name]
        return pl.Series(name, values, pl.Float64 if dtype == TIME else dtype)

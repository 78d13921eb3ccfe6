"""Facts as polars tables, whose schemas come from the structs in `model`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import NoneType
from typing import Any, Literal, NamedTuple, get_args, get_origin

import msgspec
import polars as pl

from sessionlens.model import TABLE_TYPES, Instant

TIME = pl.Datetime("us", "UTC")
_COLUMNS_AT_ONCE = 6
_DTYPES: dict[object, pl.DataType] = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    Instant: TIME,
}


def _dtype(annotation: Any) -> pl.DataType:
    if get_origin(annotation) is Literal:
        return pl.String()
    options = [option for option in get_args(annotation) if option is not NoneType]
    return _dtype(options[0]) if options else _DTYPES[annotation]


_FIELDS = {table: msgspec.structs.fields(struct) for table, struct in TABLE_TYPES.items()}
SCHEMAS: dict[str, dict[str, pl.DataType]] = {
    table: {"source": pl.String(), "file_id": pl.Int64(), **{field.name: _dtype(field.type) for field in fields}}
    for table, fields in _FIELDS.items()
}
"""Every row says which source it is from, and which file, by a number."""
_DEFAULTS = {
    table: {field.name: field.default for field in fields if not field.required} for table, fields in _FIELDS.items()
}
_EMPTY = {table: pl.LazyFrame(schema=schema) for table, schema in SCHEMAS.items()}


class Tables(NamedTuple):
    """The facts of any number of files. They are lazy, so a table that no command needs is never read."""

    requests: pl.LazyFrame
    events: pl.LazyFrame
    items: pl.LazyFrame
    sessions: pl.LazyFrame
    readings: pl.LazyFrame
    problems: pl.LazyFrame

    @classmethod
    def of(cls, frames: Mapping[str, pl.DataFrame | pl.LazyFrame]) -> "Tables":
        """From any of the tables, with any of their columns. The rest take the defaults of `model`."""
        return cls(*(completed(table, frames.get(table)) for table in cls._fields))

    @classmethod
    def of_request_frame(cls, requests: pl.DataFrame, source: str, file_id: int) -> "Tables":
        return cls.of({"requests": requests.with_columns(source=pl.lit(source), file_id=pl.lit(file_id, pl.Int64))})

    @classmethod
    def concat(cls, parts: Iterable["Tables"]) -> "Tables":
        by_table = list(zip(*parts, strict=True))
        return cls(*map(_stacked, cls._fields, by_table)) if by_table else cls.of({})

    def map(self, change: Callable[[pl.LazyFrame], pl.LazyFrame]) -> "Tables":
        return Tables(*map(change, self))

    def materialised(self) -> "Tables":
        """The same rows, computed once."""
        return Tables(*(frame.lazy() for frame in collected(*self)))

    def handed_over(self) -> "Tables":
        """The same tables for one reader of the requests, who can then free their memory."""
        held = [self.requests]
        return self._replace(requests=pl.defer(lambda: _in_one_piece(held.pop()), schema=held[0].collect_schema()))

    def rows_by_file(self) -> dict[int, int]:
        """How many requests and readings each file has, for the files that have any."""
        files = pl.concat([self.requests.select("file_id"), self.readings.select("file_id")])
        return dict(files.group_by("file_id").len().collect().iter_rows())


def collected(*tables: pl.LazyFrame) -> list[pl.DataFrame]:
    """The streaming engine would cut the tables into pieces, which every later step must then join again."""
    return pl.collect_all(tables, engine="in-memory")


def column_groups(names: Sequence[str]) -> list[Sequence[str]]:
    """A table is copied a few columns at a time, so that each copy takes the memory that the one before has freed."""
    return [names[at : at + _COLUMNS_AT_ONCE] for at in range(0, len(names), _COLUMNS_AT_ONCE)]


def _in_one_piece(table: pl.LazyFrame) -> pl.DataFrame:
    groups = column_groups(table.collect_schema().names())
    return pl.concat((collected(table.select(names))[0].rechunk() for names in groups), how="horizontal")


def _stacked(table: str, parts: Iterable[pl.LazyFrame]) -> pl.LazyFrame:
    """Stacking copies literal columns out, so a part that is known to be empty is left out."""
    return pl.concat([part for part in parts if part is not _EMPTY[table]] or [_EMPTY[table]], how="diagonal")


def completed(table: str, frame: pl.DataFrame | pl.LazyFrame | None) -> pl.LazyFrame:
    """A table with every column of its schema."""
    schema = SCHEMAS[table]
    if frame is None:
        return _EMPTY[table]
    present = set(frame.collect_schema().names())
    missing = [pl.lit(_DEFAULTS[table].get(name), schema[name]).alias(name) for name in schema if name not in present]
    return frame.lazy().with_columns(missing) if missing else frame.lazy()


def without_default_columns(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """A table without the columns that `completed` would restore. Most logs leave a third of them at their defaults."""
    defaults = {name: default for name, default in _DEFAULTS[table].items() if name in frame.columns}
    is_default = frame.select(pl.col(name).eq_missing(default).all() for name, default in defaults.items())
    return frame.drop(column.name for column in is_default if column.item())

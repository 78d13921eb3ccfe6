"""A table's values as the strings that people read, the same in text, Markdown and HTML."""

from collections.abc import Callable, Mapping
from typing import Any, Final

import polars as pl

from sessionlens import units
from sessionlens.render.plain import plain
from sessionlens.reports.document import Column, Table, Unit


def _rate(usd: float) -> str:
    whole, _, decimals = f"{usd:,.6f}".rstrip("0").partition(".")
    return f"${whole}.{decimals:0<2}"


_NUMBER_WRITERS: Final[Mapping[Unit, Callable[[float], str]]] = {
    "count": "{:,.0f}".format,
    "tokens": units.tokens,
    "dollars": units.dollars,
    "rate": _rate,
    "percent": units.percent,
    "share": units.percent,
    "ratio": units.ratio,
    "duration": units.duration,
}


def is_number(column: Column) -> bool:
    return column.unit in _NUMBER_WRITERS


def cells(table: Table, column: Column) -> list[str]:
    """One string for each row."""
    values = table.rows[column.name]
    if values.dtype == pl.Datetime:
        values = values.dt.to_string("%H:%M" if column.unit == "clock" else _dated_format(values))
    elif values.dtype == pl.List:
        values = values.cast(pl.List(pl.String)).list.join(", ")
    elif values.dtype.is_float():
        values = values.replace([float("inf"), float("-inf")], None).fill_nan(None)
    listed = values.to_list()
    written = {value: cell(value, column) for value in set(listed)}
    return [written[value] for value in listed]


def total_cell(table: Table, column: Column) -> str:
    """The column's part of the closing row, which may be empty."""
    return cell(table.total[column.name], column) if table.total and column.name in table.total else ""


def cell(value: Any, column: Column) -> str:
    if value is None:
        return units.UNKNOWN
    if isinstance(value, bool):
        return "yes" if value else "no"
    if is_number(column) and not isinstance(value, str):
        return _NUMBER_WRITERS[column.unit](value)
    return plain(str(value))


def _dated_format(times: pl.Series) -> str:
    return "%d %b %H:%M" if times.drop_nulls().dt.year().n_unique() <= 1 else "%Y-%m-%d %H:%M"

"""What a page and a notebook's display share: the templates, and tables made ready for them."""

from dataclasses import dataclass
from functools import cache

import jinja2
import polars as pl

from sessionlens.render.cells import cells, is_number, total_cell
from sessionlens.render.plain import plain, plain_lines
from sessionlens.reports.document import Column, Table


@dataclass(frozen=True)
class Cell:
    text: str
    rank: int | None
    """Its place in the column's order, by value and not by how the value is written."""
    link: str | None
    share: float | None


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sessionlens.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "lines": plain_lines, "rows": _rows}
    environment.globals |= {"total_cell": total_cell, "is_number": is_number}
    return environment


def _rows(table: Table, limit: int) -> list[tuple[Cell, ...]]:
    first = Table(table.title, table.rows.head(limit), table.columns)
    return list(zip(*(_column(first, column) for column in table.columns), strict=True))


def _column(table: Table, column: Column) -> list[Cell]:
    values, nothing = table.rows[column.name], [None] * table.rows.height
    texts = cells(table, column)
    order = values if values.dtype.is_numeric() or values.dtype.is_temporal() else pl.Series(texts).str.to_lowercase()
    ranks = order.rank("dense").set(values.is_null(), None)
    links = table.rows[column.link] if column.link else nothing
    shares = values.cast(pl.Float64).fill_nan(None).clip(0, 1) if column.unit == "share" else nothing
    return [Cell(*parts) for parts in zip(texts, ranks, links, shares, strict=True)]

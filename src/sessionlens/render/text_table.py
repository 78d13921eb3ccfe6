"""A table as plain, unboxed lines that fit the terminal.

rich measures and wraps the cells, but its `Table` takes minutes over 100,000 rows and cuts numbers to fit. Here each
distinct cell of a column is laid out once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Final

from rich.cells import cell_len, set_cell_size

from sessionlens.render.bars import share_bar
from sessionlens.render.cells import cells, is_number, total_cell
from sessionlens.render.plain import plain
from sessionlens.render.terminal import Terminal
from sessionlens.reports.document import Column, Table

_GAP: Final = "  "
_BAR_WIDTH: Final = 10
_READABLE_WIDTHS: Final = {"text": 30, "name": 22}
"""Optional columns go before one of these is squeezed further."""
_NARROWEST: Final = 8


@dataclass(eq=False)
class _Strip:
    """One column from top to bottom: its label, its cells and its total."""

    column: Column
    texts: list[str]
    width: int
    is_blank: bool
    """It holds nothing but zeros and unknowns."""

    @property
    def readable_width(self) -> int:
        return min(self.width, _READABLE_WIDTHS.get(self.column.unit, self.width))


def table_lines(table: Table, terminal: Terminal) -> Iterator[str]:
    strips = _drop_optional([_strip(table, column) for column in table.columns], terminal.width)
    shares = [strip for strip in strips if strip.column.unit == "share"]
    bar_room = len(shares) * (len(_GAP) + _BAR_WIDTH)
    has_bars = _readable_width(strips) + bar_room <= terminal.width
    _squeeze(strips, terminal.width - has_bars * bar_room)

    columns = []
    for strip in strips:
        columns.append(_lay_out(strip, terminal))
        if has_bars and strip.column.unit == "share":
            columns.append(_bars(table, strip.column, terminal))
    blanks = [" " * cell_len(column[0][0]) for column in columns]
    header, *rows, total = (_join(row, blanks) for row in zip(*columns, strict=True))

    yield from (terminal.paint(line, "dim") for line in header)
    yield from (line for row in rows for line in row)
    if table.total:
        yield from (terminal.paint(line, "bold") for line in total)


def _strip(table: Table, column: Column) -> _Strip:
    texts = [plain(column.label), *cells(table, column), total_cell(table, column)]
    values = table.rows[column.name].drop_nulls()
    is_blank = values.is_empty() or (values.dtype.is_numeric() and (values == 0).all())
    return _Strip(column, texts, max(map(cell_len, set(texts))), is_blank)


def _readable_width(strips: Sequence[_Strip]) -> int:
    return sum(strip.readable_width + len(_GAP) for strip in strips) - len(_GAP)


def _drop_optional(strips: list[_Strip], width: int) -> list[_Strip]:
    for strip in sorted(strips, key=lambda strip: strip.is_blank)[::-1]:
        if strip.column.optional and _readable_width(strips) > width:
            strips.remove(strip)
    return strips


def _squeeze(strips: Sequence[_Strip], width: int) -> None:
    """Narrow the widest columns of words until the table fits. Numbers and times keep every character."""
    words = [strip for strip in strips if strip.column.unit in _READABLE_WIDTHS]
    for strip in words:
        strip.width = min(strip.width, max(width, _NARROWEST))
    for _ in range(sum(strip.width + len(_GAP) for strip in strips) - len(_GAP) - width):
        if roomy := [strip for strip in words if strip.width > _NARROWEST]:
            max(roomy, key=lambda strip: strip.width / _READABLE_WIDTHS[strip.column.unit]).width -= 1


def _lay_out(strip: _Strip, terminal: Terminal) -> list[list[str]]:
    """Each cell's lines, padded to the column's width."""

    def lines(text: str) -> list[str]:
        if is_number(strip.column):
            return [" " * (strip.width - cell_len(text)) + text]
        parts = terminal.wrap(text, strip.width) if strip.column.unit == "text" else [_cut(text, strip.width)]
        return [set_cell_size(part, strip.width) for part in parts]

    laid_out = {text: lines(text) for text in set(strip.texts)}
    return [laid_out[text] for text in strip.texts]


def _cut(name: str, width: int) -> str:
    if cell_len(name) <= width:
        return name
    if "/" in name and " " not in name:  # the end of a path tells more than its start
        return "…" + set_cell_size(name[::-1], width - 1)[::-1]
    return set_cell_size(name, width - 1).rstrip() + "…"


def _bars(table: Table, column: Column, terminal: Terminal) -> list[list[str]]:
    bars = ["", *(share_bar(share, _BAR_WIDTH) for share in table.rows[column.name]), ""]
    return [[terminal.paint(bar, "blue") + " " * (_BAR_WIDTH - len(bar))] for bar in bars]


def _join(row: Sequence[list[str]], blanks: Sequence[str]) -> list[str]:
    first, *others = zip_longest(*row)
    filled = ([part or blank for part, blank in zip(parts, blanks, strict=True)] for parts in others)
    return [_GAP.join(parts).rstrip() for parts in (first, *filled)]

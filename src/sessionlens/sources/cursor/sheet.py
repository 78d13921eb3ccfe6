"""An export as a table of text cells, and a record of the cells that cannot be used."""

import csv
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from sessionlens.errors import UnreadableError
from sessionlens.model import Problem
from sessionlens.sources.cursor.header import COUNT_FIELDS, Header, find_header
from sessionlens.sources.lines import HEAD_BYTES, read_head

REMEDY = "download it from Cursor again"
_MOST_NAMED_LINES = 1000
_MOST_LINES_IN_A_ROW = 200
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_NOT_UTF8 = "is a Cursor export, but not in UTF-8; save it as CSV UTF-8"
_FEW_VALUED = ("user", "kind", "model", "cost", "cost_to_you")


class Sheet:
    """The rows under the header, with a `line` column and one column for each field that the layout has.

    The cells are text, but for counts that are all plain integers.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.problems: list[Problem] = []
        self._rejected: list[pl.Series] = []
        self.header = _checked(find_header(read_head(path)))
        self._places = {field: place for place, field in enumerate(self.header.fields) if field}
        cells = self._all_at_once()
        cells = self._without_filler(self._line_by_line() if cells is None else cells)
        self.cells = cells.cast({field: pl.Categorical for field in _FEW_VALUED if field in cells})
        distinct = self.cells.select(pl.col(pl.Categorical).unique().drop_nulls().implode())
        self.distinct: dict[str, pl.Series] = {column.name: column[0] for column in distinct}
        """The values of each column that has only a few."""

    def reject(self, field: str, is_wrong: pl.Series, why: str) -> None:
        """Leave out the rows where a cell is wrong, and name the cell."""
        wrong = self.cells.select("line", field).filter(is_wrong).cast({field: pl.String})
        if wrong.is_empty():
            return
        for earlier in self._rejected:
            wrong = wrong.filter(~pl.col("line").is_in(earlier.implode()))
        self._rejected.append(wrong["line"])
        for line, text in wrong.head(_MOST_NAMED_LINES).iter_rows():
            self._damaged(line, f"has {self.cell(field, text)}, which {why}")
        if wrong.height > _MOST_NAMED_LINES:
            self.note(f"has {wrong.height - _MOST_NAMED_LINES:,} more lines like that, which were left out too")

    def without_rejected(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(~pl.col("line").is_in(pl.concat(self._rejected).implode())) if self._rejected else rows

    def note(self, message: str, line: int | None = None) -> None:
        self.problems.append(Problem(str(self._path), "note", message, line))

    def cell(self, field: str, text: str | None) -> str:
        """A cell as a message names it."""
        return f"{repr(text[:40]) if text else 'nothing'} under {self.header.title_of(field)}"

    def _damaged(self, line: int, message: str) -> None:
        self.problems.append(Problem(str(self._path), "damaged", f"{message}; the row was left out", line))

    def _all_at_once(self) -> pl.DataFrame | None:
        """None if a line is malformed, since polars then neither reads the others nor says which it is."""
        if not self._ends_with_a_whole_row():
            return None
        for count in (pl.Int64, pl.String):
            # Every column is read: asked for only some, polars does not notice a row whose cells have shifted.
            schema = {
                field or f"column {place}": count if field in COUNT_FIELDS else pl.String
                for place, field in enumerate(self.header.fields)
            }
            with suppress(pl.exceptions.PolarsError):
                cells = pl.read_csv(
                    self._path,
                    glob=False,
                    has_header=False,
                    separator=self.header.separator,
                    skip_lines=self.header.line,
                    schema=schema,
                )
                return cells.select(list(self._places)).with_row_index("line", self.header.line + 1)
        return None

    def _ends_with_a_whole_row(self) -> bool:
        with self._path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - HEAD_BYTES))
            tail = file.read()
        last_line = tail.rpartition(b"\n")[2].decode(errors="replace")
        try:
            row = next(csv.reader([last_line], delimiter=self.header.separator, strict=True))
        except csv.Error:
            return False
        return not row or len(row) >= len(self.header.titles)

    def _line_by_line(self) -> pl.DataFrame:
        width, rows = len(self.header.titles), []
        for line, row, is_ended in self._records():
            if any(row[width:]) or (len(row) < width and not is_ended):
                self._damaged(line, f"has {len(row)} cells where the header has {width}")
                continue
            cells = self._wanted(row)
            if _UNDECODED_BYTE.search("".join(cells)):
                raise UnreadableError(_NOT_UTF8)
            rows.append((line, *cells))
        return pl.DataFrame(rows, schema={"line": pl.UInt32, **dict.fromkeys(self._places, pl.String)}, orient="row")

    def _records(self) -> Iterator[tuple[int, list[str], bool]]:
        """Each row's first line, its cells, and whether a line end follows. A stray quotation mark costs one line."""
        with self._path.open(encoding="utf-8", errors="surrogateescape") as file:
            lines = file.readlines()
        taken = self.header.line
        while taken < len(lines):
            line = taken + 1
            ahead = (lines[place] for place in range(taken, min(taken + _MOST_LINES_IN_A_ROW, len(lines))))
            reader = csv.reader(ahead, delimiter=self.header.separator, strict=True, skipinitialspace=True)
            try:
                row = next(reader)
            except csv.Error:
                row = None
            if row is None or (reader.line_num > 1 and self._has_swallowed_rows(row)):
                self._damaged(line, "has a quotation mark that is out of place or never closed")
                taken = line
                continue
            taken += reader.line_num
            if "".join(row).strip():
                yield line, row, lines[taken - 1].endswith("\n")

    def _has_swallowed_rows(self, row: list[str]) -> bool:
        """Whether a row of several lines is the work of two stray marks. Only an added column can hold such text."""
        return any(row[len(self.header.titles) :]) or any("\n" in cell.strip() for cell in self._wanted(row))

    def _wanted(self, row: list[str]) -> list[str]:
        return [row[place] if place < len(row) else "" for place in self._places.values()]

    def _without_filler(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Without empty rows, rows of totals, and the header again where two exports were pasted together."""
        has_no_digit = ~pl.col("date").str.contains(r"\d").fill_null(False)
        model = pl.col("model").str.strip_chars().str.to_lowercase().fill_null("")
        suspects = cells.filter(~pl.col("date").str.starts_with("2").fill_null(False))
        filler = suspects.filter(has_no_digit & model.is_in(["", "model"]))["line"]
        return cells.filter(~pl.col("line").is_in(filler.implode())) if len(filler) else cells


def _checked(header: Header | None) -> Header:
    if header is None:
        raise UnreadableError(_NOT_UTF8)
    fields = [field for field in header.fields if field]
    for field in ("date", "model"):
        if field not in fields:
            raise UnreadableError(f"is a Cursor export without its {field.title()} column; {REMEDY}")
    for field in fields:
        if fields.count(field) > 1:
            raise UnreadableError(f"has two columns like {header.title_of(field)}; remove the one that is not Cursor's")
    return header

"""A report is a document made of blocks. It is written once, and `render` gives it every format.

Every string in a document is plain text. Escaping is the renderer's job.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import polars as pl

Unit = Literal[
    "text",  # wraps when the table is too wide
    "name",  # a short label that is cut rather than wrapped
    "count",
    "tokens",
    "dollars",
    "rate",  # dollars per million tokens, with every digit
    "percent",  # a share of one
    "share",  # the same, with a bar
    "ratio",
    "duration",  # seconds
    "time",  # shown in the column's own zone, with the date unless all rows fall on one day
]


@dataclass(frozen=True)
class Column:
    """How one column of a frame is shown."""

    name: str
    label: str
    unit: Unit = "name"
    optional: bool = False
    """It is left out where the table would not fit, the rightmost such column first."""
    link: str | None = None
    """Another column, which holds the anchor of the `Detail` that each cell leads to."""


@dataclass(frozen=True)
class Table:
    title: str | None
    rows: pl.DataFrame
    columns: Sequence[Column]
    total: Mapping[str, object] | None = None
    """A closing row, by column name."""
    note: str | None = None


@dataclass(frozen=True)
class Metric:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Headline:
    """The answer, first. A page sets the metrics as cards; text formats show the sentences alone."""

    sentences: Sequence[str]
    metrics: Sequence[Metric] = ()


@dataclass(frozen=True)
class Paragraph:
    text: str
    title: str | None = None
    is_warning: bool = False


@dataclass(frozen=True)
class Step:
    lead: str
    detail: str = ""
    command: str | None = None
    """A setting or command to copy, which is never wrapped."""


@dataclass(frozen=True)
class Steps:
    """A numbered list of things to do."""

    title: str
    steps: Sequence[Step]


@dataclass(frozen=True)
class Sparkline:
    """One line of bars, for formats without charts. The renderer fits the values to its width and keeps every mark."""

    label: str
    values: Sequence[float]
    marked: Sequence[bool] = ()
    legend: str = ""


@dataclass(frozen=True)
class Chart:
    """A figure, drawn only on a page: the function `render.figures.<figure>` called with `arguments`."""

    figure: str
    arguments: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Detail:
    """A further document inside a page, reached by a link. Other formats never build it."""

    anchor: str
    build: Callable[[], "Document"]


@dataclass(frozen=True)
class Notes:
    """What the figures leave out, in small print."""

    lines: Sequence[str]


Block: TypeAlias = Headline | Paragraph | Table | Steps | Sparkline | Chart | Detail | Notes
Deferred: TypeAlias = Callable[[], Sequence[Block]]
"""Blocks that take work to build, which formats that hold only data never do."""


@dataclass(frozen=True)
class Document:
    title: str
    parts: Sequence[Block | Deferred]
    rows: pl.DataFrame
    """The report as one table: its CSV and Parquet, and its JSON unless there is a `summary`."""
    subtitle: str = ""
    summary: Mapping[str, object] | None = None
    """The report as a JSON object. A frame in it becomes an array of row objects, and a function its result."""

    @cached_property
    def blocks(self) -> Sequence[Block]:
        return [block for part in self.parts for block in (part() if callable(part) else [part])]

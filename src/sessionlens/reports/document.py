"""A report is a document made of blocks. It is written once, and `render` gives it every format.

Every string in a document is plain text. Escaping is the renderer's job.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, TypeAlias

import polars as pl
from msgspec import Struct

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
    "time",  # shown in the column's own zone, with its date
    "clock",  # the same without the date
]


class Column(Struct, frozen=True):
    """How one column of a frame is shown."""

    name: str
    label: str
    unit: Unit = "name"
    optional: bool = False
    """It is left out where the table would not fit: first such columns that hold only zeros, then the rightmost."""
    link: str | None = None
    """Another column, which holds the anchor of the `Detail` that each cell leads to."""


class Table(Struct, frozen=True):
    title: str | None
    rows: pl.DataFrame
    columns: Sequence[Column]
    total: Mapping[str, object] | None = None
    """A closing row, by column name."""
    note: str | None = None


class Metric(Struct, frozen=True):
    label: str
    value: str
    note: str = ""


class Headline(Struct, frozen=True):
    """The answer, first. Text formats show the sentences; a page sets any metrics as cards in their place."""

    sentences: Sequence[str]
    metrics: Sequence[Metric] = ()
    captions: Sequence[str] = ()
    """What the sentences say and the cards do not, for a page to set under them."""


class Paragraph(Struct, frozen=True):
    text: str
    title: str | None = None
    is_warning: bool = False
    is_in_list: bool = False
    """It is one of several short findings, which plain text sets without blank lines between them."""


class Step(Struct, frozen=True):
    lead: str
    detail: str = ""
    command: str | None = None
    """A setting or command to copy, which is never wrapped."""


class Steps(Struct, frozen=True):
    """A numbered list of things to do."""

    title: str
    steps: Sequence[Step]


class Sparkline(Struct, frozen=True):
    """One line of bars, for formats without charts. The renderer fits the values to its width and keeps every mark."""

    label: str
    values: Sequence[float]
    marked: Sequence[bool] = ()
    legend: str = ""


class Chart(Struct, frozen=True):
    """A figure, drawn only on a page: the function `render.figures.<figure>` called with `arguments`."""

    figure: str
    arguments: Mapping[str, object] = {}


class Detail(Struct, frozen=True):
    """A further document inside a page, reached by a link. Other formats never build it."""

    anchor: str
    build: Callable[[], "Document"]


class Notes(Struct, frozen=True):
    """What the figures leave out, in small print."""

    lines: Sequence[str]


Block: TypeAlias = Headline | Paragraph | Table | Steps | Sparkline | Chart | Detail | Notes
Deferred: TypeAlias = Callable[[], Sequence[Block]]
"""Blocks that take work to build, which formats that hold only data never do."""


class Abridged(Struct, frozen=True):
    """Blocks with a shorter form for plain text, where a report should fit a screen."""

    whole: Deferred
    short: Deferred


Part: TypeAlias = Block | Deferred | Abridged


class Document(Struct, frozen=True, dict=True):
    title: str
    parts: Sequence[Part]
    rows: pl.DataFrame
    """The report as one table: its CSV and Parquet, and its JSON unless there is a `summary`."""
    subtitle: str = ""
    summary: Mapping[str, object] | None = None
    """The report as a JSON object. A frame in it becomes an array of row objects, and a function its result."""

    @cached_property
    def blocks(self) -> Sequence[Block]:
        return list(self._built(is_short=False))

    @cached_property
    def short_blocks(self) -> Sequence[Block]:
        return list(self._built(is_short=True))

    def _built(self, is_short: bool) -> Iterator[Block]:
        for part in self.parts:
            chosen = (part.short if is_short else part.whole) if isinstance(part, Abridged) else part
            yield from chosen() if callable(chosen) else [chosen]

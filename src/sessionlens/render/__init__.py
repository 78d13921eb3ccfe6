"""A document as text, Markdown, HTML, JSON, CSV or Parquet.

Each format is a module with a `write` function, imported on first use so that no command pays for another's libraries.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Final, Literal, get_args

from sessionlens.errors import UsageError

if TYPE_CHECKING:
    from sessionlens.reports.document import Document

Format = Literal["text", "markdown", "html", "json", "csv", "parquet"]

FORMAT_BY_SUFFIX: Final[dict[str, Format]] = {
    ".txt": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
    ".csv": "csv",
    ".parquet": "parquet",
}


def render(document: Document, format: Format, *, width: int = 80, colour: bool = False) -> bytes:
    """The content of a file in that format, in UTF-8 unless it is Parquet. `width` and `colour` apply to text."""
    if format not in get_args(Format):
        raise UsageError(f"{format!r} is not a format. Use one of: {', '.join(get_args(Format))}.")
    options = {"width": width, "colour": colour} if format == "text" else {}
    content: bytes = import_module(f"{__name__}.{format}").write(document, **options)
    return content

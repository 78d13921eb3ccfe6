"""A document as GitHub-flavoured Markdown, to paste into a chat or an issue."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Final

from sessionlens.render.bars import spark
from sessionlens.render.cells import cells, is_number, total_cell
from sessionlens.render.plain import plain, plain_lines
from sessionlens.reports.document import Block, Document, Headline, Notes, Paragraph, Sparkline, Steps, Table

# Only what would be read as markup is escaped, because some chats show the backslashes.
_MARKUP: Final = re.compile(
    r"""
      [\\`*\[\]|~]
    | (?<![^\W_])_ | _(?![^\W_])       # emphasis, which cannot start inside a word
    | \$(?![\d.])                      # mathematics
    | &(?=\#?\w+;)                     # an entity
    | :(?=//) | (?<=www)\. | @         # a link or a mention
    | ^[#>+=-] | (?<=\s)\#(?=\#*$)     # a heading, a quotation or a list
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER: Final = re.compile(r"^(\d+)([.)] )")
_TAG_START: Final = re.compile(r"<(?![$\d])")
_SPARKLINE_WIDTH: Final = 60


def write(document: Document) -> bytes:
    parts = [f"# {_escape(document.title)}", _escape(document.subtitle)]
    parts += [part for block in document.blocks for part in _block(block)]
    return ("\n\n".join(filter(None, parts)) + "\n").encode()


def _escape(text: str | None) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", plain(text or "").strip())
    return _TAG_START.sub("&lt;", _LIST_NUMBER.sub(r"\1\\\2", escaped))


def _block(block: Block) -> Iterator[str]:
    match block:
        case Headline():
            yield _bullets(block.sentences)
        case Paragraph():
            yield _heading(block.title)
            yield ("> **Warning:** " if block.is_warning else "") + _escape(block.text)
        case Table():
            yield _heading(block.title)
            yield "\n".join(_table(block)) if block.rows.height else "None."
            yield _escape(block.note)
        case Steps() if block.steps:
            yield _heading(block.title)
            yield "\n".join(_steps(block))
        case Sparkline() if len(block.values):
            yield f"{_escape(block.label)} `{spark(block, _SPARKLINE_WIDTH)}` {_escape(block.legend)}".strip()
        case Notes() if block.lines:
            yield "---"
            yield _bullets(block.lines)


def _heading(title: str | None) -> str:
    return f"## {_escape(title)}" if title else ""


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_escape(line)}" for line in lines)


def _table(table: Table) -> Iterator[str]:
    escape = cache(_escape)
    yield _row(escape(column.label) for column in table.columns)
    yield _row("---:" if is_number(column) else "---" for column in table.columns)
    yield from map(_row, zip(*(map(escape, cells(table, column)) for column in table.columns), strict=True))
    if table.total:
        totals = (escape(total_cell(table, column)) for column in table.columns)
        yield _row(f"**{text}**" if text else "" for text in totals)


def _row(texts: Iterable[str]) -> str:
    return f"| {' | '.join(texts)} |"


def _steps(block: Steps) -> Iterator[str]:
    for number, step in enumerate(block.steps, start=1):
        marker = f"{number}. "
        yield f"{marker}**{_escape(step.lead)}** {_escape(step.detail)}".rstrip()
        if step.command:
            fence = "`" * max(3, step.command.count("`") + 1)
            yield from ((" " * len(marker) + line).rstrip() for line in (fence, *plain_lines(step.command), fence))

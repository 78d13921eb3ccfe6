"""A document for the terminal. Colour only stresses what the words and the layout already say."""

import re
from collections.abc import Iterator
from typing import Final

from rich.cells import cell_len

from sessionlens.render.bars import MARK, spark
from sessionlens.render.plain import plain, plain_lines
from sessionlens.render.terminal import Terminal
from sessionlens.render.text_table import table_lines
from sessionlens.reports.document import Block, Document, Headline, Notes, Paragraph, Sparkline, Step, Steps, Table

_DOLLARS: Final = re.compile(r"\$[\d,]*\d(?:\.\d+)?")
_DATE: Final = re.compile(r"\b\d\d? (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b(?: \d{4})?(?:,? \d\d:\d\d)?")
_GLUE: Final = "\ufdd0"
"""A noncharacter that stands for a space while a line is wrapped: rich breaks even at a no-break space."""
_FEWEST_BARS: Final = 30
_BETWEEN_FACTS: Final = " · "


def write(document: Document, *, width: int, colour: bool) -> bytes:
    terminal = Terminal(width, colour)
    lines = [*_prose(document.title, terminal, "bold"), *_prose(document.subtitle, terminal, "dim")]
    previous = None
    for block in document.short_blocks:
        if own := list(_block(block, terminal)):
            lines += own if _continues(previous, block) or not lines else ["", *own]
            previous = block
    return ("\n".join(lines) + "\n").encode()


def _continues(previous: Block | None, block: Block) -> bool:
    """Whether a block needs no blank line before it: a report should fit a screen."""
    match previous, block:
        case (Headline(), Sparkline()) | (Steps(), Paragraph(title=None, is_warning=False)):
            return True
        case Paragraph(is_in_list=True), Paragraph(is_in_list=True):
            return True
    return False


def _block(block: Block, terminal: Terminal) -> Iterator[str]:
    match block:
        case Headline():
            for sentence in block.sentences:
                yield from (_stress_dollars(line, terminal) for line in _prose(sentence, terminal))
        case Paragraph():
            yield from _prose(block.title, terminal, "bold")
            yield from _prose(block.text, terminal, "yellow" if block.is_warning else "none")
        case Table():
            yield from _prose(block.title, terminal, "bold")
            yield from table_lines(block, terminal) if block.rows.height else ["None."]
            yield from _prose(block.note, terminal, "dim")
        case Steps() if block.steps:
            yield from _steps(block, terminal)
        case Sparkline() if len(block.values):
            yield from _sparkline(block, terminal)
        case Notes():
            for line in block.lines:
                yield from _prose(line, terminal, "dim")


def _prose(text: str | None, terminal: Terminal, style: str = "none", indent: int = 0) -> list[str]:
    width = terminal.width - indent
    glued = _DATE.sub(lambda date: date[0].replace(" ", _GLUE), plain(text or ""))
    lines = [line for run in _runs(glued, width) for line in terminal.wrap(run, width)] if glued else []
    return [" " * indent + terminal.paint(line.replace(_GLUE, " "), style) for line in lines]


def _runs(text: str, width: int) -> list[str]:
    """A list of facts, such as a title, breaks between its facts rather than inside one."""
    runs: list[str] = []
    for fact in text.split(_BETWEEN_FACTS):
        if runs and cell_len(joined := runs[-1] + _BETWEEN_FACTS + fact) <= width:
            runs[-1] = joined
        else:
            runs.append(fact)
    return runs


def _stress_dollars(line: str, terminal: Terminal) -> str:
    return _DOLLARS.sub(lambda amount: terminal.paint(amount[0], "bold"), line)


def _steps(block: Steps, terminal: Terminal) -> Iterator[str]:
    yield from _prose(block.title, terminal, "bold")
    indent = len(f"{len(block.steps)}. ")
    for number, step in enumerate(block.steps, start=1):
        lead = "\n".join(_prose(step.lead, terminal, indent=indent))
        yield _stress_dollars(f"{number}.".ljust(indent) + lead[indent:], terminal)
        yield from _instructions(step, terminal, indent)


def _instructions(step: Step, terminal: Terminal, indent: int) -> list[str]:
    """A step's detail and command. A short command follows the colon that leads to it."""
    detail = _prose(step.detail, terminal, indent=indent)
    command = plain_lines(step.command) if step.command else []
    if step.detail.endswith(":") and len(command) == 1 and cell_len(f"{detail[-1]} {command[0]}") <= terminal.width:
        return [*detail[:-1], f"{detail[-1]} {terminal.paint(command[0], 'cyan')}"]
    return [*detail, *((" " * indent + terminal.paint(line, "cyan")).rstrip() for line in command)]


def _sparkline(block: Sparkline, terminal: Terminal) -> Iterator[str]:
    label, legend = plain(block.label), plain(block.legend)
    room = terminal.width - cell_len(label) - 2
    room_beside_legend = room - cell_len(legend) - 2
    is_one_line = bool(legend) and room_beside_legend >= min(len(block.values), _FEWEST_BARS)
    runs = spark(block, max(room_beside_legend if is_one_line else room, 1)).split(MARK)
    bars = terminal.paint(MARK, "bold red").join(terminal.paint(run, "blue") for run in runs)
    if is_one_line:
        yield f"{label}  {bars}  {terminal.paint(legend, 'dim')}"
    else:
        yield f"{label}  {bars}"
        yield from _prose(legend, terminal, "dim")

"""What goes to stderr: notices, problems with files, and progress."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

_PROBLEMS_SHOWN = 5
_QUIET_SECONDS = 1.0
_QUIET_BYTES = 10**9


def notice(message: str) -> None:
    """Print to stderr. A message may quote a log or a file's name, so nothing unprintable is passed on."""
    printable = "".join(char if char.isprintable() or char == "\n" else "?" for char in message)
    print(printable, file=sys.stderr)


class NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


def name_problems(problems: pl.DataFrame, all_of_them: bool) -> None:
    shown = problems if all_of_them else problems.head(_PROBLEMS_SHOWN)
    for path, line, message in shown.select("path", "line", "message").iter_rows():
        notice(f"{path}{f', line {line},' if line else ''} {message}.")
    if hidden := problems.height - shown.height:
        notice(f"And {hidden:,} more such notices; --verbose shows them all.")


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """A callback that shows a bar on a terminal, once a run has proved long."""
    if not sys.stderr.isatty():
        yield None
        return
    began = time.monotonic()
    bar = None
    with ExitStack() as stack:

        def update(done: int, total: int) -> None:
            nonlocal bar
            is_long = time.monotonic() - began > _QUIET_SECONDS or total > _QUIET_BYTES
            if bar is None and is_long and done < total:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task("Reading logs", total=total)
            if bar:
                bar.update(bar.task_ids[0], completed=done)

        yield update

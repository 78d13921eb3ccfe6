"""One run at a time changes the ledger. The others wait, and then find its work done."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

_LONGEST_WAIT_SECONDS = 120
_RETRY_SECONDS = 0.1


@contextmanager
def locked(folder: Path) -> Iterator[str | None]:
    """Hold the folder's lock. Yields None, or else the reason why the folder can only be read.

    SQLite's file lock works on every system, and ends with the process however that ends.
    """
    with ExitStack() as stack:
        try:
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            (folder / "lock").touch(mode=0o600)
            _acquire(stack.enter_context(closing(sqlite3.connect(folder / "lock", timeout=_RETRY_SECONDS))))
            obstacle = None
        except OSError as error:
            obstacle = error.strerror or str(error)
        except sqlite3.Error as error:
            obstacle = str(error)
        yield obstacle


def _acquire(connection: sqlite3.Connection) -> None:
    # Short waits in a loop, because SQLite's own wait does not yield to Ctrl-C.
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise

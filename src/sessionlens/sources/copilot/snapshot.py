"""Reads a SQLite database that its owner may be writing, without taking a lock or leaving a file beside it.

Even a read-only connection creates `-shm` and `-wal` files, and fails where it cannot. An immutable one creates nothing
but overlooks the write-ahead log, which may hold every row. So a database with such a log is read from a private copy.
"""

import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar
from urllib.parse import quote

from sessionlens.errors import UnreadableError

Answer = TypeVar("Answer")

_ATTEMPTS = 20
_PAUSE_SECONDS = 0.02
_WAL_HEADER_BYTES = 32


def query(path: Path, wal: Path | None, ask: Callable[[sqlite3.Connection], Answer]) -> Answer:
    """Ask the database as it stood at one moment, with what its write-ahead log holds if that is given."""
    for _ in range(_ATTEMPTS):
        before = _state(path, wal)
        try:
            if wal and before[-1]:
                with TemporaryDirectory(prefix="sessionlens-") as folder:
                    copy = shutil.copyfile(path, Path(folder, "copy.db"))
                    shutil.copyfile(wal, f"{copy}-wal")
                    if _state(path, wal) == before:
                        return _ask(copy, "mode=rw", ask)
            else:
                answer = _ask(path, "immutable=1", ask)
                if _state(path, wal) == before:
                    return answer
        except (sqlite3.DatabaseError, FileNotFoundError):
            if _state(path, wal) == before:
                raise
        time.sleep(_PAUSE_SECONDS)
    raise UnreadableError("kept changing while it was read; try again in a moment")


def _ask(path: Path, how: str, ask: Callable[[sqlite3.Connection], Answer]) -> Answer:
    with closing(sqlite3.connect(f"file:{quote(bytes(path))}?{how}", uri=True)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        return ask(database)


def _state(path: Path, wal: Path | None) -> tuple[int, int, bytes]:
    """What a checkpoint changes. The log may grow meanwhile: SQLite drops a transaction copied in part."""
    status, header = path.stat(), b""
    if wal:
        with suppress(FileNotFoundError), wal.open("rb") as file:
            header = file.read(_WAL_HEADER_BYTES)
    return status.st_size, status.st_mtime_ns, header

"""The ledger's folder: a few immutable Parquet parts, of which the newest that lists a file has all its rows.

A change is one new part, which appears whole or not at all. Parts that it absorbed are deleted afterwards; if that is
cut short, they are merely outranked. Each part's name holds its number and its checksum.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

import msgspec

from sessionlens.errors import UnreadableError
from sessionlens.ledger.entries import Entry

if TYPE_CHECKING:
    from sessionlens.ledger.parquet import Manifest
    from sessionlens.ledger.tables import Tables

_PART_NAME = re.compile(r"(\d{8})-([0-9a-f]{8})\.parquet")
_SMALL_PART_BYTES = 128 << 10
_log = logging.getLogger("sessionlens")


class Part(NamedTuple):
    path: Path
    content: bytes
    """Kept, so that another run may replace the file meanwhile."""
    manifest: Manifest
    entries: list[Entry]


class Store:
    """The ledger as it was when opened. Hold `ledger.lock` from opening it to the last `write`."""

    def __init__(self, folder: Path) -> None:
        """Raises `NewerFormatError` if any part is from a later release, and then has changed nothing."""
        self.folder = folder
        self._parts: list[Part] = []
        self._last_number = 0
        damaged = []
        for path in sorted(folder.glob("*.parquet")):
            if name := _PART_NAME.fullmatch(path.name):
                self._last_number = int(name[1])
                if part := _read_part(path, checksum=int(name[2], 16)):
                    self._parts.append(part)
                else:
                    damaged.append(path)
        for path in damaged:
            _set_aside(path)
        self.entries = {entry.file_id: entry for part in self._parts for entry in part.entries}

    @property
    def is_new(self) -> bool:
        return not self._last_number

    @property
    def size(self) -> int:
        return sum(len(part.content) for part in self._parts)

    @property
    def damaged_parts(self) -> list[Path]:
        return sorted(self.folder.glob("*.damaged"))

    def erase(self) -> None:
        """Delete every part. The oldest goes first, so that an interruption brings back no outdated rows."""
        for path in (*(part.path for part in self._parts), *self.damaged_parts, *self.folder.glob(".*.partial")):
            path.unlink()

    def tables(self, file_ids: Collection[int]) -> Tables:
        """The rows of some of the files."""
        from sessionlens.ledger.parquet import decode
        from sessionlens.ledger.tables import Tables

        parts = []
        for part in self._parts:
            if wanted := [entry.file_id for entry in self._current(part) if entry.file_id in file_ids]:
                parts.append(decode(part.content, part.manifest, wanted if len(wanted) < len(part.entries) else None))
        return Tables.concat(parts)

    def with_history(self, present: Tables, gone: Collection[int]) -> Tables:
        """Add the rows of files that are gone."""
        from sessionlens.ledger.retention import as_history

        if not gone:
            return present
        outdated = [file_id for file_id in gone if self.entries[file_id].is_outdated]
        return present.concat([present, as_history(self.tables(gone), outdated, present)])

    def with_earlier_rows(self, entries: Sequence[Entry], fresh: Tables) -> Tables:
        """Freshly parsed rows, with what is kept of their files' earlier ones."""
        from sessionlens.ledger.retention import merged

        earlier = [(entry, old) for entry in entries if (old := self.entries.get(entry.file_id))]
        if not earlier:
            return fresh
        reparsed = [entry.file_id for entry, old in earlier if old.parser_version != entry.parser_version]
        measured = [entry.file_id for entry, _ in earlier if entry.has_items]
        stored = self.tables({entry.file_id for entry, _ in earlier}).materialised()
        return merged(stored, fresh, reparsed, measured).materialised()

    def write(self, entries: Sequence[Entry], tables: Tables, replace_all: bool = False) -> None:
        """Store these files' rows in place of their earlier ones, or of everything. Raises `OSError`."""
        import polars as pl

        from sessionlens.ledger import parquet
        from sessionlens.ledger.tables import Tables, collected, without_default_columns

        failed = set(tables.problems.filter(pl.col("kind") == "unreadable").collect()["file_id"])
        for entry in entries:
            if entry.file_id in failed:
                entry.signature = ""
        absorbed = self._parts if replace_all else self._worth_absorbing(len(entries))
        replaced = {entry.file_id for entry in entries}
        current = () if replace_all else (entry for part in absorbed for entry in self._current(part))
        carried = [entry for entry in current if entry.file_id not in replaced]
        merged = Tables.concat([self.tables({entry.file_id for entry in carried}), tables])
        by_table = zip(Tables._fields, collected(*merged), strict=True)
        frames = {table: without_default_columns(table, frame) for table, frame in by_table}
        content = parquet.encode(frames, "ledger", [*carried, *entries])
        path = self.folder / f"{self._last_number + 1:08}-{crc32(content):08x}.parquet"
        parquet.write_whole(path, content, mode=0o600)
        for leftover in (*(part.path for part in absorbed), *self.folder.glob(".*.partial")):
            leftover.unlink(missing_ok=True)

    def _current(self, part: Part) -> Iterable[Entry]:
        return (entry for entry in part.entries if self.entries[entry.file_id] is entry)

    def _worth_absorbing(self, new_files: int) -> list[Part]:
        """The newest parts, while they are small or list no more current files than the new part has gathered.

        So there are few parts, a rerun rewrites little, and a part that is mostly outdated does not stay for long.
        """
        absorbed = []
        for part in reversed(self._parts):
            current = sum(1 for _ in self._current(part))
            if len(part.content) > _SMALL_PART_BYTES and current > 2 * new_files:
                break
            absorbed.append(part)
            new_files += current
        return absorbed


def _read_part(path: Path, checksum: int) -> Part | None:
    """A part, or None if it is damaged."""
    from sessionlens.ledger import parquet

    content = path.read_bytes()
    try:
        manifest = parquet.read_manifest(content)
    except parquet.NewerFormatError as error:
        raise parquet.NewerFormatError(f"{path} {error}") from None
    except UnreadableError:
        return None
    if crc32(content) != checksum:
        return None
    return Part(path, content, manifest, msgspec.json.decode(manifest.about, type=list[Entry]))


def _set_aside(path: Path) -> None:
    try:
        kept = f"set aside as {path.rename(path.with_suffix('.damaged'))}"
    except OSError:
        kept = f"passed over: {path}"
    _log.warning(
        "A damaged part of the ledger was %s. Logs that still exist are read again; to get back the history of "
        "deleted ones, restore the part from a backup.",
        kept,
    )

"""From paths, or the usual folders and the ledger, to candidate rows."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sessionlens import places
from sessionlens.api.finding import EXPORT, Finder, Found, unreadable
from sessionlens.api.parsing import Progress, parse
from sessionlens.api.worker import Job, as_columns
from sessionlens.errors import UnreadableError
from sessionlens.ledger.entries import Entry, file_id
from sessionlens.ledger.lock import locked
from sessionlens.ledger.store import Store
from sessionlens.settings import Settings
from sessionlens.sources import SOURCES
from sessionlens.sources.source import Facts

if TYPE_CHECKING:
    from sessionlens.ledger.tables import Tables

_log = logging.getLogger("sessionlens")


def usual_places(settings: Settings, sources: Iterable[str]) -> list[Path]:
    """Where logs are looked for when no path is given."""
    own = [folder for source in sources for folder in SOURCES[source].usual_folders()]
    return list(dict.fromkeys(path.expanduser().absolute() for path in (*own, *map(Path, settings.folders))))


class Gatherer:
    """One load's search for facts."""

    def __init__(self, with_items: bool, progress: Progress | None = None) -> None:
        self._with_items = with_items
        self._progress = progress
        self._finder = Finder()
        self._exports: list[str] = []

    def from_paths(self, paths: Sequence[Path]) -> Tables:
        """Exactly these files and folders. The ledger is neither read nor written."""
        return self._with_the_rest(self._parse(self._jobs(self._finder.named(paths))))

    def from_usual(self, folders: Sequence[Path], sources: Sequence[str], use_ledger: bool) -> Tables:
        """The user's own logs, and with the ledger those of these sources that have since been deleted."""
        files = [found for folder in folders for found in self._finder.under(folder)]
        if use_ledger and (files or places.ledger_folder().is_dir()):
            with locked(places.ledger_folder()) as obstacle:
                try:
                    store = Store(places.ledger_folder())
                except (OSError, UnreadableError) as error:
                    _log.warning("The ledger was left alone, so deleted logs are not counted: %s.", error)
                else:
                    return self._with_the_rest(self._through(store, files, sources, obstacle))
        return self._with_the_rest(self._parse(self._jobs((found, self._finder.kind(found)) for found in files)))

    def _through(self, store: Store, files: list[Found], sources: Sequence[str], obstacle: str | None) -> Tables:
        """Parse what is new or changed, store it, and take the rest from the ledger."""
        stored = {entry.path: entry for entry in store.entries.values()}
        unchanged, changed = set(), []
        for found in files:
            entry = stored.pop(found.path, None)
            if entry and self._is_current(entry, found):
                unchanged.add(entry.file_id)
            elif kind := self._finder.kind(found):
                changed.append((found, kind))
            elif entry:
                unchanged.add(entry.file_id)  # emptied or unreadable for now: what it held still counts
        # A file that exists outside today's folders, as under another CLAUDE_CONFIG_DIR, is not history.
        gone = {entry.file_id for entry in stored.values() if entry.source in sources and entry.is_gone}
        entries = [self._entry(found, kind) for found, kind in changed if kind != EXPORT]
        fresh = self._parse(self._jobs(changed))
        if entries:
            fresh = _stored(store, entries, fresh, obstacle)
        return fresh.concat([fresh, store.tables(unchanged), store.history(gone)])

    def _is_current(self, entry: Entry, found: Found) -> bool:
        return (
            entry.source in SOURCES
            and entry.parser_version == SOURCES[entry.source].parser_version
            and (entry.has_items or not self._with_items)
            and entry.signature == _signature(found, entry.source)
        )

    def _entry(self, found: Found, source: str) -> Entry:
        version = SOURCES[source].parser_version
        return Entry(file_id(found.path), found.path, source, version, _signature(found, source), self._with_items)

    def _jobs(self, logs: Iterable[tuple[Found, str | None]]) -> list[Job]:
        jobs = []
        for found, kind in logs:
            if kind == EXPORT:
                self._exports.append(found.path)
            elif kind:
                jobs.append(Job(found.path, kind, found.size, file_id(found.path)))
        return jobs

    def _parse(self, jobs: list[Job]) -> Tables:
        return parse(jobs, self._with_items, self._progress)

    def _with_the_rest(self, parsed: Tables) -> Tables:
        """Add the exports that were found, and the problems met in finding files."""
        from sessionlens.ledger.export import read_export

        parts, problems = [parsed], self._finder.problems
        for path in self._exports:
            try:
                parts.append(read_export(Path(path), file_id(path)))
            except (OSError, UnreadableError) as error:
                problems.append(unreadable(path, error))
        if problems:
            parts.append(parsed.from_columns(as_columns([(Job("", "", 0, 0), Facts(problems=problems))])))
        return parsed.concat(parts)


def _stored(store: Store, entries: list[Entry], fresh: Tables, obstacle: str | None) -> Tables:
    """Store fresh rows with what is kept of their files' earlier ones, and return both."""
    import polars as pl

    from sessionlens.ledger.retention import merged

    earlier = {entry.file_id: old for entry in entries if (old := store.entries.get(entry.file_id))}
    if earlier:
        versions = {entry.file_id: entry.parser_version for entry in entries}
        reparsed = [number for number, old in earlier.items() if old.parser_version != versions[number]]
        fresh = merged(store.tables(earlier), fresh, reparsed)
    fresh = fresh.materialised()
    failed = set(fresh.problems.filter(pl.col("kind") == "unreadable").collect()["file_id"])
    for entry in entries:
        if entry.file_id in failed:
            entry.signature = ""
    try:
        if not obstacle:
            store.write(entries, fresh)
    except OSError as error:
        obstacle = error.strerror or str(error)
    if obstacle:
        _log.warning("The ledger in %s cannot be written (%s), so this run adds nothing to it.", store.folder, obstacle)
    elif store.is_new:
        _log.warning(
            "sessionlens now keeps a ledger of counts, with no message text, in %s. It makes reruns fast and "
            "outlives deleted logs. See `sessionlens history`; --no-ledger turns it off.",
            store.folder,
        )
    return fresh


def _signature(found: Found, source: str) -> str:
    signature = f"{found.size}@{found.modified_ns}"
    for sidecar in SOURCES[source].sidecars(found.path):
        with suppress(OSError):
            status = Path(sidecar).stat()
            signature += f" {status.st_size}@{status.st_mtime_ns}"
    return signature

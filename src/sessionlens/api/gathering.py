"""From paths, or the usual folders and the ledger, to candidate rows."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from sessionlens import places
from sessionlens.api.finding import EXPORT, Finder, Found, unreadable
from sessionlens.api.packing import packs
from sessionlens.api.parsing import Progress, parse
from sessionlens.api.worker import Job
from sessionlens.errors import UnreadableError
from sessionlens.ledger.entries import Entry, file_id
from sessionlens.ledger.lock import locked
from sessionlens.ledger.store import Store
from sessionlens.model import valid_text
from sessionlens.settings import Settings
from sessionlens.sources import SOURCES
from sessionlens.sources.source import Facts

if TYPE_CHECKING:
    from sessionlens.ledger.export import About
    from sessionlens.ledger.tables import Tables

_log = logging.getLogger("sessionlens")


def usual_places(settings: Settings, sources: Iterable[str]) -> list[Path]:
    """Where logs are looked for when no path is given."""
    own = [folder for source in sources for folder in SOURCES[source].usual_folders()]
    return list(dict.fromkeys(path.expanduser().absolute() for path in (*own, *map(Path, settings.folders))))


class Gatherer(ExitStack):
    """One load's search for facts. The ledger is written while the caller goes on, until it leaves the context."""

    def __init__(self, with_items: bool, progress: Progress | None = None) -> None:
        super().__init__()
        self._with_items = with_items
        self._progress = progress
        self._finder = Finder()
        self._export_paths: list[str] = []
        self.exports: list[About] = []
        """What the exports that were read say of themselves."""

    def from_paths(self, paths: Sequence[Path]) -> Tables:
        """Exactly these files and folders. The ledger is neither read nor written."""
        logs = dict(self._finder.named(paths))
        return self._with_the_rest(self._parse(list(logs), logs.get)[0])

    def from_usual(self, folders: Sequence[Path], sources: Sequence[str], use_ledger: bool) -> Tables:
        """The user's own logs, and with the ledger those of these sources that have since been deleted."""
        files = [found for folder in folders for found in self._finder.under(folder)]
        if use_ledger and (files or places.ledger_folder().is_dir()):
            obstacle = self.enter_context(locked(places.ledger_folder()))
            try:
                store = Store(places.ledger_folder())
            except (OSError, UnreadableError) as error:
                _log.warning("The ledger was left alone, so deleted logs are not counted: %s.", error)
            else:
                return self._with_the_rest(self._through(store, files, sources, obstacle))
        return self._with_the_rest(self._parse(files, self._finder.kind)[0])

    def _through(self, store: Store, files: list[Found], sources: Sequence[str], obstacle: str | None) -> Tables:
        """Parse what is new or changed, store it, and take the rest from the ledger."""
        stored = dict(store.entries)
        present, changed = set(), []
        for found in files:
            if entry := stored.pop(file_id(found.path), None):
                present.add(entry.file_id)
            if not (entry and self._is_current(entry, found)):
                changed.append(found)
        # A file that exists outside today's folders, as under another CLAUDE_CONFIG_DIR, is not history.
        gone = {entry.file_id for entry in stored.values() if entry.source in sources and entry.is_gone}
        fresh, entries = self._parse(changed, self._finder.kind)
        # A file that is emptied or unreadable for now gets no new entry, so what it held still counts.
        unchanged = present - {entry.file_id for entry in entries}
        if entries:
            fresh = store.with_earlier_rows(entries, fresh)
            writer = Thread(target=_write, args=(store, entries, fresh, obstacle))
            writer.start()
            self.callback(writer.join)
        return store.with_history(fresh.concat([fresh, store.tables(unchanged)]), gone)

    def _is_current(self, entry: Entry, found: Found) -> bool:
        return (
            not entry.is_outdated
            and (entry.has_items or not self._with_items)
            and entry.signature == _signature(found, entry.source)
        )

    def _parse(self, files: list[Found], kind_of: Callable[[Found], str | None]) -> tuple[Tables, list[Entry]]:
        """The facts of the logs among these files, and what the ledger should remember of each. Exports are put by."""
        entries = []

        def jobs() -> Iterator[Job]:
            for found in sorted(files, key=lambda found: -found.size):
                if (kind := kind_of(found)) == EXPORT:
                    self._export_paths.append(found.path)
                elif kind:
                    number, version = file_id(found.path), SOURCES[kind].parser_version
                    signature = _signature(found, kind)
                    entries.append(Entry(number, valid_text(found.path), kind, version, signature, self._with_items))
                    yield Job(found.path, kind, found.size, number)

        return parse(jobs(), sum(found.size for found in files), self._with_items, self._progress), entries

    def _with_the_rest(self, parsed: Tables) -> Tables:
        """Add the exports that were found, and the problems met in finding files."""
        from sessionlens.api.unpacking import unpacked
        from sessionlens.ledger.export import ExportFile
        from sessionlens.ledger.tables import Tables

        parts, problems = [], self._finder.problems
        for path in sorted(self._export_paths):
            try:
                export = ExportFile.open(Path(path))
                parts.append(export.tables(file_id(path)))
                self.exports.append(export.about)
            except (OSError, UnreadableError) as error:
                problems.append(unreadable(path, error))
        exported = Tables.concat(parts)
        if parts:
            # Now, or each of what may be thousands of small files would be opened for each group of columns.
            exported = exported._replace(requests=exported.requests.collect().lazy())
        return Tables.concat([parsed, exported, unpacked(packs(Facts(problems=problems), "", 0))])


def _write(store: Store, entries: list[Entry], fresh: Tables, obstacle: str | None) -> None:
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


def _signature(found: Found, source: str) -> str:
    signature = f"{found.size}@{found.modified_ns}"
    for sidecar in SOURCES[source].sidecars(found.path):
        with suppress(OSError):
            status = Path(sidecar).stat()
            signature += f" {status.st_size}@{status.st_mtime_ns}"
    return signature

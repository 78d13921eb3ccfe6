"""The ledger as the user's history: what it keeps, and forgetting."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from sessionlens import places
from sessionlens.api.billing import bill_of
from sessionlens.api.gathering import Gatherer
from sessionlens.api.selection import Selection
from sessionlens.errors import SessionlensError, UnreadableError
from sessionlens.ledger.lock import locked
from sessionlens.ledger.retention import without
from sessionlens.ledger.store import Store
from sessionlens.reports.document import Document
from sessionlens.reports.history import history_report
from sessionlens.settings import read_settings


def describe_history() -> Document:
    """What the ledger keeps, where, and how large it is. No log is read."""
    with _opened(to_write=False) as store:
        gone = {entry.file_id for entry in store.entries.values() if entry.is_gone}
        bill = bill_of(store.with_history(store.tables(store.entries.keys() - gone), gone), read_settings())
        return history_report(bill, store.folder, store.size, store.damaged_parts)


def forget(since: str | None, until: str | None, projects: Sequence[str], confirm: Callable[[int], bool]) -> int:
    """Remove a period, some projects or, with neither, everything. Returns how many requests were removed.

    `confirm` gets that number first. It is asked while the ledger is free, so that a question holds up no other run.
    """
    is_everything = not (since or until or projects)
    with _opened(to_write=False) as store:
        count = _selected(store, since, until, projects).bill.requests.height
    if not (count or is_everything) or not confirm(count):
        return 0
    # The status line's readings move into the ledger first, to be forgotten or kept by the same rule.
    with Gatherer(with_items=False) as gatherer:
        gatherer.from_usual([places.readings_file()], (), use_ledger=not is_everything)
    with _opened(to_write=True) as store:
        if is_everything:
            store.erase()
        else:
            _remove(store, _selected(store, since, until, projects), by_project=bool(projects))
        places.readings_file().unlink(missing_ok=True)
    return count


def _selected(store: Store, since: str | None, until: str | None, projects: Sequence[str]) -> Selection:
    everything = Selection(bill_of(store.tables(store.entries), read_settings()))
    return everything.where(since=since, until=until, project=projects)


def _remove(store: Store, selection: Selection, by_project: bool) -> None:
    bill = selection.bill
    is_forgotten_reading = bill.period.condition(bill.timezone)
    if by_project:
        is_forgotten_reading &= pl.col("session_id").is_in(bill.requests["session_id"].unique().implode())
    before = store.tables(store.entries).materialised()
    after = without(before, bill.requests, is_forgotten_reading).materialised()
    rows_before, rows_after = before.rows_by_file(), after.rows_by_file()
    entries = [entry for entry in store.entries.values() if entry.file_id in rows_after]
    for entry in entries:
        if rows_after[entry.file_id] != rows_before[entry.file_id]:
            entry.signature = ""  # the ledger no longer holds all that the file shows
    store.write(entries, after, replace_all=True)


@contextmanager
def _opened(to_write: bool) -> Iterator[Store]:
    folder = places.ledger_folder()
    try:
        if not folder.is_dir():
            yield Store(folder)
            return
        with locked(folder) as obstacle:
            if obstacle and to_write:
                raise OSError(obstacle)
            yield Store(folder)
    except (OSError, UnreadableError) as error:
        raise SessionlensError(f"The ledger in {folder} was left as it is: {error}.") from error

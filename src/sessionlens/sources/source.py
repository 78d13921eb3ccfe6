"""What a source is: a reader of one agent's files, and the data that later steps need about that agent."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from sessionlens.model import Event, Item, Problem, Reading, Request, Session
from sessionlens.sources.playbook import Playbook

if TYPE_CHECKING:
    import polars as pl


class Facts(Struct):
    """Everything that one file yields, copies of other files' requests included."""

    requests: list[Request] = []
    events: list[Event] = []
    items: list[Item] = []
    sessions: list[Session] = []
    readings: list[Reading] = []
    problems: list[Problem] = []
    request_frame: pl.DataFrame | None = None
    """In place of `requests`, from a tabular source. Columns that it lacks take the defaults of `Request`."""

    def skip_undated(self, path: Path) -> None:
        """Own up to a request that cannot be placed in time, and so cannot be priced."""
        self.problems.append(Problem(str(path), "damaged", "holds a request with no timestamp"))


class Source(Struct, frozen=True, kw_only=True):
    """One agent. Its quirks stop here: later steps read this data and never branch on its name."""

    name: str
    title: str
    parser_version: int
    """Raise it when `read` yields other facts for the same file, so that the ledger reads the file again."""
    suffixes: tuple[str, ...]
    """Endings of the names that its files usually have. A file's kind is still told from its content."""
    usual_folders: Callable[[], Iterable[Path]]
    """Folders and files that are read when no path is given. They need not exist."""
    recognises: Callable[[bytes], bool]
    """Whether a file that opens with these bytes, after any decompression, is this source's."""
    read: Callable[[Path, bool], Facts]
    """Read a file, with its context items if the flag is set. Raises `UnreadableError` or `OSError`."""
    companions: Callable[[Path], Iterable[Path]] = lambda _: ()
    """Files and folders that come with a file that the user names, such as its subagents."""
    sidecars: Callable[[str], Iterable[str]] = lambda _: ()
    """Other files that `read` consults for this path. When one changes, the path is read again."""
    ignored_names: tuple[str, ...] = ()
    """Files and folders among its logs that are no logs, and are passed over without a word."""
    is_tabular: bool = False
    """It reads with polars, so it runs in the main process and yields `request_frame`."""
    fingerprints: Callable[[pl.DataFrame], pl.Series] | None = None
    """What the ids of these turns rest on apart from their time and model; null where that is nothing."""
    caveat: str = ""
    """What its logs leave out, said once under a report."""
    limit_readings: str = ""
    """A sentence on how to get readings of its subscription's limits, where there is a way."""
    typical_spend: str = ""
    """A sentence on what its maker says an active day costs, for the weekly review."""
    remedies: Mapping[str, str] = {}
    """By cause of a miss, this agent's own command or setting, in place of the general remedy."""
    playbook: Playbook = Playbook()
    """Its exact settings and commands for each piece of advice."""


def unquoted(head: bytes) -> bytes:
    """A file's opening, up to any line of a Claude Code transcript, which may quote every other agent's log."""
    return head.partition(b'"parentUuid"')[0]


def unnamed_session(start: datetime | None) -> str:
    """The id of a session whose log states none. A file's name would change with a move, and could be private."""
    return f"session-{start:%Y%m%dT%H%M%S%f}" if start else "session-0"


def reader(module: str) -> Callable[[Path, bool], Facts]:
    """The `read` of a module that is imported on first use. Every run lists all sources, and few read them all."""
    return lambda path, with_items: import_module(module).read(path, with_items)

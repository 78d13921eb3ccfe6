"""GitHub Copilot: the CLI's session store, event logs and OpenTelemetry files, and Chat's debug logs in VS Code.

The logged input includes cache reads and writes. The CLI may log one call in all three of its files, and only the store
and the events hold a compaction. Fields named `cost` are multipliers of premium requests, never dollars.
"""

from collections.abc import Callable
from pathlib import Path

from sessionlens.sources.copilot import debug_log, events, locations, spans, store
from sessionlens.sources.lines import read_head
from sessionlens.sources.source import Facts, Source

_FORMATS: tuple[tuple[Callable[[bytes], bool], Callable[[Path, bool], Facts]], ...] = (
    (store.recognises, store.read),
    (debug_log.recognises, debug_log.read),
    (events.recognises, events.read),
    (spans.recognises, spans.read),
)


def _reader(head: bytes) -> Callable[[Path, bool], Facts] | None:
    own_part = head.partition(b'"parentUuid"')[0]  # a Claude Code transcript may quote any of these formats
    return next((read for recognises, read in _FORMATS if recognises(own_part)), None)


def _read(path: Path, with_items: bool) -> Facts:
    read = _reader(read_head(path))
    return read(path, with_items) if read else Facts()


SOURCE = Source(
    name="copilot",
    title="Copilot",
    parser_version=1,
    suffixes=(".jsonl", locations.STORE_NAME),
    usual_folders=locations.usual_folders,
    recognises=lambda head: _reader(head) is not None,
    read=_read,
    companions=locations.other_debug_logs,
    sidecars=lambda path: () if path.endswith(".jsonl") else (store.wal_of(path),),
    # The editor's own database holds the user's login, so it is never opened.
    ignored_names=("state.vscdb", "state.vscdb.backup", "chatSessions"),
    caveat="Where Copilot logs AI credits, they are the cost, at $0.01 each; a plan's allowance may cover them.",
    remedies={
        "ttl_expired": "Run /compact before a long break, or start the next task with /new.",
        "model_switch": "Choose the model with /model before the first prompt, or right after /new.",
        "effort_change": "Choose the reasoning effort with /model before the first prompt.",
        "resume": "Leave a long session running, and do not resume it under another model than it started with.",
    },
)

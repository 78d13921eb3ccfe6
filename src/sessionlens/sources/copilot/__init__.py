"""GitHub Copilot: the CLI's session store, event logs and OpenTelemetry files, and Chat's debug logs in VS Code.

The logged input includes cache reads and writes. The CLI may log one call in all three of its files, and only the store
and the events hold a compaction. Fields named `cost` are multipliers of premium requests, never dollars.
"""

import re
from pathlib import Path

from sessionlens.sources.copilot import locations
from sessionlens.sources.copilot.playbook import PLAYBOOK
from sessionlens.sources.lines import read_head
from sessionlens.sources.source import Facts, Source, reader, unquoted

_DEBUG_KEYS = tuple(re.compile(rb'"%b"\s*:' % key) for key in (b"ts", b"sid", b"type", b"(?:spanId|attrs)"))
_EVENT = re.compile(rb'"type"\s*:\s*"(?:session|user|assistant|tool)\.[a-z_]+"')
_SPAN = re.compile(rb'"type"\s*:\s*"(?:span|metric)"')


def _format(head: bytes) -> str | None:
    """The name of the module that reads a file with this opening."""
    # Any SQLite file may be the store: its tables may be named far into it, or only in its write-ahead log.
    if head.startswith(b"SQLite format 3\0"):
        return "store"
    head = unquoted(head)
    if all(key.search(head) for key in _DEBUG_KEYS):
        return "debug_log"
    if b'"data"' in head and _EVENT.search(head):
        return "events"
    return "spans" if (b"copilot" in head or b"gen_ai." in head) and _SPAN.search(head) else None


def _read(path: Path, with_items: bool) -> Facts:
    module = _format(read_head(path))
    return reader(f"{__name__}.{module}")(path, with_items) if module else Facts()


SOURCE = Source(
    name="copilot",
    title="Copilot",
    parser_version=3,
    suffixes=(".jsonl", locations.STORE_NAME),
    usual_folders=locations.usual_folders,
    recognises=lambda head: _format(head) is not None,
    read=_read,
    companions=locations.other_debug_logs,
    sidecars=lambda path: () if path.endswith(".jsonl") else (locations.wal_of(path),),
    # The editor's own database holds the user's login, so it is never opened.
    ignored_names=("state.vscdb", "state.vscdb.backup", "chatSessions"),
    caveat="Where Copilot logs AI credits, they are the cost, at $0.01 each; a plan's allowance may cover them.",
    remedies={
        "ttl_expired": "Run /compact before a long break, or start the next task with /new.",
        "model_switch": "Choose the model with /model before the first prompt, or right after /new.",
        "effort_change": "Choose the reasoning effort with /model before the first prompt.",
        "resume": "Leave a long session running, and do not resume it under another model than it started with.",
    },
    playbook=PLAYBOOK,
)

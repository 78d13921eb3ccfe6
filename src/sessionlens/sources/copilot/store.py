"""The CLI's `session-store.db`: one row for each call, of every session."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sessionlens.errors import UnreadableError
from sessionlens.model import Problem
from sessionlens.sources.copilot.calls import (
    Calls,
    Milliseconds,
    NanoCredits,
    cli_usage,
    make_subagent,
    project_of,
    request_of,
)
from sessionlens.sources.copilot.locations import STORE_NAME, wal_of
from sessionlens.sources.lines import Count
from sessionlens.sources.repository import repository_folder
from sessionlens.sources.source import Facts

if TYPE_CHECKING:
    from sqlite3 import Connection

_USAGE_TABLE = "assistant_usage_events"
_Row = dict[str, object]


class _Call(msgspec.Struct, gc=False):
    session_id: str
    created_at: datetime
    model: str | None = None
    agent_id: str | None = None
    parent_tool_call_id: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    total_nano_aiu: NanoCredits | None = None
    duration_ms: Milliseconds | None = None
    initiator: str | None = None
    reasoning_effort: str | None = None
    cwd: str | None = None
    repository: str | None = None
    branch: str | None = None

    @property
    def end(self) -> float:
        """SQLite's own default stamp has no zone, and is UTC."""
        return self.created_at.replace(tzinfo=self.created_at.tzinfo or UTC).timestamp()


def read(path: Path, with_items: bool) -> Facts:
    calls = Calls(path)
    logged = []
    for row in _rows(path):
        try:
            logged.append(msgspec.convert(row, _Call, strict=False))
        except msgspec.ValidationError as error:
            calls.facts.problems.append(Problem(str(path), "damaged", f"has a call with an impossible value ({error})"))
    for call in sorted(logged, key=lambda call: call.end):
        usage = cli_usage(
            call.input_tokens,
            call.output_tokens,
            call.cache_read_tokens,
            call.cache_write_tokens,
            call.total_nano_aiu,
            call.duration_ms,
        )
        request = request_of(usage, call.session_id, call.model, call.end)
        if call.agent_id or call.initiator == "sub-agent":
            make_subagent(request, call.agent_id or call.parent_tool_call_id or "")
        request.role = "compaction" if call.initiator == "compaction" else "conversation"
        request.opens_turn, request.effort = call.initiator == "user", call.reasoning_effort
        request.folder, request.branch = repository_folder(call.cwd), call.branch
        request.project = project_of(call.repository)
        request.is_copy = True  # the events also show what happened between calls
        calls.add(request, usage)
        if request.role == "compaction":
            calls.compacted(request.thread_id, request.time)
    return calls.facts


def _rows(path: Path) -> list[_Row]:
    """No rows from another program's database, or from a store that is older than its table of calls."""
    import sqlite3

    from sessionlens.sources.copilot.snapshot import query

    try:
        # Another program's database is told without its write-ahead log, so that it is never copied.
        if (
            path.name != STORE_NAME
            and (tables := query(path, None, _tables))
            and not tables & {_USAGE_TABLE, "sessions"}
        ):
            return []
        return query(path, Path(wal_of(str(path))), _calls)
    except sqlite3.Error as error:
        if Path(STORE_NAME).stem not in path.name:
            return []
        raise UnreadableError(f"is a damaged database ({error}); copy it again, with its -wal file") from error


def _tables(database: Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _calls(database: Connection) -> list[_Row]:
    calls = _select(database, _USAGE_TABLE, _Call.__struct_fields__)
    if not calls:
        return []
    places = {row.get("id"): row for row in _select(database, "sessions", ("id", "cwd", "repository", "branch"))}
    return [places.get(row.get("session_id"), {}) | row for row in calls]


def _select(database: Connection, table: str, wanted: tuple[str, ...]) -> list[_Row]:
    """Those of the wanted columns that this version has. No other is read, since some hold the user's prompts."""
    present = [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})") if name in wanted]
    rows = database.execute(f"SELECT {', '.join(present)} FROM {table} ORDER BY rowid") if present else ()
    return [dict(zip(present, row, strict=True)) for row in rows]

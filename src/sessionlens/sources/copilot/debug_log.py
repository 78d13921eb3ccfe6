"""Copilot Chat's agent debug log in VS Code. It gives no count of cache writes, so those stay inside the input.

This reader follows the format's published description, and has not been run on a real file.
"""

import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Meta, Struct, field

from sessionlens.model import Event
from sessionlens.sources.copilot.calls import (
    Calls,
    Milliseconds,
    NanoCredits,
    Usage,
    digest_id,
    make_subagent,
    request_of,
)
from sessionlens.sources.copilot.locations import is_in_its_place
from sessionlens.sources.lines import LATEST_INSTANT, Count, JsonLines
from sessionlens.sources.repository import repository_folder
from sessionlens.sources.source import Facts, unnamed_session

_SIDE_LOGS = {"runSubagent": None, "title": "title"}
"""By the start of a file's name, the type of agent whose log it is."""


class _Attributes(Struct, rename="camel", gc=False):
    model: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cached_tokens: Count | None = None
    copilot_usage_nano_aiu: NanoCredits | None = None
    debug_name: str | None = None
    system_prompt_file: str | None = None
    tools_file: str | None = None

    @property
    def is_summary(self) -> bool:
        return (self.debug_name or "").startswith("summarizeConversationHistory")


class _Line(Struct, rename="camel", gc=False):
    type: str | None = None
    ts: Annotated[float, Meta(ge=0, le=LATEST_INSTANT * 1000)] | None = None
    dur: Milliseconds | None = None
    sid: str | None = None
    name: str = ""
    span_id: str | None = None
    parent_span_id: str | None = None
    attrs: _Attributes = field(default_factory=_Attributes)


class _Workspace(Struct):
    folder: str


_LINES = JsonLines(_Line)


def read(path: Path, with_items: bool) -> Facts:
    calls = Calls(path)
    path = path.absolute()
    lines = (line for batch in _LINES.read(path, calls.facts.problems) for line in batch)
    logged = {(line.sid, line.span_id, line.ts): line for line in lines if _is_billed_call(line)}.values()
    conversation = _conversations_name(list(logged))
    is_in_place, folder = is_in_its_place(path), _workspace_folder(path)
    kind = path.name.partition("-")[0]
    is_side_log = kind in _SIDE_LOGS or (is_in_place and not kind.startswith("main"))
    # Some builds leave out a count of zero, and the earliest have no count of reads at all.
    unstated_reads = 0 if any(line.attrs.cached_tokens is not None for line in logged) else None
    first_ms = min((line.ts for line in logged if line.ts is not None), default=0)
    began = datetime.fromtimestamp(first_ms / 1000, UTC)
    latest: dict[str, _Line] = {}
    for line in sorted(logged, key=lambda line: line.ts or 0):
        if line.ts is None:
            calls.facts.skip_undated(path)
            continue
        about = line.attrs
        session_id = path.parent.name if is_in_place else line.sid or unnamed_session(began)
        model = about.model or line.name.partition("chat:")[2] or None
        reads = unstated_reads if about.cached_tokens is None else about.cached_tokens
        usage = Usage(about.input_tokens, about.output_tokens, reads, 0, about.copilot_usage_nano_aiu, line.dur)
        request = request_of(usage, session_id, model, (line.ts + (line.dur or 0)) / 1000)
        request.request_id, request.folder = digest_id(line.sid, line.span_id, line.ts), folder
        request.writes_are_unlogged = True
        if is_side_log:
            make_subagent(request, f"{kind}-{first_ms:.0f}", _SIDE_LOGS.get(kind))
        if about.is_summary:
            calls.compacted(request.thread_id, request.time)
            request.role = "compaction"
            make_subagent(request, "summary", "summary")  # it may go to another model, which is no switch
        elif not is_side_log and about.debug_name and about.debug_name != conversation:
            make_subagent(request, about.debug_name, about.debug_name)
        previous = latest.get(request.thread_id)
        request.opens_turn = previous is None or previous.parent_span_id != line.parent_span_id
        calls.add(request, usage)
        if previous:
            calls.facts.events.extend(_changes(request.request_id, previous.attrs, about))
        latest[request.thread_id] = line
    return calls.facts


def _is_billed_call(line: _Line) -> bool:
    about = line.attrs
    return line.type == "llm_request" and bool(
        about.input_tokens or about.output_tokens or about.copilot_usage_nano_aiu
    )


def _conversations_name(calls: list[_Line]) -> str | None:
    """The `debugName` that sent the most. Calls under other names have prompts of their own, and are no switches."""
    sent: Counter[str | None] = Counter()
    for call in calls:
        if not call.attrs.is_summary:
            sent[call.attrs.debug_name] += call.attrs.input_tokens or 0
    return max(sent, key=sent.__getitem__, default=None)


def _changes(request_id: str, before: _Attributes, now: _Attributes) -> list[Event]:
    events = []
    if before.tools_file and now.tools_file and before.tools_file != now.tools_file:
        events.append(Event(request_id, "logged_tools", "the log holds a new list"))
    if before.system_prompt_file and now.system_prompt_file and before.system_prompt_file != now.system_prompt_file:
        events.append(Event(request_id, "logged_system", "the log holds a new one"))
    return events


def _workspace_folder(log: Path) -> str | None:
    """The folder that the window had open, which VS Code notes at the top of the workspace's storage."""
    with suppress(OSError, IndexError, ValueError, msgspec.MsgspecError):
        workspace = msgspec.json.decode((log.parents[3] / "workspace.json").read_bytes(), type=_Workspace)
        return repository_folder(re.sub(r"^/(?=\w:)", "", unquote(urlsplit(workspace.folder).path)))
    return None

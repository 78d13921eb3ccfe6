"""Walks a rollout once, and yields one request for each call, however many times it was logged."""

from datetime import datetime
from pathlib import Path

from sessionlens.model import Billing, Event, Instant, Request, Session, Sign
from sessionlens.sources.codex.content import Meter, is_summary_of
from sessionlens.sources.codex.identity import Identity, thread_in_name
from sessionlens.sources.codex.readings import readings_of, refusal
from sessionlens.sources.codex.records import Line, Payload, TokenInfo, Usage, WorldState
from sessionlens.sources.codex.tools import Tools
from sessionlens.sources.lines import JsonLines
from sessionlens.sources.repository import repository_folder
from sessionlens.sources.source import Facts, unnamed_session

_LINES = JsonLines(Line)
_TIERS = {None: "standard", "default": "standard", "auto": "standard", "priority": "fast"}
_REPLY_TYPES = {
    "reasoning",
    "function_call",
    "custom_tool_call",
    "web_search_call",
    "tool_search_call",
    "local_shell_call",
}
_REPLAY_PACE_SECONDS = 1
"""A replay is written faster than this, line after line; no real request is."""


def read(path: Path, with_items: bool) -> Facts:
    rollout = Rollout(path, with_items)
    for lines in _LINES.read(path, rollout.facts.problems):
        for line in lines:
            if line.payload:
                rollout.add(line, line.payload)
    return rollout.finish()


class Rollout:
    """The state of one pass over one file."""

    def __init__(self, path: Path, with_items: bool) -> None:
        self.facts = Facts()
        self._path = path
        self._meter = Meter() if with_items else None
        self._who = Identity("", "")
        self._has_meta = False
        self._title: str | None = None

        self._model: str | None = None
        self._effort: str | None = None
        self._tier = "standard"
        self._billing: Billing = "unknown"
        self._tools = Tools()

        self._replay_until: float | None = None
        self._counts_seen: set[tuple[Usage | None, Usage | None]] = set()
        self._total = Usage()
        self._awaiting_count: list[tuple[Usage, Request]] = []
        self._has_records = False
        self._latest_reply: Payload | None = None
        self._model_before_latest: str | None = None
        self._previous_id: str | None = None
        self._before_turns: list[str | None] = []
        self._turn_is_empty = False

        self._last_input: datetime | None = None
        self._next_input: datetime | None = None
        self._is_replying = False
        self._has_prompt = self._next_has_prompt = False
        self._signs: dict[Sign, None] = {}

    def add(self, line: Line, payload: Payload) -> None:
        if not self._who.thread_id:
            self._who.thread_id = self._who.session_id = thread_in_name(self._path) or unnamed_session(line.timestamp)
        match line.type:
            case "response_item":
                self._item(line, payload)
            case "event_msg":
                self._event(line, payload)
            case "turn_context":
                self._model, self._effort = payload.model or self._model, payload.effort
                self._request_begins(line)
                self._who.folder = self._who.folder or repository_folder(payload.cwd)
            case "token_usage_record" if payload.usage:
                self._usage_record(line, payload, payload.usage)
            case "compacted":
                self._compacted(payload)
            case "world_state" if payload.state:
                self._world_state(payload.state, bool(payload.full))
            case "session_meta" if not self._has_meta:
                self._has_meta = True
                self._who = Identity.of(payload, self._who.thread_id)
                if self._who.forked_from or self._who.spawned_by:
                    self._replay_until = line.timestamp.timestamp() + _REPLAY_PACE_SECONDS if line.timestamp else None
                if self._meter:
                    self._meter.session_meta(payload)
            case "session_meta" if payload.id == self._who.thread_id and payload.git:
                self._who.branch = payload.git.branch or self._who.branch

    def finish(self) -> Facts:
        who = self._who
        if self._billing != "unknown":
            for request in self.facts.requests:
                request.billing = self._billing
        parent_id = who.session_id if who.session_id != who.thread_id else None
        self.facts.sessions.append(Session(who.thread_id, self._title, parent_id))
        return self.facts

    def _item(self, line: Line, payload: Payload) -> None:
        if payload.type in _REPLY_TYPES or payload.role == "assistant":
            self._is_replying, self._latest_reply = True, payload
            if self._meter:
                self._meter.reply(payload)
            return
        # A count is logged after its tools have run, so their results belong to the request after it.
        is_prompt = payload.role == "user" or payload.type == "agent_message"
        if self._is_replying:
            self._next_input = line.timestamp
            self._next_has_prompt |= is_prompt
        else:
            self._last_input = line.timestamp
            self._has_prompt |= is_prompt
        if self._meter:
            self._meter.input(payload, self._is_replying)

    def _event(self, line: Line, payload: Payload) -> None:
        match payload.type:
            case "token_count":
                if payload.info:
                    self._token_count(line, payload.info)
                if (limits := payload.rate_limits) and line.timestamp and not self._is_in_replay(line.timestamp):
                    readings = readings_of(limits, Instant(line.timestamp.timestamp()), self._who.session_id)
                    self.facts.readings.extend(readings)
                    if readings or limits.plan_type:
                        self._billing = "subscription"
            case "task_complete" if b'"usage_limit_exceeded"' in bytes(payload.error):
                if line.timestamp and not self._is_in_replay(line.timestamp):
                    self.facts.readings.append(refusal(Instant(line.timestamp.timestamp()), self._who.session_id))
            case "task_started" | "user_message":
                self._request_begins(line)
                self._has_prompt = self._turn_is_empty = True
            case "turn_aborted" if self._turn_is_empty:
                # It ended before any request, and a rollback counts it all the same.
                self._before_turns.append(self._previous_id)
                self._turn_is_empty = False
            case "thread_settings_applied" if payload.thread_settings:
                tier = payload.thread_settings.service_tier
                self._tier = _TIERS.get(tier) or tier or "standard"
            case "thread_rolled_back" if self._before_turns and payload.num_turns and payload.num_turns > 0:
                undone = min(payload.num_turns, len(self._before_turns))
                self._previous_id = self._before_turns[-undone]
                del self._before_turns[-undone:]
            case "thread_name_updated":
                self._title = payload.thread_name

    def _request_begins(self, line: Line) -> None:
        """What came before is this request's input.

        A reply that was cut off never gets a count, and versions of 2025 log a reply only after its count.
        """
        self._is_replying, self._last_input = False, line.timestamp
        self._has_prompt |= self._next_has_prompt
        self._next_input, self._next_has_prompt = None, False
        if self._meter:
            self._meter.request_begins()

    def _usage_record(self, line: Line, payload: Payload, usage: Usage) -> None:
        self._has_records = True
        request_id = payload.response_id or f"{self._who.thread_id}:{line.timestamp}"
        if any(request.request_id == request_id for _, request in self._awaiting_count):
            return
        if request := self._new_request(line, request_id, usage):
            request.model = payload.model or self._model
            request.is_copy = payload.thread_id not in (None, self._who.thread_id)
            self._awaiting_count = [*self._awaiting_count[-3:], (usage, request)]

    def _token_count(self, line: Line, info: TokenInfo) -> None:
        total, last = info.total_token_usage, info.last_token_usage
        if (total, last) in self._counts_seen and total:
            return
        self._counts_seen.add((total, last))
        usage = last or _growth(self._total, total)
        self._total = total or self._total
        if not usage.input_tokens:
            return  # an estimate of the context after a compaction, or a fork's inherited total
        running = total.input_tokens + total.output_tokens if total else None
        for at, (recorded, request) in enumerate(self._awaiting_count):
            if (recorded.input_tokens, recorded.output_tokens) == (usage.input_tokens, usage.output_tokens):
                request.running_tokens = running
                del self._awaiting_count[: at + 1]
                return
        counts = f"{usage.input_tokens}-{usage.cached_input_tokens}-{usage.output_tokens}"
        if counted := self._new_request(line, f"{self._who.thread_id}:{running or line.timestamp}-{counts}", usage):
            counted.running_tokens = running
            if line.timestamp and self._is_in_replay(line.timestamp):
                counted.looks_replayed = True
                self._replay_until = max(self._replay_until or 0, counted.time + _REPLAY_PACE_SECONDS)
            else:
                self._replay_until = None

    def _is_in_replay(self, time: datetime) -> bool:
        return self._replay_until is not None and time.timestamp() < self._replay_until

    def _compacted(self, payload: Payload) -> None:
        latest = self.facts.requests[-1] if self.facts.requests else None
        # A subagent opens with a copy of its parent's context, which may hold a compaction of long ago.
        if latest or not self._who.spawned_by:
            self._signs["compaction", None] = None
        if latest and latest.request_id == payload.compaction_response_id:
            # After a switch the summary is written by the old model, although its record names the new one.
            latest.role, latest.model = "compaction", self._model_before_latest or latest.model
        elif latest and self._latest_reply and is_summary_of(self._latest_reply, payload):
            latest.role = "compaction"
        if self._meter:
            self._meter.compacted(payload)

    def _world_state(self, state: WorldState, is_full: bool) -> None:
        changes = self._tools.update(state, is_full, client_lists_tools=self._has_records)
        if self.facts.requests:
            self._signs |= dict.fromkeys(changes)

    def _new_request(self, line: Line, request_id: str, usage: Usage) -> Request | None:
        if line.timestamp is None:
            self.facts.skip_undated(self._path)
            return None
        who = self._who
        read = min(usage.cached_input_tokens or 0, usage.input_tokens)
        written = min(usage.cache_write_input_tokens or 0, usage.input_tokens - read)
        request = Request(
            request_id,
            who.session_id,
            who.thread_id,
            time=Instant(line.timestamp.timestamp()),
            start=Instant(min(self._last_input or line.timestamp, line.timestamp).timestamp()),
            model=self._model,
            input_tokens=usage.input_tokens - read - written,
            cache_read_tokens=read,
            cache_write_tokens=written,
            output_tokens=usage.output_tokens,
            context_tokens=usage.input_tokens,
            previous_id=self._previous_id,
            opens_turn=self._has_prompt,
            agent=who.agent,
            folder=who.folder,
            project=who.project,
            branch=who.branch,
            version=who.version,
            effort=self._effort,
            tier=self._tier,
            writes_are_unlogged=usage.cache_write_input_tokens is None,
            forked_from=who.thread_id if who.is_reverted else who.forked_from,
            may_replay=who.forked_from or who.spawned_by,
        )
        self.facts.requests.append(request)
        self.facts.events.extend(Event(request_id, kind, detail) for kind, detail in self._signs)
        if self._meter:
            self.facts.items.extend(self._meter.take(request_id))
        if self._has_prompt:
            self._before_turns.append(self._previous_id)
        self._previous_id, self._model_before_latest, self._signs = request_id, self._model, {}
        self._last_input, self._has_prompt = self._next_input, self._next_has_prompt
        self._next_input, self._next_has_prompt, self._is_replying = None, False, False
        self._turn_is_empty = False
        return request


def _growth(before: Usage, total: Usage | None) -> Usage:
    """The usage of a count that has only a running total. After a reset, the total is the usage."""
    if total is None or total.input_tokens < before.input_tokens:
        return total or Usage()
    return Usage(
        total.input_tokens - before.input_tokens,
        max(0, (total.cached_input_tokens or 0) - (before.cached_input_tokens or 0)),
        max(0, (total.cache_write_input_tokens or 0) - (before.cache_write_input_tokens or 0)),
        max(0, total.output_tokens - before.output_tokens),
    )

"""The CLI's OpenTelemetry files: a `chat` span for each call. Other spans repeat their totals, and are not counted."""

from pathlib import Path
from typing import Annotated
from zlib import crc32

from msgspec import Meta, Raw, Struct, field

from sessionlens.model import MAIN_AGENT, Event, Instant
from sessionlens.sources.copilot.calls import (
    Calls,
    Milliseconds,
    NanoCredits,
    Usage,
    cli_usage,
    digest_id,
    make_subagent,
    request_of,
)
from sessionlens.sources.lines import LATEST_INSTANT, JsonLines
from sessionlens.sources.source import Facts

_Time = tuple[Annotated[int, Meta(ge=0, le=LATEST_INSTANT)], Annotated[int, Meta(ge=0, le=10**9)]]
_Tokens = Annotated[float, Meta(ge=0, le=1e12)] | str | None
"""A collector may put a word in place of a count, which is then unknown."""


class _Attributes(Struct, gc=False):
    operation: str | None = field(name="gen_ai.operation.name", default=None)
    conversation: str | None = field(name="gen_ai.conversation.id", default=None)
    agent: str | None = field(name="gen_ai.agent.name", default=None)
    asked_model: str | None = field(name="gen_ai.request.model", default=None)
    model: str | None = field(name="gen_ai.response.model", default=None)
    effort: str | None = field(name="gen_ai.request.reasoning.level", default=None)
    tools: Raw = field(name="gen_ai.tool.definitions", default=Raw())
    prompt: _Tokens = field(name="gen_ai.usage.input_tokens", default=None)
    output: _Tokens = field(name="gen_ai.usage.output_tokens", default=None)
    read: _Tokens = field(name="gen_ai.usage.cache_read.input_tokens", default=None)
    written: _Tokens = field(name="gen_ai.usage.cache_write.input_tokens", default=None)
    created: _Tokens = field(name="gen_ai.usage.cache_creation.input_tokens", default=None)
    nano_credits: NanoCredits | None = field(name="github.copilot.nano_aiu", default=None)
    duration_ms: Milliseconds | None = field(name="github.copilot.server_duration", default=None)
    initiator: str | None = field(name="github.copilot.initiator", default=None)
    version: str | None = field(name="service.version", default=None)
    tools_digest: int | None = None

    def __post_init__(self) -> None:
        # Undecoded text would keep the whole file in memory.
        self.tools, self.tools_digest = Raw(), crc32(memoryview(self.tools)) if self.tools else None


class _Resource(Struct, gc=False):
    attributes: _Attributes = field(default_factory=_Attributes)


class _Span(Struct, rename="camel", gc=False):
    type: str | None = None
    trace_id: str = ""
    span_id: str | None = None
    parent_span_id: str | None = None
    start_time: _Time | None = None
    end_time: _Time | None = None
    attributes: _Attributes = field(default_factory=_Attributes)
    resource: _Resource = field(default_factory=_Resource)


_LINES = JsonLines(_Span)
_STAMPS_DIFFER_SECONDS = 0.02
"""The CLI's files stamp the end of one call some milliseconds apart."""


def read(path: Path, with_items: bool) -> Facts:
    calls = Calls(path)
    lines = (line for batch in _LINES.read(path, calls.facts.problems) for line in batch if line.type == "span")
    spans = {(span.trace_id, span.span_id or str(number)): span for number, span in enumerate(lines)}
    chats = [span for span in spans.values() if span.attributes.operation == "chat"]
    tools: dict[str, int] = {}
    # A span is written when it ends, which in some versions is only after its tools have run.
    for span in sorted(chats, key=lambda span: span.start_time or span.end_time or (0, 0)):
        about, usage = span.attributes, _usage(span.attributes)
        if about.prompt is None and about.output is None and not about.nano_credits:
            continue  # a call that failed
        if not (began := span.start_time or span.end_time):
            calls.facts.skip_undated(path)
            continue
        start, end = _seconds(began), _seconds(span.end_time or began)
        # A span may merge calls, or lack their counts or duration, and then has another id than in the other files.
        window = max(end - start, (usage.duration_ms or 0) / 1000) + _STAMPS_DIFFER_SECONDS
        end = min(end, start + usage.duration_ms / 1000) if usage.duration_ms else end
        request = request_of(usage, about.conversation or span.trace_id, about.model or about.asked_model, end)
        request.start, request.time_step_seconds = Instant(start), window
        parent = spans.get((span.trace_id, span.parent_span_id or ""))
        caller = spans.get((span.trace_id, parent.parent_span_id or "")) if parent else None
        if about.initiator == "sub-agent" or (caller and caller.attributes.operation == "execute_tool"):
            make_subagent(request, span.parent_span_id or "", parent.attributes.agent if parent else None)
        if usage.prompt is None:
            request.request_id = digest_id(span.trace_id, span.span_id, start)
        request.role = "compaction" if about.initiator == "compaction" else "conversation"
        request.opens_turn, request.effort = about.initiator == "user", about.effort
        request.version = span.resource.attributes.version
        request.is_copy = True  # a span names no folder and no manual compaction
        if request.agent == MAIN_AGENT:
            request.forked_from = request.thread_id  # a resumed session goes on in a new file
        calls.add(request, usage)
        if request.role == "compaction":
            calls.compacted(request.thread_id, end)
        elif about.tools_digest is not None:
            if tools.get(request.thread_id, about.tools_digest) != about.tools_digest:
                calls.facts.events.append(Event(request.request_id, "logged_tools", "the log holds a new list"))
            tools[request.thread_id] = about.tools_digest
    return calls.facts


def _usage(about: _Attributes) -> Usage:
    counts = (about.prompt, about.output, about.read, about.written or about.created)
    prompt, output, read, written = map(_count, counts)
    if any(count and _count(count) is None for count in counts):
        prompt = None
    return cli_usage(prompt, output, read, written, about.nano_credits, about.duration_ms)


def _count(logged: float | str | None) -> int | None:
    if isinstance(logged, str):
        return int(logged) if logged.isdecimal() and len(logged) <= 12 else None
    return None if logged is None else int(logged)


def _seconds(time: tuple[int, int]) -> float:
    return time[0] + time[1] / 1e9

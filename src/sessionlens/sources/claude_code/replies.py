"""From the lines of a transcript's replies to requests: one for each reply, however many lines it has."""

from operator import attrgetter
from pathlib import Path
from typing import Final

from msgspec import UNSET

from sessionlens.model import UNKNOWN_AGENT, Event, Instant, Problem, Request
from sessionlens.sources.claude_code import calls, signs
from sessionlens.sources.claude_code.records import Line, Message, Usage
from sessionlens.sources.claude_code.request_records import RequestRecords
from sessionlens.sources.claude_code.session_facts import SessionFacts
from sessionlens.sources.claude_code.thread import NEVER, Thread
from sessionlens.sources.claude_code.threads import Threads
from sessionlens.sources.lines import REJECTED
from sessionlens.sources.source import Facts

ELSEWHERE: Final = "?"
"""In place of an id: the link leads out of this file, or to a line that was lost."""

_API_ID_LENGTH = 20
_CLOUDS = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex"}
_CLOUD_PREFIXES = tuple(_CLOUDS)


class Replies:
    """The requests of one file."""

    def __init__(self, path: Path, threads: Threads, session: SessionFacts) -> None:
        self.facts = Facts()
        self.records = RequestRecords()
        self._path = path
        self._threads = threads
        self._session = session
        self._by_id: dict[str | None, Request] = {}
        """By a request's id and, for a relayed reply, by the uuid of each of its lines."""
        self._side_calls: dict[str, list[Request]] = {}
        self._without_speed: list[Request] = []

    def add_line(self, line: Line, message: Message, thread: Thread, ancestor: str | None) -> str | None:
        """Count a line of a reply, and return the id of the latest request on the path through it."""
        usage = message.usage
        if usage is None or message.model == "<synthetic>":
            if line.is_api_error_message:
                self._session.add_rejection(line)
            elif usage:
                thread.signs.append(("restart", "the client closed an unanswered turn"))
            return ancestor
        request = self._by_id.get(message.id)
        if request is None:
            request_id = message.id or ""
            if len(request_id) >= _API_ID_LENGTH and request_id.startswith("msg_"):
                request = self.begin(line, request_id, message.model, thread, ancestor)
            else:
                request = self._relayed(line, message, usage, thread, ancestor)
            if request is None:
                return ancestor
        counted = request.output_tokens
        if counted is None:
            if message.diagnostics is not UNSET or thread.sent is not None:
                self._diagnose(request, line, message, usage, thread)
            self._count(request, message, usage)
        elif (output := usage.output_tokens or 0) > counted or (
            request.output_is_partial and message.stop_reason and output == counted
        ):
            self._count(request, message, usage)
        if request is thread.latest and isinstance(blocks := message.content, list):
            for block in blocks:
                if block.type == "tool_use":
                    thread.tool_calls += 1
                    if block.name in signs.TOOLS:
                        thread.note_tool(signs.TOOLS[block.name])
                    elif block.name in {"Task", "Agent"} and not thread.agent_id:
                        self._threads.note_subagent_call(block)
                elif block.type == "thinking":
                    thread.signs_of_turn.add(("thinking", None))
            if thread.meter:
                thread.meter.reply(blocks)
        return request.request_id

    def begin(
        self, line: Line, request_id: str, model: str | None, thread: Thread, ancestor: str | None
    ) -> Request | None:
        """Add a request, still without its counts, at the first line that shows it."""
        logged_at = line.timestamp or thread.last_input
        if logged_at is NEVER:
            self.facts.skip_undated(self._path)
            return None
        latest = thread.latest
        latest_id = latest.request_id if latest else None
        previous_id = latest_id if ancestor is ELSEWHERE else ancestor
        if line.request_ref and (sent := self.records.answered(line.request_ref)):
            thread.note_sent(sent, is_rewind=previous_id != latest_id)
        sent_at, time = thread.last_input, Instant(logged_at.timestamp())
        request = self._by_id[request_id] = Request(
            request_id,
            thread.session_id,
            thread.id,
            time,
            Instant(sent_at.timestamp()) if sent_at < logged_at and sent_at is not NEVER else time,
            model,
            previous_id,
            thread.has_prompt,
            thread.agent,
            thread.role,
            thread.folder,
            line.git_branch or None,
            line.version,
            line.effort,
            self._session.pr,
            line.attribution_skill,
            line.attribution_mcp_server,
            thread.forked_from,
        )
        if line.attribution_agent and thread.agent is UNKNOWN_AGENT:
            request.agent = line.attribution_agent
        if request_id.startswith(_CLOUD_PREFIXES):
            request.provider, request.billing = _CLOUDS[request_id[:9]], "metered"
        origin = line.request_session_id or line.process_session_id
        if line.forked_from or (origin and origin != thread.session_id):
            request.is_copy = True
        elif latest and latest.is_copy and not thread.agent_id:
            thread.signs.append(("fork", None))
        self.facts.requests.append(request)
        for kind, detail in thread.advance(request, line):
            self.facts.events.append(Event(request_id, kind, detail))
        thread.last_input = logged_at
        if thread.meter:
            self.facts.items.extend(thread.meter.take(request_id))
        return request

    def finish(self) -> Facts:
        self._carry_speed()
        for side_calls in self._side_calls.values():
            self.facts.requests.extend(side_calls)
        return self.facts

    def _relayed(
        self, line: Line, message: Message, usage: Usage, thread: Thread, ancestor: str | None
    ) -> Request | None:
        """The request of a line whose id is not the API's. Any line of its reply may be logged again."""
        if request := self._by_id.get(line.uuid):
            return request
        request_id = _id_of_relayed_reply(line, message, usage, thread)
        request = self._by_id.get(request_id) or self.begin(line, request_id, message.model, thread, ancestor)
        if request and line.uuid:
            self._by_id[line.uuid] = request
        return request

    def _diagnose(self, request: Request, line: Line, message: Message, usage: Usage, thread: Thread) -> None:
        """Note what the API, and the logged requests, say of a new request's difference from the one before."""
        if message.diagnostics and (reason := message.diagnostics.cache_miss_reason):
            layer, _, changed = reason.type.partition("_")
            if changed == "changed":
                self.facts.events.append(Event(request.request_id, "api_label", layer))
        before, read = self._by_id.get(request.previous_id), usage.cache_read_input_tokens or 0
        if before is None or read >= (before.cache_read_tokens or 0) + (before.cache_write_tokens or 0):
            return
        if message.diagnostics is None:
            self.facts.events.append(Event(request.request_id, "unchanged", "API"))
        if thread.sent and thread.sent_before and thread.sent.id == line.request_ref:
            found = thread.sent.signs_since(thread.sent_before)
            self.facts.events.extend(Event(request.request_id, *sign) for sign in found)

    def _carry_speed(self) -> None:
        """The speed comes with the final counts. A reply that lacks them ran at the speed of the one before it."""
        if not self._without_speed or "fast" not in map(attrgetter("tier"), self.facts.requests):
            return
        toggled = {event.request_id for event in self.facts.events if event.kind == "fast_command"}
        for request in self._without_speed:
            before = self._by_id.get(request.previous_id) if request.output_is_partial else None
            if before and before.tier == "fast" and before.model == request.model and request.request_id not in toggled:
                request.tier = "fast"

    def _count(self, request: Request, message: Message, usage: Usage) -> None:
        calls.set_usage(request, usage)
        request.output_is_partial = message.stop_reason is None
        if request.output_is_partial and usage.speed is None:
            self._without_speed.append(request)
        elif message.stop_reason == "refusal":
            calls.waive_if_free(request, message)
        try:
            if usage.iterations and (iterations := calls.further_passes(usage.iterations)):
                self._side_calls[request.request_id] = calls.split_iterations(request, message, iterations)
        except REJECTED as error:
            loss = f"holds a reply, {request.request_id}, whose further passes cannot be counted ({error})"
            self.facts.problems.append(Problem(str(self._path), "damaged", loss))


def _id_of_relayed_reply(line: Line, message: Message, usage: Usage, thread: Thread) -> str:
    """A relay's ids may repeat, so its reply goes by the uuid of its first line, which copies keep."""
    first = thread.latest_line.message if thread.latest_line else None
    if thread.latest and first and first.usage and first.id == message.id and not thread.has_prompt:
        same_prompt = _prompt_counts(first.usage) == _prompt_counts(usage)
        # Some gateways log no input count until the last line of a reply.
        if same_prompt or not (thread.has_input or any(_prompt_counts(first.usage))):
            return thread.latest.request_id
    return line.uuid or f"{thread.id}:{line.timestamp}:{message.id}"


def _prompt_counts(usage: Usage) -> tuple[int | None, ...]:
    return usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens

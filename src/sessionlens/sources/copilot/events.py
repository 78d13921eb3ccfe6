"""The CLI's `events.jsonl`: a session's calls, with what happened between them. A fork begins with its parent's."""

import re
from collections import defaultdict
from pathlib import Path
from zlib import crc32

from msgspec import Struct, field

from sessionlens import units
from sessionlens.model import MAIN_AGENT, Event, EventKind, Instant, Request
from sessionlens.sources.copilot.calls import Calls, digest_id, make_subagent, project_of, request_of
from sessionlens.sources.copilot.content import Content
from sessionlens.sources.copilot.records import CallUsage, Data, Line, Place
from sessionlens.sources.copilot.totals import Totals
from sessionlens.sources.lines import JsonLines
from sessionlens.sources.repository import repository_folder
from sessionlens.sources.source import Facts

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LINES = JsonLines(Line)


def read(path: Path, with_items: bool) -> Facts:
    log = _EventLog(path, with_items)
    for batch in _LINES.read(path, log.calls.facts.problems):
        for line in batch:
            log.add(line)
    return log.finished()


class _Thread(Struct):
    """What is known of the main conversation or one subagent, since its last call."""

    agent: str | None = None
    events: dict[EventKind, str | None] = {}
    content: Content = field(default_factory=Content)
    system_prompt: tuple[int, int] | None = None
    """Its digest and its size."""
    tool_count: int | None = None
    tool_tokens: int | None = None
    model: str | None = None
    """That of its latest reply."""
    latest: Request | None = None


class _EventLog:
    def __init__(self, path: Path, with_items: bool) -> None:
        self.calls = Calls(path)
        self._path = path
        self._with_items = with_items
        self._threads: defaultdict[str, _Thread] = defaultdict(_Thread)
        self._seen: set[str] = set()
        self._counts: dict[tuple[int | None, ...], bool] = {}
        """The counts of each call, and whether a compaction's event gave them."""
        # A fork's first event may still name its parent, so the client's name for the folder is the better witness.
        folder = path.absolute().parent.name
        self._own_id = folder if _UUID.fullmatch(folder) else None
        self._owner: str | None = None
        """The session that made the latest call of the main thread."""
        self._unclaimed: list[Request] | None = None
        """Compactions since a resume that no call has followed yet. If that was a fork, they are not the parent's."""
        self._version: str | None = None
        self._place = Place()
        self._totals = Totals()

    def add(self, line: Line) -> None:
        if line.id in self._seen or line.data is None:
            return
        if line.id:
            self._seen.add(line.id)
        data, thread = line.data, self._threads[_thread_name(line)]
        if self._totals.start is None and line.timestamp:
            self._totals.start = line.timestamp.timestamp()
        match line.type:
            case "session.usage_record" if data.usage:
                self._totals.has_calls = True
                self._call(line, data.usage, thread)
            case "assistant.message":
                self._totals.replies += 1
                thread.model = data.model or thread.model
            case "session.shutdown":
                self._exit(line, data)
            case "session.start":
                self._own_id = self._own_id or data.session_id
                self._version, self._place = data.copilot_version, data.context or Place()
            case "session.resume":
                self._place, self._unclaimed = data.context or self._place, []
                thread.events["restart"] = "the log marks a resume"
            case "session.model_change" if data.source == "model_command":
                thread.events["model_command"] = None
            case "session.compaction_complete":
                self._compaction(line, data, thread)
            case "subagent.started":
                thread.agent = data.agent_name
            case "system.message":
                _compare_system_prompt(data, thread)
        if self._with_items:
            thread.content.add(line.type, data)

    def finished(self) -> Facts:
        facts = self.calls.facts
        # With no folder to go by, a file belongs to the session that made its last call.
        own_id = self._owner if self._path.absolute().parent.name != self._own_id else self._own_id
        self._claim(own_id or self._session_id)
        for request in facts.requests:
            request.is_copy = request.session_id != (own_id or request.session_id)
        return facts

    def _exit(self, line: Line, data: Data) -> None:
        start = self._totals.start
        for model, usage in self._totals.at_exit(data.model_metrics or {}, self._version):
            if line.timestamp is None or start is None:
                self.calls.facts.skip_undated(self._path)
                continue
            total = request_of(usage, self._session_id, model, line.timestamp.timestamp())
            total.request_id, total.start = digest_id(line.id, total.time, model), Instant(start)
            total.role, total.context_tokens = "turn", None
            self._describe(total)
            self.calls.facts.requests.append(total)

    def _compaction(self, line: Line, data: Data, thread: _Thread) -> None:
        usage = data.compaction_tokens_used
        if usage and usage.input_tokens is not None:
            self._call(line, usage, thread, is_compaction=True)
        if data.success is not False:
            trigger = "manual" if data.trigger == "manual" else data.trigger and "auto"
            self.calls.compacted(_thread_name(line), line.timestamp.timestamp() if line.timestamp else 0, trigger)

    def _call(self, line: Line, logged: CallUsage, thread: _Thread, is_compaction: bool = False) -> None:
        if line.timestamp is None:
            self.calls.facts.skip_undated(self._path)
            return
        usage = logged.counts
        counts = usage.prompt, usage.output, usage.read, usage.written
        if self._counts.setdefault(counts, is_compaction) != is_compaction:
            return  # a compaction that has both a usage record and its own event
        if logged.accounting and not line.agent_id and logged.initiator != "sub-agent":
            self._owner = logged.accounting.source_session_id or self._owner
            self._claim(self._session_id)
        request = request_of(usage, self._session_id, logged.model or thread.model, line.timestamp.timestamp())
        if line.agent_id or logged.initiator == "sub-agent":
            make_subagent(request, line.agent_id or "", thread.agent)
        request.role = "compaction" if is_compaction or logged.initiator == "compaction" else "conversation"
        request.opens_turn, request.effort = logged.initiator == "user", logged.reasoning_effort
        self._describe(request)
        if logged.is_byok or (is_compaction and thread.latest and thread.latest.billing == "metered"):
            request.billing = "metered"
        self.calls.add(request, usage, _thread_name(line))
        if thread.latest and thread.latest.session_id != request.session_id:
            thread.events["fork"] = None
        if thread.latest is None:
            request.forked_from = request.thread_id  # an older version left the calls before it to the other files
        elif not request.forked_from:  # the first call of a fork that is the fork's own
            request.previous_id = thread.latest.request_id
        if is_compaction and not line.agent_id and self._unclaimed is not None:
            self._unclaimed.append(request)
        thread.latest = request
        _compare_tools(logged, thread)
        facts = self.calls.facts
        facts.events.extend(Event(request.request_id, kind, detail) for kind, detail in thread.events.items())
        facts.items.extend(thread.content.take(request.request_id))
        thread.events.clear()

    def _claim(self, session_id: str) -> None:
        for request in self._unclaimed or ():
            request.session_id = request.thread_id = session_id
        self._unclaimed = None

    @property
    def _session_id(self) -> str:
        return self._owner or self._own_id or self._path.absolute().parent.name

    def _describe(self, request: Request) -> None:
        request.folder, request.branch = repository_folder(self._place.cwd), self._place.branch
        request.project, request.version = project_of(self._place.repository), self._version


def _thread_name(line: Line) -> str:
    """Unlike a `thread_id`, it stays the same where the file passes from a parent to its fork."""
    return line.agent_id or MAIN_AGENT


def _compare_system_prompt(data: Data, thread: _Thread) -> None:
    earlier, thread.system_prompt = thread.system_prompt, (crc32(memoryview(data.content)), len(data.content))
    if earlier and earlier != thread.system_prompt:
        growth = len(data.content) - earlier[1]
        size = f"{units.counted(abs(growth), 'byte')} {'longer' if growth > 0 else 'shorter'}"
        thread.events["logged_system"] = size if growth else "the same length"


def _compare_tools(logged: CallUsage, thread: _Thread) -> None:
    if (size := logged.tool_token_count) is not None:
        if thread.tool_tokens not in (None, size):
            thread.events["logged_tools"] = f"{thread.tool_tokens:,} tokens became {size:,}"
        thread.tool_tokens = size
    if (count := logged.available_tool_count) is not None:
        if thread.tool_count not in (None, count):
            thread.events["logged_tools"] = f"{thread.tool_count} became {count}"
        thread.tool_count = count

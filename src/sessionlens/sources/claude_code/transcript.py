"""Walks a transcript once, and yields one request for each reply with its place in the conversation."""

from pathlib import Path
from typing import Final

import msgspec

from sessionlens.model import MAIN_AGENT, Event, Instant, Request
from sessionlens.sources.claude_code import calls, signs
from sessionlens.sources.claude_code.content import Meter, tool_input
from sessionlens.sources.claude_code.records import Attachment, Block, CamelRecord, Line, Message, Progress, Usage
from sessionlens.sources.claude_code.request_records import RequestRecords
from sessionlens.sources.claude_code.session_facts import SessionFacts
from sessionlens.sources.claude_code.thread import NEVER, Thread
from sessionlens.sources.lines import JsonLines
from sessionlens.sources.repository import repository_folder
from sessionlens.sources.source import Facts

_LINES = JsonLines(Line)
_ELSEWHERE: Final = "?"
"""In place of an ancestor's id: the parent link leads out of this file, or to a line that was lost."""
_LINKS_KEPT = 200_000
_API_ID_LENGTH = 20
_CLOUDS = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex"}
_CLIENT_AGENTS = {
    "acompact": "compaction",
    "model-calls": "compaction",
    "aside_question": "side question",
    "aprompt_suggestion": "prompt suggestion",
}


class AgentMeta(CamelRecord):
    agent_type: str | None = None


def read(path: Path, with_items: bool) -> Facts:
    transcript = Transcript(path, with_items)
    for lines in _LINES.read(path, transcript.facts.problems):
        transcript.add(lines)
    return transcript.finish()


class Transcript:
    """The state of one pass over one file."""

    def __init__(self, path: Path, with_items: bool) -> None:
        self.facts = Facts()
        self._path = path
        self._with_items = with_items
        self._session = SessionFacts()
        self._records = RequestRecords()
        self._threads: dict[tuple[str, str | None], Thread] = {}
        self._current: Thread | None = None
        self._inline_agents: dict[str | None, str] = {}
        self._agent_types: dict[str | None, str] = {}
        self._forked_from: str | None = None
        self._summary_call: tuple[Line, str | None] | None = None
        self._replies: dict[str, Request] = {}
        self._side_calls: dict[str, list[Request]] = {}
        self._ancestors: dict[str | None, str | None] = {}
        """By a line's uuid, the id of the latest request on the path to it; None before the first."""

    def add(self, lines: list[Line]) -> None:
        ancestors = self._ancestors
        for line in lines:
            kind = line.type
            if line.uuid is None and kind not in ("assistant", "user"):
                self._state_line(line)
                continue
            parent = line.parent_uuid or line.logical_parent_uuid
            ancestor = None if parent is line.parent_uuid is None else ancestors.get(parent or "", _ELSEWHERE)
            if message := line.message:
                if kind == "assistant":
                    ancestor = self._assistant_line(line, message, self._thread(line), ancestor)
                elif kind == "user" and (line.uuid is None or line.uuid not in ancestors):
                    self._user_line(line, message, self._thread(line))
            elif line.attachment:
                self._attachment(line, line.attachment, self._thread(line))
            elif line.data:
                self._progress(line, line.data)
            elif kind == "system":
                thread = self._thread(line)
                thread.signs.extend(signs.in_system_line(line))
                if line.subtype == "api_error" and line.timestamp:
                    thread.last_input = line.timestamp
            else:
                self._state_line(line)
            ancestors[line.uuid] = ancestor
        if len(ancestors) > 2 * _LINKS_KEPT:
            # No rewind reaches this far back, and memory should follow requests, not lines.
            self._ancestors = dict(list(ancestors.items())[-_LINKS_KEPT:])

    def finish(self) -> Facts:
        facts = self.facts
        for side_calls in self._side_calls.values():
            facts.requests.extend(side_calls)
        if self._session.billing != "unknown":
            for request in facts.requests:
                request.billing = self._session.billing
        if self._session.pr:
            # The work that led to a session's first pull request comes before the link to it.
            first_pr = next((request.pr for request in facts.requests if request.pr), self._session.pr)
            for request in facts.requests:
                request.pr = request.pr or first_pr
        if main_threads := [thread for thread in self._threads.values() if not thread.agent_id]:
            facts.sessions.append(self._session.session(main_threads[-1].session_id))
        facts.readings = self._session.readings
        return facts

    def _thread(self, line: Line) -> Thread:
        agent_id = line.agent_id
        if line.is_sidechain and not agent_id:
            # Version 1.0 logs subagents inline and without ids, so their first lines name them.
            agent_id = self._inline_agents.get(line.parent_uuid) or line.uuid or "sidechain"
            self._inline_agents[line.uuid or ""] = agent_id
        thread = self._current
        if thread is None or thread.agent_id != agent_id or thread.session_id != line.session_id:
            thread = self._current = self._thread_of(line, agent_id)
        return thread

    def _thread_of(self, line: Line, agent_id: str | None) -> Thread:
        session_id = line.session_id or (self._current.session_id if self._current else self._path.stem)
        thread = self._threads.get((session_id, agent_id))
        if thread is None:
            agent = self._agent_type(line, agent_id) if agent_id else MAIN_AGENT
            thread = Thread(session_id, agent_id, agent, Meter() if self._with_items else None)
            self._threads[session_id, agent_id] = thread
            thread.folder = repository_folder(line.cwd)
            if line.agent_id:
                # A subagent that starts from a line in another file carries on its session's conversation.
                is_fork = line.parent_uuid and line.parent_uuid not in self._ancestors
                thread.forked_from = self._forked_from or (session_id if is_fork else None)
        return thread

    def _agent_type(self, line: Line, agent_id: str) -> str:
        for prefix, agent in _CLIENT_AGENTS.items():
            if agent_id.startswith(prefix):
                return agent
        if self._agent_types:
            return self._agent_types.get(line.parent_tool_use_id) or self._agent_types[None]
        try:
            meta = msgspec.json.decode(self._path.with_suffix(".meta.json").read_bytes(), type=AgentMeta)
        except (OSError, ValueError, RecursionError, msgspec.MsgspecError):
            return "subagent"
        return meta.agent_type or "subagent"

    def _state_line(self, line: Line) -> None:
        match line.type:
            case "api-request":
                self._records.add_request(line)
            case "api-request-shape":
                self._records.add_shape(line)
            case "fork-context-ref":
                self._forked_from = line.parent_session_id
            case "worktree-state" if line.worktree_session and self._current:
                self._current.folder = repository_folder(line.worktree_session.original_cwd) or self._current.folder
            case _:
                self._session.add(line)

    def _user_line(self, line: Line, message: Message, thread: Thread) -> None:
        thread.has_input = True
        if line.timestamp and line.timestamp > thread.last_input:
            thread.last_input = line.timestamp
        content = message.content
        if not content:
            return
        if isinstance(content, str) or content[0].type != "tool_result":
            if isinstance(content, str) and content.startswith("<"):
                thread.signs.extend(signs.in_command(content))
            if line.permission_mode:
                thread.note_permission_mode(line.permission_mode)
            if not (line.is_meta or line.is_compact_summary):
                thread.has_prompt = True
        if thread.meter:
            thread.meter.user_line(line, content)

    def _attachment(self, line: Line, attachment: Attachment, thread: Thread) -> None:
        if line.timestamp and line.timestamp > thread.last_input:
            thread.last_input = line.timestamp
        if attachment.sent:
            self._summary_call = line, attachment.sent.model
        elif attachment.came and attachment.came.usage and self._summary_call:
            sent, model = self._summary_call
            thread.last_input = sent.timestamp or thread.last_input
            thread.forked_from = thread.session_id if attachment.source == "compact" else None
            request_id = attachment.came.request_id or f"{line.uuid}"
            if request := self._new_request(line, request_id, model, thread, None):
                calls.set_usage(request, attachment.came.usage)
        elif attachment.type == "hook_additional_context" and "ToolUse" in attachment.hook_name:
            thread.signs_of_turn.add(("hook_context", None))
        else:
            thread.signs.extend(signs.in_attachment(attachment))
        if thread.meter:
            thread.meter.attachment(line, attachment)

    def _progress(self, line: Line, progress: Progress) -> None:
        if progress.hook_name.startswith("SessionStart"):
            self._thread(line).signs.extend(signs.in_hook(progress.hook_name))
        nested = progress.message
        if not (isinstance(nested, Line) and nested.message):
            return
        thread = self._thread_of(line, progress.agent_id or line.parent_tool_use_id or "progress")
        nested.version, nested.git_branch, nested.is_sidechain = line.version, line.git_branch, True
        nested.timestamp = nested.timestamp or line.timestamp
        nested.request_session_id = _ELSEWHERE  # it is a copy of a line in the subagent's own file
        if nested.type == "assistant":
            self._assistant_line(nested, nested.message, thread, _ELSEWHERE)
        elif nested.type == "user":
            self._user_line(nested, nested.message, thread)

    def _assistant_line(self, line: Line, message: Message, thread: Thread, ancestor: str | None) -> str | None:
        """Count a line of a reply, and return the id of the latest request on the path through it."""
        usage = message.usage
        if message.model == "<synthetic>":
            if line.is_api_error_message:
                self._session.add_rejection(line)
            else:
                thread.signs.append(("restart", "the client closed an unanswered turn"))
            return ancestor
        if usage is None:
            return ancestor
        request_id = message.id or ""
        if len(request_id) < _API_ID_LENGTH or not request_id.startswith("msg_"):
            request_id = _id_of_relayed_reply(line, message, usage, thread)
        request = self._replies.get(request_id)
        if request is None:
            request = self._new_request(line, request_id, message.model, thread, ancestor)
            if request is None:
                return ancestor
            self._count(request, message, usage)
            if message.diagnostics and (reason := message.diagnostics.cache_miss_reason):
                layer, _, changed = reason.type.partition("_")
                if changed == "changed":
                    self.facts.events.append(Event(request_id, "api_label", layer))
        elif (usage.output_tokens or 0) > (request.output_tokens or 0) or (
            request.output_is_partial and message.stop_reason and usage.output_tokens == request.output_tokens
        ):
            self._count(request, message, usage)
        if request is thread.latest and isinstance(message.content, list):
            self._note_blocks(message.content, thread)
        return request_id

    def _count(self, request: Request, message: Message, usage: Usage) -> None:
        calls.set_usage(request, usage)
        request.output_is_partial = message.stop_reason is None
        if message.stop_reason == "refusal":
            calls.waive_if_free(request, message)
        if usage.iterations and (len(usage.iterations) > 1 or usage.iterations[0].type == "advisor_message"):
            self._side_calls[request.request_id] = calls.split_iterations(request, message, usage.iterations)

    def _note_blocks(self, blocks: list[Block], thread: Thread) -> None:
        for block in blocks:
            if block.type == "tool_use":
                thread.tool_calls += 1
                if block.name in signs.TOOLS:
                    thread.signs.append(signs.TOOLS[block.name])
                elif block.name in ("Task", "Agent") and not thread.agent_id:
                    agent = tool_input(block).subagent_type or "general-purpose"
                    self._agent_types[block.id] = self._agent_types[None] = agent
            elif block.type == "thinking":
                thread.signs_of_turn.add(("thinking", None))
        if thread.meter:
            thread.meter.reply(blocks)

    def _new_request(
        self, line: Line, request_id: str, model: str | None, thread: Thread, ancestor: str | None
    ) -> Request | None:
        logged_at = line.timestamp or thread.last_input
        if logged_at is NEVER:
            self.facts.skip_undated(self._path)
            return None
        latest_id = thread.latest.request_id if thread.latest else None
        previous_id = latest_id if ancestor is _ELSEWHERE else ancestor
        if line.request_ref and (sent := self._records.answered(line.request_ref)):
            thread.note_sent(sent, is_rewind=previous_id != latest_id)
        time = Instant(logged_at.timestamp())
        request = Request(
            request_id,
            thread.session_id,
            thread.id,
            time,
            Instant(thread.last_input.timestamp()) if NEVER < thread.last_input < logged_at else time,
            model,
            previous_id=previous_id,
            opens_turn=thread.has_prompt,
            agent=line.attribution_agent if line.attribution_agent and thread.agent == "subagent" else thread.agent,
            folder=thread.folder,
            branch=line.git_branch or None,
            version=line.version,
            effort=line.effort,
            pr=self._session.pr,
            skill=line.attribution_skill,
            mcp=line.attribution_mcp_server,
            role=thread.role,
            forked_from=thread.forked_from,
        )
        if request_id[:9] in _CLOUDS:
            request.provider, request.billing = _CLOUDS[request_id[:9]], "metered"
        origin = line.request_session_id or line.process_session_id
        if line.forked_from or (origin and origin != thread.session_id):
            request.is_copy = True
        if thread.latest and thread.latest.is_copy and not request.is_copy and not thread.agent_id:
            thread.signs.append(("fork", None))
        self._replies[request_id] = request
        self.facts.requests.append(request)
        for kind, detail in thread.advance(request, line):
            self.facts.events.append(Event(request_id, kind, detail))
        thread.last_input = logged_at
        if thread.meter:
            self.facts.items.extend(thread.meter.take(request_id))
        return request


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

"""Walks a transcript once, following its parent links, and hands each line to what it concerns."""

from pathlib import Path

from msgspec import UNSET

from sessionlens.model import Event
from sessionlens.sources.claude_code import calls, signs
from sessionlens.sources.claude_code.decoding import line_reader
from sessionlens.sources.claude_code.records import Attachment, Line, Message, Progress
from sessionlens.sources.claude_code.replies import ELSEWHERE, Replies
from sessionlens.sources.claude_code.session_facts import SessionFacts
from sessionlens.sources.claude_code.thread import Thread
from sessionlens.sources.claude_code.threads import Threads
from sessionlens.sources.repository import repository_folder
from sessionlens.sources.source import Facts

_LINKS_KEPT = 50_000
_OF_A_THREAD = {"assistant", "user", "attachment", "system"}
_IN_THE_TREE = {*_OF_A_THREAD, "progress"}
_NOISE = {"mode", "file-history-snapshot", "queue-operation", "bridge-session"}
"""The most frequent of the state lines that say nothing of cost."""


def read(path: Path, with_items: bool) -> Facts:
    transcript = Transcript(path, with_items)
    for lines in line_reader(with_items).read(path, transcript.replies.facts.problems):
        transcript.add(lines)
    return transcript.finish()


class Transcript:
    """The state of one pass over one file."""

    def __init__(self, path: Path, with_items: bool) -> None:
        self._session = SessionFacts()
        self._threads = Threads(path, with_items)
        self.replies = Replies(path, self._threads, self._session)
        self._state_lines = signs.StateLines()
        self._summary_call: tuple[Line, str | None] | None = None
        self._ancestors: dict[str | None, str | None] = {None: None}
        """By a line's uuid, the id of the latest request on the path to it; None before the first."""

    def add(self, lines: list[Line]) -> None:
        # This loop runs for every line of every log, so the common cases come first and take few steps.
        ancestors, add_reply_line = self._ancestors, self.replies.add_line
        thread = ancestor = None
        last_uuid: object = UNSET
        for line in lines:
            kind = line.type
            uuid = line.uuid
            if uuid is None and kind not in _IN_THE_TREE:
                if kind not in _NOISE:
                    self._state_line(line)
                continue
            if line.parent_uuid != last_uuid:
                parent = line.parent_uuid
                ancestor = ancestors.get(parent or line.logical_parent_uuid or parent, ELSEWHERE)
            if kind in _OF_A_THREAD:
                if (
                    thread is None
                    or line.session_id != thread.session_id
                    or line.agent_id != thread.agent_id
                    or (line.is_sidechain and not line.agent_id)
                ):
                    thread = self._threads.of_line(line, bool(line.parent_uuid) and line.parent_uuid not in ancestors)
                message = line.message
                if message is None:
                    if line.attachment is None:
                        self._system_line(line, thread)
                    else:
                        self._attachment(line, line.attachment, thread)
                elif kind == "assistant":
                    ancestor = add_reply_line(line, message, thread, ancestor)
                elif kind == "user" and (uuid is None or uuid not in ancestors):  # a line logged twice adds nothing
                    self._user_line(line, message, thread)
            elif (progress := line.data) is None:
                self._state_line(line)
            elif progress.message is not None or progress.hook_name in signs.HOOKS:
                self._progress(line, progress)
            if uuid:
                ancestors[uuid] = ancestor
                last_uuid = uuid
            else:
                last_uuid = UNSET
        if len(ancestors) > 2 * _LINKS_KEPT:
            # No rewind reaches this far back, and memory should follow requests, not lines.
            self._ancestors = {None: None, **dict(list(ancestors.items())[-_LINKS_KEPT:])}

    def finish(self) -> Facts:
        facts, session = self.replies.finish(), self._session
        if not self._threads.forked_from and any(problem.line == 1 for problem in facts.problems):
            # A subagent's first link leads to the line that was lost, and not to its session's conversation.
            for request in facts.requests:
                request.forked_from = None if request.role == "conversation" else request.forked_from
        if session.billing != "unknown":
            for request in facts.requests:
                request.billing = session.billing
        if session.pr:
            # The work that led to a session's first pull request comes before the link to it.
            first_pr = next((request.pr for request in facts.requests if request.pr), session.pr)
            for request in facts.requests:
                request.pr = request.pr or first_pr
        if main := self._threads.main:
            facts.sessions.append(session.session(main.session_id))
        facts.readings = session.readings
        return facts

    def _state_line(self, line: Line) -> None:
        match line.type:
            case "last-prompt":
                self._state_lines.has_last_prompt = True
            case "permission-mode":
                if self._state_lines.is_start_up(line) and (main := self._threads.main):
                    main.signs.append(signs.STATE_RESTATED)
            case "cost-state":
                self._session.add(line)
                if main := self._threads.main:
                    main.signs.append(signs.TOTAL_WRITTEN)
            case "api-request":
                self.replies.records.add_request(line)
            case "api-request-shape":
                self.replies.records.add_shape(line)
            case "fork-context-ref":
                self._threads.forked_from = line.parent_session_id
            case "worktree-state" if line.worktree_session and (main := self._threads.main):
                main.folder = repository_folder(line.worktree_session.original_cwd) or main.folder
            case _:
                self._session.add(line)

    def _system_line(self, line: Line, thread: Thread) -> None:
        thread.signs.extend(signs.in_system_line(line, thread.latest))
        if line.subtype == "api_error" and line.timestamp:
            thread.last_input = line.timestamp

    def _user_line(self, line: Line, message: Message, thread: Thread) -> None:
        thread.has_input = True
        if line.timestamp is not None and line.timestamp > thread.last_input:
            thread.last_input = line.timestamp
        content = message.content
        if not content:
            return
        if isinstance(content, str) or content[0].type != "tool_result":
            if isinstance(content, str) and content.startswith("<"):
                thread.signs.extend(signs.in_command(content))
            if line.permission_mode:
                thread.note_permission_mode(line.permission_mode)
            if line.is_compact_summary:
                thread.note_summary()
            elif not line.is_meta:
                thread.has_prompt = True
        if thread.meter:
            thread.meter.user_line(line, content)

    def _attachment(self, line: Line, attachment: Attachment, thread: Thread) -> None:
        if line.timestamp is not None and line.timestamp > thread.last_input:
            thread.last_input = line.timestamp
        if attachment.hook_name:
            if attachment.hook_name in signs.HOOKS:
                thread.signs.append(signs.HOOKS[attachment.hook_name])
            elif attachment.type == "hook_additional_context" and "ToolUse" in attachment.hook_name:
                thread.signs_of_turn.add(("hook_context", None))
        elif attachment.type == "model_call":
            self._model_call(line, attachment, thread)
        elif attachment.type == "thinking_drop" and thread.latest and not thread.has_input:
            # The API reports it with its reply, so it may be logged after the request that it concerns.
            self.replies.facts.events.append(Event(thread.latest.request_id, "thinking_dropped"))
        elif attachment.type in signs.ATTACHMENT_TYPES:
            thread.signs.extend(signs.in_attachment(attachment))
        if thread.meter:
            thread.meter.attachment(line, attachment)

    def _model_call(self, line: Line, call: Attachment, thread: Thread) -> None:
        """One of the two lines of a call that has no assistant line, such as a compaction's."""
        if call.sent:
            self._summary_call = line, call.sent.model
        elif call.came and call.came.usage and self._summary_call:
            sent, model = self._summary_call
            thread.last_input = sent.timestamp or thread.last_input
            thread.forked_from = thread.session_id if call.source == "compact" else None
            if request := self.replies.begin(line, call.came.request_id or f"{line.uuid}", model, thread, None):
                calls.set_usage(request, call.came.usage)

    def _progress(self, line: Line, progress: Progress) -> None:
        if progress.hook_name in signs.HOOKS:
            self._threads.of_line(line, False).signs.append(signs.HOOKS[progress.hook_name])
        nested = progress.message
        if not (isinstance(nested, Line) and nested.message):
            return
        thread = self._threads.of_agent(line, progress.agent_id or line.parent_tool_use_id or "progress")
        nested.version, nested.git_branch, nested.is_sidechain = line.version, line.git_branch, True
        nested.timestamp = nested.timestamp or line.timestamp
        nested.request_session_id = ELSEWHERE  # it is a copy of a line in the subagent's own file
        if nested.type == "assistant":
            self.replies.add_line(nested, nested.message, thread, ELSEWHERE)
        elif nested.type == "user":
            self._user_line(nested, nested.message, thread)

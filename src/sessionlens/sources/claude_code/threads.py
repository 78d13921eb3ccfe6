"""Which conversation each line of a transcript belongs to."""

from pathlib import Path

import msgspec

from sessionlens.model import MAIN_AGENT, UNKNOWN_AGENT
from sessionlens.sources.claude_code.content import Meter, tool_input
from sessionlens.sources.claude_code.records import Block, CamelRecord, Line
from sessionlens.sources.claude_code.thread import NEVER, Thread
from sessionlens.sources.repository import repository_folder
from sessionlens.sources.source import unnamed_session

_CLIENT_AGENTS = {
    "acompact": "compaction",
    "model-calls": "compaction",
    "aside_question": "side question",
    "aprompt_suggestion": "prompt suggestion",
}
"""The client's own helpers, by the start of their ids."""


class AgentMeta(CamelRecord):
    agent_type: str | None = None


class Threads:
    """The main conversation and the subagents of one file."""

    def __init__(self, path: Path, with_items: bool) -> None:
        self.forked_from: str | None = None
        """The session that the file says it is a fork of."""
        self.main: Thread | None = None
        self._path = path
        self._with_items = with_items
        self._by_id: dict[tuple[str, str | None], Thread] = {}
        self._inline_agents: dict[str | None, str] = {}
        self._types_by_call: dict[str | None, str] = {}

    def of_line(self, line: Line, has_foreign_parent: bool) -> Thread:
        agent_id = line.agent_id or line.streamed_by_call
        if line.is_sidechain and not agent_id:
            # Version 1.0 logs subagents inline and without ids, so their first lines name them.
            agent_id = self._inline_agents.get(line.parent_uuid) or line.uuid or "sidechain"
            self._inline_agents[line.uuid or ""] = agent_id
        thread = self.of_agent(line, agent_id)
        if line.streamed_by_call and self.main:
            thread.last_input = max(thread.last_input, self.main.last_input)  # few lines of a stream have a time
        elif line.agent_id and thread.last_input is NEVER and (self.forked_from or has_foreign_parent):
            # A subagent that starts from a line in another file carries on its session's conversation.
            thread.forked_from = self.forked_from or thread.session_id
        return thread

    def of_agent(self, line: Line, agent_id: str | None) -> Thread:
        session_id = line.session_id or (self.main.session_id if self.main else unnamed_session(line.timestamp))
        thread = self._by_id.get((session_id, agent_id))
        if thread is None:
            agent = self._agent_type(line, agent_id) if agent_id else MAIN_AGENT
            thread = Thread(session_id, agent_id, agent, Meter() if self._with_items else None)
            self._by_id[session_id, agent_id] = thread
        thread.folder = thread.folder or repository_folder(line.cwd)
        if not agent_id:
            self.main = thread
        return thread

    def note_subagent_call(self, call: Block) -> None:
        """Subagents that are logged inline get their type from their call, or else from the latest one."""
        self._types_by_call[call.id] = self._types_by_call[None] = tool_input(call).subagent_type or "general-purpose"

    def _agent_type(self, line: Line, agent_id: str) -> str:
        for prefix, agent in _CLIENT_AGENTS.items():
            if agent_id.startswith(prefix):
                return agent
        if self._types_by_call:
            return self._types_by_call.get(line.parent_tool_use_id or agent_id) or self._types_by_call[None]
        try:
            meta = msgspec.json.decode(self._path.with_suffix(".meta.json").read_bytes(), type=AgentMeta)
        except (OSError, ValueError, RecursionError, msgspec.MsgspecError):
            return UNKNOWN_AGENT
        return meta.agent_type or UNKNOWN_AGENT

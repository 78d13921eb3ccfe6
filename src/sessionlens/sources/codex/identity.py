"""Whose rollout a file is, from its first `session_meta`. Later ones are repeats or the parent's."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from sessionlens.model import MAIN_AGENT, UNKNOWN_AGENT
from sessionlens.sources.codex.records import Payload
from sessionlens.sources.repository import repository_folder

_CLIENTS_NAME = re.compile(r"rollout-[\dT-]{19}-([0-9a-f-]{36})")


def thread_in_name(rollout: Path) -> str:
    """The thread's id in the client's name for its file, for when the first line is lost. Empty under another name."""
    name = _CLIENTS_NAME.match(rollout.name)
    return name[1] if name else ""


class Identity(Struct):
    thread_id: str
    session_id: str
    agent: str = MAIN_AGENT
    spawned_by: str | None = None
    """The thread that started this subagent."""
    forked_from: str | None = None
    is_reverted: bool = False
    """The file takes up an earlier one of the same thread, at some point of its history."""
    folder: str | None = None
    project: str | None = None
    branch: str | None = None
    version: str | None = None

    @classmethod
    def of(cls, meta: Payload, fallback_id: str) -> "Identity":
        thread_id = meta.id or fallback_id
        subagent = _field(meta.source, "subagent")
        spawn = _field(subagent, "thread_spawn")
        spawned_by = meta.parent_thread_id or _text(_field(spawn, "parent_thread_id"))
        agent = MAIN_AGENT
        if subagent or spawned_by:
            agent = meta.agent_role or _text(_field(spawn, "agent_role")) or _text(subagent) or UNKNOWN_AGENT
        base = meta.history_base
        url = meta.git.repository_url if meta.git else None
        return cls(
            thread_id=thread_id,
            session_id=(meta.session_id or spawned_by or thread_id) if agent != MAIN_AGENT else thread_id,
            agent=agent,
            spawned_by=spawned_by,
            forked_from=meta.forked_from_id,
            is_reverted=base is not None and (base.thread_id == thread_id or not meta.forked_from_id),
            folder=repository_folder(meta.cwd),
            project=url.rstrip("/").replace(":", "/").rpartition("/")[2].removesuffix(".git") if url else None,
            branch=meta.git.branch if meta.git else None,
            version=meta.cli_version,
        )


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None

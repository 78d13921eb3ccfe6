"""Where Codex keeps rollouts."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sessionlens.errors import UnreadableError
from sessionlens.sources.lines import read_head

_FOLDERS = ("sessions", "archived_sessions")
_ID = re.compile(rb'"id"\s*:\s*"([\w-]+)"')
_PARENT = re.compile(rb'"parent_thread_id"\s*:\s*"([\w-]+)"')


def usual_folders() -> Iterator[Path]:
    """CODEX_HOME, which may list several folders, replaces the default."""
    for home in (os.environ.get("CODEX_HOME") or "~/.codex").split(","):
        yield from (Path(home.strip()).expanduser() / folder for folder in _FOLDERS)


def subagent_files(rollout: Path) -> Iterator[Path]:
    """The rollouts of a thread's subagents, and of theirs. Only a child's first line names its parent."""
    rollout = rollout.resolve()
    store = next((folder.parent for folder in rollout.parents if folder.name in _FOLDERS), None)
    candidates = (
        [path for folder in _FOLDERS for path in (store / folder).rglob("*.jsonl*")]
        if store
        else rollout.parent.glob("*.jsonl*")
    )
    # The client's names sort by time, and a subagent starts after its parent. A day's margin covers clock changes.
    earliest = rollout.name[: len("rollout-2026-08-03")] if rollout.name.startswith("rollout-2") else ""
    children: dict[bytes | None, list[tuple[Path, bytes | None]]] = {}
    for path in candidates:
        if path.name >= earliest or not path.name.startswith("rollout-2"):
            thread, parent = _identity(path)
            if parent:
                children.setdefault(parent, []).append((path, thread))
    parents = [_identity(rollout)[0]]
    while parents:
        for path, thread in children.pop(parents.pop(), ()):
            parents.append(thread)
            yield path


def _identity(path: Path) -> tuple[bytes | None, bytes | None]:
    with suppress(OSError, UnreadableError):
        first_line = read_head(path).partition(b"\n")[0]
        thread, parent = _ID.search(first_line), _PARENT.search(first_line)
        return thread[1] if thread else None, parent[1] if parent else None
    return None, None

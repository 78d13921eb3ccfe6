"""Where Claude Code and Claude Desktop keep transcripts, and where the status line keeps limit readings."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sessionlens import places
from sessionlens.errors import UnreadableError
from sessionlens.sources.lines import read_head

_SESSION_ID = re.compile(rb'"sessionId"\s*:\s*"([\w-]+)"')
_DESKTOP = "Claude/local-agent-mode-sessions"


def usual_folders() -> Iterator[Path]:
    """CLAUDE_CONFIG_DIR, which may list several folders, replaces the client's defaults. Desktop's always count."""
    home = Path.home()
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    if chosen := os.environ.get("CLAUDE_CONFIG_DIR"):
        roots = [Path(root.strip()).expanduser() for root in chosen.split(",") if root.strip()]
    else:
        roots = [home / ".claude", config / "claude"]
    yield from (root if root.name == "projects" else root / "projects" for root in roots)
    yield config / _DESKTOP
    yield home / "Library/Application Support" / _DESKTOP
    if roaming := os.environ.get("APPDATA"):
        yield Path(roaming, _DESKTOP)
    if local := os.environ.get("LOCALAPPDATA"):
        yield from Path(local).glob(f"Packages/*Claude*/LocalCache/Roaming/{_DESKTOP}")
    yield places.readings_file()


def subagent_files(transcript: Path) -> Iterator[Path]:
    """A main transcript's subagents: in its own folder from version 2.1, and beside it in 2.0."""
    if transcript.name.startswith("agent-"):
        return
    session = _session_id(transcript)
    for name in {transcript.name.partition(".")[0], session}:
        if name:
            yield transcript.with_name(name) / "subagents"
    if session:
        yield from (path for path in transcript.parent.glob("agent-*.jsonl") if _session_id(path) == session)


def _session_id(path: Path) -> str | None:
    with suppress(OSError, UnreadableError):
        if found := _SESSION_ID.search(read_head(path)):
            return found[1].decode()
    return None

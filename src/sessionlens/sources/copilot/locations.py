"""Where the Copilot CLI and VS Code keep their logs."""

import os
from collections.abc import Iterator
from pathlib import Path

STORE_NAME = "session-store.db"
_EDITORS = ("Code", "Code - Insiders", "VSCodium")
_REMOTE_EDITORS = (".vscode-server", ".vscode-server-insiders")
_DEBUG_LOGS = "[Gg]it[Hh]ub.copilot-chat/debug-logs"


def usual_folders() -> Iterator[Path]:
    """COPILOT_HOME replaces the CLI's default folder."""
    home = Path(os.environ.get("COPILOT_HOME") or "~/.copilot").expanduser()
    yield home / STORE_NAME
    yield home / "otel"
    if exported := os.environ.get("COPILOT_OTEL_FILE_EXPORTER_PATH"):
        yield Path(exported)
    # Only the logs: a session's folder also holds whatever files the agent made.
    yield from sorted(home.glob("session-state/*/events.jsonl"))
    for user in _editor_folders():
        yield from user.glob(f"globalStorage/{_DEBUG_LOGS}")
        yield from sorted(user.glob(f"workspaceStorage/*/{_DEBUG_LOGS}"))


def is_in_its_place(debug_log: Path) -> bool:
    """Whether it lies where the editor wrote it, in a folder that holds one chat's logs."""
    return debug_log.absolute().parent.parent.name == "debug-logs"


def other_debug_logs(log: Path) -> Iterator[Path]:
    """The logs of a chat's subagents and of its title."""
    if log.name == "main.jsonl":
        for pattern in ("*.jsonl",) if is_in_its_place(log) else ("runSubagent-*.jsonl", "title-*.jsonl"):
            yield from sorted(log.parent.glob(pattern))


def _editor_folders() -> Iterator[Path]:
    home = Path.home()
    roots = [os.environ.get("XDG_CONFIG_HOME") or home / ".config", home / "Library/Application Support"]
    if roaming := os.environ.get("APPDATA"):
        roots.append(roaming)
    yield from (Path(root, editor, "User") for root in roots for editor in _EDITORS)
    yield from (home / editor / "data/User" for editor in _REMOTE_EDITORS)


def wal_of(path: str) -> str:
    return f"{Path(path).resolve()}-wal"

"""Add the status line to the client's settings, and leave the rest of that file as it is."""

import json
import os
import shlex
import stat
import sys
from pathlib import Path
from typing import Any

from sessionlens import places
from sessionlens.errors import UsageError
from sessionlens.ledger.parquet import write_whole
from sessionlens.statusline.client import SETTINGS


def client_settings_file() -> Path:
    chosen = os.environ.get(SETTINGS["folder_variable"], "").partition(",")[0].strip()
    return Path(places.expanded(chosen or SETTINGS["usual_folder"]), SETTINGS["file"])


def own_command() -> str:
    """This interpreter by its full path, so that the client's PATH does not matter.

    The client runs it in the user's project, and -P keeps a `json.py` there from being imported. The path has forward
    slashes, which a shell on Windows leaves alone.
    """
    return shlex.join([Path(sys.executable).as_posix(), "-P", "-m", "sessionlens", "statusline"])


def install(path: Path, replace: bool) -> str:
    """Write the entry, and say what was done."""
    target = Path(os.path.realpath(path))
    try:
        settings = _read(target)
        existing = settings.get(SETTINGS["key"])
        options = existing if isinstance(existing, dict) else {}
        if options.get("command") == own_command():
            return f"The status line is already installed in {path}."
        old = options.get("command", existing)
        if existing and not replace:
            raise UsageError(f"{path} already has a status line: {old}\nAdd --replace to put this one in its place.")
        # The defaults set a timer: the client refreshes only when something happens, so a countdown would stand still.
        entry = {**SETTINGS["entry_defaults"], **options, **SETTINGS["entry"], "command": own_command()}
        _write(target, {**settings, SETTINGS["key"]: entry})
    except OSError as error:
        raise UsageError(f"{path} cannot be changed ({error.strerror}). Check its permissions.") from error
    done = f"Installed the status line in {path}."
    return f"{done}\nIt replaces: {old}" if existing else done


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_text(encoding="utf-8-sig").strip() or "{}")
        json.dumps(settings, allow_nan=False)  # Python reads NaN and Infinity, which are not JSON
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON ({error}), so it was left alone. Correct it first.") from error
    if not isinstance(settings, dict):
        raise UsageError(f"{path} does not hold a JSON object, so it was left alone. Correct it first.")
    return settings


def _write(path: Path, settings: dict[str, Any]) -> None:
    mode = 0o600
    if path.exists():
        path.open("ab").close()  # renaming over it would get round a file's being read-only
        mode = stat.S_IMODE(path.stat().st_mode)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    write_whole(path, text.encode(errors="backslashreplace"), mode)
    path.chmod(mode)  # the umask has narrowed it

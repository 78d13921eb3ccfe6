"""From a logged working directory to the folder of its repository."""

import re
from functools import cache
from pathlib import Path

_WORKTREE = re.compile(r"/(?:\.claude/worktrees|\.worktrees|\.git/worktrees)/.*")


@cache
def repository_folder(cwd: str | None) -> str | None:
    """The main checkout that holds `cwd`, where this machine has it; otherwise `cwd` without a worktree's part.

    The log may come from another system, so the result always has forward slashes.
    """
    if not cwd:
        return None
    folder = _WORKTREE.sub("", cwd.replace("\\", "/")).rstrip("/") or "/"
    return checkout_on_disk(folder) or folder


def checkout_on_disk(path: str) -> str | None:
    """The main checkout that holds a folder, if this machine has both."""
    if path.startswith("//"):
        return None  # looking at a network share would be a network call
    folder = Path(path)
    try:
        if not (folder.is_absolute() and folder.is_dir()):
            return None
        for candidate in (folder, *folder.parents):
            marker = candidate / ".git"
            if marker.is_file():
                target = marker.read_text(encoding="utf-8").removeprefix("gitdir:").strip().replace("\\", "/")
                main, is_worktree, _ = target.partition("/.git/worktrees/")
                return main if is_worktree else candidate.as_posix()
            if marker.is_dir():
                # A home folder under version control is not the project of everything below it.
                return None if candidate == Path.home() else candidate.as_posix()
    except (OSError, ValueError):
        return None
    return None

"""The session and the project that each request belongs to."""

from pathlib import PurePosixPath

import polars as pl

from sessionlens.sources.repository import checkout_on_disk


def with_root_sessions(requests: pl.DataFrame, sessions: pl.DataFrame) -> pl.DataFrame:
    """Move the subagents of subagents into the session at the top of their tree."""
    parents: dict[str, str] = dict(sessions.select("session_id", "parent_id").drop_nulls().sort(pl.all()).iter_rows())
    roots: dict[str, str] = {}
    for session in parents:
        path: dict[str, None] = {}
        while session in parents and session not in roots and session not in path:
            path[session] = None
            session = parents[session]
        roots.update(dict.fromkeys(path, roots.get(session, session)))
    return requests.with_columns(pl.col("session_id").replace(roots)) if roots else requests


def with_projects(requests: pl.DataFrame) -> pl.DataFrame:
    """Name each request's repository.

    Unless the disk shows its folder to be one, that is the outermost logged folder above it that was on a branch.
    """
    if not requests["folder"].count():
        return requests
    # Outside a repository, clients log no branch or `HEAD`.
    folders = (
        requests.group_by("folder")
        .agg(pl.col("project").min(), is_checkout=(pl.col("branch") != "HEAD").any())
        .drop_nulls("folder")
        .rows()
    )
    checkouts = {folder: name for folder, name, is_checkout in folders if is_checkout or name}
    names = {}
    for folder, _, _ in folders:
        outer = (folder[:at] for at, char in enumerate(folder) if char == "/")
        root = next((path for path in outer if path in checkouts and not _is_home(PurePosixPath(path))), folder)
        if root != folder and checkout_on_disk(folder) == folder:
            root = folder
        names[folder] = checkouts.get(root) or root.rpartition("/")[2] or folder
    named = pl.col("folder").replace_strict(names, default=None, return_dtype=pl.String)
    return requests.with_columns(project=pl.coalesce("project", named))


def _is_home(folder: PurePosixPath) -> bool:
    """A home folder under version control is not the project of everything below it."""
    return folder.parent.name.lower() in ("home", "users") or folder.name in ("root", "")

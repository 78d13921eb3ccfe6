"""`load()`: the whole flow, from paths to the object that answers questions."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from sessionlens import places
from sessionlens.api.gathering import Gatherer, usual_places
from sessionlens.api.parsing import Progress
from sessionlens.errors import NoLogsError, UsageError
from sessionlens.settings import read_settings
from sessionlens.sources import SOURCES

if TYPE_CHECKING:
    from sessionlens.api.logs import Logs

Place = str | os.PathLike[str]
Names = str | Sequence[str] | None

_SESSION_ID = re.compile(r"[0-9A-Za-z][\w-]{3,}")


def load(
    *paths: Place | Iterable[Place],
    since: str | date | None = None,
    until: str | date | None = None,
    timezone: str | None = None,
    project: Names = None,
    model: Names = None,
    source: Names = None,
    last: bool = False,
    redact: bool = False,
    ledger: bool = True,
    content: bool = True,
    progress: Progress | None = None,
) -> Logs:
    """Read logs, price every request and judge every cache miss.

    Args:
        paths: Log files (their subagents come with them), folders, exports, or the start of a session id. With
            none, each agent's usual folders are read, and the ledger adds the logs that have since been deleted.
        since: The first local day to keep: `"2026-08-03"`, `"20260803"`, `"7d"` or a date.
        until: The last local day to keep.
        timezone: An IANA zone. The default is that of the settings, then this machine's.
        project: Keep only these projects.
        model: Keep only models whose name contains one of these.
        source: Keep only these agents, such as `"claude-code"` or `"codex"`.
        last: Keep only the newest session.
        redact: Drop titles, paths and branches, for sharing.
        ledger: With False, the ledger is neither read nor written.
        content: With False, loading is faster, but what filled the context is not measured.
        progress: Called with the bytes read so far and the bytes in all.

    Raises:
        NoLogsError: Nothing readable was found.
        UsageError: An argument or a setting is wrong.
    """
    settings = read_settings()
    sources = chosen_sources(source)
    if unknown := settings.billing.keys() - SOURCES.keys():
        raise UsageError(f"In {places.settings_file()}, `billing` names {min(unknown)!r}. {_known_sources()}")
    files, session_ids = _split(
        one for some in paths for one in ([some] if isinstance(some, str | os.PathLike) else some)
    )
    searched = files or usual_places(settings, sources)
    with Gatherer(content, progress) as gatherer:
        if files:
            candidates = gatherer.from_paths(files)
        else:
            candidates = gatherer.from_usual(searched, sources, use_ledger=ledger and settings.ledger)
        candidates = candidates.handed_over()

        # Only now, so that the workers start before polars is imported.
        from sessionlens.api.billing import bill_of
        from sessionlens.api.logs import Logs

        bill = replace(bill_of(candidates, settings, timezone, redact), exports=gatherer.exports)
    logs = Logs(bill).where(session=session_ids, since=since, until=until, project=project, model=model, source=source)
    if bill.everything.is_empty():
        raise NoLogsError(
            _nothing_found([] if redact else searched, bool(files), bill.problems.select("path", "message").rows())
        )
    return logs.last() if last else logs


def chosen_sources(chosen: Names) -> list[str]:
    names = [chosen] if isinstance(chosen, str) else list(chosen or SOURCES)
    for name in names:
        if name not in SOURCES:
            raise UsageError(f"{name!r} is not a source. {_known_sources()}")
    return names


def _known_sources() -> str:
    return f"The sources are {', '.join(sorted(SOURCES))}."


def _split(arguments: Iterable[Place]) -> tuple[list[Path], list[str]]:
    """Tell paths from the starts of session ids."""
    paths, session_ids = [], []
    for argument in arguments:
        if isinstance(argument, str) and _SESSION_ID.fullmatch(argument) and not os.path.lexists(argument):
            session_ids.append(argument)
        else:
            paths.append(existing_path(argument, "Give a log file, a folder, an export or a session id."))
    return paths, session_ids


def existing_path(argument: Place, remedy: str) -> Path:
    path = places.expanded(argument)
    if not os.path.lexists(path):
        raise UsageError(f"{path} does not exist. {remedy}")
    return path


def _nothing_found(searched: Sequence[Path], were_named: bool, problems: Sequence[tuple[str, str]]) -> str:
    lines = [f"No requests were found{' in:' if searched else '.'}", *(f"  {path}" for path in searched)]
    lines += [f"{path} {message}." for path, message in problems[:10]]
    if were_named:
        lines.append("Give a log with at least one request, or no path at all to read each agent's usual folders.")
    else:
        lines.append(
            "Give a log file or folder, or name it under `folders` in the settings. "
            "To see a report on made-up logs, run: sessionlens demo"
        )
    return "\n".join(lines)

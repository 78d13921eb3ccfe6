"""Which files to read: walking folders, and telling each file's kind from its content."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sessionlens.errors import UnreadableError
from sessionlens.model import Problem
from sessionlens.sources import SOURCES
from sessionlens.sources.lines import read_head

EXPORT = "export"
"""The kind of a team export, beside the names of the sources."""

_LOG_SUFFIXES = (".parquet", *{suffix for source in SOURCES.values() for suffix in source.suffixes})
_IGNORED_NAMES = {".git", "node_modules", *(name for source in SOURCES.values() for name in source.ignored_names)}


class Found(NamedTuple):
    """A file that may be a log."""

    path: str
    size: int
    modified_ns: int
    is_expected: bool
    """The user named it, or it is named like a log, so it is worth a word if it is none."""


class Finder:
    """Collects files, each once however many links lead to it, and what went wrong on the way."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._visited: set[tuple[int, int] | str] = set()

    def named(self, paths: Iterable[Path]) -> Iterator[tuple[Found, str]]:
        """The logs among files and folders that the user gave, with their kinds. A file's companions come with it."""
        for path in paths:
            for found in self.under(path, any_name=True):
                if kind := self.kind(found):
                    yield found, kind
                    if kind in SOURCES and found.path == str(path):
                        companions = (file for place in SOURCES[kind].companions(path) for file in self.under(place))
                        yield from ((file, own) for file in companions if (own := self.kind(file)))

    def under(self, root: Path, any_name: bool = False) -> Iterator[Found]:
        """The files at or below a path, to any depth and in a fixed order. A path that is not there holds none."""
        pending = [str(root)]
        is_root = True
        while pending:
            path = pending.pop()
            try:
                status = os.stat(path)  # noqa: PTH116 - Path objects would double the time of a large walk
                if self._is_first_visit(path, status):
                    if stat.S_ISDIR(status.st_mode):
                        pending.extend(sorted(_entries(path, any_name), reverse=True))
                    elif stat.S_ISREG(status.st_mode):
                        yield Found(path, status.st_size, status.st_mtime_ns, is_root or _is_named_like_a_log(path))
                    elif is_root:
                        self.problems.append(Problem(path, "foreign", "is not a regular file; save it as one first"))
            except (FileNotFoundError, NotADirectoryError):
                pass  # it vanished, or is a usual folder that this machine lacks
            except OSError as error:
                self.problems.append(unreadable(path, error))
            is_root = False

    def kind(self, found: Found) -> str | None:
        """The name of the file's source, EXPORT, or None if it is neither."""
        try:
            head = read_head(found.path)
        except FileNotFoundError:
            return None
        except (OSError, UnreadableError) as error:
            problem = unreadable(found.path, error)
        else:
            if head.startswith(b"PAR1"):
                return EXPORT
            # Under any other name, only a file that opens like JSON can be a log and not text that quotes one.
            may_be_log = found.is_expected or head.lstrip(b"\xef\xbb\xbf \r\n").startswith((b"{", b"SQLite"))
            for source in SOURCES.values():
                if (may_be_log or source.is_tabular) and source.recognises(head):
                    return source.name
            agents = ", ".join(sorted(source.title for source in SOURCES.values()))
            problem = (
                Problem(found.path, "foreign", f"is not a log of a known agent ({agents}) or an export")
                if head.strip()
                else Problem(found.path, "empty", "is empty")
            )
        if found.is_expected:
            self.problems.append(problem)
        return None

    def _is_first_visit(self, path: str, status: os.stat_result) -> bool:
        # Some network drives give every file the number 0.
        identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
        is_first = identity not in self._visited
        self._visited.add(identity)
        return is_first


def unreadable(path: str, error: OSError | UnreadableError) -> Problem:
    if isinstance(error, OSError):
        return Problem(path, "unreadable", f"cannot be read ({error.strerror or error}); check it and its permissions")
    return Problem(path, "unreadable", str(error))


def _entries(folder: str, any_name: bool) -> list[str]:
    with os.scandir(folder) as entries:
        return [
            entry.path
            for entry in entries
            if entry.name not in _IGNORED_NAMES
            and (any_name or _is_named_like_a_log(entry.name) or entry.is_symlink() or entry.is_dir())
        ]


def _is_named_like_a_log(path: str) -> bool:
    return path.lower().endswith(_LOG_SUFFIXES)

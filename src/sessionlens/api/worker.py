"""Parses files into plain columns. Run as a module, it does so for a parent process, and never imports polars."""

import gc
import pickle
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple

from sessionlens.api.finding import unreadable
from sessionlens.errors import UnreadableError
from sessionlens.model import TABLE_TYPES, Problem
from sessionlens.sources import SOURCES
from sessionlens.sources.source import Facts

_BATCH_BYTES = 96 << 20


class Job(NamedTuple):
    path: str
    source: str
    size: int
    file_id: int


Columns = dict[str, dict[str, Sequence[object] | object]]
"""By table and column: a tuple of values, or the one value that all rows share."""


def read_facts(job: Job, with_items: bool) -> Facts:
    """A file's facts. Whatever goes wrong with one file, the others are still read."""
    try:
        return SOURCES[job.source].read(Path(job.path), with_items)
    except FileNotFoundError:
        return Facts(problems=[Problem(job.path, "unreadable", "vanished while it was being read")])
    except (OSError, UnreadableError) as error:
        return Facts(problems=[unreadable(job.path, error)])
    except Exception as error:
        message = f"met a fault in sessionlens ({error!r}); please report it"
        return Facts(problems=[Problem(job.path, "unreadable", message)])


def as_columns(parsed: Sequence[tuple[Job, Facts]]) -> Columns:
    columns: Columns = {}
    for table, struct in TABLE_TYPES.items():
        jobs = [job for job, facts in parsed for _ in getattr(facts, table)]
        if jobs:
            values = zip(*[astuple(row) for _, facts in parsed for row in getattr(facts, table)], strict=True)
            by_name = dict(zip(struct.__struct_fields__, values, strict=True))
            by_name["source"] = tuple([job.source for job in jobs])
            columns[table] = {name: _shortened(column) for name, column in by_name.items()}
            columns[table]["file_id"] = tuple([job.file_id for job in jobs])
    return columns


def _shortened(column: tuple[object, ...]) -> object:
    first = column[0]
    return first if first == column[-1] and column.count(first) == len(column) else column


def batches(jobs: Sequence[Job], with_items: bool) -> Iterator[tuple[int, Columns]]:
    """The facts of the jobs in order, a few files at a time, each time with the number of files done."""
    parsed: list[tuple[Job, Facts]] = []
    size = 0
    for job in jobs:
        parsed.append((job, read_facts(job, with_items)))
        size += job.size
        if size >= _BATCH_BYTES or job is jobs[-1]:
            yield len(parsed), as_columns(parsed)
            parsed, size = [], 0


def main() -> None:
    gc.disable()  # parsing makes millions of objects and no cycles
    jobs, with_items = pickle.load(sys.stdin.buffer)
    for batch in batches([Job(*job) for job in jobs], with_items):
        sys.stdout.buffer.write(pickle.dumps(batch, pickle.HIGHEST_PROTOCOL))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()

"""Parses files into plain columns. Run as a module, it does so for a parent process, and never imports polars."""

import gc
import pickle
import sys
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from sessionlens.api.finding import unreadable
from sessionlens.errors import UnreadableError
from sessionlens.model import TABLE_TYPES, Problem
from sessionlens.sources import SOURCES
from sessionlens.sources.source import Facts

_ROWS_AT_A_TIME = 20_000


class Job(NamedTuple):
    path: str
    source: str
    size: int
    file_id: int


Rows = tuple[str, dict[str, object]]
"""Some rows of a table, by column: a sequence of values, or the one value that all of them share."""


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


def as_rows(parsed: Sequence[tuple[Job, Facts]]) -> Iterator[Rows]:
    """Empty the facts into columns, a slice at a time, so that a huge file's rows are never held twice."""
    for table, struct in TABLE_TYPES.items():
        owners = [(job, getattr(facts, table)) for job, facts in parsed]
        rows = list(chain.from_iterable(own for _, own in owners))
        sources = list(chain.from_iterable(repeat(job.source, len(own)) for job, own in owners))
        file_ids = list(chain.from_iterable(repeat(job.file_id, len(own)) for job, own in owners))
        for _, own in owners:
            own.clear()
        for start in range(0, len(rows), _ROWS_AT_A_TIME):
            part = slice(start, start + _ROWS_AT_A_TIME)
            columns = zip(struct.__struct_fields__, zip(*map(astuple, rows[part]), strict=True), strict=True)
            by_name = {name: _shortened(values) for name, values in columns}
            rows[part] = repeat(None, len(file_ids[part]))
            yield table, {**by_name, "source": _shortened(sources[part]), "file_id": file_ids[part]}


def _shortened(column: Sequence[object]) -> object:
    first = column[0]
    return first if first == column[-1] == column[len(column) // 2] and column.count(first) == len(column) else column


def parsed_rows(jobs: Sequence[Job], with_items: bool) -> Iterator[Rows]:
    return as_rows([(job, read_facts(job, with_items)) for job in jobs])


def main() -> None:
    """Answer each list of jobs with its rows and then None, until the parent ends this process."""
    gc.disable()  # parsing makes millions of objects and no cycles
    while True:
        jobs, with_items = pickle.load(sys.stdin.buffer)
        for rows in parsed_rows([Job(*job) for job in jobs], with_items):
            pickle.dump(msgspec.msgpack.encode(rows), sys.stdout.buffer)
        pickle.dump(None, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()

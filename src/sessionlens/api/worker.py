"""Parses files into packs. Run as a module, it does so for a parent process, and never imports polars."""

import gc
import pickle
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from sessionlens.api.finding import unreadable
from sessionlens.api.packing import Pack, packs
from sessionlens.errors import UnreadableError
from sessionlens.model import Problem
from sessionlens.sources import SOURCES
from sessionlens.sources.source import Facts


class Job(NamedTuple):
    path: str
    source: str
    size: int
    file_id: int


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


def parsed(jobs: Sequence[Job], with_items: bool) -> Iterator[Pack]:
    for job in jobs:
        yield from packs(read_facts(job, with_items), job.source, job.file_id)


def serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    """Answer each list of jobs with its packs, until the parent ends this process."""
    gc.disable()  # parsing makes millions of objects and no cycles
    bytes(16 << 20)  # once glibc has freed this much, it no longer returns each block of a file to the system
    while True:
        jobs, with_items = pickle.load(requests)
        pickle.dump(list(parsed([Job(*job) for job in jobs], with_items)), answers)
        answers.flush()


if __name__ == "__main__":
    serve(sys.stdin.buffer, sys.stdout.buffer)

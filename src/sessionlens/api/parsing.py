"""Parses files on all cores.

The workers are plain subprocesses. `multiprocessing` would import the caller's script again in each of them, which
needs a `__main__` guard, and forking a process that runs polars' threads is unsafe.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING

from sessionlens.api.worker import Columns, Job, as_columns, batches, read_facts
from sessionlens.sources import SOURCES

if TYPE_CHECKING:
    from sessionlens.ledger.tables import Tables

Progress = Callable[[int, int], None]
"""Called with the bytes read so far and the bytes in all."""

_BYTES_PER_WORKER = 24 << 20
"""Less than this is parsed in the time that a worker takes to start."""
_MOST_WORKERS = 16

_Message = tuple[list[Job], Columns | None]
"""Finished jobs with their columns; or, with None, the jobs that a worker left undone when it ended."""


def parse(jobs: Sequence[Job], with_items: bool, progress: Progress | None = None) -> Tables:
    """The facts of all the files."""
    streamed = [job for job in jobs if not SOURCES[job.source].is_tabular]
    total, done = sum(job.size for job in streamed), 0
    parts = []
    with _workers(streamed, with_items) as results:
        # polars is imported only now, while the workers are busy.
        from sessionlens.ledger.tables import Tables

        for job in jobs:
            if SOURCES[job.source].is_tabular:
                facts = read_facts(job, with_items)
                parts.append(Tables.from_columns(as_columns([(job, facts)])))
                if facts.request_frame is not None:
                    parts.append(Tables.from_request_frame(facts.request_frame, job.source, job.file_id))
        for finished, columns in results:
            parts.append(Tables.from_columns(columns))
            done += sum(job.size for job in finished)
            if progress:
                progress(done, total)
    return Tables.concat(parts)


@contextmanager
def _workers(jobs: list[Job], with_items: bool) -> Iterator[Iterator[tuple[list[Job], Columns]]]:
    count = min(_cores(), _MOST_WORKERS, len(jobs), -(-sum(job.size for job in jobs) // _BYTES_PER_WORKER))
    if count < 2:
        yield _in_this_process(jobs, with_items)
        return
    messages: SimpleQueue[_Message] = SimpleQueue()
    with ExitStack() as stack:
        for share in _shares(jobs, count):
            stack.enter_context(_worker(share, with_items, messages))
        yield _received(messages, count, with_items)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _shares(jobs: list[Job], count: int) -> list[list[Job]]:
    """Deal the files out so that each worker has about the same number of bytes."""
    shares: list[list[Job]] = [[] for _ in range(count)]
    sizes = [0] * count
    for job in sorted(jobs, key=lambda job: -job.size):
        lightest = sizes.index(min(sizes))
        shares[lightest].append(job)
        sizes[lightest] += job.size
    return shares


@contextmanager
def _worker(jobs: list[Job], with_items: bool, messages: SimpleQueue[_Message]) -> Iterator[None]:
    """Run a worker, and a thread that passes its results on. Leaving the context ends both."""
    process = subprocess.Popen(
        # -P keeps the current folder, which may hold anything, off the import path.
        [sys.executable, "-P", "-m", "sessionlens.api.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )

    def relay() -> None:
        assert process.stdin and process.stdout
        done = 0
        try:
            with suppress(OSError, EOFError, pickle.UnpicklingError), process.stdout:
                with process.stdin:
                    pickle.dump(([tuple(job) for job in jobs], with_items), process.stdin)
                while done < len(jobs):
                    count, columns = pickle.load(process.stdout)
                    messages.put((jobs[done : done + count], columns))
                    done += count
        finally:
            messages.put((jobs[done:], None))

    thread = Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield
    finally:
        process.kill()
        thread.join()
        process.wait()


def _received(messages: SimpleQueue[_Message], running: int, with_items: bool) -> Iterator[tuple[list[Job], Columns]]:
    while running:
        jobs, columns = messages.get()
        if columns is None:
            running -= 1
            yield from _in_this_process(jobs, with_items)  # none, unless the worker was killed
        else:
            yield jobs, columns


def _in_this_process(jobs: list[Job], with_items: bool) -> Iterator[tuple[list[Job], Columns]]:
    done = 0
    for count, columns in batches(jobs, with_items):
        yield jobs[done : done + count], columns
        done += count

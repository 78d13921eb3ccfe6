"""Parses files on all cores.

The workers are plain subprocesses. `multiprocessing` would import the caller's script again in each of them, which
needs a `__main__` guard, and forking a process that runs polars' threads is unsafe.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING

import msgspec

from sessionlens.api.worker import Job, Rows, as_rows, parsed_rows, read_facts
from sessionlens.sources import SOURCES

if TYPE_CHECKING:
    from sessionlens.ledger.tables import Tables

Progress = Callable[[int, int], None]
"""Called with the bytes read so far and the bytes in all."""

_BYTES_PER_WORKER = 24 << 20
"""Less than this is parsed in the time that a worker takes to start."""
_MOST_WORKERS = 16
_BATCH_BYTES = (4 << 20, 192 << 20)

_Worker = subprocess.Popen[bytes]


@contextmanager
def parser(expected_bytes: int, with_items: bool, progress: Progress | None) -> Iterator[Parser]:
    """A parser whose workers start at once, while the caller is still telling the files' kinds, and end with it."""
    count = min(_cores(), _MOST_WORKERS, -(-expected_bytes // _BYTES_PER_WORKER))
    workers: list[_Worker] = []
    try:
        for _ in range(count if expected_bytes > _BYTES_PER_WORKER else 0):
            # -P keeps the current folder, which may hold anything, off the import path.
            command = [sys.executable, "-P", "-m", "sessionlens.api.worker"]
            pipe = subprocess.PIPE
            workers.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL))
        yield Parser(workers, with_items, progress)
    finally:
        for worker in workers:
            worker.kill()
        for worker in workers:
            with suppress(OSError), worker:
                pass  # leaving the context closes its pipes and waits for it


class Parser:
    def __init__(self, workers: Sequence[_Worker], with_items: bool, progress: Progress | None) -> None:
        self._workers = workers
        self._with_items = with_items
        self._progress = progress
        self._waiting: deque[list[Job]] = deque()
        self._answers: SimpleQueue[tuple[list[Job], list[bytes]] | None] = SimpleQueue()

    def parse(self, jobs: Sequence[Job]) -> Tables:
        """The facts of all the files."""
        streamed = [job for job in jobs if not SOURCES[job.source].is_tabular]
        self._waiting.extend(_batches(streamed, len(self._workers) or 1))
        for worker in self._workers:
            Thread(target=self._relay, args=[worker], daemon=True).start()

        # polars is imported only now, while the workers are busy.
        from sessionlens.ledger.tables import Tables, frame_of

        frames, tabular = [], []
        for job in jobs:
            if SOURCES[job.source].is_tabular:
                facts = read_facts(job, self._with_items)
                frames += [frame_of(*rows) for rows in as_rows([(job, facts)])]
                if facts.request_frame is not None:
                    tabular.append(Tables.of_request_frame(facts.request_frame, job.source, job.file_id))
        total, done = sum(job.size for job in streamed), 0
        if self._progress:
            self._progress(done, total)
        for batch, rows in self._results():
            frames += [frame_of(*some) for some in rows]
            done += sum(job.size for job in batch)
            if self._progress:
                self._progress(done, total)
        return Tables.concat([Tables.of_parts(frames), *tabular])

    def _results(self) -> Iterator[tuple[list[Job], Iterator[Rows]]]:
        for _ in self._workers:
            while answer := self._answers.get():
                batch, encoded = answer
                yield batch, (msgspec.msgpack.decode(encoded.pop()) for _ in range(len(encoded)))
        # There were no workers, or one was killed.
        for batch in self._waiting:
            yield batch, parsed_rows(batch, self._with_items)

    def _relay(self, worker: _Worker) -> None:
        """Keep one worker busy. A batch that it does not finish goes back to wait."""
        assert worker.stdin and worker.stdout
        receive = partial(pickle.load, worker.stdout)
        try:
            while True:
                batch = self._waiting.popleft()
                try:
                    pickle.dump(([tuple(job) for job in batch], self._with_items), worker.stdin)
                    worker.stdin.flush()
                    encoded = list(iter(receive, None))
                except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                    self._waiting.append(batch)
                    return
                self._answers.put((batch, encoded[::-1]))
                del encoded
        except IndexError:
            worker.kill()  # no batch is left, and its memory is of more use elsewhere
        finally:
            self._answers.put(None)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(jobs: Sequence[Job], workers: int) -> Iterator[list[Job]]:
    """The largest files first, in batches that shrink towards the end, so that all workers finish together."""
    smallest, largest = _BATCH_BYTES
    left = sum(job.size for job in jobs)
    batch: list[Job] = []
    size = 0
    for job in sorted(jobs, key=lambda job: -job.size):
        batch.append(job)
        size += job.size
        if size >= min(max(left // (2 * workers), smallest), largest):
            yield batch
            batch, size, left = [], 0, left - size
    if batch:
        yield batch

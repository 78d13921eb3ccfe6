"""Parses files on all cores."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, starmap
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING

from sessionlens.api import processes
from sessionlens.api.packing import Pack, packs
from sessionlens.api.worker import Job, parsed, read_facts
from sessionlens.sources import SOURCES

if TYPE_CHECKING:
    from sessionlens.ledger.tables import Tables

Progress = Callable[[int, int], None]
"""Called with the bytes read so far and the bytes in all."""

_BYTES_PER_WORKER = 24 << 20
"""Less than this is parsed in the time that a worker takes to start."""
_MOST_WORKERS = 16
_BATCH_BYTES = (4 << 20, 192 << 20)


def parse(jobs: Iterable[Job], expected_bytes: int, with_items: bool, progress: Progress | None) -> Tables:
    """The facts of all the files, which should come largest first. Work begins while later jobs are still coming."""
    count = min(processes.cores(), _MOST_WORKERS, -(-expected_bytes // _BYTES_PER_WORKER))
    with processes.workers(count if expected_bytes > _BYTES_PER_WORKER else 0) as workers:
        pool = _Pool(workers, with_items, expected_bytes)
        tabular = []
        with closing(pool):
            for job in jobs:
                if SOURCES[job.source].is_tabular:
                    tabular.append(job)
                else:
                    pool.add(job)

        # polars, and the steps that follow, are imported only now, while the workers are busy.
        import sessionlens.api.billing
        import sessionlens.api.logs  # noqa: F401
        from sessionlens.api.unpacking import unpacked
        from sessionlens.ledger.tables import Tables

        read = [(read_facts(job, with_items), job.source, job.file_id) for job in tabular]
        whole = [
            Tables.of_request_frame(facts.request_frame, source, file_id)
            for facts, source, file_id in read
            if facts.request_frame is not None
        ]
        every_pack = chain(*starmap(packs, read), pool.packs(progress or (lambda *_: None)))
        return Tables.concat([unpacked(every_pack), *whole])


class _Pool:
    """Hands jobs to workers, in batches that shrink towards the end so that all of them finish together."""

    def __init__(self, workers: Sequence[processes.Worker], with_items: bool, expected_bytes: int) -> None:
        self._workers = workers
        self._with_items = with_items
        self._expected_bytes = expected_bytes
        self._batch: list[Job] = []
        self._batch_bytes = self._queued_bytes = 0
        self._waiting: SimpleQueue[list[Job] | None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[list[Job], list[Pack]] | None] = SimpleQueue()
        for worker in workers:
            Thread(target=self._relay, args=[worker], daemon=True).start()

    def add(self, job: Job) -> None:
        self._batch.append(job)
        self._batch_bytes += job.size
        smallest, largest = _BATCH_BYTES
        share = (self._expected_bytes - self._queued_bytes) // (2 * len(self._workers) or 1)
        if self._batch_bytes >= min(max(share, smallest), largest):
            self._queue_batch()

    def close(self) -> None:
        """Say that no more jobs come."""
        if self._batch:
            self._queue_batch()
        for _ in self._workers:
            self._waiting.put(None)

    def packs(self, progress: Progress) -> Iterator[Pack]:
        done = 0
        progress(done, self._queued_bytes)
        for batch, results in self._results():
            yield from results
            done += sum(job.size for job in batch)
            progress(done, self._queued_bytes)

    def _queue_batch(self) -> None:
        self._waiting.put(self._batch)
        self._queued_bytes += self._batch_bytes
        self._batch, self._batch_bytes = [], 0

    def _results(self) -> Iterator[tuple[list[Job], Iterable[Pack]]]:
        for _ in self._workers:
            yield from iter(self._answers.get, None)
        # There were no workers, or one was killed.
        while not self._waiting.empty():
            if left := self._waiting.get():
                yield left, parsed(left, self._with_items)

    def _relay(self, worker: processes.Worker) -> None:
        """Keep one worker busy. A batch that it does not finish goes back to wait."""
        try:
            while batch := self._waiting.get():
                try:
                    pickle.dump(([tuple(job) for job in batch], self._with_items), worker.jobs)
                    worker.jobs.flush()
                    self._answers.put((batch, pickle.load(worker.answers)))
                except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                    self._waiting.put(batch)
                    return
            with suppress(OSError):
                worker.kill()  # no batch is left, and its memory is of more use elsewhere
        finally:
            self._answers.put(None)

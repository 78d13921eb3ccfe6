"""Starts and ends the processes that parse files.

`multiprocessing` would import the caller's script again in each of them, which needs a `__main__` guard.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple, NoReturn

from sessionlens.api import worker


class Worker(NamedTuple):
    """The pipes to a process that runs `worker.serve`."""

    jobs: IO[bytes]
    answers: IO[bytes]
    kill: Callable[[], None]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers(count: int) -> Iterator[list[Worker]]:
    """Running workers, of which none outlives the context."""
    with ExitStack() as stack:
        started: list[Worker] = []
        for _ in range(count):
            started.append(stack.enter_context(_forked(started) if _can_fork() else _spawned()))
        yield started


def _can_fork() -> bool:
    """A fork saves starting an interpreter. It is safe only while there is one thread, so not once polars runs."""
    try:
        return len(os.listdir("/proc/self/task")) == 1  # noqa: PTH208
    except OSError:
        return False


@contextmanager
def _forked(siblings: list[Worker]) -> Iterator[Worker]:
    assert sys.platform != "win32"
    their_jobs, jobs = os.pipe()
    answers, their_answers = os.pipe()
    our_ends = [jobs, answers, *(pipe.fileno() for other in siblings for pipe in (other.jobs, other.answers))]
    with ExitStack() as interrupts_held:
        # Ctrl-C would be swallowed by the hooks that Python runs around a fork, so it waits. The worker never gets it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        interrupts_held.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        pid = os.fork() or _serve(their_jobs, their_answers, our_ends)
        os.close(their_jobs)
        os.close(their_answers)
        started = Worker(os.fdopen(jobs, "wb"), os.fdopen(answers, "rb"), lambda: os.kill(pid, signal.SIGKILL))
        with _ending(started, lambda: os.waitpid(pid, 0)):
            interrupts_held.close()
            yield started


def _serve(jobs: int, answers: int, parents_ends: list[int]) -> NoReturn:
    """The whole life of a fork."""
    try:
        for end in parents_ends:
            os.close(end)  # or it would never notice that its parent has died
        worker.serve(os.fdopen(jobs, "rb"), os.fdopen(answers, "wb"))
    finally:
        os._exit(0)


@contextmanager
def _spawned() -> Iterator[Worker]:
    # -P keeps the current folder, which may hold anything, off the import path.
    command = [sys.executable, "-P", "-m", worker.__name__]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdin and process.stdout
    started = Worker(process.stdin, process.stdout, process.kill)
    with _ending(started, process.wait):
        yield started


@contextmanager
def _ending(started: Worker, wait: Callable[[], object]) -> Iterator[None]:
    try:
        yield
    finally:
        for step in (started.kill, wait, started.jobs.close, started.answers.close):
            with suppress(OSError):
                step()

"""The processes that parse files: whatever befalls them or their parent, no request is lost and none is left behind."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import sessionlens

SAMPLES = sessionlens.samples()
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
both_ways = pytest.mark.parametrize("start", ["forked where possible", "spawned"])

PROGRAM = """
import os, subprocess, sys, time
from sessionlens.api import parsing, processes, worker
from sessionlens.cli import main_and_exit

parsing._BYTES_PER_WORKER, processes.cores = 1, lambda: 2
if {is_spawned}:
    processes._can_fork = lambda: False
os.environ["PARENT"] = str(os.getpid())
patch, start = {patch!r}, subprocess.Popen
served = "import os, sys, time; from sessionlens.api import worker; " + patch
served += "; worker.serve(sys.stdin.buffer, sys.stdout.buffer)"
subprocess.Popen = lambda _, **options: start([sys.executable, "-c", served], **options)
exec(patch)
main_and_exit()
"""


def program(start, in_each_worker):
    """The command line on the samples, with two workers whose `parsed` is replaced."""
    patch = f"real = worker.parsed; worker.parsed = lambda *job: {in_each_worker}"
    code = PROGRAM.format(is_spawned=start == "spawned", patch=patch)
    return [sys.executable, "-c", code, "requests", SAMPLES, "--json"]


def workers_of(run):
    while len(workers := run.children()) < 2:
        assert run.poll() is None
        time.sleep(0.01)
    return workers


@both_ways
@pytest.mark.parametrize(
    "fate",
    ["real(*job)", "(pack if at < 1 else os._exit(9) for at, pack in enumerate(real(*job)))"],
    ids=["lives", "dies in the middle of its answer"],
)
def test_every_request_is_read_once_whatever_becomes_of_a_worker(cli, start, fate):
    run = subprocess.run(program(start, fate), capture_output=True, check=True)
    assert (json.loads(run.stdout), run.stderr) == (cli("requests", SAMPLES, "--json").json, b"")


@posix_only
@both_ways
def test_ctrl_c_leaves_no_traceback_and_no_worker(start):
    with psutil.Popen(program(start, "time.sleep(60)"), stderr=subprocess.PIPE) as run:
        workers = workers_of(run)
        time.sleep(0.05)
        os.kill(run.pid, signal.SIGINT)
        assert (run.stderr.read().strip(), run.wait()) == (b"", 130)
    assert not any(worker.is_running() for worker in workers)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_ctrl_c_in_the_middle_of_a_fork_is_not_lost():
    command = program("forked", "real(*job)")
    command[2] = (
        f"import os; os.register_at_fork(after_in_parent=lambda: os.kill(os.getpid(), 2) or len([]))\n{command[2]}"
    )
    run = subprocess.run(command, capture_output=True, check=False)
    assert (run.stdout, run.stderr.strip(), run.returncode) == (b"", b"", 130)


@posix_only
@both_ways
def test_workers_end_by_themselves_when_their_parent_is_killed(start):
    until_orphaned = "[time.sleep(0.01) for _ in iter(lambda: str(os.getppid()) == os.environ['PARENT'], False)]"
    command = program(start, f"({until_orphaned}, real(*job))[1]")
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        workers = workers_of(run)
        run.kill()
    deadline = time.monotonic() + 30
    while any(is_alive(worker) for worker in workers):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

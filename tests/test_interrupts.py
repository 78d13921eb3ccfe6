"""Wherever Ctrl-C lands, the program ends with 130 and without a word, and its ledger stays whole."""

import shutil
import subprocess
import sys

import pytest

import sessionlens

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

PROGRAM = """
import os, signal, threading, time, weakref
from sessionlens import cli

def press(*_):
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(1)

def in_a_callback():  # as when Python lets go of an import's lock
    weakref.finalize(set(), press)

def caught():
    try:
        press()
    except BaseException:
        pass

def wrapped():
    try:
        press()
    except KeyboardInterrupt as error:
        raise ImportError from error

def in_a_thread_first():  # as in a query
    thread = threading.Thread(target=signal.default_int_handler, args=[signal.SIGINT, None])
    thread.start()
    thread.join()
    press()

def twice():
    try:
        press()
    finally:
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.05)
        os.write(1, b"tidied up")

signal.signal(signal.SIGINT, signal.default_int_handler)
{}
cli.main_and_exit()
"""


def run(patch, *arguments):
    command = [sys.executable, "-c", PROGRAM.format(patch), *arguments]
    done = subprocess.run(command, capture_output=True, check=False, timeout=60)
    return done.returncode, done.stdout, done.stderr.strip()


@pytest.mark.parametrize("then", ["0", "threading.Event().wait()"], ids=["at the very end", "before a long wait"])
@pytest.mark.parametrize("place", ["in_a_callback", "caught", "wrapped", "in_a_thread_first"])
def test_it_is_never_lost(place, then):
    assert run(f"cli.main = lambda: {place}() or {then}") == (130, b"", b"")


def test_a_second_press_does_not_cut_the_tidying_short():
    assert run("cli.main = twice") == (130, b"tidied up", b"")


def test_a_job_that_was_told_to_ignore_it_goes_on():
    patch = "signal.signal(signal.SIGINT, signal.SIG_IGN); cli.main = lambda: os.kill(os.getpid(), signal.SIGINT) or 3"
    assert run(patch) == (3, b"", b"")


def test_the_ledger_stays_whole_when_it_comes_in_the_middle_of_a_write(cli, home):
    shutil.copytree(sessionlens.samples(), home / ".claude" / "projects")
    expected = cli("requests", "--json", "--no-ledger").json
    code, _, err = run("os.fsync = press", "requests")
    assert (code, b"Traceback" in err) == (130, False)
    after = cli("requests", "--json")
    assert (after.json, "damaged" in after.err) == (expected, False)

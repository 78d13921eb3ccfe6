"""Whatever happens to a run, the ledger stays whole and the report still comes."""

import errno
import json
import os
import shutil
import subprocess
import sys

import pytest

from sessionlens.api import worker
from sessionlens.ledger import parquet

COMMAND = ("requests", "--json")

KILLED_AT = """
import os, pathlib, sys
from sessionlens.cli import main

owner, name, moment = {"fsync": os, "replace": pathlib.Path, "unlink": pathlib.Path}[sys.argv[1]], *sys.argv[1:3]
original = getattr(owner, name)

def die(*args, **options):
    if moment == "after":
        original(*args, **options)
    os._exit(9)

setattr(owner, name, die)
main(["usage"])
"""


@pytest.fixture
def with_history(counted, new_session, projects):
    """A ledger with three requests whose log is gone, and a new log of three more that it has not seen."""
    deleted = new_session("deleted").save(projects)
    counted()
    deleted.unlink()
    new_session("new").save(projects)


@pytest.mark.parametrize(("step", "moment"), [("fsync", "before"), ("replace", "after"), ("unlink", "after")])
def test_a_kill_at_any_step_of_a_write_loses_nothing(with_history, counted, ledger, step, moment):
    assert subprocess.run([sys.executable, "-c", KILLED_AT, step, moment], capture_output=True).returncode == 9
    assert counted() == 6
    assert not list(ledger.glob(".*.partial"))


def test_a_full_disk_still_gives_the_report_and_loses_nothing(with_history, cli, counted, ledger, monkeypatch):
    before = sorted(ledger.iterdir())

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        run = cli(*COMMAND)
    assert (run.code, len(run.json), sorted(ledger.iterdir())) == (0, 6, before)
    assert "No space left" in run.err
    assert counted() == 6


def test_a_home_that_cannot_be_written_still_gives_the_report(cli, monkeypatch, new_session, projects, tmp_path):
    new_session("one").save(projects)
    (tmp_path / "file").touch()
    monkeypatch.setenv("SESSIONLENS_DATA", str(tmp_path / "file" / "data"))
    run = cli(*COMMAND)
    assert (run.code, len(run.json)) == (0, 3)
    assert "cannot be written" in run.err


def test_eight_runs_at_once_agree_and_leave_it_whole(with_history, counted, projects):
    command = [sys.executable, "-m", "sessionlens", *COMMAND]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(8)]
    assert [len(json.loads(run.communicate()[0])) for run in runs] == [6] * 8
    shutil.rmtree(projects)
    assert counted() == 6


@pytest.mark.parametrize(
    "damage", [lambda part: part[:-50], lambda part: part[:99] + bytes([part[99] ^ 1]) + part[100:]]
)
def test_a_damaged_part_is_set_aside_and_named(cli, counted, new_session, projects, ledger, damage):
    new_session("one").save(projects)
    counted()
    (part,) = ledger.glob("*.parquet")
    damaged = damage(part.read_bytes())
    part.write_bytes(damaged)
    run = cli(*COMMAND)
    (kept,) = ledger.glob("*.damaged")
    assert (len(run.json), kept.read_bytes()) == (3, damaged)
    assert str(kept) in run.err


def test_a_newer_format_is_refused_and_left_alone(cli, monkeypatch, new_session, projects, ledger):
    new_session("one").save(projects)
    with monkeypatch.context() as later_release:
        later_release.setattr(parquet, "FORMAT_VERSION", parquet.FORMAT_VERSION + 1)
        cli("usage")
    before = {path: path.read_bytes() for path in ledger.iterdir()}
    new_session("two").save(projects)
    run = cli(*COMMAND)
    assert len(run.json) == 6
    assert "newer sessionlens" in run.err
    assert cli("history", "forget", "--all", "--yes").code == 1
    assert {path: path.read_bytes() for path in ledger.iterdir()} == before


@pytest.fixture
def while_reading(monkeypatch):
    """Have something happen once: after the files are found, and just before or after the first is read."""

    def arrange(happening, moment):
        read, pending = worker.read_facts, [happening]

        def disturbed(job, with_items):
            if pending and moment == "before":
                pending.pop()()
            facts = read(job, with_items)
            if pending:
                pending.pop()()
            return facts

        monkeypatch.setattr(worker, "read_facts", disturbed)

    return arrange


@pytest.mark.parametrize(("moment", "at_once"), [("before", 4), ("after", 3)])
def test_what_a_log_gains_during_a_run_counts_by_the_next(
    counted, new_session, projects, while_reading, moment, at_once
):
    log = new_session("growing")
    log.save(projects)
    log.reply(write=1_000)
    while_reading(lambda: log.save(projects), moment)
    assert [counted(), counted()] == [at_once, 4]


def test_a_log_that_vanishes_during_a_run_is_named_and_keeps_its_history(
    cli, counted, new_session, projects, while_reading
):
    log = new_session("doomed")
    log.save(projects)
    new_session("other").save(projects)
    assert counted() == 6
    log.reply(write=1_000)
    path = log.save(projects)
    while_reading(path.unlink, "before")
    run = cli("requests", "--json")
    assert (len(run.json), counted()) == (6, 6)
    assert f"{path} vanished" in run.err

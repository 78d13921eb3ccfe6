"""`sessionlens.load()` as an analyst uses it."""

import json
import subprocess
import sys
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_series_equal

import sessionlens
from tests.render import stories
from tests.rows import usd

WORKING_DAY = sessionlens.samples() / "working-day.jsonl"


@pytest.fixture
def logs(tmp_path):
    """$1.33875 on `shop` on 3 August; and 8,000 × $6.25 + 100 × $25 a million = $0.0525 on `blog` on 5 August."""
    stories.expiry(start="2026-08-03T09:00:00Z").save(tmp_path)
    stories.single(start="2026-08-05T09:00:00Z", cwd="/home/dev/blog").save(tmp_path)
    return sessionlens.load(tmp_path)


def cost(logs):
    return logs.requests["cost_usd"].sum()


@pytest.mark.parametrize(
    ("command", "frame_of"),
    [
        (["requests"], lambda logs: logs.requests),
        (["misses"], lambda logs: logs.misses),
        (["context"], lambda logs: logs.context()),
        (["usage", "--by", "day", "--by", "model"], lambda logs: logs.usage(by=["day", "model"])),
    ],
    ids=["requests", "misses", "context", "usage"],
)
def test_frames_have_the_command_lines_columns_and_numbers(cli, command, frame_of):
    frame, rows = frame_of(sessionlens.load(WORKING_DAY)), cli(*command, WORKING_DAY, "--json").json
    assert frame.columns == list(rows[0])
    for column in frame.select(pl.selectors.numeric()):
        assert_series_equal(column, pl.Series(column.name, [row[column.name] for row in rows], column.dtype), rel_tol=0)


def test_it_prints_as_the_report_and_shows_as_one(cli):
    logs = sessionlens.load(WORKING_DAY)
    assert repr(logs) == cli(WORKING_DAY).out
    assert "TTL expiry" in logs._repr_html_()
    assert len(logs._repr_html_()) < 30_000


def test_narrowing(logs):
    assert cost(logs) == usd(1.33875 + 0.0525)
    for shop in (logs.costliest(), logs.where(project="SHOP"), logs.where(until="2026-08-04")):
        assert cost(shop) == usd(1.33875)
    blog_id = logs.requests["session_id"][-1]
    for blog in (logs.last(), logs.session(blog_id[:8]), logs.where(since=date(2026, 8, 5))):
        assert cost(blog) == usd(0.0525)


def test_a_miss_stays_one_when_its_predecessor_is_filtered_out(logs):
    [miss] = logs.where(pl.col("cache_write_tokens") == 103_000).misses.rows(named=True)
    assert (miss["cause"], miss["excess_usd"]) == ("ttl_expired", usd(0.5865))


def test_events_and_tool_calls_belong_to_requests():
    logs = sessionlens.load(WORKING_DAY)
    assert "compaction" in logs.events["kind"]
    assert "Read" in logs.tool_calls["tool"]
    assert {*logs.events["request_id"], *logs.tool_calls["request_id"]} <= set(logs.requests["request_id"])


def test_a_report_is_saved_in_the_format_of_its_suffix(logs, tmp_path):
    assert json.loads(logs.report().save(tmp_path / "report.json").read_bytes())["cost_usd"] == usd(1.33875 + 0.0525)
    assert logs.report().save(tmp_path / "report.html").read_bytes().lstrip().startswith(b"<!doctype html>")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda logs: logs.usage(by="colour"),
        lambda logs: logs.session("no-such-session"),
        lambda logs: logs.where(since="the other day"),
        lambda logs: logs.report().save("report.docx"),
        lambda logs: sessionlens.load(WORKING_DAY, timezone="Mars/Olympus"),
        lambda logs: sessionlens.load("no/such/file.jsonl"),
    ],
    ids=["key", "session", "date", "suffix", "zone", "path"],
)
def test_a_mistake_raises_the_packages_own_error(logs, mistake):
    with pytest.raises(sessionlens.UsageError):
        mistake(logs)


def test_finding_no_logs_is_an_error_of_its_own():
    with pytest.raises(sessionlens.NoLogsError):
        sessionlens.load()


def test_everything_public_has_a_docstring(logs):
    for owner in (sessionlens, type(logs), type(logs.plot), sessionlens.Report):
        assert [name for name in dir(owner) if name[0] != "_" and not getattr(owner, name).__doc__] == []


UNGUARDED_SCRIPT = """
import multiprocessing, sys
import sessionlens
from sessionlens.api import parsing, processes

if sys.argv[2] == "after polars":
    import polars

    polars.select(polars.int_range(10).sum())
multiprocessing.set_start_method("spawn")
parsing._BYTES_PER_WORKER = 1
processes.cores = lambda: 2
# Whatever the workers leave undone would be parsed here, and hide their failure.
parsing.parsed = lambda *_: sys.exit("not parsed by workers")
print("started")
print(sessionlens.load(sys.argv[1]).requests.height)
"""


@pytest.mark.parametrize("when", ["first", "after polars"])
def test_a_script_with_no_main_guard_loads_in_parallel_and_runs_once(logs, tmp_path, tmp_path_factory, when):
    script = tmp_path_factory.mktemp("script") / "analyse.py"
    script.write_text(UNGUARDED_SCRIPT, encoding="utf-8")
    run = subprocess.run([sys.executable, script, tmp_path, when], capture_output=True, text=True, check=False)
    assert (run.stdout.split(), run.stderr) == (["started", "4"], "")

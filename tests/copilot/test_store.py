"""The session store, at rest and while its client writes."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from scripts.logwriter.copilot import CopilotLog
from sessionlens.sources.copilot import snapshot
from tests.rows import column, tokens, usd

SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE sessions (id TEXT, cwd TEXT, repository TEXT, branch TEXT, summary TEXT);
    INSERT INTO sessions VALUES ('s1', '/src/checkout', 'acme/shop', 'main', 'a private prompt');
    CREATE TABLE assistant_usage_events (
        session_id TEXT DEFAULT 's1', model TEXT DEFAULT 'claude-sonnet-4.6', input_tokens INTEGER DEFAULT 10003,
        output_tokens INTEGER DEFAULT 50, cache_read_tokens INTEGER, cache_write_tokens INTEGER DEFAULT 10000,
        total_nano_aiu INTEGER, request_multiplier REAL DEFAULT 3, duration_ms INTEGER DEFAULT 1400.5,
        created_at TEXT DEFAULT '2026-08-03 09:00:00'
    );
"""


@pytest.fixture
def client(home):
    """An open connection, which keeps every table and row in the write-ahead log."""
    (home / ".copilot").mkdir()
    with closing(sqlite3.connect(home / ".copilot" / "session-store.db", isolation_level=None)) as database:
        database.executescript(SCHEMA)
        yield database


def call(client, **values):
    values = values or {"session_id": "s1"}
    marks = ", ".join("?" * len(values))
    client.execute(f"INSERT INTO assistant_usage_events ({', '.join(values)}) VALUES ({marks})", tuple(values.values()))


def state(folder):
    return {path.name: (path.stat().st_size, path.stat().st_mtime_ns) for path in (folder, *folder.iterdir())}


def test_credits_are_the_cost_and_input_is_only_the_uncached_part(cli, client):
    counts = {"cache_read_tokens": 536_945, "cache_write_tokens": 56_757, "output_tokens": 6315}
    call(client, input_tokens=2373 + 536_945 + 56_757, total_nano_aiu=50_000_000_000, **counts)
    (row,) = cli("requests", "--json").json
    assert tokens([row]) == [(2373, 536_945, 56_757, 6315)]
    assert (row["cost_usd"], row["reported_usd"]) == (usd(0.5), usd(0.5))
    assert (row["project"], row["branch"], row["time"][:19]) == ("shop", "main", "2026-08-03T09:00:00")


def test_new_rows_are_seen_while_the_client_runs_and_uncommitted_ones_are_not(cli, client):
    call(client)
    assert len(cli("requests", "--json").json) == 1
    call(client)
    client.execute("BEGIN IMMEDIATE")
    call(client)
    first, second = cli("requests", "--json").json
    assert second["previous_id"] == first["request_id"]


@pytest.mark.parametrize("has_log", [True, False])
@pytest.mark.parametrize("mode", [0o755, 0o555])
def test_the_folder_is_left_as_it_was_and_need_not_be_writable(cli, client, home, tmp_path, has_log, mode):
    call(client)
    if not has_log:
        client.close()
    folder = shutil.copytree(home / ".copilot", tmp_path / "a #1 100%", ignore=shutil.ignore_patterns("*-shm"))
    folder.chmod(mode)
    before = state(folder)
    assert len(cli("requests", folder, "--json").json) == 1
    assert state(folder) == before
    assert ("session-store.db-wal" in before) == has_log


def test_a_checkpoint_in_the_middle_of_the_copy_loses_no_row(cli, client, monkeypatch):
    call(client)
    copy = shutil.copyfile

    def copy_then_checkpoint(source, target):
        monkeypatch.setattr(snapshot.shutil, "copyfile", copy)
        copied = copy(source, target)
        client.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        call(client)
        return copied

    monkeypatch.setattr(snapshot.shutil, "copyfile", copy_then_checkpoint)
    assert len(cli("requests", "--json").json) == 2


def test_a_row_with_an_impossible_value_costs_only_itself(cli, client):
    call(client, output_tokens=-1)
    call(client, created_at="yesterday")
    call(client, output_tokens=7)
    run = cli("requests", "--json")
    assert column(run.json, "output_tokens") == [7]
    assert run.err.count("has a call with an impossible value") == 2


def test_a_store_from_before_the_table_of_calls_holds_nothing(cli, client):
    client.execute("DROP TABLE assistant_usage_events")
    run = cli("requests", "--json")
    assert (run.code, "damaged" in run.err, "fault" in run.err) == (1, False, False)


def test_a_damaged_store_is_named(cli, recorded):
    folder = recorded("session-store.db", "otel")
    store = folder / "session-store.db"
    store.write_bytes(store.read_bytes()[:30_000])
    run = cli("requests", folder, "--json")
    assert len(run.json) == 26
    assert "session-store.db is a damaged database" in run.err


def test_a_compaction_in_the_background_explains_the_first_shorter_call(cli, client):
    client.execute("ALTER TABLE assistant_usage_events ADD initiator TEXT")
    warm = {"cache_read_tokens": 10_000, "cache_write_tokens": 0}
    call(client)
    call(client, created_at="2026-08-03 09:00:30", initiator="compaction", **warm)
    call(client, created_at="2026-08-03 09:00:35", duration_ms=20_000, **warm)
    call(client, created_at="2026-08-03 09:00:40", input_tokens=5003, cache_write_tokens=5000)
    assert column(cli("requests", "--json").json, "cause") == [None, None, None, "compaction"]


def test_the_first_call_in_the_events_follows_those_that_an_older_version_left_in_the_store(cli, client, home):
    log = CopilotLog(start="2026-08-03T11:00:00Z")
    call(client, session_id=log.session_id)
    log.call(read=0, written=11_000)
    log.write(home / ".copilot" / "session-state" / log.session_id / "events.jsonl")
    assert column(cli("requests", "--json").json, "cause") == [None, "ttl_expired"]


def test_an_older_forks_copy_of_its_parents_totals_is_not_added_to_the_calls_in_the_store(cli, client, home):
    parent = CopilotLog(version="1.0.78")
    parent.idle(seconds=60)
    totals = {"requests": {"count": 1}, "usage": {"inputTokens": 10_003, "outputTokens": 50}, "totalNanoAiu": 10**10}
    parent.event("session.shutdown", modelMetrics={parent.model: totals})
    parent.idle(seconds=60)
    for log in (parent, parent.fork()):
        log.write(home / ".copilot" / "session-state" / log.session_id / "events.jsonl")
    call(client, session_id=parent.session_id, total_nano_aiu=10**10, created_at="2026-08-03 09:00:30")
    # One call of 10 credits, at a cent each.
    assert column(cli("requests", "--json").json, "cost_usd") == [usd(0.10)]


def test_of_two_records_of_a_call_the_one_with_its_credits_is_kept(cli, client, home):
    log = CopilotLog()
    log.call(read=0, written=10_000, output=50, duration=1400)
    log.write(home / ".copilot" / "session-state" / log.session_id / "events.jsonl")
    call(client, session_id=log.session_id, cache_read_tokens=0, duration_ms=1400, total_nano_aiu=10**10)
    # 10 credits, at a cent each.
    assert column(cli("requests", "--json").json, "cost_usd") == [usd(0.10)]

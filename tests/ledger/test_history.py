"""The ledger as history: requests outlive their logs, once, until the user forgets them."""

import io
import shutil
from pathlib import Path

import msgspec
import pytest
import zstandard

import sessionlens
from scripts.logwriter import CodexLog
from sessionlens.sources import SOURCES


def test_deleted_logs_still_count_with_their_causes(cli, new_session, projects):
    new_session("one").save(projects)
    before = cli("requests", "--json").json
    shutil.rmtree(projects.parent)
    assert cli("requests", "--json").json == before
    assert [row["cause"] for row in before] == [None, None, "ttl_expired"]
    assert cli("requests", "--no-ledger").code == 1


def test_a_named_path_neither_enters_history_nor_draws_on_it(counted, new_session, projects, tmp_path):
    mine = new_session("mine").save(projects)
    counted()
    mine.unlink()
    new_session("a colleague's").save(tmp_path)
    assert counted(tmp_path) == 3
    assert counted() == 3


@pytest.mark.parametrize("kept_share", [0, 0.5])
def test_a_truncated_log_loses_nothing(counted, new_session, projects, kept_share):
    path = new_session("one").save(projects)
    whole = path.read_bytes()
    counted()
    path.write_bytes(whole[: int(len(whole) * kept_share)])
    assert counted() == 3
    path.write_bytes(whole)
    assert counted() == 3


def test_a_rewritten_log_keeps_its_old_requests_beside_the_new(counted, new_session, projects):
    new_session("one").save(projects, "log")
    counted()
    new_session("two", start="2026-08-03T09:01:00Z").save(projects, "log")
    assert (counted(), counted()) == (6, 6)


def test_a_moved_and_compressed_log_counts_once(cli, counted, home):
    log = CodexLog()
    log.prompt()
    log.reply(input=10_000)
    log.reply(input=11_000)
    path = log.save(home / ".codex" / "sessions")
    counted()
    archived = home / ".codex" / "archived_sessions" / f"{path.name}.zst"
    archived.parent.mkdir()
    archived.write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    assert (counted(), counted()) == (2, 2)
    assert cli("history", "--json").json["projects"][0]["only_in_ledger"] == 0


def test_a_new_parser_rereads_what_exists_and_keeps_the_rest(cli, monkeypatch, new_session, projects):
    new_session("kept").save(projects)
    deleted = new_session("deleted", start="2026-07-01T09:00:00Z").save(projects)
    cli("usage")
    deleted.unlink()
    source = SOURCES["claude-code"]

    def read_with_other_ids(path, with_items):
        facts = source.read(path, with_items)
        for request in facts.requests:
            request.request_id = f"new-{request.request_id}"
        return facts

    newer = msgspec.structs.replace(source, read=read_with_other_ids, parser_version=source.parser_version + 1)
    monkeypatch.setitem(SOURCES, source.name, newer)
    assert [row["request_id"][:4] for row in cli("requests", "--json").json] == ["msg_"] * 3 + ["new-"] * 3


def test_days_before_the_first_record_have_no_data(cli, new_session, projects):
    new_session("one").save(projects)
    assert "no data before 3 Aug 2026" in " ".join(cli("usage", "--since", "2026-07-01").out.split())


@pytest.fixture
def two_deleted(cli, new_session, projects):
    new_session("july", start="2026-07-01T09:00:00Z", cwd="/home/dev/blog").save(projects)
    new_session("august").save(projects)
    cli("report")
    shutil.rmtree(projects)


def test_history_shows_what_is_kept_and_where(cli, two_deleted, ledger):
    shown = cli("history", "--json").json
    assert (shown["folder"], shown["requests"]) == (str(ledger), 6)
    assert shown["bytes"] == sum(part.stat().st_size for part in ledger.glob("*.parquet"))
    assert [(row["project"], row["only_in_ledger"]) for row in shown["projects"]] == [("blog", 3), ("shop", 3)]


@pytest.mark.parametrize("which", [("--until", "2026-07-31"), ("--project", "blog")])
def test_forgetting_removes_every_trace_of_just_that(cli, two_deleted, ledger, which):
    import polars as pl

    assert cli("history", "forget", *which, "--yes").code == 0
    assert {row["project"] for row in cli("requests", "--json").json} == {"shop"}
    (part,) = ledger.glob("*.parquet")
    assert "blog" not in pl.read_parquet(part).write_json()


def test_forgetting_all_leaves_no_part(cli, two_deleted, ledger):
    cli("history", "forget", "--all", "--yes")
    assert not list(ledger.glob("*.parquet"))
    assert cli("usage").code == 1


@pytest.mark.parametrize(("answer", "left"), [("y\n", 3), ("n\n", 6), ("", 6)])
def test_forgetting_asks_first(cli, counted, monkeypatch, two_deleted, answer, left):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert "Forget 3 requests?" in cli("history", "forget", "--project", "blog").err
    assert counted() == left


def test_forgetting_needs_to_be_told_what(cli, two_deleted):
    assert cli("history", "forget", "--yes").code == 2


def test_forgetting_a_parent_does_not_bring_its_replay_to_life(cli, counted, home):
    parent = CodexLog("parent")
    parent.prompt()
    parent.reply(input=10_000)
    parent.reply(input=11_000)
    parent.idle(days=2)
    fork = parent.fork("fork")
    fork.prompt()
    fork.reply(input=12_000)
    for log in (parent, fork):
        log.save(home / ".codex" / "sessions")
    assert counted() == 3
    shutil.rmtree(home / ".codex")
    cli("history", "forget", "--until", "2026-08-03", "--yes")
    assert counted() == 1


def test_a_ledger_of_format_1_opens_whole(ledger):
    """Never regenerate this file: it stands for what users have stored."""
    shutil.copytree(Path("tests/data/ledger-format-1"), ledger)
    logs = sessionlens.load()
    assert logs.requests.select("source", "cache_write_tokens", "context_tokens", "cause").rows() == [
        ("claude-code", 90_000, 90_000, None),
        ("claude-code", 2_000, 92_000, None),
        ("claude-code", 93_000, 93_000, "mcp_change"),
        ("codex", 0, 10_000, None),
    ]
    assert logs.bill.items.collect()["file"].drop_nulls().unique().to_list() == ["/home/dev/shop/cart.py"]
    assert logs.bill.sessions.collect()["title"].drop_nulls().to_list() == ["Fix the cart"]
    assert logs.bill.readings.collect()["used_percent"].to_list() == [12.0]

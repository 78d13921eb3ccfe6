"""The ledger as history: requests outlive their logs, once, until the user forgets them."""

import io
import json
import shutil
from pathlib import Path

import msgspec
import pytest
import zstandard

import sessionlens
from scripts.logwriter import Call, ClaudeLog, CodexLog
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

    def other_ids(facts):
        for request in facts.requests:
            request.request_id = f"new-{request.request_id}"

    upgrade(monkeypatch, other_ids)
    assert [row["request_id"][:4] for row in cli("requests", "--json").json] == ["msg_"] * 3 + ["new-"] * 3


def upgrade(monkeypatch, change=lambda facts: None):
    """Put in a later parser for Claude Code, whose facts differ by a change."""
    source = SOURCES["claude-code"]

    def read(path, with_items):
        facts = source.read(path, with_items)
        change(facts)
        return facts

    newer = msgspec.structs.replace(source, read=read, parser_version=source.parser_version + 1)
    monkeypatch.setitem(SOURCES, source.name, newer)


@pytest.mark.parametrize("was_read_since", [False, True])
def test_a_new_parser_keeps_what_was_cut_from_the_middle_of_a_log(
    counted, monkeypatch, new_session, projects, was_read_since
):
    log = new_session("one")
    log.save(projects)
    counted()
    log.lines[:] = [line for line in log.lines if "2000," not in json.dumps(line.get("message", {}).get("usage"))]
    log.save(projects)
    assert counted("--no-ledger") == 2
    if was_read_since:
        counted()
    upgrade(monkeypatch)
    assert counted() == 3


@pytest.mark.parametrize("is_moved", [False, True])
def test_the_items_of_two_parsers_are_never_mixed(cli, monkeypatch, new_session, projects, is_moved):
    path = new_session("one").save(projects)
    cli("report")
    if is_moved:
        path.rename(path.with_name("moved.jsonl"))

    def all_under_the_last_request(facts):
        for item in facts.items:
            item.request_id = facts.requests[-1].request_id

    upgrade(monkeypatch, all_under_the_last_request)
    cli("usage")
    stored, direct = (sessionlens.load(ledger=ledger).bill.items.collect() for ledger in (True, False))
    assert stored.select(direct.columns).equals(direct)


def test_a_cut_takes_nothing_from_the_requests_before_it(cli, projects):
    log = ClaudeLog("one")
    log.prompt()
    log.reply(Call("Read"), write=9_000, output=541)
    whole = list(log.lines)
    log.lines += [
        {"type": "pr-link", "sessionId": log.session_id, "prNumber": 188},
        {"type": "ai-title", "sessionId": log.session_id, "aiTitle": "Refunds"},
    ]
    log.save(projects)
    cli("usage")
    log.lines[:] = whole
    log.save(projects)
    assert [(row["pr"], row["output_tokens"]) for row in cli("requests", "--json").json] == [("#188", 541)]
    for line in whole:
        if line["type"] == "assistant":
            line["message"]["usage"]["output_tokens"] = 9
    log.save(projects)
    assert [row["output_tokens"] for row in cli("requests", "--json", "--no-ledger").json] == [9]
    assert [(row["pr"], row["output_tokens"]) for row in cli("requests", "--json").json] == [("#188", 541)]
    assert "Refunds" in cli().out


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


@pytest.mark.parametrize("cut", [slice(0, 1), slice(0, 4), slice(0, 6), slice(3, 6)], ids=str)
def test_lines_cut_before_a_request_take_nothing_from_it(cli, new_session, projects, cut):
    log = new_session("one")
    whole = list(log.lines)
    log.save(projects)
    before = [cli(command, "--json").json for command in ("context", "requests")]
    assert [(row["turn"], row["cause"]) for row in before[1]] == [(1, None), (1, None), (2, "ttl_expired")]
    del log.lines[cut]
    for lines in (list(log.lines), whole):
        log.lines[:] = lines
        log.save(projects)
        assert [cli(command, "--json").json for command in ("context", "requests")] == before


@pytest.mark.parametrize("name", [None, "renamed"], ids=["under the client's name", "renamed"])
def test_a_rollout_that_loses_its_first_line_counts_once(cli, home, name):
    log = CodexLog()
    log.prompt()
    log.reply(input=10_000)
    log.reply(input=11_000)
    path = log.save(home / ".codex" / "sessions", name)
    whole = path.read_bytes()
    for content in (whole, whole.partition(b"\n")[2], whole):
        path.write_bytes(content)
        rows = cli("requests", "--json").json
        assert [row["context_tokens"] for row in rows] == [10_000, 11_000]
        assert name or {(row["session_id"], row["project"]) for row in rows} == {(log.thread_id, "shop")}

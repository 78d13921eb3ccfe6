"""The ledger as a cache: it saves work and changes no result."""

import os
import shutil
import stat
import sys

import msgspec
import pytest
from polars.testing import assert_frame_equal

import sessionlens
from sessionlens.sources import SOURCES


@pytest.fixture
def parsed(monkeypatch):
    """The names of the Claude Code files that have been parsed."""
    names, source = [], SOURCES["claude-code"]

    def read(path, with_items):
        names.append(path.name)
        return source.read(path, with_items)

    monkeypatch.setitem(SOURCES, source.name, msgspec.structs.replace(source, read=read))
    return names


def test_a_rerun_parses_only_what_is_new_or_changed(counted, new_session, projects, parsed):
    growing = new_session("growing")
    growing.save(projects, "growing")
    new_session("finished").save(projects, "finished")
    assert counted() == 6
    parsed.clear()
    assert (counted(), parsed) == (6, [])
    growing.reply(write=100)
    growing.save(projects, "growing")
    new_session("new").save(projects, "new")
    assert (counted(), sorted(parsed)) == (10, ["growing.jsonl", "new.jsonl"])


def test_new_prices_need_no_parse(cli, settings, new_session, projects, parsed):
    new_session("one").save(projects)
    cli("usage")
    parsed.clear()
    settings("[multipliers]\nanthropic = 0.5")
    # Half of 185,000 written at $6.25, 90,000 read at $0.50 and 300 output tokens at $25 a million.
    assert cli("usage", "--json").json[0]["cost_usd"] == pytest.approx((1.15625 + 0.045 + 0.0075) / 2)
    assert parsed == []


def test_content_is_measured_when_first_needed_and_then_kept(new_session, projects, parsed):
    path = new_session("one").save(projects)
    sessionlens.load(content=False)
    assert "Read" in sessionlens.load().bill.items.collect()["name"]
    sessionlens.load(content=False)
    assert len(parsed) == 2
    with path.open("a") as log:
        log.write("\n")
    sessionlens.load(content=False)
    path.unlink()
    assert "Read" in sessionlens.load().bill.items.collect()["name"]


def test_results_are_the_same_with_and_without_the_ledger(home, new_session, projects):
    shutil.copytree("tests/data/recordings", home / ".claude" / "projects" / "recorded")
    shutil.copy(sessionlens.samples() / "working-day.jsonl", home / ".claude" / "projects")
    growing = new_session("growing")
    for _ in range(3):
        growing.reply(write=500)
        growing.save(projects)
        for _ in range(2):
            stored, parsed = sessionlens.load(), sessionlens.load(ledger=False)
            assert_frame_equal(stored.requests, parsed.requests)
            assert_frame_equal(stored.events, parsed.events)
            items = (logs.bill.items.collect().sort("request_id", maintain_order=True) for logs in (stored, parsed))
            assert_frame_equal(*items, check_column_order=False)


def test_logs_of_another_configuration_folder_stay_out(counted, home, monkeypatch, new_session, projects):
    new_session("personal").save(projects)
    new_session("work").save(home / "work" / "projects" / "shop")
    assert counted() == 3
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    assert counted() == 3


def test_many_reruns_leave_few_parts(counted, new_session, projects, ledger):
    for number in range(12):
        new_session(f"session {number}").save(projects)
        assert counted() == 3 * (number + 1)
    assert len(list(ledger.glob("*.parquet"))) <= 2


def test_the_ledger_is_announced_once(cli, new_session, projects, ledger):
    new_session("one").save(projects)
    assert str(ledger) in cli("usage").err
    new_session("two").save(projects)
    assert cli("usage").err == ""


@pytest.mark.parametrize("by_setting", [False, True])
def test_it_can_be_turned_off(counted, settings, new_session, projects, ledger, by_setting):
    new_session("one").save(projects)
    settings(f"ledger = {str(not by_setting).lower()}")
    assert counted(*([] if by_setting else ["--no-ledger"])) == 3
    assert not ledger.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has access lists, not modes")
def test_only_the_user_can_read_it(cli, new_session, projects, ledger):
    new_session("one").save(projects)
    previous = os.umask(0)
    try:
        cli("usage")
    finally:
        os.umask(previous)
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (ledger, *ledger.iterdir())} == {0}


def test_it_holds_no_message_text_dollars_or_causes(cli, new_session, projects, ledger):
    import polars as pl

    log = new_session("one")
    log.prompt("a SECRET prompt")
    log.reply(text="a SECRET reply", thinking="a SECRET thought")
    log.save(projects)
    cli("report")
    (part,) = ledger.glob("*.parquet")
    stored = pl.read_parquet(part)
    assert "SECRET" not in stored.write_json()
    assert not {"cost_usd", "excess_usd", "cause"} & set(stored.columns)

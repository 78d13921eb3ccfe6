"""Writing exports, and reading them like any other input."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sessionlens
from scripts.logwriter.cursor import CursorExport
from sessionlens.ledger import parquet
from sessionlens.ledger.export import ALLOWED_COLUMNS, ExportFile
from sessionlens.model import TABLE_TYPES
from sessionlens.reconcile.links import LINK_COLUMNS
from tests.rows import column, usd
from tests.team.made_up import BEFORE, DURING, exported, saved, session

ROOT = Path(__file__).parents[2]
FORMAT_1 = Path(__file__).with_name("format-1.parquet")
MAY_DIFFER = ("branch", "pr", "skill", "person", "project")
"""A project that is named after a home folder is withheld."""


@pytest.fixture
def logs(tmp_path):
    """$0.27 on shop in one week, and $0.52 with a miss on billing in the next."""
    return saved(tmp_path / "logs", session(BEFORE), session(DURING, miss=True, cwd="/home/dev/billing"))


@pytest.mark.parametrize("folder", ["sample_sessions/working-day.jsonl", "tests/data/recordings", "tests/data/cases"])
def test_an_export_is_priced_and_judged_as_its_logs_are(folder, tmp_path):
    raw = sessionlens.load(ROOT / folder)
    again = sessionlens.load(raw.export(tmp_path, person="ana").path)
    assert_frame_equal(again.requests.drop(MAY_DIFFER), raw.requests.drop(MAY_DIFFER))
    assert set(again.requests["person"]) == {"ana"}


def test_an_export_keeps_what_the_context_profile_needs(cli, tmp_path):
    log = ROOT / "sample_sessions/working-day.jsonl"
    export = sessionlens.load(log).export(tmp_path, person="ana").path
    raw, again = (pl.DataFrame(cli("context", path, "--json").json, infer_schema_length=None) for path in (log, export))
    assert_frame_equal(*(rows.group_by("kind").agg(pl.col("cost_usd").sum()).sort("kind") for rows in (raw, again)))


def test_an_export_carries_all_that_a_row_needs_of_its_predecessor():
    assert set(LINK_COLUMNS) <= set(ALLOWED_COLUMNS["requests"])


def test_each_fact_is_either_exported_or_left_out_on_purpose():
    """A new fact that pricing or judging needs would otherwise be lost without a word."""
    private = {"folder", "branch", "pr", "skill", "file", "program", "call_digest", "result_digest"}
    spent_in_reconciling = {"forked_from", "may_replay", "running_tokens", "looks_replayed"}
    left_out = {
        name
        for table, allowed in ALLOWED_COLUMNS.items()
        for name in TABLE_TYPES[table].__struct_fields__
        if name not in allowed
    }
    assert left_out == private | spent_in_reconciling


def test_a_miss_that_opens_the_period_is_still_judged(cli, tmp_path):
    logs = saved(tmp_path / "logs", session("2026-08-10T23:55Z", miss=True))
    export = exported(logs, tmp_path / "ana.parquet", "ana", since="2026-08-11")
    (row,) = cli("requests", export, "--json").json
    assert (row["cause"], row["lost_tokens"]) == ("ttl_expired", 40_000)
    assert row["excess_usd"] == usd(40_000 * (6.25 - 0.50) / 1e6)


def test_the_readers_prices_apply(cli, settings, logs, tmp_path):
    export = exported(logs, tmp_path / "ana.parquet", "ana")
    settings("[multipliers]\nanthropic = 0.5")
    assert sum(column(cli("requests", export, "--json").json, "cost_usd")) == usd((0.27 + 0.52) / 2)


def test_overlapping_exports_and_their_logs_count_once(cli, logs, tmp_path):
    exported(logs, tmp_path / "all.parquet", "ana")
    exported(logs, tmp_path / "late.parquet", "ana", since="2026-08-10")
    assert sum(column(cli("requests", tmp_path, "--json").json, "cost_usd")) == usd(0.27 + 0.52)


def test_it_says_what_it_holds_and_a_dry_run_writes_nothing(cli, logs, tmp_path):
    run = cli("export", logs, "--as", "ana", "--output", tmp_path / "ana.parquet", "--dry-run")
    assert run.code == 0
    assert all(words in run.out for words in ("5 requests in 2 sessions", "working hours", "billing, shop", "dry run"))
    assert not (tmp_path / "ana.parquet").exists()


def test_it_names_a_server_that_came_and_was_never_used(cli, tmp_path):
    log = session(DURING)
    log.attachment("deferred_tools_delta", addedNames=["mcp__diary__read"], removedNames=[])
    log.reply()
    run = cli("export", log.save(tmp_path), "--as", "ana", "--dry-run", "--json")
    assert run.json["names"]["mcp_servers"] == ["diary"]


def test_in_a_folder_it_names_the_file_so_that_machines_never_collide(cli, settings, logs, tmp_path):
    settings('person = "Ana Ruiz"')
    laptop = saved(tmp_path / "laptop", session(BEFORE))
    for machine in (logs, laptop, logs):
        assert cli("export", machine, "--until", "2026-08-16", "--output", f"{tmp_path / 'shared'}/").code == 0
    assert [path.name[:31] for path in (tmp_path / "shared").iterdir()] == ["ana-ruiz_2026-08-03_2026-08-16_"] * 2


def test_it_says_whose_it_is_and_which_time_it_answers_for(logs, tmp_path):
    now = datetime(2026, 8, 20, tzinfo=UTC)
    period = {"since": "2026-08-10", "until": "2026-08-16", "timezone": "Europe/Berlin"}
    about = ExportFile.open(exported(logs, tmp_path / "a", "ana", now, **period)).about
    assert (about.person, about.written, about.is_filtered) == ("ana", now, False)
    assert (about.start, about.end) == (datetime(2026, 8, 9, 22, tzinfo=UTC), datetime(2026, 8, 16, 22, tzinfo=UTC))


def test_it_claims_no_time_that_its_input_cannot_show(logs, tmp_path):
    first = exported(logs, tmp_path / "a", "ana", since="2020-01-01", until="2030-01-01")
    second = exported(first, tmp_path / "b", "ana", now=datetime(2026, 12, 1, tzinfo=UTC))
    for about in (ExportFile.open(path).about for path in (first, second)):
        assert (about.start, about.end) == (datetime(2026, 8, 3, tzinfo=UTC), datetime(2026, 8, 17, 6, tzinfo=UTC))


@pytest.mark.parametrize("lists", ['exclude_projects = ["Billing"]', 'only_projects = ["shop"]'])
def test_the_settings_keep_projects_out(lists, cli, settings, logs, tmp_path):
    settings(f"[export]\n{lists}")
    path = tmp_path / "ana.parquet"
    assert "keep out: billing (3 requests)" in cli("export", logs, "--as", "ana", "-o", path).out
    stored = pl.read_parquet(path)
    assert set(stored["project"].drop_nulls()) == {"shop"}
    assert stored["request_id"].n_unique() == 2
    assert ExportFile.open(path).about.is_filtered


@pytest.mark.parametrize("redact", [False, True])
def test_an_excluded_project_stays_out_when_a_session_ran_in_the_folder_above_it(settings, tmp_path, redact):
    settings('[export]\nexclude_projects = ["secret"]')
    folders = ("/home/dev/code", "/home/dev/code/Secret", "/home/dev/code/Secret/api", "/home/dev/code/secrets")
    logs = [session(DURING, cwd=folder) for folder in folders]
    export = sessionlens.load(saved(tmp_path / "logs", *logs), redact=redact).export(tmp_path, person="ana")
    assert set(sessionlens.load(export.path).requests["session_id"]) == {logs[0].session_id, logs[3].session_id}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--output", "a.parquet"], "--as NAME"),
        (["--as", "ana"], "--output"),
        (["--as", "ana@example.com", "--dry-run"], "not an e-mail address"),
        (["--as", "../ana", "--dry-run"], "cannot name an export"),
        (["--as", "ana", "--output", "notes.txt"], "is not an export"),
        (["--as", "ana", "--output", "unmounted/drive/"], "cannot be written"),
    ],
)
def test_wrong_usage_is_explained(options, message, cli, logs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("Mine")
    run = cli("export", logs, *options)
    assert (run.code, Path("notes.txt").read_text()) == (2, "Mine")
    assert message in run.err


def test_several_peoples_requests_are_refused(cli, logs, tmp_path):
    table = CursorExport().turn(BEFORE, user="a@example.com").turn(DURING, user="b@example.com")
    theirs = exported(saved(tmp_path / "bo", session(DURING)), tmp_path / "bo.parquet", "bo")
    for paths in ([table.write(tmp_path / "team.csv", "team")], [logs, theirs]):
        run = cli("export", *paths, "--as", "ana", "--dry-run")
        assert run.code == 2
        assert "2 people" in run.err


def test_no_changed_byte_passes_unnoticed(logs, tmp_path):
    path = exported(logs, tmp_path / "ana.parquet", "ana")
    content = path.read_bytes()
    for at in range(4, len(content) - 8, len(content) // 40):
        path.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        with pytest.raises(sessionlens.SessionlensError):
            ExportFile.open(path)


def test_a_part_of_a_ledger_is_no_export(cli, tmp_path):
    (tmp_path / "part.parquet").write_bytes(parquet.encode({"requests": pl.DataFrame({"a": [1]})}, "ledger", []))
    assert "is a part of a ledger" in cli("usage", tmp_path).err


def test_an_export_of_format_1_still_opens(cli):
    """The file is never written again: it stands for those in people's shared folders."""
    rows = cli("requests", FORMAT_1, "--json").json
    assert column(rows, "cost_usd") == usd([40_000 * 6.25 / 1e6, 40_000 * 0.5 / 1e6, 40_000 * 6.25 / 1e6])
    assert column(rows, "cause") == [None, None, "ttl_expired"]
    (person,) = cli("review", FORMAT_1, "--week", "2026-W33", "--json").json["coverage"]
    assert (person["person"], person["status"]) == ("ana", "complete")

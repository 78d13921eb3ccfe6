"""Every layout of Cursor's export, its money, and what overlapping exports add up to."""

import subprocess
import sys
import zlib

import pytest

from scripts.logwriter.cursor import LAYOUTS, CursorExport
from sessionlens.pricing.models import parse_model
from tests.rows import column, tokens, usd

NOON = "2026-08-03T12:00:00.250Z"
SONNET = "claude-4.6-sonnet-medium-thinking"


@pytest.fixture
def rows_of(cli, tmp_path):
    def rows(*exports, layouts=("team agents",) * 2):
        for number, (export, layout) in enumerate(zip(exports, layouts, strict=False)):
            export.write(tmp_path / f"{number}.csv", layout)
        run = cli("requests", tmp_path, "--json")
        assert run.err == ""
        return run.json

    return rows


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_turn_has_its_counts_and_the_same_id_in_every_layout(rows_of, layout):
    (row,) = rows_of(CursorExport().turn(NOON, "auto", 1000, 10, 20_000, 300, user="ann@example.com"), layouts=[layout])
    assert tokens([row]) == [(None,) * 4 if layout == "details" else (10, 20_000, 1000, 300)]
    assert row["person"] == ("ann@example.com" if "User" in LAYOUTS[layout] else None)
    assert row["cost_usd"] == (None if layout == "request units" else 0.10)
    key = 0
    for part in (1_785_758_400, zlib.crc32(b"auto"), 21_310):  # the second, the model and the total
        key = (key + part) * 0x9E3779B97F4A7C15 % 2**64
    assert row["request_id"] == f"cursor-{key}"


@pytest.mark.parametrize(
    ("kind", "cost", "billing", "reported", "counted"),
    [
        ("Included", "0.42", "subscription", 0.42, 0.42),
        ("On-Demand", "$1,200.50", "metered", 1200.5, 1200.5),
        ("On-Demand", "0.002", "metered", 0.002, 0.002),
        ("Errored, No Charge", "0.03", "unknown", 0.03, 0),
        ("Aborted, Not Charged", "-", "unknown", None, 0),
        ("Errored, Not Charged", "Included", "unknown", None, 0),
        ("free", "Free", "unknown", None, 0),
        ("team-user-credits", "0.30", "unknown", 0.30, 0.30),
        # With no figure, the list price: 1,000 × 3.75 + 10 × 3 + 20,000 × 0.30 + 300 × 15 a million.
        ("Included in Pro", "Included", "subscription", None, 0.01428),
        ("User API Key", "NaN", "metered", None, 0.01428),
    ],
)
def test_what_a_row_costs_follows_its_kind_and_then_its_cost(rows_of, kind, cost, billing, reported, counted):
    (row,) = rows_of(CursorExport().turn(NOON, SONNET, kind=kind, cost=cost))
    assert (row["billing"], row["reported_usd"], row["cost_usd"]) == (billing, reported, usd(counted))


def test_the_oldest_layout_tells_included_use_by_its_cost_to_you(rows_of):
    export = CursorExport().turn(NOON, cost="$0.10", cost_to_you="$0.00")
    rows = rows_of(export.turn("2026-08-03T13:00:00.000Z", cost="$0.20", cost_to_you="$0.24"), layouts=["oldest"])
    assert [(row["billing"], row["cost_usd"]) for row in rows] == [("subscription", 0.10), ("metered", 0.24)]


def test_empty_token_cells_are_unknown_and_the_cost_still_counts(rows_of):
    (row,) = rows_of(CursorExport().turn(NOON, SONNET, None, None, None, None))
    assert (tokens([row]), row["cost_usd"]) == ([(None,) * 4], 0.10)


def test_a_turn_has_no_miss_and_no_long_context_price(rows_of):
    export = CursorExport().turn(NOON, "claude-4.5-sonnet", 100_000, 0, 2_000_000, 0, cost="Included")
    rows = rows_of(export.turn("2026-08-03T14:00:00.000Z", "claude-4.5-sonnet", 1_000_000, 0, 0, 0, cost="Included"))
    assert column(rows, "cost_usd") == usd([0.1 * 3.75 + 2 * 0.30, 3.75])
    assert column(rows, "cause") == column(rows, "context_tokens") == [None, None]


def test_overlapping_exports_count_once_and_the_newer_one_is_believed(rows_of):
    older = CursorExport().turn("2026-08-02T09:00:00.000Z").turn(NOON, cost="0.12")
    newer = CursorExport().turn(NOON, cost="0.123").turn("2026-08-04T09:00:00.000Z")
    assert column(rows_of(newer, older), "cost_usd") == [0.10, 0.123, 0.10]


@pytest.mark.parametrize("costs", [("Included", "0.25"), ("0.25", "Included")])
def test_a_figure_is_preferred_to_the_word_included(rows_of, costs):
    assert column(rows_of(*(CursorExport().turn(NOON, cost=cost) for cost in costs)), "cost_usd") == [0.25]


def test_the_two_views_of_august_2025_are_the_same_turns(rows_of):
    export = CursorExport().turn(NOON, cost="Included")
    assert tokens(rows_of(export, export, layouts=["details", "tokens"])) == [(10, 20_000, 1000, 300)]


def test_two_users_with_identical_rows_both_count_also_beside_the_export_of_one(rows_of):
    team = CursorExport().turn(NOON, user="ann@example.com").turn(NOON, user="bo@example.com")
    assert sorted(column(rows_of(team, team), "person")) == ["ann@example.com", "bo@example.com"]
    assert len(rows_of(team, CursorExport().turn(NOON))) == 2


def test_rows_within_one_second_both_count_but_a_row_pasted_twice_does_not(rows_of):
    assert len(rows_of(CursorExport().turn(NOON).turn(NOON).turn("2026-08-03T12:00:00.251Z"))) == 2


def test_a_copy_whose_milliseconds_were_cut_off_is_the_same_turn(cli, tmp_path):
    CursorExport().turn(NOON).write(tmp_path / "a.csv")
    CursorExport().turn("2026-08-03 12:00:00").write(tmp_path / "b.csv")
    run = cli("requests", tmp_path, "--json")
    assert len(run.json) == 1
    assert "b.csv has times without their milliseconds" in run.err


@pytest.mark.parametrize(
    ("logged", "name", "is_fast"),
    [
        ("claude-4-sonnet-thinking", "claude-sonnet-4", False),
        ("claude-4-sonnet-1m", "claude-sonnet-4", False),
        ("claude-4.5-haiku", "claude-haiku-4-5", False),
        ("claude-4.6-opus-high-thinking-fast", "claude-opus-4-6", True),
        ("claude-3.7-sonnet-thinking-max", "claude-3-7-sonnet", False),
        ("claude-opus-4-7-thinking-high", "claude-opus-4-7", False),
        ("claude-opus-4.6-1m", "claude-opus-4-6", False),
        ("gpt-5.5-extra-high", "gpt-5.5", False),
        ("gpt-5.4-mini-xhigh", "gpt-5.4-mini", False),
        ("gpt-5-fast", "gpt-5", True),
        ("gpt-5.1-codex-max-high", "gpt-5.1-codex-max", False),
        ("gpt-5.1-codex-max", "gpt-5.1-codex-max", False),
        ("composer-2.5-fast", "composer-2.5", True),
        ("mistral-medium", "mistral-medium", False),
    ],
)
def test_settings_in_a_models_name_are_no_part_of_it(logged, name, is_fast):
    assert parse_model(logged) == (name, None, is_fast)


def test_the_model_stays_as_logged_and_gives_the_effort(rows_of):
    (row,) = rows_of(CursorExport().turn(NOON, "gpt-5.5-extra-high"))
    assert (row["model"], row["effort"]) == ("gpt-5.5-extra-high", "xhigh")


def test_listing_the_sources_loads_neither_polars_nor_sqlite():
    code = "import sys, sessionlens.sources; sys.exit(bool({'polars', 'sqlite3'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

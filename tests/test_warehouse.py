"""The request table is as its page says, and the warehouse page's query gives the review's totals."""

import re
from datetime import date
from pathlib import Path

import duckdb
import pytest

from scripts.logwriter import ClaudeLog

ROOT = Path(__file__).parents[1]
TEAM = ROOT / "sample_sessions" / "team"
PARQUET_TYPES = {
    "VARCHAR": "STRING",
    "BIGINT": "INT64",
    "INTEGER": "INT32",
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMP",
}


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.fixture
def warehouse(cli, tmp_path_factory):
    """Load a folder's request table into DuckDB, as `requests`."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:

        def load(folder):
            file = tmp_path_factory.mktemp("warehouse") / "requests.parquet"
            file.write_bytes(cli("requests", folder, "--format", "parquet").out_bytes)
            connection.read_parquet(str(file)).create_view("requests")
            return connection

        yield load


def weekly(connection, timezone):
    (query,) = re.findall(r"```sql\n(.*?)```", page("warehouse.md"), re.DOTALL)
    connection.execute(f"SET TimeZone = '{timezone}'")
    result = connection.sql(query)
    return {row[0]: dict(zip(result.columns[1:], row[1:], strict=True)) for row in result.fetchall()}


def assert_agrees_with_review(weeks, review):
    trend = {date.fromisoformat(week["week_start"]): week for week in review["trend"] if week["requests"]}
    assert list(weeks) == list(trend)
    for start, totals in weeks.items():
        assert totals == pytest.approx({name: trend[start][name] for name in totals}, rel=0, abs=1e-6)


@pytest.mark.parametrize("logs", ["team", "codex.jsonl"])
def test_every_column_is_documented_with_its_type(warehouse, logs):
    documented = re.findall(r"^\| `(\w+)` \| ([A-Z0-9]+) \| \S", page("requests.md"), re.MULTILINE)
    described = warehouse(ROOT / "sample_sessions" / logs).sql("DESCRIBE requests").fetchall()
    assert sorted(documented) == sorted((name, PARQUET_TYPES.get(kind, kind)) for name, kind, *_ in described)


def test_the_query_gives_the_sample_teams_review(cli, warehouse):
    weeks = weekly(warehouse(TEAM), "UTC")
    assert len(weeks) == 6
    assert_agrees_with_review(weeks, cli("review", TEAM, "--week", "2026-W37", "--timezone", "UTC", "--json").json)


def test_they_agree_across_a_zones_new_year_and_on_unpriced_requests(cli, warehouse, tmp_path):
    # In Auckland, 13 hours ahead, these fall on Sunday 28 and Monday 29 December, which opens 2026-W01.
    for time, model in (("10:30", "claude-opus-4-8"), ("11:30", "claude-opus-4-8"), ("12:00", "house-model")):
        log = ClaudeLog(start=f"2025-12-28T{time}:00Z", model=model)
        log.prompt()
        log.reply(write=40_000, output=0)
        log.save(tmp_path)
    weeks = weekly(warehouse(tmp_path), "Pacific/Auckland")
    one_request = pytest.approx(40_000 * 6.25 / 1e6)
    assert {start: (week["cost_usd"], week["unpriced_requests"]) for start, week in weeks.items()} == {
        date(2025, 12, 22): (one_request, 0),
        date(2025, 12, 29): (one_request, 1),
    }
    review = cli("review", tmp_path, "--week", "2026-W01", "--timezone", "Pacific/Auckland", "--json")
    assert_agrees_with_review(weeks, review.json)

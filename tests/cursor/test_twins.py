"""A turn counts once when a spreadsheet has rounded its time in one file, or someone has retyped its model."""

import pytest

from scripts.logwriter.cursor import CursorExport
from tests.rows import column, usd

EXACT, MINUTE, DAY = "2026-08-14T15:50:35.668Z", "2026-08-14 15:50", "2026-08-14"
SONNET = "claude-4.5-sonnet"


def turns(*times, **cells):
    export = CursorExport()
    for time in times:
        export.turn(time, **cells)
    return export


@pytest.fixture
def costs_of(cli, tmp_path):
    def costs(*exports, layouts=("team",) * 3):
        for number, (export, layout) in enumerate(zip(exports, layouts, strict=False)):
            export.write(tmp_path / f"{number}.csv", layout)
        return sorted(column(cli("requests", tmp_path, "--json").json, "cost_usd"))

    return costs


@pytest.mark.parametrize("date", [MINUTE, "2026-08-14 15:51", DAY, "46248.6601"])
@pytest.mark.parametrize("layouts", [("details", "details"), ("details", "tokens"), ("tokens", "details")])
def test_a_layout_without_the_four_counts_is_matched_by_its_total(costs_of, layouts, date):
    saved = turns(date).turn(date, output=301, cost="0.20")
    exact = turns(EXACT).turn(EXACT, output=302, cost="0.40")
    assert costs_of(exact, saved, layouts=layouts) == [0.1, 0.2, 0.4]


@pytest.mark.parametrize("date", ["2026-08-14 15:50:35", MINUTE, DAY])
def test_a_row_with_empty_counts_is_matched_by_its_cost(costs_of, date):
    saved = turns(date, output=None, cost="0.20").turn(date, output=None, cost="0.04")
    assert costs_of(turns(EXACT, output=None, cost="0.042"), saved) == [0.042, 0.2]


def test_one_exact_row_stands_for_only_one_of_two_that_look_alike(costs_of):
    assert costs_of(turns(EXACT), turns(MINUTE, MINUTE)) == [0.1, 0.1]


def test_rows_that_look_alike_each_find_their_own(costs_of):
    exact = turns("2026-08-14T15:50:00.100Z", EXACT, "2026-08-14T15:50:59.900Z", "2026-08-14T15:51:10.200Z")
    assert costs_of(exact, turns(MINUTE, MINUTE, MINUTE, "2026-08-14 15:51"), turns(*[DAY] * 5)) == [0.1] * 5


@pytest.mark.parametrize(
    "other", [{"user": "bob@example.com"}, {"model": SONNET}, {"read": 19_999, "output": 301}], ids=str
)
def test_another_persons_turn_or_another_split_is_another_turn(costs_of, other):
    own = {"user": "ann@example.com"}
    assert costs_of(turns(EXACT, **own), turns(MINUTE, **own | other)) == [0.1, 0.1]


def test_a_figure_beats_the_word_included_even_with_a_rounded_time(costs_of):
    assert costs_of(turns(EXACT, cost="Included"), turns(MINUTE, cost="0.30")) == [0.3]


@pytest.mark.parametrize("layout", ["details", "team"])
@pytest.mark.parametrize(("exported", "beside"), [(MINUTE, EXACT), (EXACT, MINUTE)])
def test_they_are_matched_through_an_export(cli, tmp_path, layout, exported, beside):
    first = turns(exported, user="ann@example.com").write(tmp_path / "first.csv", layout)
    second = turns(beside, user="ann@example.com").write(tmp_path / "second.csv", layout)
    cli("export", first, "--as", "ann", "--output", tmp_path / "first.parquet")
    cli("export", second, "--as", "ann", "--output", tmp_path / "second.parquet")
    for other in (second, tmp_path / "second.parquet"):
        assert column(cli("requests", tmp_path / "first.parquet", other, "--json").json, "cost_usd") == [0.1]


def test_an_export_of_rows_that_were_matched_loses_no_more(cli, costs_of, tmp_path):
    assert costs_of(turns(EXACT), turns(MINUTE, MINUTE)) == [0.1, 0.1]
    cli("export", tmp_path, "--as", "ann", "--output", tmp_path / "ann.parquet")
    for path in (tmp_path / "ann.parquet", tmp_path):
        assert len(cli("requests", path, "--json").json) == 2


def test_the_ledger_counts_a_file_once_when_a_spreadsheet_saves_over_it(cli, settings, tmp_path):
    settings(f"folders = ['{tmp_path}']")
    for date in (EXACT, MINUTE):
        turns(date).write(tmp_path / "usage.csv")
        assert sum(column(cli("requests", "--json").json, "cost_usd")) == usd(0.1)


@pytest.mark.parametrize("date", [EXACT, MINUTE])
@pytest.mark.parametrize("layout", ["details", "team"])
@pytest.mark.parametrize("cell", [" Claude-4.5-SONNET\u00a0", "Claude 4.5 Sonnet", "claude - 4.5 – sonnet"])
def test_a_retyped_model_is_the_same_turn(costs_of, cell, layout, date):
    saved = turns(date, model=cell).turn(date, model=cell, output=301, cost="0.20")
    assert costs_of(turns(EXACT, model=SONNET), saved, layouts=[layout] * 2) == [0.1, 0.2]

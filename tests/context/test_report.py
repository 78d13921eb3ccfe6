"""The command, the figures and the line in other reports."""

import polars as pl
import pytest

import sessionlens
from scripts.logwriter import Call, ClaudeLog
from sessionlens.reports.context import context_line
from tests.rows import column, usd

HOSTILE = "<img src=x>[red].sql"
# Opus 4.8: 60,400 tokens written at $6.25 a million, 80,300 read at $0.50 and 300 of output at $25.
BILL = 0.3775 + 0.04015 + 0.0075


def saved(folder, model="claude-opus-4-8"):
    log = ClaudeLog(model=model)
    log.prompt(400)
    log.reply(Call("Read", {"file_path": f"/home/dev/db/{HOSTILE}"}, result=160_000), write=20_100)
    log.reply(write=40_100)
    log.prompt(400)
    log.reply(write=200)
    return log.save(folder)


def test_json_is_disjoint_rows_that_add_up_to_the_bill_and_equal_the_frame(cli, tmp_path):
    path = saved(tmp_path)
    rows = cli("context", path, "--json").json
    assert sum(column(rows, "cost_usd")) == usd(BILL)
    assert len({(row["kind"], row["name"], row["file"]) for row in rows}) == len(rows)
    assert column(rows, "tokens") == sessionlens.load(path).context()["tokens"].to_list()


def test_rebuilds_after_compactions_are_told_from_other_misses(cli, tmp_path):
    log = ClaudeLog()
    log.prompt()
    log.reply(write=100_000)
    log.compact()
    log.prompt()
    log.reply(read=0, write=40_000)
    path = log.save(tmp_path)
    # 40,000 × ($6.25 − $0.50) a million
    assert "Cache misses include $0.23 of rebuilds" in cli("context", path).out
    line = context_line(sessionlens.load(path).bill)[0].text
    assert "rebuilds after compactions" in line
    assert "cache misses" not in line


def test_text_names_the_costliest_item_within_80_columns(cli, tmp_path):
    lines = cli("context", saved(tmp_path)).out.splitlines()
    item = next(line for line in lines if line.startswith(f"Read of db/{HOSTILE}"))
    assert item.split()[-4:-1] == ["40k", "2", "$0.27"]  # 40,000 × ($6.25 + $0.50) a million
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("form", ["text", "json", "markdown", "csv"])
def test_redact_numbers_the_files(cli, tmp_path, form):
    out = cli("context", saved(tmp_path), "--redact", "--format", form).out
    assert "file 1" in out
    assert ".sql" not in out


def test_an_empty_period_and_an_unpriced_session_say_so(cli, tmp_path):
    path = saved(tmp_path, model="home-made")
    assert "No data" in cli("context", path, "--since", "2026-12-01").out
    assert cli("context", path, "--since", "2026-12-01", "--json").json == []
    unpriced = cli("context", path).out
    assert "No price is known" in unpriced
    assert "$0.00" not in unpriced


def test_tool_calls(tmp_path):
    calls = sessionlens.load(saved(tmp_path)).tool_calls
    shown = calls.select("tool", "result_bytes", "tokens", "requests_carried", "cost_usd")
    assert shown.rows() == [("Read", 160_002, 40_000, 2, usd(0.27))]


def test_the_line_for_other_reports(tmp_path):
    path = saved(tmp_path)
    sentence, _ = context_line(sessionlens.load(path).bill)
    assert "tool results 64%, fixed prefix 34%" in sentence.text  # $0.27 and 20,000 × $7.25 a million, of the bill
    assert context_line(sessionlens.load(path, content=False, ledger=False).bill) == []


def test_no_box_of_the_flame_is_narrower_than_its_parts_and_names_stay_text(tmp_path):
    (boxes,) = sessionlens.load(saved(tmp_path)).plot.flame().data
    assert boxes.values[0] == usd(BILL)
    for box, width in zip(boxes.ids, boxes.values, strict=True):
        assert sum(part for parent, part in zip(boxes.parents, boxes.values, strict=True) if parent == box) <= width
    assert "db/&lt;img<br>src=x&gt;[red].sql" in boxes.labels
    assert not any("<img" in text for text in boxes.hovertext)


def test_the_makeup_stacks_to_the_context(tmp_path):
    layers = sessionlens.load(saved(tmp_path)).plot.makeup().data
    assert [sum(stack) for stack in zip(*(layer.y for layer in layers), strict=True)] == [20_100, 60_200, 60_400]


def test_a_long_conversation_is_thinned_and_keeps_its_peak(tmp_path):
    log = ClaudeLog()
    for number in range(700):
        log.prompt(400)
        log.reply(write=200, read=5_000 if number in (0, 333) else None)
    figure = sessionlens.load(log.save(tmp_path)).plot.makeup()
    assert len(figure.data[0].x) <= 600
    assert {333, 334, 700} <= set(figure.data[0].x)


def test_figures_of_nothing_have_a_title_and_no_traces(tmp_path):
    plot = sessionlens.load(saved(tmp_path)).where(pl.lit(False)).plot
    for figure in (plot.flame(), plot.makeup()):
        assert figure.layout.title.text
        assert not figure.data

"""Text, Markdown, JSON, CSV and Parquet, from documents built by hand."""

import csv
import io
import json
import re
import subprocess
import sys
import unicodedata
from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from sessionlens.render import render
from sessionlens.render.notebook import notebook_html
from sessionlens.reports import document as blocks
from sessionlens.reports.document import Column, Document, Sparkline, Step, Steps, Table

NOON_IN_PARIS = datetime(2026, 8, 3, 12, tzinfo=ZoneInfo("Europe/Paris"))
MISSES = Table(
    "Misses",
    pl.DataFrame(
        {
            "time": [NOON_IN_PARIS, NOON_IN_PARIS.replace(hour=15)],
            "cause": ["TTL expiry", "日本語"],
            "lost": [388_000, None],
            "usd": [1234.5, 0.001],
            "evidence": ["idle for 74 min; the cache lasts 60", None],
        }
    ),
    [
        Column("time", "Time", "clock"),
        Column("cause", "Cause"),
        Column("lost", "Lost", "tokens", optional=True),
        Column("usd", "Extra", "dollars"),
        Column("evidence", "Evidence", "text"),
    ],
    total={"time": "Total", "usd": 1234.501},
)


def written(format, *content, rows=None, summary=None, **options):
    return render(Document("Report", content, rows, summary=summary), format, **options).decode()


def lines(block, **options):
    return written("text", block, **options).splitlines()[2:]


def everywhere(text):
    """A document with the same text in every place that takes one."""
    rows = pl.DataFrame({"name": [text], "words": [text]})
    content = [
        blocks.Headline([text], [blocks.Metric(text, text, text)]),
        blocks.Paragraph(text, text),
        Table(text, rows, [Column("name", text), Column("words", text, "text")], {"name": text}, text),
        Steps(text, [Step(text, text)]),
        Sparkline(text, [1], [True], text),
        blocks.Notes([text]),
    ]
    return Document(text, content, rows, text)


def test_a_table_aligns_numbers_and_wide_letters():
    assert lines(MISSES) == [
        "Misses",
        "Time   Cause       Lost      Extra  Evidence",
        "12:00  TTL expiry  388k  $1,234.50  idle for 74 min; the cache lasts 60",
        "15:00  日本語         –     <$0.01  –",
        "Total                    $1,234.50",
    ]


def test_a_narrow_table_drops_optional_columns_and_wraps_words():
    assert lines(MISSES, width=50)[1:4] == [
        "Time   Cause           Extra  Evidence",
        "12:00  TTL expiry  $1,234.50  idle for 74 min; the",
        "                              cache lasts 60",
    ]


@given(st.integers(1, 120))
def test_numbers_survive_any_width(width):
    table = lines(MISSES, width=width)
    assert sum("$1,234.50" in line for line in table) == 2
    assert all(line == line.rstrip() for line in table)
    # A time, a sum and two columns of eight letters need 5 + 9 + 16, and three gaps of two.
    assert max(map(cell_len, table)) <= max(width, 36)


def test_a_long_path_keeps_its_end_and_a_long_name_its_start():
    rows = pl.DataFrame({"name": ["src/shop/orders/refunds.py", "a-rather-long-project-name"]})
    assert lines(Table(None, rows, [Column("name", "Name")]), width=12)[1:] == ["…/refunds.py", "a-rather-lo…"]


def test_times_on_several_days_show_their_date():
    rows = pl.DataFrame({"time": [NOON_IN_PARIS, NOON_IN_PARIS.replace(day=4)]})
    assert lines(Table(None, rows, [Column("time", "Time", "time")]))[1:] == ["03 Aug 12:00", "04 Aug 12:00"]


def test_shares_have_bars_and_rates_every_digit():
    rows = pl.DataFrame({"rate": [0.075, 5.0, float("nan")], "share": [0.55, 0.0001, None]})
    table = Table(None, rows, [Column("rate", "Rate", "rate"), Column("share", "Share", "share")])
    assert lines(table)[1:] == ["$0.075    55%  █████▌", " $5.00    <1%  ▏", "     –      –"]


def test_a_squeezed_sparkline_keeps_its_marks():
    [line] = lines(Sparkline("Context", range(10_000), [index in (1, 9_998) for index in range(10_000)], "× miss"))
    assert len(line) == 80
    assert re.fullmatch("Context  ×▁+▂+▃+▄+▅+▆+▇+█+×  × miss", line)


def test_a_command_is_never_wrapped():
    command = "export A_LONG_SETTING=" + "x " * 40 + "y"
    assert lines(Steps("Next", [Step("Set it.", command=command)])) == ["Next", "1. Set it.", f"   {command}"]


def test_colour_changes_no_letter():
    coloured = written("text", MISSES, colour=True)
    assert "\x1b[1m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == written("text", MISSES)


@pytest.mark.parametrize("format", ["text", "markdown", "csv", "json"])
def test_control_codes_never_get_out(format):
    output = render(everywhere("a\x1b[2Jb\x9b\x07\x7f\r\u202e\u2066\u2028[/bold]z"), format).decode()
    assert {letter for letter in output if unicodedata.category(letter) in ("Cc", "Cf", "Zl")} == {"\n"}
    assert "/bold" in output


def test_a_file_name_that_is_not_utf8_can_be_shown():
    assert lines(blocks.Notes(["caf\udce9.jsonl"])) == ["caf\ufffd.jsonl"]


def test_a_markdown_table():
    assert written("markdown", MISSES).splitlines()[4:] == [
        "| Time | Cause | Lost | Extra | Evidence |",
        "| --- | --- | ---: | ---: | --- |",
        "| 12:00 | TTL expiry | 388k | $1,234.50 | idle for 74 min; the cache lasts 60 |",
        "| 15:00 | 日本語 | – | <$0.01 | – |",
        "| **Total** |  |  | **$1,234.50** |  |",
    ]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("<img src=x>", "&lt;img src=x>"),
        ("![a](https://b)", r"!\[a\](https\://b)"),
        ("a|b `c` *d*", r"a\|b \`c\` \*d\*"),
        ("_a_ cache_read", r"\_a\_ cache_read"),
        ("# 1. @team", r"\# 1. \@team"),
        ("1. $x$ $3", r"1\. \$x\$ $3"),
    ],
)
def test_markdown_escapes_markup_and_nothing_else(text, escaped):
    assert written("markdown", blocks.Paragraph(text)).splitlines()[2] == escaped


def test_json_has_utc_times_and_null_for_what_is_unknown():
    rows = pl.DataFrame({"time": [NOON_IN_PARIS], "day": [date(2026, 8, 3)], "usd": [float("nan")]})
    row = {"time": "2026-08-03T10:00:00.000Z", "day": "2026-08-03", "usd": None}
    assert json.loads(written("json", rows=rows)) == [row]
    assert json.loads(written("json", rows=rows.clear())) == []
    summary = {"began": NOON_IN_PARIS, "parts": {"rows": rows}}
    assert json.loads(written("json", summary=summary)) == {"began": row["time"], "parts": {"rows": [row]}}


@given(st.lists(st.text(), min_size=1))
def test_json_loses_no_letter(texts):
    assert [row["text"] for row in json.loads(written("json", rows=pl.DataFrame({"text": texts})))] == texts


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_a_csv_cell_is_never_a_formula(dtype):
    names = pl.Series(["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "a=b"], dtype=dtype)
    rows = list(csv.DictReader(io.StringIO(written("csv", rows=pl.DataFrame({"name": names, "usd": -0.0000005})))))
    assert [row["name"] for row in rows] == ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", "a=b"]
    assert rows[0]["usd"] == "-0.0000005"


def test_parquet_keeps_values_and_has_utc_times():
    rows = pl.read_parquet(render(Document("", [], MISSES.rows), "parquet"))
    assert rows.rows() == MISSES.rows.rows()
    assert rows["time"].dtype.time_zone == "UTC"


def test_a_notebook_display_is_small_inert_and_keeps_its_styles_to_itself():
    fragment = notebook_html(everywhere("<script>alert(1)</script>"))
    assert "<script" not in fragment
    styles = re.sub(r"/\*.*?\*/|:is\(.*?\)", "", re.search("<style>(.*)</style>", fragment, re.DOTALL)[1])
    selectors = [selector.strip() for rule in re.findall(r"([^{}]+)\{", styles) for selector in rule.split(",")]
    assert selectors
    assert all(selector.startswith(".sessionlens") for selector in selectors)

    large = Table(None, pl.DataFrame({"n": range(100_000)}), [Column("n", "N", "count")])
    fragment = notebook_html(Document("", [large], large.rows))
    assert len(fragment) < 20_000
    assert "The first 25 of 100,000 rows." in fragment


def test_a_format_imports_only_its_own_libraries():
    script = """
import sys
from sessionlens.render import render
assert not {"polars", "rich", "plotly", "jinja2"} & set(sys.modules)
from sessionlens.reports.document import Document, pl
render(Document("", [], pl.DataFrame()), "json")
assert not {"rich", "plotly", "jinja2"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)

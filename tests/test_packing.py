"""Facts pass from a worker to the tables as CSV, and every value arrives as it was."""

import polars as pl
from hypothesis import example, given
from hypothesis import strategies as st

from scripts.logwriter import ClaudeLog
from sessionlens.api import packing, unpacking
from sessionlens.model import Item, Request
from sessionlens.sources.source import Facts

AWKWARD = [
    "null",
    '"null"',
    "",
    " ",
    ",",
    '"',
    '""',
    "\\",
    '\\"',
    '\\\\"',
    "\\u0022",
    "]\n[",
    "\r\n",
    "\0",
    "#",
    "\ufeff",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=3).map("".join)


def arrived(facts):
    return unpacking.unpacked(packing.packs(facts, "claude-code", 7))


@given(st.lists(st.tuples(texts, texts | st.none(), texts | st.none()), min_size=1, max_size=6))
@example([(text, text, text) for text in AWKWARD])
def test_any_text_is_kept_and_is_never_taken_for_a_missing_one(rows):
    facts = Facts(
        requests=[Request(first, "s", "s", 0, 0, model, branch=last) for first, model, last in rows],
        items=[Item(first, "prompt", "prompt", 1, file=file, program=last) for first, file, last in rows],
    )
    tables = arrived(facts)
    assert tables.requests.select("request_id", "model", "branch").collect().rows() == rows
    assert tables.items.select("request_id", "file", "program").collect().rows() == rows


def test_numbers_keep_every_digit():
    request = Request("r", "s", "s", 1_785_747_600.123456, 0, None, input_tokens=10**12, charged_usd=1e-7 / 3)
    columns = pl.col("time").dt.epoch("us"), "input_tokens", "output_tokens", "charged_usd", "file_id"
    row = arrived(Facts(requests=[request])).requests.select(columns).collect().row(0)
    assert row == (1_785_747_600_123_456, 10**12, None, 1e-7 / 3, 7)


def test_rows_keep_their_own_values_across_the_edges_of_packs_and_reads(monkeypatch):
    monkeypatch.setattr(packing, "_ROWS_IN_A_PACK", 3)
    monkeypatch.setattr(unpacking, "_BYTES_AT_ONCE", 200)
    rows = [(f"r{number}", "opus" if number % 5 else "sonnet", number) for number in range(20)]
    facts = Facts(requests=[Request(name, "s", "s", 0, 0, model, output_tokens=output) for name, model, output in rows])
    assert arrived(facts).requests.select("request_id", "model", "output_tokens").collect().rows() == rows


def test_rows_of_several_logs_keep_their_own_values(monkeypatch, requests_of):
    monkeypatch.setattr(packing, "_ROWS_IN_A_PACK", 3)
    logs = [ClaudeLog(f"log {day}", start=f"2026-08-0{day}T09:00:00Z") for day in (1, 2)]
    expected = []
    for log in logs:
        for number in range(7):
            log.model = "claude-opus-4-8" if number % 3 else "claude-sonnet-4-6"
            log.reply(output=len(expected) + 1)
            expected.append((log.session_id, log.model, len(expected) + 1))
    assert [(row["session_id"], row["model"], row["output_tokens"]) for row in requests_of(*logs)] == expected

"""The line reader: what it recovers, what it counts as damage, and its limits."""

import json
import tracemalloc

import msgspec
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from sessionlens.sources import lines


class Record(msgspec.Struct):
    n: int | None = None
    tokens: lines.Count = 0
    note: str = ""


def read(tmp_path, content):
    """The numbers of the records that were read, and the lines that were called damaged."""
    path, problems = tmp_path / "log", []
    path.write_bytes(content)
    records = [record for batch in lines.JsonLines(Record).read(path, problems) for record in batch]
    return [record.n for record in records if record.n is not None], [problem.line for problem in problems]


def line(n, **fields):
    return json.dumps({"a": {"b": [{"c": 'say "{"'}, 1]}, **fields, "n": n}, separators=(",", ":")).encode()


@pytest.mark.parametrize("cut", range(1, len(line(2))))
def test_a_whole_record_is_recovered_wherever_the_one_before_it_was_cut(tmp_path, cut):
    content = b"\n".join([line(1), line(2)[:cut] + line(3), line(4), b""])
    assert read(tmp_path, content) == ([1, 3, 4], [2])


@pytest.mark.parametrize("cut", range(1, len(line(2))))
def test_a_cut_line_never_takes_the_next_line_with_it(tmp_path, cut):
    assert read(tmp_path, b"\n".join([line(1), line(2)[:cut], line(3), b""])) == ([1, 3], [2])


@given(st.lists(st.binary(max_size=30).filter(lambda junk: b"\n" not in junk), max_size=6), st.integers(8, 200))
def test_junk_lines_lose_no_record_at_any_block_size(tmp_path, monkeypatch, junk, block_bytes):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", block_bytes)
    content = line(0) + b"".join(b"\n" + bad + b"\n" + line(n) for n, bad in enumerate(junk, start=1))
    numbers, damaged = read(tmp_path, content)
    assert numbers == list(range(len(junk) + 1))
    assert all(number % 2 == 0 for number in damaged)


def test_a_field_of_another_type_is_dropped_but_an_impossible_count_is_damage(tmp_path):
    content = b"\n".join([line(1, note={"new": "shape"}), line(2, tokens=-1), line(3, tokens=10**13), b""])
    assert read(tmp_path, content) == ([1], [2, 3])


def test_a_count_that_a_gateway_spells_otherwise_still_counts(tmp_path):
    assert read(tmp_path, b"\n".join([line(1, tokens=100.0), line(2, tokens="100"), b""])) == ([1, 2], [])


@pytest.mark.parametrize("value", [b"[" * 200_000 + b"]" * 200_000, b'{"a":' * 200_000], ids=["arrays", "objects"])
def test_deep_nesting_is_refused(tmp_path, value):
    assert read(tmp_path, b'{"x":' + value + b"}\n" + line(1) + b"\n") == ([1], [1])


@pytest.mark.parametrize("pack", [bytes, zstandard.compress], ids=["plain", "compressed"])
def test_a_line_past_the_limit_is_named_and_never_held(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 1 << 20)
    content = pack(b"\n".join([line(1), line(2, note="x" * (20 << 20)), line(3), b""]))
    tracemalloc.start()
    found = read(tmp_path, content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == ([1, 3], [2])
    assert peak < 4 << 20


def test_a_compressed_file_that_is_cut_short_keeps_what_it_has_and_says_so(tmp_path):
    content = zstandard.compress(b"".join(line(n, note=str(n**9)) + b"\n" for n in range(20_000)))
    numbers, problems = read(tmp_path, content[: len(content) // 2])
    assert numbers == list(range(len(numbers)))
    assert numbers
    assert problems

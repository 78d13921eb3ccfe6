"""Damaged, odd and very large logs lose no more than they must."""

import io
import sys
import tracemalloc

import pytest

from scripts.logwriter import Call, ClaudeLog, CodexLog, claude_usage
from scripts.logwriter.base import compact_json
from sessionlens.cli import main
from tests.rows import column


def three_requests(**options):
    """Six lines: a prompt and a reply, three times."""
    log = ClaudeLog(**options)
    for size in (1, 20, 300):
        log.prompt()
        log.reply(input=size)
    return log


def encoded(record):
    return compact_json(record).encode()


def inputs(rows):
    return column(rows, "input_tokens")


@pytest.fixture
def said(cli, tmp_path):
    """All that the report prints, on one line."""

    def text():
        run = cli("report", tmp_path)
        assert run.code == 0, run.err
        return " ".join((run.out + run.err).split())

    return text


def test_a_pass_with_no_model_counts_under_the_replys(requests_of):
    log = ClaudeLog()
    log.prompt()
    log.reply(input=7, usage={"iterations": [{"type": "message", "model": None, **claude_usage(7, output=100)}]})
    assert [(row["model"], row["input_tokens"]) for row in requests_of(log)] == [("claude-opus-4-8", 7)]


def test_an_odd_value_in_a_field_that_is_not_billed_loses_no_request(requests_of):
    log = three_requests()
    log.lines[3] |= {"gitBranch": 7, "effort": {"level": "high"}, "somethingNew": [None]}
    assert inputs(requests_of(log)) == [1, 20, 300]


def test_a_large_file_is_streamed_to_its_end(requests_of, tmp_path):
    log = three_requests()
    bulk = encoded({"type": "progress", "data": {"type": "bash_progress", "output": "x" * 100_000}}) + b"\n"
    log.lines[4:4] = [bulk] * 1_000
    size = log.save(tmp_path).stat().st_size
    assert inputs(requests_of()) == [1, 20, 300]
    log.title("The file has changed, so it is read again")
    log.save(tmp_path)
    tracemalloc.start()
    try:
        requests_of()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < size / 2


def test_long_lines_end_no_file(requests_of):
    claude, codex = ClaudeLog(), CodexLog(instructions=300_000, start="2026-08-04T09:00Z")
    claude.prompt(3_000_000)
    claude.reply(Call("Read", result=3_000_000), input=1)
    claude.reply(input=20)
    codex.prompt()
    codex.reply(Call("exec_command", result=3_000_000), input=300)
    codex.reply(input=4_000, read=0)
    assert inputs(requests_of(claude, codex)) == [1, 20, 300, 4_000]


def test_a_cut_line_loses_only_itself_and_is_named(requests_of, said, tmp_path):
    log = three_requests()
    log.lines[3] = encoded(log.lines[3])[:-40] + b"\n"
    log.save(tmp_path, "cut")
    assert inputs(requests_of()) == [1, 300]
    assert "cut.jsonl" in said()
    assert "line 4" in said() or "cut.jsonl:4" in said()


def test_a_half_written_last_line_is_normal(requests_of, said):
    log = three_requests()
    log.lines[5] = encoded(log.lines[5])[:-40]
    assert inputs(requests_of(log)) == [1, 20]
    assert "damage" not in said()


def test_a_whole_last_line_needs_no_newline(requests_of):
    log = three_requests()
    log.lines[5] = encoded(log.lines[5])
    assert inputs(requests_of(log)) == [1, 20, 300]


@pytest.mark.parametrize(("before", "after"), [(0, 9_000), (9_000, 0)])
def test_a_record_beside_zero_bytes_is_kept(requests_of, before, after):
    log = three_requests()
    log.lines[3] = bytes(before) + encoded(log.lines[3]) + bytes(after) + b"\n"
    log.raw(bytes(143_000))
    assert inputs(requests_of(log)) == [1, 20, 300]


def test_a_whole_record_after_a_cut_one_is_recovered_and_the_damage_counted(requests_of, said):
    log = three_requests()
    log.lines[2] = encoded(log.lines[2])[:90]
    assert inputs(requests_of(log)) == [1, 20, 300]
    assert "damage" in said()


def test_two_records_on_one_line_are_both_recovered(requests_of):
    log = three_requests()
    del log.lines[2]
    log.lines[1] = encoded(log.lines[1])
    assert inputs(requests_of(log)) == [1, 20, 300]


@pytest.mark.parametrize("line", [0, 2])
def test_a_byte_that_is_not_utf8_spoils_no_other_line(requests_of, line):
    log = three_requests()
    log.lines[line] = encoded(log.lines[line]).replace(b"Carry", b"C\xffrry") + b"\n"
    assert inputs(requests_of(log)) == [1, 20, 300]


def test_a_byte_order_mark_and_windows_line_ends_are_harmless(requests_of, said, tmp_path):
    log = three_requests()
    del log.lines[0]
    (tmp_path / "edited.jsonl").write_bytes(b"\xef\xbb\xbf" + log.to_bytes().replace(b"\n", b"\r\n"))
    assert inputs(requests_of()) == [1, 20, 300]
    assert "damage" not in said()


@pytest.mark.parametrize(
    "count",
    [b"NaN", b"true", b"-5", b'"many"', b"9" * 5_000, b"[" * 100_000 + b"]" * 100_000],
    ids=["not a number", "true", "negative", "text", "enormous", "deeply nested"],
)
def test_an_impossible_count_is_reported_and_never_billed(requests_of, said, count):
    log = three_requests()
    log.lines[3] = encoded(log.lines[3]).replace(b'"input_tokens":20', b'"input_tokens":' + count) + b"\n"
    assert [size for size in inputs(requests_of(log)) if size is not None] == [1, 300]
    assert "damage" in said()


@pytest.mark.parametrize(
    ("command", "form"),
    [("report", "text"), ("report", "markdown"), ("requests", "json"), ("requests", "csv"), ("requests", "parquet")],
)
def test_half_a_surrogate_pair_can_be_written_in_any_format(cli, requests_of, tmp_path, command, form):
    log = three_requests(branch="fix-\udcb2", cwd="/home/dev/\udcb2shop")
    log.title("Half an emoji: \ud83d")
    assert inputs(requests_of(log)) == [1, 20, 300]
    run = cli(command, tmp_path, "--format", form)
    assert run.code == 0, run.err
    assert run.out_bytes


def test_a_console_with_an_old_code_page_still_gets_the_report(tmp_path, monkeypatch):
    log = three_requests(cwd="/home/dev/mağaza-商店")
    path = tmp_path / "log.jsonl"
    path.write_bytes(log.to_bytes().replace(rb"\u011f", "ğ".encode()).replace(rb"\u5546", "商".encode()))
    screen = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(screen, encoding="cp1254", write_through=True))
    assert main(["report", str(path)]) == 0
    assert any("mağaza".encode(encoding) in screen.getvalue() for encoding in ("cp1254", "utf-8"))


def link(path, target):
    try:
        path.symlink_to(target, target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make symbolic links")


def test_a_linked_project_folder_is_followed(cli, home, tmp_path):
    projects = home / ".claude" / "projects"
    three_requests().save(projects / "shop")
    three_requests().save(tmp_path)
    link(projects / "elsewhere", tmp_path)
    assert sum(inputs(cli("requests", "--json").json)) == 2 * 321


def test_links_that_loop_or_lead_nowhere_are_survived(requests_of, tmp_path):
    three_requests().save(tmp_path / "shop")
    link(tmp_path / "shop" / "up", tmp_path)
    link(tmp_path / "itself", tmp_path / "itself")
    link(tmp_path / "gone", tmp_path / "missing")
    assert inputs(requests_of()) == [1, 20, 300]


def test_a_parent_with_many_forks_is_opened_no_more_often_than_they_are(requests_of, tmp_path, monkeypatch):
    parent = CodexLog()
    parent.prompt()
    parent.reply(input=1_000)
    parent_path = parent.save(tmp_path)
    for number in range(30):
        fork = parent.fork()
        fork.prompt()
        fork.reply(input=2_000 + number)
        fork_path = fork.save(tmp_path)
    opened, real_open = [], io.open

    def counting_open(file, *args, **options):
        opened.append(str(file))
        return real_open(file, *args, **options)

    monkeypatch.setattr("io.open", counting_open)
    monkeypatch.setattr("builtins.open", counting_open)
    assert len(requests_of()) == 1 + 30
    assert opened.count(str(parent_path)) == opened.count(str(fork_path)) > 0


def test_an_empty_or_foreign_file_is_named_and_the_rest_go_on(cli, tmp_path):
    good = three_requests().save(tmp_path)
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "recipes.jsonl").write_text('{"dish": "soup"}\n')
    run = cli("requests", good, tmp_path / "empty.jsonl", tmp_path / "recipes.jsonl", "--json")
    assert (run.code, inputs(run.json)) == (0, [1, 20, 300])
    assert "empty.jsonl" in run.err
    assert "recipes.jsonl" in run.err

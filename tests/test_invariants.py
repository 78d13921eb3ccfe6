"""What holds for any logs: copies and the order of files change nothing, and the parts add up."""

import itertools
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sessionlens
from scripts.logwriter import Call
from scripts.logwriter.simulated import SimulatedClaudeLog, SimulatedCodexLog
from sessionlens.sources import lines
from sessionlens.sources.claude_code import transcript
from sessionlens.sources.claude_code.records import Line
from tests.rows import TOKENS, column, usd

MODELS = {
    SimulatedClaudeLog: ("claude-opus-4-8", "claude-sonnet-4-6"),
    SimulatedCodexLog: ("gpt-5.6-sol", "gpt-5.6-terra"),
}
turns = st.tuples(st.sampled_from(["nothing", "pause", "model", "effort", "compact", "fork"]), st.integers(1, 30_000))
stories = st.lists(
    st.tuples(st.sampled_from(list(MODELS)), st.booleans(), st.lists(turns, min_size=1, max_size=6)),
    min_size=1,
    max_size=3,
)
few_examples = settings(max_examples=12)


def logs_of(stories):
    """Play each story: before each turn something happens, and then a result of some size is read."""
    for number, (kind, records, turns) in enumerate(stories):
        models = itertools.cycle(MODELS[kind])
        log = kind(f"story-{number}", model=next(models), effort="medium", records=records)
        for turn, (event, size) in enumerate(turns):
            if event == "pause":
                log.idle(hours=2)
            elif event == "model":
                log.model = next(models)
            elif event == "effort":
                log.effort = "low" if log.effort == "high" else "high"
            elif event == "compact":
                log.compact()
            elif event == "fork":
                yield log
                log = log.fork(f"story-{number}-fork-{turn}")
            log.prompt()
            log.reply(Call("Read", result=size))
            log.reply()
        yield log


@pytest.fixture
def saved(tmp_path_factory):
    """A new folder, in which the logs sort in the order given."""

    def folder_of(logs):
        folder = tmp_path_factory.mktemp("logs")
        for place, log in enumerate(logs):
            log.save(folder / f"{place:03}")
        return folder

    return folder_of


def by_id(run):
    return sorted(run.json, key=lambda row: row["request_id"])


@few_examples
@given(stories, st.data())
def test_a_duplicated_file_changes_nothing(cli, saved, stories, data):
    logs = list(logs_of(stories))
    with_copy = [*logs, data.draw(st.sampled_from(logs))]
    assert by_id(cli("requests", saved(with_copy), "--json")) == by_id(cli("requests", saved(logs), "--json"))


@few_examples
@given(stories, st.data())
def test_the_order_of_files_changes_nothing(cli, saved, stories, data):
    logs = list(logs_of(stories))
    shuffled = data.draw(st.permutations(logs))
    assert by_id(cli("requests", saved(shuffled), "--json")) == by_id(cli("requests", saved(logs), "--json"))


@few_examples
@given(stories)
def test_every_reply_is_one_request(cli, saved, stories):
    rows = cli("requests", saved(logs_of(stories)), "--json").json
    assert column(rows, "role").count("conversation") == 2 * sum(len(turns) for _, _, turns in stories)


@few_examples
@given(stories)
def test_the_causes_add_up_to_the_cost_of_all_misses(cli, saved, stories):
    folder = saved(logs_of(stories))
    misses = cli("misses", folder, "--json").json
    months = cli("usage", folder, "--by", "month", "--json").json
    assert all(miss["cause"] and 0 < miss["excess_usd"] < miss["cost_usd"] for miss in misses)
    assert sum(column(misses, "excess_usd")) == usd(sum(column(months, "excess_usd")))


@few_examples
@given(stories, st.sampled_from(["day", "session", "turn", "model", "effort", "agent", "skill", "source", "block"]))
def test_usage_by_any_key_adds_up_to_the_requests(cli, saved, stories, key):
    folder = saved(logs_of(stories))
    requests = cli("requests", folder, "--json").json
    groups = cli("usage", folder, "--by", key, "--json").json
    for name in (*TOKENS, "cost_usd", "excess_usd"):
        assert sum(filter(None, column(groups, name))) == usd(sum(filter(None, column(requests, name))))


@pytest.mark.parametrize(
    "folder", [sessionlens.samples(), Path(__file__).parent / "data" / "recordings"], ids=lambda path: path.name
)
def test_leaving_the_context_unmeasured_changes_no_other_fact(folder):
    measured, bare = (sessionlens.load(folder, content=content) for content in (True, False))
    for table in ("requests", "events", "problems"):
        assert getattr(bare, table).equals(getattr(measured, table))
    assert bare.bill.readings.collect().equals(measured.bill.readings.collect())


@pytest.mark.parametrize("with_items", [False, True])
def test_the_narrow_decoders_yield_the_facts_that_the_whole_line_does(monkeypatch, with_items):
    folders = sessionlens.samples(), Path(__file__).parent / "data"
    paths = [path for folder in folders for path in folder.rglob("*.jsonl") if b"parentUuid" in path.read_bytes()]
    # A line at a time, so that each usual line up to a file's first other one is read as such.
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 64)
    narrow = [transcript.read(path, with_items) for path in paths]
    monkeypatch.setattr(transcript, "line_reader", lambda _: lines.JsonLines(Line))
    assert len(paths) > 20
    assert narrow == [transcript.read(path, with_items) for path in paths]

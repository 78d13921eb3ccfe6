"""The CLI's three files of the same two sessions, alone and in every mix."""

import itertools
import json

import pytest

from scripts.make_samples import SAMPLES
from tests.rows import TOKENS, column

STORE, EVENTS, SPANS = FILES = ("session-store.db", "session-state", "otel")
MIXES = [mix for size in (1, 2, 3) for mix in itertools.combinations(FILES, size)]
LONG_SESSION = "session-state/aad272fe-b9e7-48dc-b45d-2c9bde376148/events.jsonl"


def causes(rows):
    return [row["cause"] for row in rows if row["cause"]]


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_each_call_counts_once_whichever_files_are_there(cli, recorded, mix):
    run = cli("requests", recorded(*mix), "--json")
    rows, totals = run.json, [sum(column(run.json, name)) for name in TOKENS]
    assert run.err == ""
    assert causes(rows)[:2] == ["model_switch", "ttl_expired"]
    assert column(rows, "previous_id").count(None) == 3  # two sessions and a subagent
    assert set(column(rows, "reported_usd")) == {None}  # the user's own provider: zero credits, and not free
    if mix == (SPANS,):  # which never hold the compaction, a call of 3, 28,436, 1,360 and 432 tokens
        assert (len(rows), totals) == (26, [81 - 3, 390_996 - 28_436, 129_862 - 1360, 3639 - 432])
    else:
        assert (len(rows), totals) == (27, [81, 390_996, 129_862, 3639])
    if STORE in mix:
        assert (causes(rows)[2], set(column(rows, "project"))) == ("compaction", {"idkt"})
    if EVENTS in mix:
        assert causes(rows)[2:] == ["compaction", "resume"]
        assert column(rows, "agent").count("general-purpose") == 3


def test_totals_at_exit_count_only_where_no_file_has_the_calls(cli, recorded):
    folder = recorded(STORE, EVENTS)
    for log in folder.rglob("events.jsonl"):
        log.write_bytes(log.read_bytes().replace(b"session.usage_record", b"session.other"))
    # Two models up to the first exit, one after the resume, the second session, and the compaction.
    for path, count in ((folder / EVENTS, 5), (folder, 27)):
        rows = cli("requests", path, "--json").json
        assert (len(rows), [sum(column(rows, name)) for name in TOKENS]) == (count, [81, 390_996, 129_862, 3639])


@pytest.mark.parametrize("poorer", [STORE, SPANS])
def test_a_call_that_the_events_lack_takes_its_place_in_the_chain(cli, recorded, poorer):
    folder = recorded(poorer, EVENTS)
    whole = cli("requests", folder, "--json").json
    log = folder / LONG_SESSION
    log.write_bytes(b"\n".join(line for line in log.read_bytes().split(b"\n") if b'"inputTokens":18274,' not in line))
    rows = cli("requests", folder, "--json").json
    assert len(cli("requests", folder / EVENTS, "--json").json) == 26
    for name in ("request_id", "previous_id", "cause"):
        assert column(rows, name) == column(whole, name)


def merged(spans):
    """One span for all of the subagent's calls."""
    first = spans[0] | {"endTime": spans[-1]["endTime"]}
    names = {name for span in spans for name in span["attributes"] if name.startswith("gen_ai.usage.")}
    first["attributes"] |= {name: sum(span["attributes"].get(name, 0) for span in spans) for name in names}
    return [first]


def without_copilots_attributes(spans):
    return [
        span | {"attributes": {k: v for k, v in span["attributes"].items() if "copilot" not in k}} for span in spans
    ]


def redacted(spans):
    return [span | {"attributes": span["attributes"] | {"gen_ai.usage.input_tokens": "[REDACTED]"}} for span in spans]


def change_the_subagents_spans(folder, change):
    for path in (folder / SPANS).iterdir():
        lines = [json.loads(line) for line in path.read_bytes().splitlines()]
        own = [line for line in lines if line.get("attributes", {}).get("github.copilot.initiator") == "sub-agent"]
        if own:
            lines = [line for line in lines if line not in own] + change(sorted(own, key=lambda s: s["startTime"]))
            path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")


def count_and_totals(run):
    return len(run.json), [sum(column(run.json, name)) for name in TOKENS]


@pytest.mark.parametrize("finer", [STORE, EVENTS])
@pytest.mark.parametrize("change", [merged, without_copilots_attributes, redacted])
def test_a_span_that_is_no_exact_copy_gives_way_to_the_calls_in_it(cli, recorded, change, finer):
    folder = recorded(finer, SPANS)
    change_the_subagents_spans(folder, change)
    assert count_and_totals(cli("requests", folder, "--json")) == (27, [81, 390_996, 129_862, 3639])


def test_a_merged_span_counts_alone_and_gives_way_through_an_export_too(cli, recorded, tmp_path):
    folder, export = recorded(STORE, SPANS), tmp_path / "ana.parquet"
    change_the_subagents_spans(folder, merged)
    cli("export", folder / SPANS, "--as", "ana", "--output", export)
    # Three calls are one, and no span holds the compaction.
    assert count_and_totals(cli("requests", export, "--json")) == (24, [78, 362_560, 128_502, 3207])
    assert count_and_totals(cli("requests", export, folder / STORE, "--json")) == (27, [81, 390_996, 129_862, 3639])


def test_a_span_that_only_overlaps_calls_which_have_their_own_still_counts(cli, recorded, tmp_path):
    def with_a_parallel_call(spans):
        counts = {"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 7}
        about = {name: value for name, value in spans[0]["attributes"].items() if ".usage." not in name} | counts
        return [*spans, spans[0] | {"spanId": "other", "endTime": spans[-1]["endTime"], "attributes": about}]

    folder, export = recorded(STORE, SPANS), tmp_path / "ana.parquet"
    change_the_subagents_spans(folder, with_a_parallel_call)
    cli("export", folder, "--as", "ana", "--output", export)
    for paths in ([folder], [export], [folder, export]):
        assert count_and_totals(cli("requests", *paths, "--json")) == (28, [81 + 1000, 390_996, 129_862, 3639 + 7])


def test_the_usual_folder_is_read_and_what_else_lives_there_is_passed_over(cli, recorded, home):
    folder = recorded(*FILES, to=home / ".copilot")
    (folder / "config.json").write_text('{"model": "claude-opus-4.6"}')
    (folder / LONG_SESSION).with_name("session.db").write_bytes(b"SQLite format 3\0" + bytes(200))
    for run in (cli("requests", "--json", "--no-ledger"), cli("requests", folder, "--json")):
        assert (len(run.json), run.err) == (27, "")


def test_one_review_shows_copilot_beside_the_other_agents(cli):
    lines = cli("review", SAMPLES, "--week", "2026-W32").out.splitlines()
    spenders = {line.partition("$")[0].strip() for line in lines if "$" in line}
    assert spenders >= {"Claude Code", "Codex", "Copilot", "Cursor"}

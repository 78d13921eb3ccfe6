"""What holds for any team: exports are as good as logs, and their order, overlap and batching change nothing."""

import json
import shutil
from datetime import UTC, date, datetime, timedelta

import hypothesis.strategies as st
import pytest
from hypothesis import given, settings

import sessionlens
from scripts.make_samples import SAMPLES
from sessionlens.api import batches
from sessionlens.api.reviewing import review
from sessionlens.render import render
from tests.rows import usd
from tests.team.made_up import BEFORE, DURING, WEEK, exported, saved, session

FIRST_DAY = date(2026, 8, 3)
sessions = st.builds(
    session,
    # Just before midnight, so that a session with a miss spans two days.
    st.integers(0, 12).map(lambda day: datetime(2026, 8, 3 + day, 23, 55, tzinfo=UTC)),
    opening=st.integers(3_000, 150_000),
    replies=st.integers(0, 3),
    miss=st.booleans(),
    output=st.integers(0, 2_000),
    model=st.sampled_from(["claude-opus-4-8", "claude-haiku-4-5", "acme-1"]),
    ttl=st.sampled_from(["5m", "1h"]),
    cwd=st.sampled_from(["/src/shop", "/src/billing"]),
)
some_sessions = st.lists(sessions, min_size=2, max_size=6)


def summary(result):
    """The review's JSON, to a millionth of a dollar."""
    return json.loads(render(result.document, "json"), parse_float=lambda text: round(float(text) + 1e-10, 6))


@settings(max_examples=4)
@given(ana=some_sessions, bo=some_sessions, cut=st.integers(0, 12), names=st.permutations("abcde"))
def test_order_overlap_and_repetition_change_nothing(ana, bo, cut, names, tmp_path_factory):
    root = tmp_path_factory.mktemp("team")
    logs = {person: saved(root / person, *own) for person, own in (("ana", ana), ("bo", bo))}
    for person, folder in logs.items():
        exported(folder, root / "once" / person, person)
    day = FIRST_DAY + timedelta(cut)
    pieces = [
        ("ana", {"until": day}),
        ("ana", {"since": day + timedelta(1)}),
        ("bo", {"since": day}),
        ("bo", {}),
        ("bo", {}),
    ]
    for name, (person, period) in zip(names, pieces, strict=True):
        exported(logs[person], root / "pieces" / name, person, **period)
    assert summary(review(root / "pieces", week=WEEK)) == summary(review(root / "once", week=WEEK))


@settings(max_examples=10)
@given(logs=some_sessions, cut=st.integers(6, 14))
def test_the_parts_add_up_to_the_change(logs, cut, tmp_path_factory):
    root = tmp_path_factory.mktemp("team")
    export = exported(saved(root / "logs", *logs), root / "ana", "ana", until=FIRST_DAY + timedelta(cut))
    costs = dict(
        sessionlens.load(root / "logs", until=FIRST_DAY + timedelta(cut)).usage("week")["week", "cost_usd"].rows()
    )
    change = (costs.get(WEEK) or 0) - (costs.get("2026-W32") or 0)
    assert sum(review(export, week=WEEK).findings.change.values()) == usd(change)


def test_reviews_of_exports_of_logs_and_of_both_agree(settings, tmp_path):
    logs = saved(tmp_path / "logs", session("2026-07-28T09:00Z"), session(BEFORE, miss=True))
    for name in ("working-day.jsonl", "codex.jsonl"):
        shutil.copy(SAMPLES / name, logs)
    export = exported(logs, tmp_path / "ana.parquet", "ana")
    from_export, from_both = (summary(review(path, week="2026-W32")) for path in (export, tmp_path))
    settings('person = "ana"')
    from_logs = summary(review(logs, week="2026-W32"))
    assert from_export["actions"]
    for other in (from_logs, from_both):
        other["coverage"][0]["records_until"] = from_export["coverage"][0]["records_until"]
        assert other == from_export


@pytest.mark.parametrize("batch_requests", [1, 1_000])
def test_batches_change_nothing_even_where_two_people_exported_one_session(batch_requests, team, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_REQUESTS", batch_requests)
    shared = session(DURING, opening=400_000)
    team.add("ana", session(BEFORE), session(DURING, miss=True), shared)
    team.add("bo", session(BEFORE), session(DURING))
    team.add("cy", session(BEFORE), shared)
    in_batches = summary(review(team.folder, week=WEEK))
    assert in_batches["cost_usd"] == usd(0.52 + 2.70 + 0.27)
    assert in_batches == summary(sessionlens.load(team.folder).review(WEEK))

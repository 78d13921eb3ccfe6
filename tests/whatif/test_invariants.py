"""What holds for any session."""

import tempfile
from pathlib import Path

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import sessionlens
from scripts.logwriter import Call, ClaudeLog
from sessionlens.analysis.whatif import Scenario
from sessionlens.analysis.whatif.replay import Replayer
from sessionlens.analysis.whatif.tape import tape_of
from sessionlens.model import TOKEN_COLUMNS
from tests.rows import usd

steps = st.lists(
    st.tuples(
        st.sampled_from(["hit", "hit", "miss", "partial", "compact", "shrink"]),
        st.sampled_from([0, 0, 4, 20, 100]),
        st.integers(1, 60_000),
    ),
    min_size=1,
    max_size=12,
)
lifetimes = st.sampled_from(["5m", "1h"])


def loaded(ttl, steps):
    log = ClaudeLog(ttl=ttl)
    log.prompt()
    log.reply(write=20_000)
    for kind, minutes, added in steps:
        log.idle(minutes=minutes)
        log.prompt()
        if kind == "compact":
            log.compact()
        if kind == "shrink":
            log.cached //= 2
        read = {"miss": 0, "partial": log.cached // 3}.get(kind, log.cached)
        log.reply(Call("Bash", result=added // 10), read=read, write=log.cached - read + added, input=3)
    with tempfile.TemporaryDirectory() as folder:
        return sessionlens.load(log.save(Path(folder)), ledger=False)


@given(lifetimes, steps)
def test_the_settings_that_a_session_had_return_its_bill(ttl, steps):
    logs = loaded(ttl, steps)
    own = {"ttl": ttl, "pin_model": "claude-opus-4-8", "compact_at": "1M", "clear_after": "1d", "cap_output": "1M"}
    row = logs.whatif(**own).row(0, named=True)
    assert row["replayed_usd"] == usd(logs.requests["cost_usd"].sum())
    assert row["changed_requests"] == 0


@given(lifetimes, steps)
def test_no_count_goes_negative_and_cutting_never_costs_more(ttl, steps):
    bill = loaded(ttl, steps).bill
    replayer = Replayer(tape_of(bill, bill.in_whole_sessions), bill)
    cutting = Scenario(trim_prefix=8_000, cap_output=500)
    everything = cutting | Scenario(ttl=300, pin_model="claude-haiku-4-5", compact_at=60_000, clear_after=3600)
    assert replayer.replay(everything).select(pl.min_horizontal(TOKEN_COLUMNS).min()).item() >= -1e-6
    assert replayer.replay(cutting).select((pl.col("replayed_usd") - pl.col("actual_usd")).max()).item() <= 1e-9


def test_a_ranked_row_equals_its_own_replay(cli):
    path = sessionlens.samples() / "working-day.jsonl"
    ranked = cli("whatif", path, "--json").json
    assert [row["saving_usd"] for row in ranked] == sorted((row["saving_usd"] for row in ranked), reverse=True)
    for row in ranked[::3]:
        assert cli("whatif", path, *row["scenario"].split(), "--json").json[0]["saving_usd"] == usd(row["saving_usd"])


def test_the_savings_of_two_periods_add_up_to_that_of_both():
    logs = loaded("5m", [("hit", 0, 60_000)] * 8)
    early = pl.col("context_tokens") < 250_000
    parts = [logs.where(side).whatif(compact_at="150k", cap_output=500)["saving_usd"][0] for side in (early, ~early)]
    assert sum(parts) == usd(logs.whatif(compact_at="150k", cap_output=500)["saving_usd"][0])
    assert all(parts)

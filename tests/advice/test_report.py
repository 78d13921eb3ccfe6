from string import Formatter

import pytest

from scripts.logwriter import ClaudeLog
from sessionlens.analysis.advice import advise
from sessionlens.reports.advice import advice_blocks
from sessionlens.sources import SOURCES
from tests.advice.habits import carry, miss, opened, pausing
from tests.rows import usd


def test_a_healthy_session_gets_no_advice(cli, tmp_path):
    path = carry(opened(write=20_000), 10).save(tmp_path)
    assert "Do this next" not in cli(path).out
    assert cli("whatif", path, "--advice", "--json").json == []
    assert "No change would save enough" in cli("whatif", path, "--advice").out


def test_the_combined_saving_is_one_replay_and_not_a_sum(load):
    logs = load(carry(pausing(write=110_000), 40))
    advice = advise(logs.bill)
    assert advice.rows["id"].to_list() == ["cache-lifetime", "compact-earlier"]
    assert advice.combined_usd(2) == usd(logs.whatif(ttl="1h", compact_at="100k")["saving_usd"][0])
    assert advice.combined_usd(2) < advice.rows["saving_usd"].sum()


def test_free_changes_lead_but_never_hide_the_largest_saving(cli, tmp_path):
    log = opened(write=200_000, effort="high")
    log.effort = "low"
    miss(log)
    miss(miss(log, label="tools_changed"), label="tools_changed")
    log.model = "claude-opus-4-7"
    path = carry(miss(log), 40).save(tmp_path)
    rows = cli("whatif", path, "--advice", "--json").json
    assert [row["is_free"] for row in rows] == [True, True, False, True]
    assert (rows[0]["id"], rows[2]["id"]) == ("update-client", "compact-earlier")
    out = cli(path).out
    assert rows[2]["command"] in out
    assert rows[3]["title"] not in out
    assert "rerun as `whatif --advice`" in out


def test_only_what_can_be_copied_is_set_as_a_command(load):
    log = ClaudeLog()
    log.instructions(("x" * 79 + "\n") * 1_000)
    log.prompt()
    log.reply(write=30_000)
    carry(log, 40).model = "claude-opus-4-7"
    steps = advice_blocks(load(carry(miss(log), 40)).bill)[0].steps
    by_title = {step.lead.partition(":")[0]: step for step in steps}
    cut, pin = by_title["Cut CLAUDE.md to 200 lines"], by_title["Choose the model at the start"]
    assert (cut.command, pin.command) == (None, "/model")
    assert cut.detail.endswith("SKILL.md.")
    assert "before the first prompt" in pin.detail


def test_records_that_cannot_be_judged_are_not_called_healthy(cli, tmp_path, pytestconfig):
    assert "a known price" in cli("whatif", pausing(model="claude-unheard-9").save(tmp_path), "--advice").out
    table = pytestconfig.rootpath / "sample_sessions" / "cursor"
    assert "do not show single requests" in cli("whatif", table, "--advice").out


def test_an_export_gets_the_same_advice_on_its_cache(cli, tmp_path):
    path, export = pausing().save(tmp_path), tmp_path / "ana.parquet"
    assert cli("export", path, "--as", "ana", "--since", "2026-08-01", "--output", export).code == 0
    (tip,) = cli("whatif", export, "--advice", "--json").json
    assert (tip["id"], tip["saving_usd"]) == ("cache-lifetime", usd(3 * 0.575 - 0.375))


def test_unpriced_requests_do_not_hide_the_rest(advice):
    assert list(advice(pausing(), pausing(model="claude-unheard-9"))) == ["cache-lifetime"]


@pytest.mark.parametrize("source", SOURCES)
def test_every_action_is_documented_and_well_formed(source, pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "advice.md").read_text(encoding="utf-8")
    for advice_id, actions in SOURCES[source].playbook.actions.items():
        assert f"`{advice_id}`" in page
        assert all(name.isidentifier() for each in actions for _, name, _, _ in Formatter().parse(each.text) if name)

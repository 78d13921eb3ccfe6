import pytest

import sessionlens
from scripts.logwriter import ClaudeLog
from tests.rows import usd


@pytest.fixture
def path(tmp_path):
    log = ClaudeLog()
    log.prompt()
    log.reply(write=100_000)
    log.reply(write=20_000)
    return log.save(tmp_path)


def test_a_scenario_that_costs_more_says_so_with_its_assumptions(cli, path):
    out = " ".join(cli("whatif", path, "--ttl", "1h").out.split())
    assert "That costs $0.45 more, 56% of the bill." in out  # 120,000 × $3.75 a million, on $0.805
    assert "the pauses stay as they were" in out


def test_the_ranking_shows_whole_options_and_warns_of_overlap_and_quality(cli, path):
    out = cli("whatif", path).out
    assert "--pin-model claude-sonnet-5-6" in out
    assert "costs more" in out
    assert "do not add them" in out
    assert "cannot tell whether the work would have been as good" in " ".join(out.split())
    assert "--ttl 5m" not in out


def test_a_lifetime_is_not_ranked_for_an_agent_that_cannot_set_one(cli, pytestconfig):
    rows = cli("whatif", pytestconfig.rootpath / "sample_sessions" / "copilot", "--json").json
    assert rows
    assert not any("ttl" in row["scenario"] for row in rows)


def test_clearing_assumes_no_summary(cli, path):
    assert "summary" not in cli("whatif", path, "--clear-after", "1h", "--json").json[0]["assumptions"]
    assert "summary" in cli("whatif", path, "--compact-at", "100k", "--json").json[0]["assumptions"]


@pytest.mark.parametrize(
    "options",
    [
        ("--ttl", "2h"),
        ("--pin-model", "claude-unheard-9"),
        ("--pin-model", ""),
        ("--compact-at", "lots"),
        ("--compact-at", "0"),
        ("--trim-prefix", "-5"),
        ("--cap-output", "1e400"),
        ("--clear-after", "60"),
        ("--no-cache", "--ttl", "1h"),
        ("--advice", "--ttl", "1h"),
    ],
)
def test_a_wrong_option_is_named(cli, path, options):
    run = cli("whatif", path, *options)
    assert (run.code, run.out) == (2, "")
    assert options[0] in run.err


@pytest.mark.parametrize("options", [(), ("--ttl", "1h"), ("--advice",)])
def test_an_empty_selection_is_no_data(cli, path, options):
    assert cli("whatif", path, "--since", "2026-12-01", "--json", *options).json == []
    assert "No data" in cli("whatif", path, "--since", "2026-12-01", *options).out


def test_with_no_price_there_is_no_figure(cli, tmp_path):
    log = ClaudeLog(model="claude-unheard-9")
    log.prompt()
    log.reply(write=100_000)
    path = log.save(tmp_path)
    (row,) = cli("whatif", path, "--no-cache", "--json").json
    assert (row["actual_usd"], row["saving_usd"], row["unpriced_requests"]) == (None, None, 1)
    assert "nothing to replay" in cli("whatif", path).out


def test_an_export_replays_like_its_log(cli, path, tmp_path):
    export = tmp_path / "ana.parquet"
    assert cli("export", path, "--as", "ana", "--since", "2026-08-01", "--output", export).code == 0
    options = ("--ttl", "1h", "--trim-prefix", "10k", "--cap-output", "2k", "--json")
    assert cli("whatif", export, *options).json[0]["replayed_usd"] == usd((110_000 * 10 + 90_000 * 0.5 + 5_000) / 1e6)


def test_whole_turns_are_said_not_to_show_a_change_that_needs_single_calls(cli):
    turns, calls = sessionlens.samples() / "cursor", sessionlens.samples() / "healthy.jsonl"
    alone = cli("whatif", turns, "--ttl", "1h").out
    assert "Cursor's rows cannot show the effect of a one-hour cache" in alone
    assert "No request changes" not in alone
    assert "cannot show the whole effect on 77 Cursor rows" in cli("whatif", turns, calls, "--ttl", "1h").out
    assert "cannot show" not in cli("whatif", turns, "--no-cache").out

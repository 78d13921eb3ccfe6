"""The price of one request. Rates in the arithmetic are the vendors' dollars for a million tokens."""

import pytest

from scripts.logwriter import Call, ClaudeLog, CodexLog
from tests.rows import column, usd

MILLION = 1_000_000


def claude(model="claude-opus-4-8", day="2026-08-03", **reply):
    log = ClaudeLog(model=model, start=f"{day}T12:00Z")
    log.prompt()
    log.reply(**({"output": 0} | reply))
    return log


def codex(model, tier=None, **reply):
    log = CodexLog(model=model)
    if tier:
        log.tier(tier)
    log.prompt()
    log.reply(**({"output": 0} | reply))
    return log


@pytest.fixture
def cost(requests_of):
    def of_only_request(log):
        [row] = requests_of(log)
        return row["cost_usd"]

    return of_only_request


@pytest.mark.parametrize(
    ("total", "five_minutes", "one_hour", "expected"),
    [
        (MILLION, 600_000, 400_000, 0.6 * 6.25 + 0.4 * 10),
        (MILLION, 0, 400_000, 0.6 * 6.25 + 0.4 * 10),
        (0, 600_000, 400_000, 0.6 * 6.25 + 0.4 * 10),
        (MILLION, 0, 0, 6.25),
    ],
    ids=["both", "the split falls short", "only the split", "only the total"],
)
def test_writes_are_priced_by_their_lifetime(cost, total, five_minutes, one_hour, expected):
    split = {"ephemeral_5m_input_tokens": five_minutes, "ephemeral_1h_input_tokens": one_hour}
    assert cost(claude(write=total, usage={"cache_creation": split})) == usd(expected)


@pytest.mark.parametrize(
    ("model", "expected"),
    [("claude-opus-4-8", 5 * 0.1), ("claude-opus-5-5", 4 * 0.05), ("claude-fable-5-1", 10 * 0.025)],
)
def test_reads_cost_each_models_own_share_of_the_input_price(cost, model, expected):
    assert cost(claude(model, read=MILLION)) == usd(expected)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("claude-opus-4-20250514", 15),
        ("claude-opus-4-1-20250805", 15),
        ("claude-opus-4-6", 5),
        ("claude-opus-4-6[1m]", 5),
        ("anthropic/claude-4.6-opus-20260205", 5),
        ("anthropic/claude-4-6-sonnet", 3),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", 1),
        ("global.anthropic.claude-opus-4-6-v1", 5),
        ("claude-haiku-4-5@20251001", 1),
    ],
)
def test_a_model_is_known_under_its_other_spellings_and_keeps_the_logged_one(requests_of, model, expected):
    [row] = requests_of(claude(model, input=MILLION))
    assert (row["model"], row["cost_usd"]) == (model, usd(expected))


@pytest.mark.parametrize("model", ["claude-opus-4-9", "claude-opus-4-60", "claude-opus", "claude-haiku-4"])
def test_a_model_never_borrows_the_price_of_another_version(cost, model):
    assert cost(claude(model, input=MILLION)) is None


@pytest.mark.parametrize(
    ("model", "rate"),
    [("gpt-5.3-codex", 1.75), ("gpt-5.4", 2.5), ("gpt-5.4-mini", 0.75), ("gpt-5.3-codex-spark", None)],
)
def test_a_model_is_not_mistaken_for_its_smaller_sibling(cost, model, rate):
    assert cost(codex(model, input=100_000)) == (rate and usd(rate / 10))


def test_an_unknown_model_keeps_its_tokens_and_the_total_says_what_it_leaves_out(requests_of, cli, tmp_path):
    rows = requests_of(claude(input=MILLION), claude("acme-1", "2026-08-04", input=2 * MILLION))
    assert [(row["input_tokens"], row["cost_usd"]) for row in rows] == [(MILLION, usd(5)), (2 * MILLION, None)]
    by_model = {row["model"]: row["cost_usd"] for row in cli("usage", tmp_path, "--by", "model", "--json").json}
    assert by_model == {"claude-opus-4-8": usd(5), "acme-1": None}
    report = " ".join(cli("report", tmp_path).out.split())
    assert all(words in report for words in ("At least $5.00", "acme-1", "sessionlens prices"))


def test_a_change_of_own_prices_reaches_a_log_that_has_not_changed(cli, home, settings):
    claude("acme-1", input=MILLION, output=MILLION).save(home / ".claude" / "projects" / "shop")
    assert column(cli("requests", "--json").json, "cost_usd") == [None]
    settings("[prices.acme-1]\ninput = 2\noutput = 7")
    assert column(cli("requests", "--json").json, "cost_usd") == usd([2 + 7])


def test_the_automatic_reviewer_keeps_its_name_and_gets_no_guessed_price(requests_of):
    [row] = requests_of(codex("codex-auto-review", input=100_000))
    assert (row["model"], row["cost_usd"]) == ("codex-auto-review", None)


@pytest.mark.parametrize(
    ("read", "expected"),
    [(190_000, 10_000 * 3 + 190_000 * 0.3 + 1_000 * 15), (190_001, 10_000 * 6 + 190_001 * 0.6 + 1_000 * 22.5)],
    ids=["at the threshold", "one token above"],
)
def test_a_long_context_reprices_the_whole_request(cost, read, expected):
    assert cost(claude("claude-sonnet-4-5", "2026-03-02", input=10_000, read=read, output=1_000)) == usd(expected / 1e6)


@pytest.mark.parametrize(
    ("size", "expected"),
    [(272_000, 22_000 * 5 + 250_000 * 0.5 + 1_000 * 30), (272_001, 22_001 * 10 + 250_000 + 45_000)],
)
def test_openais_long_context_starts_above_272k(cost, size, expected):
    assert cost(codex("gpt-5.5", input=size, read=250_000, output=1_000)) == usd(expected / 1e6)


@pytest.mark.parametrize(("day", "rate"), [("2026-03-12", 10), ("2026-03-13", 5)])
def test_a_long_context_tier_ends_on_its_date(cost, day, rate):
    assert cost(claude("claude-opus-4-6", day, input=300_000)) == usd(0.3 * rate)


def test_a_tier_is_decided_for_each_request_and_not_for_their_sum(cli, tmp_path):
    log = claude("claude-sonnet-4-5", "2026-03-02", write=150_000)
    log.prompt()
    log.reply(output=0)
    [day] = cli("usage", log.save(tmp_path), "--by", "day", "--json").json
    assert day["cost_usd"] == usd(0.15 * 3.75 + 0.15 * 0.3)


@pytest.mark.parametrize(
    ("model", "expected"),
    [("claude-opus-4-6", 6 * 5.5), ("claude-opus-4-7", 6 * 5.5), ("claude-opus-4-8", 2 * 5.5)],
)
def test_fast_mode_has_a_multiplier_for_each_model(cost, model, expected):
    assert cost(claude(model, "2026-06-15", input=MILLION, read=MILLION, usage={"speed": "fast"})) == usd(expected)


def test_fast_mode_with_no_known_rate_is_unpriced(cost):
    assert cost(claude("claude-haiku-4-5", input=MILLION, usage={"speed": "fast"})) is None


@pytest.mark.parametrize(
    ("model", "tier", "rate"),
    [("gpt-5.5", "priority", 2.5 * 5), ("gpt-6-astra", "priority", 2 * 10), ("gpt-5.5", "flex", 0.5 * 5)],
)
def test_a_service_tier_has_a_multiplier_for_each_model(cost, model, tier, rate):
    assert cost(codex(model, tier, input=100_000)) == usd(rate / 10)


def test_the_tier_comes_from_the_log_in_order_and_not_from_todays_configuration(cli, home):
    log = codex("gpt-5.5", input=100_000)
    for tier in ("priority", "default"):
        log.tier(tier)
        log.prompt()
        log.reply(input=100_000, read=0, output=0)
    log.save(home / ".codex" / "sessions")
    (home / ".codex" / "config.toml").write_text('service_tier = "priority"\n')
    assert column(cli("requests", "--json").json, "cost_usd") == usd([0.5, 1.25, 0.5])


@pytest.mark.parametrize(
    ("place", "factor"), [("us", 1.1), ("not_available", 1), ("global", 1), ("", 1), (None, 1), ("moon", 1)]
)
def test_only_inference_kept_in_the_us_costs_more(cost, place, factor):
    log = claude(input=MILLION, read=MILLION, write=MILLION, output=MILLION, usage={"inference_geo": place})
    assert cost(log) == usd((5 + 0.5 + 6.25 + 25) * factor)


def test_an_opaque_cloud_profile_is_priced_only_through_an_alias(cost, settings):
    profile = "arn:aws:bedrock:eu-west-1:000000000000:application-inference-profile/a1b2c3"
    log = claude(profile, input=MILLION)
    assert cost(log) is None
    settings(f'[aliases]\n"{profile}" = "claude-sonnet-4-6"')
    assert cost(log) == usd(3)


@pytest.mark.parametrize(("prefix", "factor"), [("msg_bdrk_01", 1.1), ("msg_vrtx_01", 1.2), ("msg_01", 0.9)])
def test_a_replys_id_tells_whose_surcharge_or_discount_applies(cost, settings, prefix, factor):
    settings("[multipliers]\nbedrock = 1.1\nvertex = 1.2\nanthropic = 0.9")
    assert cost(claude(input=MILLION, message={"id": prefix + "Xy7Lq2Vb9Kd3Rt5Mw8Zc4N"})) == usd(5 * factor)


def test_a_rise_that_was_announced_and_cancelled_is_not_charged(cost):
    assert cost(claude("claude-sonnet-5", "2026-09-15", input=MILLION, output=MILLION)) == usd(2 + 10)


@pytest.mark.parametrize(("day", "rate"), [("2026-10-06", 0.2), ("2026-10-07", 0.1)])
def test_a_request_is_priced_as_on_its_own_day(cost, day, rate):
    assert cost(claude("claude-sonnet-5-5", day, read=MILLION)) == usd(rate)


def test_the_price_list_gives_the_rates_and_its_date(cli):
    rows = cli("prices", "--json").json
    [sonnet] = [row for row in rows if (row["model"], row["tier"]) == ("claude-sonnet-5", "standard")]
    assert (sonnet["input"], sonnet["output"]) == (2, 10)
    assert "2027" in cli("prices").out


def test_a_web_search_costs_a_cent_once(requests_of):
    log = ClaudeLog()
    log.prompt()
    searched = {"server_tool_use": {"web_search_requests": 1, "web_fetch_requests": 3}}
    log.reply(Call("Read"), text="Found it.", input=1_000, output=0, usage=searched)
    assert column(requests_of(log, log.fork()), "cost_usd") == usd([0.005 + 0.01])

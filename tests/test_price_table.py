"""The bundled prices against genai-prices, which keeps its own table."""

from datetime import UTC, date, datetime, timedelta

import pytest
from genai_prices import Usage, calc_price

from sessionlens.pricing.rates import TABLE_DATE, PriceList

PRICES = PriceList().prices
OUTPUT = READ = WRITTEN = 1_000

KNOWN_DIFFERENCES = {
    ("claude-sonnet-5-5", "standard", 0, ""): "it dates the halved read price back to the launch",
    ("claude-mythos-5", "standard", 0, ""): "it lacks the model",
    ("claude-mythos-5-1", "standard", 0, ""): "it lacks the model",
    ("claude-sonnet-4", "standard", 200_000, "2025-08-12"): "it lacks the long-context tier",
    ("claude-opus-4-7", "fast", 0, "2026-05-12"): "it prices fast mode as standard",
    **{
        ("claude-opus-4-6", "fast", above, first_day): "it prices fast mode as standard"
        for above in (0, 200_000)
        for first_day in ("2026-02-07", "2026-02-17")
    },
    ("o4-mini", "flex", 0, ""): "it rounds the read price",
    ("gpt-5.4", "flex", 0, ""): "it rounds the read price",
    **{
        (f"gpt-5.6-{size}", tier, above, ""): "it prices these tiers as standard before 2026-10-12"
        for size in ("sol", "terra", "luna")
        for tier in ("fast", "flex")
        for above in (0, 272_000)
    },
}
"""By model, tier, threshold and first day, how genai-prices 0.4.2 differs."""


def key(price):
    return price.model, price.tier, price.prompt_tokens_above, price.valid_from


def theirs(price, uncached):
    """What genai-prices charges on the last day on which a row holds; None if it lacks the model."""
    day = (
        date.fromisoformat(price.valid_until) - timedelta(days=1)
        if price.valid_until
        else date.fromisoformat(TABLE_DATE)
    )
    is_claude = price.model.startswith("claude")
    context = {"speed": price.tier} if is_claude else {"service_tier": {"fast": "priority"}.get(price.tier, price.tier)}
    usage = Usage(
        input_tokens=uncached + READ + WRITTEN, cache_read_tokens=READ, cache_write_tokens=WRITTEN, output_tokens=OUTPUT
    )
    try:
        found = calc_price(
            usage,
            price.model,
            provider_id="anthropic" if is_claude else "openai",
            genai_request_timestamp=datetime(day.year, day.month, day.day, 12, tzinfo=UTC),
            price_context=None if price.tier == "standard" else context,
        )
    except LookupError:
        return None
    return float(found.total_price)


def agrees(price):
    uncached, rates = price.prompt_tokens_above + 1_000, price.rates
    ours = uncached * rates.input + READ * rates.cache_read + WRITTEN * rates.cache_write + OUTPUT * rates.output
    return theirs(price, uncached) == pytest.approx(ours / 1e6, rel=1e-9)


@pytest.mark.filterwarnings("ignore")
def test_every_row_agrees_with_genai_prices_but_for_the_known_differences():
    assert {key(price) for price in PRICES if not agrees(price)} == set(KNOWN_DIFFERENCES)


def test_no_two_rows_claim_the_same_request():
    days = {day for price in PRICES for day in (price.valid_from, price.valid_until)}
    for day in days:
        in_force = [key(price)[:3] for price in PRICES if price.holds_on(day)]
        assert len(in_force) == len(set(in_force))


def test_no_future_change_is_shipped():
    assert max(max(price.valid_from, price.valid_until) for price in PRICES) <= TABLE_DATE

"""Each request's rates, cache traits and cost, as columns."""

from datetime import date
from functools import reduce
from operator import add
from typing import Any

import polars as pl

from sessionlens.pricing.models import short_name
from sessionlens.pricing.rates import WEB_SEARCH_USD, PriceList, Rates

RATE_COLUMNS = tuple(f"{name}_rate" for name in Rates._fields)
"""In USD per token."""
LISTED_USD = reduce(add, map(pl.col, ("input_usd", "cache_read_usd", "cache_write_usd", "output_usd", "fees_usd")))
"""The list price, from its parts. Null if any is unknown."""

_TRAIT_SCHEMA = {
    "caches_by_itself": pl.Boolean,
    "caches_on_request": pl.Boolean,
    "least_cached_tokens": pl.Int32,
    "lifetime_seconds": pl.Int32,
}


def priced(requests: pl.DataFrame, prices: PriceList) -> pl.DataFrame:
    """Add rates and costs, or replace those that are there. A request with no known rate costs null."""
    return with_costs(with_rates(requests, prices))


def with_rates(requests: pl.DataFrame, prices: PriceList) -> pl.DataFrame:
    """Add the rate columns. The lookup runs once for each distinct case, of which there are few."""
    rows = prices.prices
    changes = {day for row in rows for day in (row.valid_from, row.valid_until) if day}
    first_days = pl.Series([date.min, *map(date.fromisoformat, sorted(changes))])
    thresholds = pl.Series(sorted({row.prompt_tokens_above for row in rows}), dtype=pl.Int64)
    cases = requests.select(
        "model",
        "tier",
        "provider",
        "us_only",
        era=pl.lit(first_days).search_sorted(pl.col("start").dt.date(), side="right") - 1,
        band=pl.lit(thresholds).search_sorted(pl.col("context_tokens").fill_null(0).clip(1)) - 1,
    )
    distinct, case_of_row = _distinct(cases)
    found = [
        prices.rates(model, first_days[era].isoformat(), thresholds[band] + 1, tier, provider, us_only)
        for model, tier, provider, us_only, era, band in distinct
    ]
    return requests.with_columns(
        pl.lit(pl.Series(name, [rates and rates[at] / 1e6 for rates in found], pl.Float64)).gather(case_of_row)
        for at, name in enumerate(RATE_COLUMNS)
    )


def with_costs(requests: pl.DataFrame) -> pl.DataFrame:
    """Add `cost_usd`, its parts at list price, and `no_cache_usd`, from the counts and the rate columns."""
    written_1h = pl.col("cache_write_1h_tokens")
    parts = requests.with_columns(
        input_usd=pl.col("input_tokens") * pl.col("input_rate"),
        cache_read_usd=pl.col("cache_read_tokens") * pl.col("cache_read_rate"),
        cache_write_usd=(pl.col("cache_write_tokens") - written_1h) * pl.col("cache_write_rate")
        + written_1h * pl.col("cache_write_1h_rate"),
        output_usd=pl.col("output_tokens") * pl.col("output_rate"),
        fees_usd=pl.col("web_searches") * WEB_SEARCH_USD,
    )
    cached = pl.col("cache_read_tokens") + pl.col("cache_write_tokens")
    saved = cached * pl.col("input_rate") - pl.col("cache_read_usd") - pl.col("cache_write_usd")
    cost = pl.coalesce("charged_usd", LISTED_USD)
    return parts.with_columns(
        cost_usd=cost,
        no_cache_usd=pl.when(cost == 0).then(0.0).otherwise(cost + saved.fill_null(0)),
    )


def trait_columns(models: pl.Series, prices: PriceList) -> pl.DataFrame:
    """The cache traits of each model in a column, row for row."""
    distinct, model_of_row = _distinct(models.to_frame())
    traits = [[getattr(prices.traits(name), trait) for trait in _TRAIT_SCHEMA] for (name,) in distinct]
    return pl.DataFrame(traits, schema=_TRAIT_SCHEMA, orient="row")[model_of_row]


def _distinct(cases: pl.DataFrame) -> tuple[list[tuple[Any, ...]], pl.Series]:
    """The few distinct rows, and the place among them of every row. Their 64-bit hashes tell them apart."""
    hashes = cases.hash_rows()
    firsts = hashes.arg_unique()
    firsts = firsts.gather(hashes.gather(firsts).arg_sort())
    return cases[firsts].rows(), hashes.gather(firsts).search_sorted(hashes)


def short_models(models: pl.Series) -> pl.Series:
    """Opus 4.8 for claude-opus-4-8, row for row."""
    names = {model: short_name(model) for model in models.drop_nulls().unique()}
    return models.replace(names)

"""Which requests missed the cache, and what that cost. Only the API's token counts decide."""

import polars as pl

from sessionlens.model import FIVE_MINUTES
from sessionlens.pricing.columns import trait_columns
from sessionlens.pricing.rates import PriceList

LEAST_LOST_TOKENS = 2000
LEAST_LOST_SHARE = 0.05


def with_losses(requests: pl.DataFrame, prices: PriceList) -> pl.DataFrame:
    """Add `lifetime_seconds`, `reusable_tokens`, `lost_tokens` and `excess_usd` to priced, linked requests."""
    before = trait_columns(requests["previous_model"], prices)
    context, cached = pl.col("previous_context_tokens"), pl.col("previous_cached_tokens")
    could_have_cached = (cached == 0) & (context >= before["least_cached_tokens"])
    left = pl.when(before["caches_by_itself"] | could_have_cached).then(context).otherwise(cached)
    has_predecessor = context.is_not_null() & pl.col("context_tokens").is_not_null()
    reusable = pl.col("reusable_tokens")
    shortfall = reusable - (pl.col("cache_read_tokens") - pl.col("reread_tokens"))
    is_miss = (shortfall >= LEAST_LOST_TOKENS) & (shortfall > LEAST_LOST_SHARE * reusable)
    return (
        requests.with_columns(
            reusable_tokens=pl.when(has_predecessor).then(pl.min_horizontal(left, "context_tokens")),
            lifetime_seconds=pl.when(has_predecessor).then(
                pl.coalesce(before["lifetime_seconds"], "previous_lifetime_seconds", FIVE_MINUTES)
            ),
        )
        .with_columns(lost_tokens=pl.when(is_miss).then(shortfall).otherwise(0))
        .with_columns(excess_usd=excess_usd(pl.col("lost_tokens")))
    )


def excess_usd(lost: pl.Expr) -> pl.Expr:
    """What a request paid for some tokens above the read rate; null where it has no rates.

    Lost tokens come first in what is not read, so they fill the one-hour writes, then the other writes, then input.
    """
    at_1h = pl.min_horizontal(lost, "cache_write_1h_tokens")
    # What a vendor charged covers the writes, also where its log does not count them.
    is_all_written = pl.col("writes_are_unlogged") & pl.col("charged_usd").is_not_null()
    written = pl.when(is_all_written).then(lost).otherwise(pl.min_horizontal(lost, "cache_write_tokens"))
    paid = (
        at_1h * pl.col("cache_write_1h_rate")
        + (written - at_1h) * pl.col("cache_write_rate")
        + (lost - written) * pl.col("input_rate")
    )
    is_free = (lost == 0) | (pl.col("cost_usd") == 0)
    return pl.when(is_free).then(0.0).otherwise(paid - lost * pl.col("cache_read_rate"))

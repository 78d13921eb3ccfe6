"""Splits each request's own cost: output and fees, then a miss's excess, then a rate for each token in its context."""

import polars as pl

from sessionlens.pricing.columns import LISTED_USD


def with_token_rates(steps: pl.DataFrame) -> pl.DataFrame:
    """Add the parts of each request's cost, which are null where it is unpriced or has no rates to split it by.

    `output_usd`, `fees_usd`, `miss_usd` and `unsplit_usd` are amounts. `adding_rate`, `opening_rate` (for a cold
    start's fixed prefix) and `carrying_rate` are in dollars a token, and share out the rest.
    """
    cost, read_rate = pl.col("cost_usd"), pl.col("cache_read_rate")
    # What was charged may differ from the list price, and is then split in the list price's proportions.
    charged_share = pl.when(LISTED_USD > 0).then(cost / LISTED_USD).when(cost == 0).then(0.0)
    unread_usd = pl.col("input_usd") + pl.col("cache_write_usd")
    excess = pl.col("excess_usd").fill_null(0).clip(0, unread_usd)
    rest = ((unread_usd + pl.col("cache_read_usd") - excess).fill_null(0)) * charged_share

    first_sent = pl.col("input_tokens") + pl.col("cache_write_tokens") - pl.col("lost_tokens")
    first_sent_usd = unread_usd - excess - pl.col("lost_tokens") * read_rate
    paid_rate = pl.when(first_sent > 0).then((first_sent_usd / first_sent).clip(0)).otherwise(read_rate)
    # Another session may have left the start of a cold start's prompt in the cache.
    opening = pl.when("starts_cold").then("fixed_tokens").otherwise(0.0)
    shared = pl.min_horizontal("cache_read_tokens", opening)
    added, paid = pl.col("added_tokens"), pl.col("paid_rate")
    at_those_rates = (added - shared) * paid + (pl.col("context") - added + shared) * read_rate
    fit = pl.col("fit")
    return (
        steps.with_columns(paid_rate=paid_rate)
        .with_columns(fit=pl.when(at_those_rates > 0).then(rest / at_those_rates))
        .with_columns(
            output_usd=pl.col("output_usd").fill_null(0) * charged_share,
            fees_usd=pl.col("fees_usd") * charged_share,
            miss_usd=excess.fill_null(0) * charged_share,
            unsplit_usd=pl.when(charged_share.is_null()).then(cost).when(fit.is_null()).then(rest).otherwise(0.0),
            adding_rate=fit * paid,
            opening_rate=fit * (paid - (paid - read_rate) * shared / opening.clip(1e-9)),
            carrying_rate=fit * read_rate,
        )
    )

"""The same requests with another cache: a longer or shorter lifetime, fewer misses, or none at all."""

from collections.abc import Sequence

import polars as pl

from sessionlens.analysis.rows import once
from sessionlens.analysis.whatif.scenario import Scenario
from sessionlens.model import ONE_HOUR
from sessionlens.reconcile.roles import IS_CONVERSATION, IS_MAIN

SOMETHING_CHANGED = pl.col("was_rebuilt") | pl.col("prefix_changed") | pl.col("switches_model")
"""The request would have missed however long the cache had lasted."""


def expires(lifetime: pl.Expr) -> pl.Expr:
    """The whole lifetime model: the cache is gone when the time from one request's start to the next exceeds it."""
    return pl.col("idle_seconds") > lifetime


def with_lifetimes(tape: pl.DataFrame, scenario: Scenario) -> pl.DataFrame:
    """Only what the lifetime decides is changed, so a request that already had it stays as it was."""
    main, subagent = pl.lit(scenario.ttl, pl.Int32), pl.lit(scenario.subagent_ttl, pl.Int32)
    has_choice = pl.col("caches_on_request") & pl.col("in_sequence")
    written_for = pl.when(has_choice).then(pl.when(IS_MAIN).then(main).otherwise(subagent))
    # A forked subagent, or a summary call, reads what the main thread wrote.
    reads_main = IS_MAIN | pl.col("follows_other_thread") | ~IS_CONVERSATION
    lifetime = pl.when("caches_on_request").then(pl.when(reads_main).then(main).otherwise(subagent))
    old = pl.col("lifetime_seconds")
    survives = (pl.col("cause") == "ttl_expired") & (lifetime > old) & ~expires(lifetime) & ~SOMETHING_CHANGED
    return tape.with_columns(
        read=pl.when(survives)
        .then("reusable_tokens")
        .when((lifetime < old) & expires(lifetime))
        .then(0.0)
        .otherwise("read"),
        share_1h=pl.when(written_for.is_not_null() & written_for.ne_missing(pl.col("write_lifetime")))
        .then(written_for == ONE_HOUR)
        .otherwise("share_1h"),
    )


def with_warmed(tape: pl.DataFrame, warmed: Sequence[pl.Expr]) -> pl.DataFrame:
    """Read more from the cache. A request that had caching off must now also pay to write."""
    more = once(tape, pl.max_horizontal(warmed))
    starts_writing = more.is_not_null() & pl.col("caches_on_request") & ~pl.col("writes")
    logged = pl.col("cache_read_tokens") - pl.col("reread")
    return tape.with_columns(
        read=pl.min_horizontal("context", pl.max_horizontal("read", (logged + more) * pl.col("scale"))),
        input_tokens=pl.when(starts_writing).then(0).otherwise("input_tokens"),
        writes=pl.col("writes") | starts_writing,
    )


def without_cache(tape: pl.DataFrame) -> pl.DataFrame:
    return tape.with_columns(read=0.0, reread=0, later_unread=pl.col("later_unread") + pl.col("reread"), writes=False)


def without_requests(tape: pl.DataFrame, skipped: Sequence[pl.Expr]) -> pl.DataFrame:
    """A request that is never made reads and says nothing. What it wrote, the next one has to."""
    is_made = ~pl.any_horizontal(skipped).fill_null(False)
    return tape.with_columns(pl.col("cache_read_tokens", "output_tokens") * is_made)

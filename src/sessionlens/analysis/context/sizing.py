"""Shares the tokens that a request added among its items. Their sum is exact; each share is an estimate."""

from typing import Final

import polars as pl

from sessionlens.analysis.rows import sums_by_row

_BYTES_PER_TOKEN = pl.col("bytes_per_token")
"""Used only where the counts cannot tell: at a cold start, a compaction, a shrink or a change of tokenizer."""
_USUAL_BYTES_PER_TOKEN: Final = 4.0
_LEAST_TELLING_BYTES: Final = 2000
_PLAUSIBLE_SURPLUS_TOKENS: Final = 5000
"""Text takes under a token a byte. Growth that passes that by more than this was not caused by what the log shows."""

_POOLS: Final = ("prefix", "summary", "thinking", "reply", "input")
_KIND, _NAME = pl.col("kind"), pl.col("name")
_POOL_TYPE: Final = pl.Enum(_POOLS)
_POOL = pl.col("pool")
_IS_PREFIX = _POOL == "prefix"
# An item that is logged without its text, as thinking often is, still takes part.
_SIZE = pl.col("size").clip(1)
_PREFIX, _SUMMARY, _THINKING, _REPLY, _INPUT = (pl.col(f"{pool}_bytes") for pool in _POOLS)
_CONVERSATION = _SUMMARY + _THINKING + _REPLY + _INPUT
_HAS_ITEMS = _PREFIX + _CONVERSATION > 0
_CONTINUES_UNSEEN = pl.col("previous_id").is_not_null() | pl.col("forked_from").is_not_null()

ESTIMATED_ADDITIONS: Final = _CONVERSATION / _BYTES_PER_TOKEN
"""The tokens of a request's items, apart from its prefix, by their size."""
OPENING_PREFIX: Final = (
    pl.when(_HAS_ITEMS & ~_CONTINUES_UNSEEN)
    .then(pl.col("context") - ESTIMATED_ADDITIONS)
    .otherwise(0.0)
    .clip(
        pl.min_horizontal(_PREFIX / _BYTES_PER_TOKEN, pl.col("context") * _PREFIX / (_PREFIX + _CONVERSATION).clip(1))
    )
)
"""What a cold start holds apart from its prompt. If it goes on from a log that was not read, only the logged parts."""


def with_pools(items: pl.DataFrame) -> pl.DataFrame:
    """Add each item's `pool`. A request's tokens are shared among its pools, and within each by size."""
    prefix, summary, thinking, reply, other = (pl.lit(pool, _POOL_TYPE) for pool in _POOLS)
    return items.with_columns(
        pool=pl.when(_KIND == "reply")
        .then(pl.when(_NAME == "thinking").then(thinking).otherwise(reply))
        .when(_KIND == "prefix")
        .then(prefix)
        .when(_KIND == "summary")
        .then(summary)
        .otherwise(other)
    )


def with_item_sizes(requests: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Add the bytes of each request's items, by pool, which parts of the prefix they show, and `bytes_per_token`."""
    sizes = {
        f"{pool}_bytes": sums_by_row(items.lazy().filter(pool == _POOL).select("row", _SIZE), requests.height)
        for pool in _POOLS
    }
    prefix = items.select("row", "name", "pool").filter(_IS_PREFIX)

    def shows(part: str) -> pl.Expr:
        return pl.col("row").is_in(prefix.filter(name=part)["row"].implode())

    # Tokenizers and languages differ, so each thread's own large additions tell how dense its text is.
    density = _INPUT / (pl.col("growth") - pl.col("output_tokens").gather("parent"))
    is_telling = (_INPUT >= _LEAST_TELLING_BYTES) & density.is_between(1.5, 6)
    return (
        requests.with_columns(**sizes, shows_system_prompt=shows("system prompt"), shows_tools=shows("tools"))
        .with_columns(bytes_per_token=pl.when(is_telling).then(density))
        .with_columns(_BYTES_PER_TOKEN.median().over("thread_id", "model").fill_null(_USUAL_BYTES_PER_TOKEN))
    )


def sized(requests: pl.DataFrame, items: pl.DataFrame) -> list[pl.DataFrame]:
    """The items with their `tokens`, and then tables of the tokens that no item explains.

    `is_fixed` marks the parts of the fixed prefix.
    """
    pools = _pool_tokens(requests)
    per_byte = pl.concat([pools[pool] / requests[f"{pool}_bytes"] for pool in _POOLS], rechunk=True)
    logged = items.with_columns(
        tokens=_SIZE * pl.lit(per_byte).gather(_POOL.to_physical().cast(pl.UInt32) * requests.height + pl.col("row")),
        is_fixed=_IS_PREFIX & pl.lit(requests["starts_cold"]).gather("row"),
    )
    return [logged.drop("pool"), *_remainders(requests.with_columns(pools))]


def _pool_tokens(requests: pl.DataFrame) -> pl.DataFrame:
    """The tokens that go to each pool of each request's items."""
    added, is_cold = pl.col("added_tokens"), pl.col("starts_cold")
    is_compacted = pl.col("compacted") & ~is_cold
    answer, others = _THINKING + _REPLY, _PREFIX + _SUMMARY + _INPUT

    # The reply that a request takes in is its predecessor's output, which was counted. Thinking is what is not seen.
    output = pl.when(~pl.col("output_is_partial")).then("output_tokens").gather("parent")
    is_counted = ((answer > 0) & (output > 0) & (output <= added)).fill_null(False)
    answered = pl.when(is_counted).then(output).otherwise(0.0)
    seen = pl.when(_THINKING > 0).then(pl.min_horizontal(_REPLY / _BYTES_PER_TOKEN, output)).otherwise(output)
    sharing = pl.when(is_counted).then(others).otherwise(others + answer)
    is_plausible = added - answered <= sharing + _PLAUSIBLE_SURPLUS_TOKENS
    by_growth = pl.when(is_plausible).then((added - answered) / sharing.clip(1)).otherwise(1 / _BYTES_PER_TOKEN)

    opening = added - pl.when(is_cold).then("fixed_tokens").otherwise(0.0)
    by_size = (opening / _CONVERSATION.clip(1)).clip(0, 1 / _BYTES_PER_TOKEN)
    is_whole_prefix = pl.col("shows_system_prompt") & pl.col("shows_tools")
    logged_prefix = pl.min_horizontal("fixed_tokens", pl.when(~is_whole_prefix).then(_PREFIX / _BYTES_PER_TOKEN))

    per_byte, is_exact = pl.col("per_byte"), pl.col("is_exact")
    return requests.with_columns(
        per_byte=pl.when(is_cold | is_compacted).then(by_size).otherwise(by_growth),
        is_exact=is_counted & ~is_cold & ~is_compacted,
    ).select(
        # After a compaction the client sends the prefix again, and that is the one which the context kept.
        prefix=pl.when(is_cold).then(logged_prefix).when(is_compacted).then(0.0).otherwise(_PREFIX * per_byte),
        # A summary may be encrypted, and come with the messages that were kept, so it takes what is left.
        summary=pl.when(is_compacted & (_SUMMARY > 0))
        .then((added - (answer + _INPUT) * per_byte).clip(0))
        .otherwise(_SUMMARY * per_byte),
        thinking=pl.when(is_exact).then(output - seen).otherwise(_THINKING * per_byte),
        reply=pl.when(is_exact).then(seen).otherwise(_REPLY * per_byte),
        input=_INPUT * per_byte,
    )


def _remainders(requests: pl.DataFrame) -> list[pl.DataFrame]:
    is_cold = pl.col("starts_cold")
    unlogged_prefix = pl.when(is_cold).then(pl.col("fixed_tokens") - pl.col("prefix")).otherwise(0.0)
    prefix_name = (
        pl.when("shows_system_prompt")
        .then(pl.lit("tools"))
        .when("shows_tools")
        .then(pl.lit("system prompt"))
        .otherwise(pl.lit("system prompt and tools"))
    )
    reason = (
        pl.when(~_HAS_ITEMS)
        .then(pl.lit("no content logged"))
        .when(is_cold)
        .then(pl.lit("earlier history"))
        .otherwise(pl.lit("unlogged additions"))
    )
    unexplained = pl.col("added_tokens") - pl.sum_horizontal(_POOLS) - unlogged_prefix
    asks_for_summary = (pl.col("role") == "compaction") & ~is_cold
    kind = pl.when(asks_for_summary).then(pl.lit("summary")).otherwise(pl.lit("unattributed"))
    name = pl.when(asks_for_summary).then(pl.lit("request for a summary")).otherwise(reason)
    amounts = requests.lazy().with_columns(unlogged_prefix=unlogged_prefix, unexplained=unexplained)

    def remainder(tokens: str, **labels: pl.Expr | bool) -> pl.DataFrame:
        # Anything smaller is an error of rounding.
        return amounts.filter(pl.col(tokens) > 1e-7).select("row", tokens=tokens, **labels).collect()

    return [
        remainder("unlogged_prefix", kind=pl.lit("prefix"), name=prefix_name, is_fixed=True),
        remainder("unexplained", kind=kind, name=name, is_fixed=False),
    ]

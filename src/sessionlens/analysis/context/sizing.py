"""Shares the tokens that a request added among its items. Their sum is exact; each share is an estimate."""

from typing import Final

import polars as pl

_BYTES_PER_TOKEN = pl.col("bytes_per_token")
"""Used only where the counts cannot tell: at a cold start, a compaction, a shrink or a change of tokenizer."""
_USUAL_BYTES_PER_TOKEN: Final = 4.0
_LEAST_TELLING_BYTES: Final = 2000
_PLAUSIBLE_SURPLUS_TOKENS: Final = 5000
"""Text takes under a token a byte. Growth that passes that by more than this was not caused by what the log shows."""

_POOLS: Final = ("prefix", "summary", "thinking", "reply", "input")
_KIND, _NAME = pl.col("kind"), pl.col("name")
_IS_THINKING = (_KIND == "reply") & (_NAME == "thinking")
_IN_POOL: Final = {
    "prefix": _KIND == "prefix",
    "summary": _KIND == "summary",
    "thinking": _IS_THINKING,
    "reply": (_KIND == "reply") & ~_IS_THINKING,
    "input": ~_KIND.is_in(["prefix", "summary", "reply"]),
}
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


def with_item_sizes(requests: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Add the bytes of each request's items, by pool, which parts of the prefix they show, and `bytes_per_token`."""
    parts = {
        **{f"{pool}_bytes": _SIZE * is_in for pool, is_in in _IN_POOL.items()},
        "system_prompts": (_IN_POOL["prefix"] & (_NAME == "system prompt")).cast(pl.Int64),
        "tool_lists": (_IN_POOL["prefix"] & (_NAME == "tools")).cast(pl.Int64),
    }
    sums = items.lazy().select("row", **parts).group_by("row").sum()
    by_row = requests.lazy().select("row").join(sums, on="row", how="left", maintain_order="left")
    # Tokenizers and languages differ, so each thread's own large additions tell how dense its text is.
    density = _INPUT / (pl.col("growth") - pl.col("output_tokens").gather("parent"))
    is_telling = (_INPUT >= _LEAST_TELLING_BYTES) & density.is_between(1.5, 6)
    return (
        requests.with_columns(by_row.drop("row").fill_null(0).collect())
        .with_columns(bytes_per_token=pl.when(is_telling).then(density))
        .with_columns(_BYTES_PER_TOKEN.median().over("thread_id", "model").fill_null(_USUAL_BYTES_PER_TOKEN))
    )


def sized(requests: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """The items with their `tokens`, followed by rows for the tokens that no item explains.

    `is_fixed` marks the parts of the fixed prefix.
    """
    pools = _pool_tokens(requests)
    row = pl.col("row")
    per_byte = pl.coalesce(
        pl.when(is_in).then(pl.lit(pools[pool] / requests[f"{pool}_bytes"]).gather(row))
        for pool, is_in in _IN_POOL.items()
    )
    logged = items.with_columns(
        tokens=_SIZE * per_byte, is_fixed=_IN_POOL["prefix"] & pl.lit(requests["starts_cold"]).gather(row)
    )
    return pl.concat([logged, *_remainders(requests.with_columns(pools))], how="diagonal")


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
    is_whole_prefix = (pl.col("system_prompts") > 0) & (pl.col("tool_lists") > 0)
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
        pl.when(pl.col("system_prompts") > 0)
        .then(pl.lit("tools"))
        .when(pl.col("tool_lists") > 0)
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
    remainders = [
        requests.select("row", kind=pl.lit("prefix"), name=prefix_name, tokens=unlogged_prefix, is_fixed=True),
        requests.select("row", kind=kind, name=name, tokens=unexplained, is_fixed=False),
    ]
    # Anything smaller is an error of rounding.
    return [rows.filter(pl.col("tokens") > 1e-7) for rows in remainders]

"""How much of each request's context is the fixed prefix, how much else it inherited, and how much is new."""

from typing import Final, NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context.lineage import Lineage
from sessionlens.analysis.context.sizing import ESTIMATED_ADDITIONS, OPENING_PREFIX, with_item_sizes, with_pools
from sessionlens.analysis.rows import rows_of
from sessionlens.reconcile.roles import IS_CONVERSATION

_COLUMNS: Final = (
    *("place", "session_id", "thread_id", "request_id", "previous_id", "forked_from", "role"),
    *("model", "context_tokens", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"),
    *("output_is_partial", "lost_tokens", "cause", "web_searches", "cache_read_rate", "cost_usd", "excess_usd"),
    *("input_usd", "cache_read_usd", "cache_write_usd", "output_usd", "fees_usd"),
)
_WIDEST_TOKENIZER_GAP: Final = 1.35
"""The most tokens that one tokenizer makes of a text, for each token of another."""


class Inheritance(NamedTuple):
    """What each request keeps of its predecessor's context."""

    lineage: Lineage
    fixed_kept: list[float]
    """By run, the share of the predecessor's fixed prefix that is still there."""
    conversation_kept: list[float]
    """The same for everything else."""


class Steps(NamedTuple):
    """The requests, thread by thread, and the items that each added."""

    requests: pl.DataFrame
    """With `row`, `parent`, `context`, `fixed_tokens`, `added_tokens`, `starts_cold`, `compacted` and `kept`."""
    items: pl.DataFrame
    """With the `row` of their request. It is null for any that are of another."""
    inheritance: Inheritance


def steps_of(bill: Bill) -> Steps:
    requests = _linked(_with_ancestors(bill))
    items = bill.items.collect()
    items = items.with_columns(rows_of(items["request_id"], requests["request_id"]))
    items = items.drop("request_id", "source", "file_id")
    # Where only a few are of no request here, they cost less to carry along than the rest would to copy.
    items = with_pools(items.drop_nulls("row") if items["row"].null_count() > items.height / 4 else items)
    requests = _with_changes(with_item_sizes(requests, items), bill)
    breaks = requests.select(pl.col("compacted") | (pl.col("growth") < 0) | (pl.col("tokenizer_ratio") != 1))
    lineage = Lineage(requests["parent"], breaks.to_series())
    fixed, fixed_kept, conversation_kept = _inheritance(requests, lineage)
    is_head = pl.col("row").is_in(lineage.heads.implode())
    is_root = lineage.by_row([parent is None for parent in lineage.parents]) > 0
    inherited = pl.col("fixed_tokens") + pl.col("kept") * (pl.col("context") - pl.col("fixed_tokens")).gather("parent")
    requests = requests.with_columns(
        fixed_tokens=lineage.by_row(fixed),
        kept=pl.when(is_head).then(lineage.by_row(conversation_kept)).otherwise(1.0),
        starts_cold=is_head & is_root,
    ).with_columns(
        added_tokens=pl.when("starts_cold").then("context").otherwise((pl.col("context") - inherited).clip(0))
    )
    return Steps(requests, items, Inheritance(lineage, fixed_kept, conversation_kept))


def _with_ancestors(bill: Bill) -> pl.DataFrame:
    """The sessions that the selection touches and those that they were forked from, with a `selected` column."""
    requests = bill.marked.select(*_COLUMNS, "selected").filter(bill.in_whole_sessions)
    everything, newest = bill.marked.select(_COLUMNS), requests
    while newest.height and requests.height < everything.height:
        wanted = newest.join(requests, left_on="previous_id", right_on="request_id", how="anti")["previous_id"]
        sessions = everything.filter(pl.col("request_id").is_in(wanted.implode()))["session_id"]
        newest = everything.filter(pl.col("session_id").is_in(sessions.implode())).with_columns(selected=False)
        requests = pl.concat([requests, newest])
    return requests


def _linked(requests: pl.DataFrame) -> pl.DataFrame:
    """Thread by thread, so that most rows follow their `parent`. A row of many calls has no context, and no links."""
    is_aside = ~IS_CONVERSATION & pl.col("previous_id").is_null()
    rows = requests.drop("session_id").sort("thread_id", is_aside, maintain_order=True)
    rows = rows.with_row_index("row").with_columns(context=pl.col("context_tokens").fill_null(0).cast(pl.Float64))
    has_context = pl.col("context") > 0
    previous, own = rows.select(pl.when(has_context).then(pl.col("previous_id", "request_id")))
    parent = rows_of(previous, own).alias("parent")
    return rows.with_columns(parent, growth=rows["context"] - rows["context"].gather(parent))


def _with_changes(requests: pl.DataFrame, bill: Bill) -> pl.DataFrame:
    """Add what sets each request's context apart from its predecessor's."""
    compactions = bill.events.filter(pl.col("kind") == "compaction")
    only_results = (compactions["detail"] == "tool results").fill_null(False)
    density = {model: bill.prices.traits(model).tokens_per_text for model in requests["model"].drop_nulls().unique()}
    tokens_per_text = pl.col("model").replace_strict(density, default=1.0, return_dtype=pl.Float64)
    return requests.with_columns(
        tokenizer_ratio=tokens_per_text / tokens_per_text.gather("parent"),
        compacted=pl.col("request_id").is_in(compactions.filter(~only_results)["request_id"].implode())
        | (pl.col("summary_bytes") > 0),
        results_cleared=pl.col("request_id").is_in(compactions.filter(only_results)["request_id"].implode()),
    )


def _inheritance(requests: pl.DataFrame, lineage: Lineage) -> tuple[list[float], list[float], list[float]]:
    """By run: the size of the fixed prefix, and the shares kept of the prefix and of the conversation before it.

    The prefix outlives a compaction, and is the last to give way when the context shrinks.
    """
    heads = _room_to_inherit(requests[lineage.heads]).rows()
    fixed, fixed_kept, conversation_kept = ([0.0] * len(heads) for _ in range(3))
    for run in lineage.order:
        own_prefix, context_before, room, stretch, compacted = heads[run]
        if (parent := lineage.parents[run]) is None:
            fixed[run] = own_prefix
            continue
        fixed[run] = min(fixed[parent] * stretch, room)
        fixed_kept[run] = fixed[run] / fixed[parent] if fixed[parent] else 0.0
        conversation = context_before - fixed[parent]
        if not compacted:
            conversation_kept[run] = min(stretch, (room - fixed[run]) / conversation) if conversation > 0 else 1.0
    return fixed, fixed_kept, conversation_kept


def _room_to_inherit(heads: pl.DataFrame) -> pl.DataFrame:
    """How many of a request's tokens can be old ones, and by how much a new tokenizer stretches those."""
    context, ratio, before = pl.col("context"), pl.col("tokenizer_ratio"), pl.col("context") - pl.col("growth")
    only_grew = ~pl.col("compacted") & (pl.col("growth") >= 0) & (ratio == 1)
    # Where the growth does not tell what was added, its size does. What is new cannot have come from the cache.
    added = pl.min_horizontal(ESTIMATED_ADDITIONS, pl.col("input_tokens") + pl.col("cache_write_tokens"), context)
    room = pl.when(only_grew).then(before).otherwise(context - added)
    stretch = (
        pl.when(pl.col("compacted") | (ratio == 1))
        .then(ratio)
        .when(ratio > 1)
        .then((room / before).clip(1, _WIDEST_TOKENIZER_GAP))
        .otherwise((room / before).clip(1 / _WIDEST_TOKENIZER_GAP, 1))
    )
    return heads.select(own_prefix=OPENING_PREFIX, before=before, room=room, stretch=stretch, compacted="compacted")

"""The same requests with less in them: a shorter prefix, or smaller items."""

from collections.abc import Sequence

import polars as pl

from sessionlens.analysis.rows import sums_by_row
from sessionlens.analysis.whatif.tape import PREFIX, without

_IS_PREFIX = pl.col("kind") == "prefix"


def cut(items: pl.DataFrame, tokens: pl.Expr, after_its_turn: bool = False) -> pl.DataFrame:
    """Some of a replayer's items, with the tokens that each loses `at_once` and `in_the_end`.

    With `after_its_turn` an item is paid for until its turn ends, as it would be in a subagent.
    """
    losses = items.with_columns(in_the_end=tokens.cast(pl.Float64)).filter(pl.col("in_the_end") > 0)
    return losses.with_columns(at_once=0.0 if after_its_turn else "in_the_end")


def capped(items: pl.DataFrame, is_chosen: pl.Expr, tokens: int) -> pl.DataFrame:
    """Cut some items down to a size."""
    return cut(items.filter(pl.col("tokens") > tokens).filter(is_chosen), pl.col("tokens") - tokens)


def with_trimmed_prefix(tape: pl.DataFrame, tokens: int) -> pl.DataFrame:
    return _without_prefix(
        tape, pl.when("in_sequence").then(pl.min_horizontal(PREFIX, "context", tokens)).otherwise(0.0)
    )


def with_cuts(tape: pl.DataFrame, cuts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Leave tokens out of every request that carried them. Where cuts overlap, the deepest holds."""
    spans = (
        pl.concat(cuts)
        .group_by("item", "row", "next_turn_row", "end_row", is_prefix=_IS_PREFIX)
        .agg(now=pl.col("at_once").max(), later=pl.col("in_the_end").max() - pl.col("at_once").max())
    )
    prefix, conversation = spans.filter("is_prefix"), spans.filter(~pl.col("is_prefix"))
    if prefix.height:
        tape = _without_prefix(tape, pl.min_horizontal(_carried(prefix, tape), "context"))
    if conversation.height:
        # The request that adds an item writes it, and only those after it read it.
        reads = conversation.with_columns(pl.col("row") + 1)
        tape = without(tape, pl.min_horizontal(_carried(conversation, tape), "context"), pl.lit(_carried(reads, tape)))
    return tape


def _without_prefix(tape: pl.DataFrame, tokens: pl.Expr) -> pl.DataFrame:
    return tape.with_columns(context=pl.col("context") - tokens, read=(pl.col("read") - tokens).clip(0))


def _carried(spans: pl.DataFrame, tape: pl.DataFrame) -> pl.Series:
    """By row, the tokens of the spans that cover it: a running sum of their starts and ends."""
    edges = pl.LazyFrame(
        {
            "row": pl.concat([spans["row"], spans["next_turn_row"], spans["end_row"]]),
            "change": pl.concat([spans["now"], spans["later"], -spans["now"] - spans["later"]]).cast(pl.Float64),
        }
    )
    return sums_by_row(edges, tape.height + 1).cum_sum().head(-1).round(6) * tape["scale"]

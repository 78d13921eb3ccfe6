"""The same requests with less in them: a shorter prefix, or smaller items."""

from collections.abc import Sequence

import polars as pl

from sessionlens.analysis.whatif.scenario import Cut
from sessionlens.analysis.whatif.tape import PREFIX, without

_IS_PREFIX = pl.col("kind") == "prefix"


def capped(is_chosen: pl.Expr, tokens: int) -> Cut:
    """Cut some items down to a size."""
    return Cut(pl.when(is_chosen & (pl.col("tokens") > tokens)).then(pl.col("tokens") - tokens))


def with_trimmed_prefix(tape: pl.DataFrame, tokens: int) -> pl.DataFrame:
    return _without_prefix(tape, pl.when("in_sequence").then(pl.min_horizontal(PREFIX, tokens)).otherwise(0.0))


def with_cuts(tape: pl.DataFrame, items: pl.DataFrame, cuts: Sequence[Cut]) -> pl.DataFrame:
    """Leave tokens out of every request that carried them. Where cuts overlap, the deepest holds."""
    at_once = [cut.tokens for cut in cuts if not cut.after_its_turn] or [pl.lit(0.0)]
    now, in_the_end = (pl.max_horizontal(some).fill_null(0) for some in (at_once, [cut.tokens for cut in cuts]))
    spans = items.select(
        "row", "next_turn_row", "end_row", is_prefix=_IS_PREFIX, now=now, later=in_the_end - now
    ).filter(pl.col("now") + pl.col("later") > 0)
    prefix, conversation = (_carried(spans.filter(is_prefix=side), tape) for side in (True, False))
    if prefix.max():
        tape = _without_prefix(tape, pl.min_horizontal(prefix, "context"))
    return without(tape, pl.min_horizontal(conversation, "context"))


def _without_prefix(tape: pl.DataFrame, tokens: pl.Expr) -> pl.DataFrame:
    return tape.with_columns(context=pl.col("context") - tokens, read=(pl.col("read") - tokens).clip(0))


def _carried(spans: pl.DataFrame, tape: pl.DataFrame) -> pl.Series:
    """By row, the tokens of the spans that cover it: a running sum of their starts and ends."""
    nothing = pl.zeros(tape.height + 1, pl.Float64, eager=True)
    if spans.is_empty():
        return nothing.head(-1)
    edges = pl.DataFrame(
        {
            "row": pl.concat([spans["row"], spans["next_turn_row"], spans["end_row"]]),
            "change": pl.concat([spans["now"], spans["later"], -spans["now"] - spans["later"]]).cast(pl.Float64),
        }
    )
    changes = edges.group_by("row").sum()
    return nothing.scatter(changes["row"], changes["change"]).cum_sum().head(-1).round(6) * tape["scale"]

"""Work that bought nothing: results that the context already held, and requests that only waited."""

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context.profile import Profile, profile_of
from sessionlens.analysis.context.tables import IS_CARRIED, WHOLE_TOKENS
from sessionlens.analysis.noise import steady
from sessionlens.analysis.usage import known_sum

_LEAST_KEPT = 0.5
"""After a shrink that keeps less of the conversation than this, an earlier result is presumed gone."""
_IS_RESULT = pl.col("kind") == "tool_result"
_CALL_NAME = pl.coalesce("file", "program", "name").alias("name")


def wasted_work(bill: Bill) -> pl.DataFrame:
    """One row for each kind of waste (`reread`, `repeated_call` or `polling`) and its file, program or tool.

    A repeat costs what its result did. A poll costs its whole request, and its tokens are that request's context.
    """
    profile = profile_of(bill)
    return (
        pl.concat([_repeats(profile), _polls(profile)], how="vertical_relaxed")
        .with_columns(pl.lit(bill.everything["source"]).gather("place"))
        .group_by("kind", "name", "source")
        .agg(pl.len().cast(pl.Int64).alias("count"), pl.col("tokens").sum(), known_sum("cost_usd"))
        .select("kind", "name", "count", WHOLE_TOKENS, "cost_usd", "source")
        .sort(-steady(pl.col("cost_usd")), -pl.col("tokens"), "kind", "name", "source", nulls_last=True)
        .collect()
    )


def polling_requests(bill: Bill) -> pl.Series:
    """The ids of the selected requests whose reply did nothing but wait, or ask whether something had finished."""
    answers = _answers_to_polls(bill.items.collect(), "request_id").collect()["request_id"]
    request_id = pl.col("request_id")
    askers = pl.col("previous_id").filter(request_id.is_in(answers.implode()))
    return bill.marked.select(request_id.filter("selected", request_id.is_in(askers.implode()))).to_series()


def _answers_to_polls(items: pl.DataFrame, request: str) -> pl.LazyFrame:
    """The requests whose new tool results all answer polls, each with the name of one of them."""
    polls = items.lazy().filter(_IS_RESULT, "polls").group_by(request).agg(_CALL_NAME.min()).collect()
    others = items.lazy().filter(_IS_RESULT, ~pl.col("polls")).select(request)
    mixed = others.collect().filter(pl.col(request).is_in(polls[request].implode()))
    return polls.join(mixed, on=request, how="anti").lazy()


def _polls(profile: Profile) -> pl.LazyFrame:
    requests = profile.requests.lazy()
    answers = _answers_to_polls(profile.items, "row").join(requests.select("row", "parent"), on="row")
    askers = answers.group_by(row="parent").agg(pl.col("name").min()).join(requests.filter("selected"), on="row")
    return askers.select(pl.lit("polling").alias("kind"), "name", "place", tokens="context", cost_usd="cost_usd")


def _repeats(profile: Profile) -> pl.LazyFrame:
    """Results equal to one that is still in the context. A read after a compaction or a rewind is not one."""
    follows_on = (pl.col("parent") + 1 == pl.col("row")).fill_null(False)
    forgets = ~follows_on | (pl.col("kept") < _LEAST_KEPT) | pl.col("results_cleared")
    stretches = profile.requests.lazy().select("row", "place", stretch=forgets.cum_sum())
    is_read = pl.col("file").is_not_null()
    # Different calls can read the same text of a file, so a read goes by its file.
    asked = pl.when(is_read).then(pl.col("file").hash()).otherwise(pl.col("call_digest").hash()).alias("asked")
    return (
        profile.items.lazy()
        .filter(_IS_RESULT, ~pl.col("polls"), pl.col("call_digest").is_not_null())
        .sort("row", maintain_order=True)
        .join(stretches, on="row", maintain_order="left")
        .filter(~pl.struct("stretch", "result_digest", asked).is_first_distinct() & IS_CARRIED)
        .select(
            pl.when(is_read).then(pl.lit("reread")).otherwise(pl.lit("repeated_call")).alias("kind"),
            _CALL_NAME,
            *("place", "tokens", "cost_usd"),
        )
    )

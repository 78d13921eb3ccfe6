"""Each item's cost: that of putting it in, plus that of carrying it on every selected request that held it."""

from typing import Final, NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context.lineage import Lineage
from sessionlens.analysis.context.rates import with_token_rates
from sessionlens.analysis.context.sizing import sized
from sessionlens.analysis.context.steps import Inheritance, steps_of

_KEPT: Final = (
    *("place", "row", "parent", "selected", "model", "context", "kept", "compacted"),
    *("results_cleared", "cause", "lost_tokens", "output_tokens", "web_searches"),
    *("cost_usd", "output_usd", "miss_usd", "fees_usd"),
)


class Profile(NamedTuple):
    requests: pl.DataFrame
    """Thread by thread, with the parts of their cost. The rest of a request is at its `place` in the bill."""
    items: pl.DataFrame
    """With their request's `row`, but in order only within a request. Some were carried by no selected request."""
    inheritance: Inheritance


def profile_of(bill: Bill) -> Profile:
    """The bill's profile, which is worked out once and then kept on the bill, as a cached property would be."""
    cached: dict[str, Profile] = vars(bill)
    if __name__ not in cached:
        cached[__name__] = _profile(bill)
    return cached[__name__]


def _profile(bill: Bill) -> Profile:
    requests, items, inheritance = steps_of(bill)
    requests = with_token_rates(requests)
    parts, unsplit = sized(requests, items), _unsplit(requests)
    fixed = _per_token(requests, "opening_rate", inheritance.lineage, inheritance.fixed_kept)
    conversation = _per_token(requests, "adding_rate", inheritance.lineage, inheritance.conversation_kept)
    per_token = pl.concat([conversation, fixed], rechunk=True)

    def costed(part: pl.DataFrame) -> pl.DataFrame:
        own = per_token[part["row"] + part["is_fixed"].cast(pl.UInt32) * requests.height]
        return part.with_columns(requests_carried=own["requests"], cost_usd=part["tokens"] * own["usd"])

    # Joined last, since a table in several pieces is copied whole when it gains a column.
    return Profile(requests.select(_KEPT), pl.concat([*map(costed, parts), unsplit], how="diagonal"), inheritance)


def _per_token(requests: pl.DataFrame, first_rate: str, lineage: Lineage, kept: list[float]) -> pl.DataFrame:
    """For a token that each request adds: how many requests hold it, and what they pay. Null if none has a price."""
    selected = requests["selected"].cast(pl.Float64)
    priced = selected * requests["carrying_rate"].is_not_null()
    survives = [float(share > 0) for share in kept]
    carriers = selected + lineage.ahead(selected, survives)
    payers = priced + lineage.ahead(priced, survives)
    carrying = lineage.ahead(selected * requests["carrying_rate"].fill_null(0), kept)
    usd = selected * requests[first_rate].fill_null(0) + carrying
    return pl.select(requests=carriers.cast(pl.Int64), usd=pl.when(payers > 0).then(usd))


def _unsplit(requests: pl.DataFrame) -> pl.DataFrame:
    """The cost of rows that have no context to share it among, or no rates to share it by."""
    has_no_context = pl.col("context_tokens").is_null()
    prompt = pl.col("input_tokens") + pl.col("cache_read_tokens") + pl.col("cache_write_tokens")
    return requests.filter("selected", (pl.col("unsplit_usd") > 0) | has_no_context).select(
        "row",
        kind=pl.lit("unattributed"),
        name=pl.lit("no content logged"),
        tokens=pl.when(has_no_context).then(prompt).cast(pl.Float64),
        is_fixed=False,
        requests_carried=pl.lit(1, pl.Int64),
        cost_usd=pl.when(pl.col("cost_usd").is_not_null()).then("unsplit_usd"),
    )

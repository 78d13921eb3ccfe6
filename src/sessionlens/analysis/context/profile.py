"""Each item's cost: that of putting it in, plus that of carrying it on every selected request that held it."""

from typing import NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context.rates import with_token_rates
from sessionlens.analysis.context.sizing import sized
from sessionlens.analysis.context.steps import Steps, steps_of


class Profile(NamedTuple):
    steps: Steps
    requests: pl.DataFrame
    """The requests of `steps`, with the parts of their cost."""
    items: pl.DataFrame
    """In order of their request's `row`. Some were carried by no selected request."""


def profile_of(bill: Bill) -> Profile:
    """The bill's profile, which is worked out once and then kept on the bill, as a cached property would be."""
    cached: dict[str, Profile] = vars(bill)
    if __name__ not in cached:
        steps = steps_of(bill)
        requests = with_token_rates(steps.requests)
        items = pl.concat([_costed(sized(requests, steps.items), requests, steps), _unsplit(requests)], how="diagonal")
        cached[__name__] = Profile(steps, requests, items.sort("row", maintain_order=True))
    return cached[__name__]


def _costed(items: pl.DataFrame, requests: pl.DataFrame, steps: Steps) -> pl.DataFrame:
    fixed = _per_token(requests, "opening_rate", steps, steps.fixed_kept)
    conversation = _per_token(requests, "adding_rate", steps, steps.conversation_kept)
    at = items["row"] + items["is_fixed"].cast(pl.UInt32) * requests.height
    own = pl.concat([conversation, fixed])[at]
    return items.with_columns(requests_carried=own["requests"], cost_usd=items["tokens"] * own["usd"])


def _per_token(requests: pl.DataFrame, first_rate: str, steps: Steps, kept: list[float]) -> pl.DataFrame:
    """For a token that each request adds: how many requests hold it, and what they pay. Null if none has a price."""
    selected = requests["selected"].cast(pl.Float64)
    priced = selected * requests["carrying_rate"].is_not_null()
    survives = [float(share > 0) for share in kept]
    carriers = selected + steps.lineage.ahead(selected, survives)
    payers = priced + steps.lineage.ahead(priced, survives)
    carrying = steps.lineage.ahead(selected * requests["carrying_rate"].fill_null(0), kept)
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

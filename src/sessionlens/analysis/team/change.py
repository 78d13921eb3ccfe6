"""One week's cost less another's, split exactly into what moved it.

Last week is turned into this one a step at a time: first the number of requests, then the tokens in each prompt, then
the price of a token. Avoidable misses are set apart beforehand, as if their tokens had been read.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Final

import polars as pl

from sessionlens.analysis.team.weeks import Week
from sessionlens.reconcile.roles import IS_TURN

PARTS: Final = ("requests", "context", "model_mix", "misses", "rest", "coverage")

_avoided = pl.col("avoidable_usd").fill_null(0)
_carried = pl.col("cache_read_tokens") + pl.when(_avoided != 0).then("lost_tokens").otherwise(0)
_fresh = pl.col("input_tokens") + pl.col("cache_read_tokens") + pl.col("cache_write_tokens") - _carried
_carried_usd = _carried * pl.col("cache_read_rate")
_prompt_usd = pl.col("input_usd") + pl.col("cache_read_usd") + pl.col("cache_write_usd")
PRICE_MEASURES: Final = {
    "carried_tokens": _carried,
    "carried_usd": _carried_usd,
    "fresh_tokens": _fresh,
    "fresh_usd": _prompt_usd - _avoided - _carried_usd,
    # At the input rate, which follows the model and not the cache's lifetime.
    "fresh_listed_usd": _fresh * pl.col("input_rate"),
    "output_tokens": pl.col("output_tokens"),
    "output_usd": pl.col("output_usd"),
}
"""What each request adds to the sums that the split is made from."""

SINGLE_CALLS, _WHOLE_TURNS, _FLAT = "single calls", "whole turns", "flat"
_is_by_token = (_prompt_usd + pl.col("output_usd")).is_not_null() & (pl.col("cost_usd") > 0)
STRATUM: Final = (
    pl.when(pl.col("cost_usd").is_null())
    .then(None)
    .when(~_is_by_token)
    .then(pl.lit(_FLAT))
    .when(IS_TURN)
    .then(pl.lit(_WHOLE_TURNS))
    .otherwise(pl.lit(SINGLE_CALLS))
)
"""Single calls, whole turns and rows with only a charge are not alike, so each kind is split on its own."""

_Sums = Mapping[str, float]


def split_change(days: pl.DataFrame, week: Week) -> dict[str, float]:
    """The parts add up to the change. That of days which are not `is_matched` in the other week is `coverage`."""
    rows = days.filter(week.holds_day | week.earlier().holds_day).drop_nulls("stratum")
    signed = pl.when(week.holds_day).then("cost_usd").otherwise(-pl.col("cost_usd"))
    parts = Counter[str]()
    parts["coverage"] = rows.filter(~pl.col("is_matched")).select(signed.sum()).item()
    sums = pl.col("requests", "cost_usd", "avoidable_usd", *PRICE_MEASURES).sum()
    for (stratum,), alike in rows.filter("is_matched").sort("stratum").group_by("stratum", maintain_order=True):
        before, after = (alike.filter(one.holds_day).select(sums).row(0, named=True) for one in (week.earlier(), week))
        parts.update(_split(before, after, has_tokens=stratum != _FLAT))
    return {part: float(parts[part]) for part in PARTS}


def _split(before: _Sums, after: _Sums, has_tokens: bool) -> dict[str, float]:
    base_before, base_after = (sums["cost_usd"] - sums["avoidable_usd"] for sums in (before, after))
    parts = {"misses": after["avoidable_usd"] - before["avoidable_usd"], "requests": base_after}
    if before["requests"]:
        growth = after["requests"] / before["requests"]
        parts["requests"] = (growth - 1) * base_before
        if has_tokens:
            parts |= _token_effects(before, after, growth)
    return parts | {"rest": after["cost_usd"] - before["cost_usd"] - sum(parts.values())}


def _token_effects(before: _Sums, after: _Sums, growth: float) -> dict[str, float]:
    context = mix = 0.0
    for kind, listed in (("carried", "carried_usd"), ("fresh", "fresh_listed_usd"), ("output", "output_usd")):
        tokens, usd = f"{kind}_tokens", f"{kind}_usd"
        # Tokens of a kind that last week lacked have only this week's price.
        priced = before if before[tokens] else after
        old_rate = priced[usd] / priced[tokens] if priced[tokens] else 0.0
        if kind != "output":
            context += (after[tokens] - growth * before[tokens]) * old_rate
        if before[listed] and after[tokens]:
            dearer = (after[listed] / after[tokens]) / (before[listed] / before[tokens])
            mix += after[tokens] * old_rate * (dearer - 1)
    return {"context": context, "model_mix": mix}

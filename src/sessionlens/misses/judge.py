"""Gives each miss its cause, evidence and confidence."""

from functools import cache

import polars as pl

from sessionlens.misses.causes import CAUSES, cause_of
from sessionlens.misses.detection import with_losses
from sessionlens.misses.miss import Miss
from sessionlens.pricing.rates import PriceList
from sessionlens.reconcile.roles import IS_TURN

_MISS_COLUMNS = Miss.__struct_fields__[: Miss.__struct_fields__.index("events")]
_VERDICT_COLUMNS = ("cause", "confidence", "evidence")


def judged(requests: pl.DataFrame, events: pl.DataFrame, prices: PriceList) -> pl.DataFrame:
    """Add the miss columns to priced, linked requests."""
    requests = with_losses(requests, prices)
    rows = (requests["lost_tokens"] > 0).arg_true()
    # Misses are a few in a hundred requests, so plain functions can judge them one by one.
    misses = _misses(requests.select(_MISS_COLUMNS)[rows], events, prices)
    verdicts = [(cause, *finding) for cause, finding in map(cause_of, misses)]
    found = pl.DataFrame(verdicts, schema=dict.fromkeys(_VERDICT_COLUMNS, pl.String), orient="row")
    verdict_row = pl.repeat(None, requests.height, dtype=pl.UInt32, eager=True).scatter(rows, rows.arg_sort())

    def spread(of_misses: pl.Series) -> pl.Expr:
        every_row = pl.lit(of_misses).gather(verdict_row) if verdicts else pl.lit(None, of_misses.dtype)
        return every_row.alias(of_misses.name)

    is_expected = found["cause"].is_in([name for name, cause in CAUSES.items() if not cause.is_avoidable])
    # A whole turn shows no misses, which is not the same as having none.
    shows_misses = ~IS_TURN
    return requests.with_columns(
        *map(spread, found), avoidable_usd=pl.when(spread(is_expected)).then(0.0).when(shows_misses).then("excess_usd")
    )


def _misses(rows: pl.DataFrame, events: pl.DataFrame, prices: PriceList) -> list[Miss]:
    traits, spelling = cache(prices.traits), cache(prices.spelling)
    misses = {row[0]: Miss(*row) for row in rows.rows()}
    theirs = events.filter(pl.col("request_id").is_in(rows["request_id"].implode()))
    for request_id, kind, detail in theirs.select("request_id", "kind", "detail").iter_rows():
        details = misses[request_id].events.setdefault(kind, [])
        if detail:
            details.append(detail)
    for miss in misses.values():
        miss.traits, miss.previous_traits = traits(miss.model), traits(miss.previous_model)
        if miss.model and miss.previous_model:
            miss.changed_model = spelling(miss.model).name != spelling(miss.previous_model).name
        miss.proven_layer = miss.layer_in_events()
    return list(misses.values())

"""Whose each request is, where only some of its records say."""

import polars as pl

from sessionlens.reconcile.roles import IS_TURN


def with_people(candidates: pl.DataFrame) -> pl.DataFrame:
    """Give the rows of a log the person who exported their session, because a log outranks its export."""
    if candidates["person"].null_count() in (0, candidates.height):
        return candidates
    person = pl.col("person")
    # An export gives a session another id where the log states none, so the requests are matched first.
    by_request = candidates.with_columns(person.fill_null(person.min().over("request_id")))
    # Rows of whole turns name no session of their own.
    return by_request.with_columns(person.fill_null(pl.when(~IS_TURN).then(person.min().over("session_id"))))

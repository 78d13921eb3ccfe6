"""Across files: drop copies, pick owners, and link each request to its predecessor."""

from collections.abc import Mapping

import polars as pl

from sessionlens.ledger.tables import Tables, collected, column_groups
from sessionlens.reconcile.copies import is_repeated, kept_rows
from sessionlens.reconcile.dates import dated, is_plausible
from sessionlens.reconcile.links import linked
from sessionlens.reconcile.owners import with_projects, with_root_sessions
from sessionlens.reconcile.people import with_people
from sessionlens.reconcile.replays import replay_notes


def reconcile(candidates: Tables, billing: Mapping[str, str]) -> Tables:
    """One row for each billed call, in order of time, with the events and items of the records that were kept.

    `billing` says, by source, how to class the requests whose logs do not.
    """
    found, sessions, events = collected(candidates.requests, candidates.sessions, candidates.events)
    found, undated = dated(with_people(found))
    found = found.with_columns(
        (pl.col(origin).fill_null(False) if origin in found.columns else pl.lit(False)).alias(origin)
        for origin in ("is_export", "is_history")
    )
    # These come first, so that nothing holds on to the unsorted table as it is taken apart.
    problems = pl.concat([candidates.problems, undated, replay_notes(found)], how="diagonal").collect()
    items = _fullest_items(candidates.items, found["request_id"])
    order = kept_rows(found)
    if len(order) < found.height or not order.is_sorted():
        pieces = []
        for names in column_groups(found.columns):
            pieces.append(found.select(names).rechunk()[order])
            found = found.drop(names)
        found = pl.concat(pieces, how="horizontal")
    requests = with_projects(with_root_sessions(found, sessions))
    requests = _with_subscriptions(requests, candidates.readings)
    if billing:
        assumed = pl.col("source").replace_strict(dict(billing), default="unknown")
        requests = requests.with_columns(
            billing=pl.when(pl.col("billing") == "unknown").then(assumed).otherwise("billing")
        )
    requests = linked(requests)
    kept = requests[["request_id", "file_id"]].lazy().filter(pl.col("request_id").is_in(events["request_id"].implode()))
    return Tables(
        requests=requests.lazy(),
        events=events.lazy().join(kept, on=["request_id", "file_id"], how="semi", maintain_order="left"),
        items=items,
        sessions=_one_per_session(sessions).lazy(),
        readings=candidates.readings.filter(is_plausible("time")).drop("file_id").unique().sort(pl.all()),
        problems=problems.lazy().sort("path", "line"),
    )


def _with_subscriptions(requests: pl.DataFrame, readings: pl.LazyFrame) -> pl.DataFrame:
    """A session whose limit was read is on a subscription, even where another file holds the readings."""
    sessions = readings.drop_nulls("used_percent").select("session_id").unique().collect().to_series()
    was_read = (pl.col("billing") == "unknown") & pl.col("session_id").is_in(sessions.implode())
    return requests.with_columns(billing=pl.when(was_read).then(pl.lit("subscription")).otherwise("billing"))


def _fullest_items(items: pl.LazyFrame, candidate_ids: pl.Series) -> pl.LazyFrame:
    """Each request's items from the file that shows most of them, which need not be the file of its kept record."""

    def fullest() -> pl.DataFrame:
        found = items.collect()
        repeated = candidate_ids.filter(is_repeated(candidate_ids))
        poorer = (
            found["request_id", "file_id", "size"]
            .with_row_index("row")
            .filter(pl.col("request_id").is_in(repeated.implode()))
            .group_by("request_id", "file_id")
            .agg("row", pl.col("size").sum())
            .sort("size", "file_id", descending=True)
            .filter(~pl.col("request_id").is_first_distinct())
        )
        # By row number: an anti-join on the ids takes several times the table's memory.
        is_kept = pl.repeat(True, found.height, eager=True).scatter(poorer["row"].explode().drop_nulls(), False)
        return found[is_kept.arg_true()]

    return pl.defer(fullest, schema=items.collect_schema())


def _one_per_session(sessions: pl.DataFrame) -> pl.DataFrame:
    """Of two files on one session, the one with the higher running total is the later."""
    ordered = sessions.sort("client_total_usd", "title", descending=True, nulls_last=True)
    return ordered.unique("session_id", keep="first").drop("file_id")

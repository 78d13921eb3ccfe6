"""What is kept of a file's earlier rows when it is read again, and what is left when history is forgotten."""

from collections.abc import Collection

import polars as pl

from sessionlens.ledger.tables import Tables
from sessionlens.model import REPLAY_KEY


def merged(earlier: Tables, fresh: Tables, reparsed: Collection[int]) -> Tables:
    """The fresh rows, and the earlier ones that the files no longer show, as after a truncation.

    `reparsed` are the files that an older parser read. It may have given other ids to the same calls, so their
    earlier requests are kept only outside the span of time that the file still covers.
    """
    by_request = ["file_id", "request_id"]
    spans = fresh.requests.group_by("file_id").agg(first=pl.col("time").min(), last=pl.col("time").max())
    is_reread = pl.col("file_id").is_in(list(reparsed)) & pl.col("time").is_between("first", "last")
    vanished = (
        earlier.requests.join(fresh.requests, on=by_request, how="anti", maintain_order="left")
        .join(spans, on="file_id", how="left", maintain_order="left")
        .filter(~is_reread.fill_null(False))
        .drop("first", "last")
    )
    requests = pl.concat([vanished, fresh.requests], how="diagonal")
    # Items outlive a pass that did not ask for them.
    items = earlier.items.join(fresh.items, on=by_request, how="anti", maintain_order="left")
    kept = Tables(
        requests=vanished,
        events=earlier.events.join(vanished, on=by_request, how="semi", maintain_order="left"),
        items=items.join(requests, on=by_request, how="semi", maintain_order="left"),
        sessions=earlier.sessions.join(fresh.sessions, on=["file_id", "session_id"], how="anti"),
        readings=earlier.readings.join(fresh.readings, on=["file_id", "time"], how="anti"),
        problems=earlier.problems.clear(),
    )
    return Tables.concat([kept, fresh])


def without(tables: Tables, requests: pl.DataFrame, is_forgotten_reading: pl.Expr) -> Tables:
    """The tables without these requests, their copies and their threads' replays, and what only they explain."""
    ids = requests.lazy().select("request_id")
    kept = tables.requests.join(ids, on="request_id", how="anti", maintain_order="left")
    # A replay whose original is gone would come to life, so it goes with it.
    replays = kept.filter(pl.col("may_replay").is_not_null()).join(requests.lazy(), on=REPLAY_KEY, how="semi")
    kept = kept.join(replays, on="request_id", how="anti", maintain_order="left")
    return Tables(
        requests=kept,
        events=tables.events.join(kept, on="request_id", how="semi", maintain_order="left"),
        items=tables.items.join(kept, on="request_id", how="semi", maintain_order="left"),
        sessions=tables.sessions.join(kept, on="file_id", how="semi"),
        readings=tables.readings.filter(~is_forgotten_reading.fill_null(False)),
        problems=tables.problems.join(kept, on="file_id", how="semi"),
    )

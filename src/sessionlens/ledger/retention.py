"""What is kept of a file's earlier rows when it is read again or gone, and what is left when history is forgotten."""

from collections.abc import Collection, Sequence

import polars as pl

from sessionlens.ledger.tables import Tables
from sessionlens.model import REPLAY_KEY, TOKEN_COLUMNS, UNKNOWN_AGENT

_BY_REQUEST = ("file_id", "request_id")
_BY_TIME_AND_COUNTS = ("file_id", "time", *TOKEN_COLUMNS)
_DETAILS = pl.sum_horizontal(
    pl.col("model", "previous_id", "folder", "version").is_not_null(),
    pl.col("opens_turn"),
    pl.col("start") < pl.col("time"),
    pl.col("agent") != UNKNOWN_AGENT,
)
"""How much a row knows that only the lines before it can tell."""


def merged(earlier: Tables, fresh: Tables, reparsed: Collection[int], measured: Collection[int]) -> Tables:
    """The fresh rows, and what the files no longer show of the earlier ones, as after a truncation.

    `reparsed` are the files that an older parser read before, and `measured` those that now come with their items.
    """
    is_reparsed = pl.col("file_id").is_in(list(reparsed))
    comparable = earlier.requests.filter(~is_reparsed)
    vanished = _not_in(earlier.requests, fresh.requests, _BY_REQUEST)
    # A log that has lost its first line may give a call another id.
    vanished = _not_in(vanished, _not_in(fresh.requests, earlier.requests, _BY_REQUEST), _BY_TIME_AND_COUNTS)
    # The older parser may have done so too, or counted a call twice. Its time or its counts then show it.
    for same_call in (("file_id", "time"), ("file_id", *TOKEN_COLUMNS)):
        vanished = _not_in(vanished, fresh.requests.filter(is_reparsed), same_call)
    fuller = _fuller(comparable, fresh.requests, vanished)
    kept = _all_of(vanished, fuller)
    current = _filled(_not_in(fresh.requests, fuller, _BY_REQUEST), comparable)
    # Items outlive a pass that did not ask for them.
    unmeasured = fresh.requests.filter(~pl.col("file_id").is_in(list(measured)))
    kept_items = _in(earlier.items, _all_of(kept, unmeasured), _BY_REQUEST)
    sessions = _all_of(fresh.sessions, earlier.sessions)
    return Tables(
        requests=_all_of(vanished, _filled(fuller, fresh.requests), current),
        events=_all_of(_in(earlier.events, kept, _BY_REQUEST), _not_in(fresh.events, fuller, _BY_REQUEST)),
        items=_all_of(kept_items, _not_in(fresh.items, kept_items, _BY_REQUEST)),
        sessions=sessions.group_by("file_id", "session_id", maintain_order=True).agg(pl.all().drop_nulls().first()),
        readings=_all_of(_not_in(earlier.readings, fresh.readings, ("file_id", "time")), fresh.readings),
        problems=fresh.problems,
    )


def as_history(gone: Tables, outdated: Collection[int], present: Tables) -> Tables:
    """The rows of files that are gone, marked so that a file that has only moved is preferred.

    `outdated` are those that an older parser read. Its items must not mix with today's for the same requests.
    """
    items = gone.items
    if outdated:
        is_outdated = pl.col("file_id").is_in(list(outdated))
        unmatched = _not_in(items.filter(is_outdated), present.requests, ["request_id"])
        items = pl.concat([items.filter(~is_outdated), unmatched])
    requests = gone.requests.with_columns(is_history=True)
    return gone._replace(requests=requests, items=items, problems=gone.problems.clear())


def _fuller(earlier: pl.LazyFrame, fresh: pl.LazyFrame, vanished: pl.LazyFrame) -> pl.LazyFrame:
    """The earlier rows that say more than the fresh ones, because lines after or before them have been cut out."""
    now = fresh.select(*_BY_REQUEST, output_now="output_tokens", details_now=_DETAILS)
    cut_out = vanished.select("file_id", previous_id="request_id", follows_a_cut=True).unique()
    output, output_now = pl.col("output_tokens"), pl.col("output_now")
    lost_details = pl.col("follows_a_cut").fill_null(False) | (pl.col("details_now") < _DETAILS)
    return (
        earlier.join(now, on=_BY_REQUEST, maintain_order="left")
        .join(cut_out, on=["file_id", "previous_id"], how="left", maintain_order="left")
        .filter((output > output_now) | (output.eq_missing(output_now) & lost_details))
        .drop("output_now", "details_now", "follows_a_cut")
    )


def _filled(rows: pl.LazyFrame, others: pl.LazyFrame) -> pl.LazyFrame:
    """A line late in a log can tell the pull request or the billing of all that came before it."""
    known = others.select(*_BY_REQUEST, known_pr="pr", known_billing="billing").unique(_BY_REQUEST)
    billing = pl.when(pl.col("billing") == "unknown").then("known_billing")
    return (
        rows.join(known, on=_BY_REQUEST, how="left", maintain_order="left")
        .with_columns(pr=pl.coalesce("pr", "known_pr"), billing=pl.coalesce(billing, "billing"))
        .drop("known_pr", "known_billing")
    )


def _all_of(*tables: pl.LazyFrame) -> pl.LazyFrame:
    return pl.concat(tables, how="diagonal")


def _in(rows: pl.LazyFrame, others: pl.LazyFrame, key: Sequence[str]) -> pl.LazyFrame:
    return rows.join(others, on=key, how="semi", maintain_order="left")


def _not_in(rows: pl.LazyFrame, others: pl.LazyFrame, key: Sequence[str]) -> pl.LazyFrame:
    return rows.join(others, on=key, how="anti", maintain_order="left")


def without(tables: Tables, requests: pl.DataFrame, is_forgotten_reading: pl.Expr) -> Tables:
    """The tables without these requests, their copies and their threads' replays, and what only they explain."""
    ids = requests.lazy().select("request_id")
    kept = _not_in(tables.requests, ids, ["request_id"])
    # A replay whose original is gone would come to life, so it goes with it.
    replays = kept.filter(pl.col("may_replay").is_not_null()).join(requests.lazy(), on=REPLAY_KEY, how="semi")
    kept = _not_in(kept, replays, ["request_id"])
    return Tables(
        requests=kept,
        events=_in(tables.events, kept, ["request_id"]),
        items=_in(tables.items, kept, ["request_id"]),
        sessions=tables.sessions.join(kept, on="file_id", how="semi"),
        readings=tables.readings.filter(~is_forgotten_reading.fill_null(False)),
        problems=tables.problems.join(kept, on="file_id", how="semi"),
    )

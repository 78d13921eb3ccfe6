"""Five-hour limit windows, for `usage --by block`."""

from datetime import timedelta

import polars as pl

from sessionlens.analysis.bill import Bill

BLOCK = timedelta(hours=5)


def with_blocks(requests: pl.DataFrame, bill: Bill) -> pl.DataFrame:
    """Add `block`, the start of each request's window, and `block_is_estimated`.

    A window opens on the hour before the first request after the last window closed. Each source has its own.
    """
    starts = []
    for (source,), own in bill.everything.group_by("source"):
        times, at = own["time"], 0
        while at < len(times):
            start = times[at].replace(minute=0, second=0, microsecond=0)
            starts.append((source, start))
            at = times.search_sorted(start + BLOCK)
    blocks = pl.DataFrame(starts, schema={"source": pl.String, "block": bill.everything["time"].dtype}, orient="row")
    blocks = blocks.with_columns(pl.col("block").dt.convert_time_zone(bill.timezone), block_is_estimated=True)
    return requests.join_asof(
        blocks.sort("block"), left_on="time", right_on="block", by="source", check_sortedness=False
    )

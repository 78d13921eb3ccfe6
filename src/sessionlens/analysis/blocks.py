"""Five-hour limit windows, for `usage --by block`."""

from datetime import datetime, timedelta

import polars as pl

from sessionlens.analysis.bill import Bill

BLOCK = timedelta(hours=5)


def with_blocks(requests: pl.DataFrame, bill: Bill) -> pl.DataFrame:
    """Add `block`, the start of each request's window, and `block_is_estimated`. Each source has its own windows."""
    logged = _logged(bill)
    rest = bill.everything.select("request_id", "source", "time").join(
        logged, on="request_id", how="anti", maintain_order="left"
    )
    estimated = [
        _estimated(own, logged.filter(pl.col("source") == source)["block"].unique().sort() + BLOCK)
        for (source,), own in rest.group_by("source")
    ]
    blocks = pl.concat([logged.drop("source"), *estimated])
    blocks = blocks.with_columns(pl.col("block").dt.convert_time_zone(bill.timezone))
    return requests.join(blocks, on="request_id", how="left", maintain_order="left")


def _logged(bill: Bill) -> pl.DataFrame:
    """The requests in a window whose reset was logged. Of two limits' windows, the general one's is taken."""
    from sessionlens.analysis.limits.survey import survey  # only `--by block` pays for the import

    found = survey(bill)
    windows = found.windows.filter(pl.col("resets_at") - pl.col("opens_at") == BLOCK)
    return (
        found.members.join(windows, on="window_id")
        .sort("limit_id")
        .unique("row", keep="first")
        .join(bill.everything.select("request_id").with_row_index("row"), on="row")
        .select("request_id", "source", block="opens_at", block_is_estimated="is_estimated")
    )


def _estimated(requests: pl.DataFrame, resets: pl.Series) -> pl.DataFrame:
    """A window opens on the hour before the first request after the last one closed, and never before a known reset."""
    starts: list[datetime] = []
    times, at = requests["time"], 0
    while at < len(times):
        start = times[at].replace(minute=0, second=0, microsecond=0)
        if passed := resets.search_sorted(times[at], side="right"):
            start = max(start, resets[passed - 1])
        starts.append(max(start, starts[-1] + BLOCK) if starts else start)
        at = times.search_sorted(starts[-1] + BLOCK)
    blocks = pl.DataFrame({"block": pl.Series(starts, dtype=times.dtype)})
    joined = requests.join_asof(blocks, left_on="time", right_on="block")
    return joined.select("request_id", "block", block_is_estimated=pl.lit(True))

"""The windows and the calibration that concern a selection."""

from typing import Any, Final

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.limits.calibration import SHELF_LIFE, calibrate
from sessionlens.analysis.limits.membership import MAY_USE_LIMIT
from sessionlens.analysis.limits.survey import survey
from sessionlens.analysis.limits.windows import LIMIT
from sessionlens.analysis.usage import known_sum

WINDOW_COLUMNS: Final = (
    *("window", "source", "limit_id", "window_minutes", "opens_at", "resets_at", "is_estimated"),
    *("peak_used_percent", "unexplained_percent", "locked_out", "locked_out_at", "full_at", "last_reading_at"),
    *("readings", "requests", "cost_usd", "unpriced_requests", "usd_per_percent", "rate_is_borrowed"),
)

Window = dict[str, Any]
"""A row of `windows`."""


def windows(bill: Bill) -> pl.DataFrame:
    """The windows that the selection touches, the oldest first, with local times. `window` counts back from 1.

    Each row describes its whole window, whatever the selection.
    """
    found = survey(bill)
    facts = bill.marked.select("opens_turn", "start", "selected", row="place")
    used = (
        found.members.join(facts, on="row")
        .group_by("window_id")
        .agg(
            known_sum("cost_usd"),
            pl.col("selected").any(),
            requests=pl.len().cast(pl.Int64),
            unpriced_requests=pl.col("cost_usd").null_count().cast(pl.Int64),
            last_request_at=pl.col("time").max(),
            last_prompt_at=pl.col("start").filter("opens_turn").max(),
        )
    )
    moved = found.steps.group_by("window_id").agg(
        pl.col("unexplained_percent").sum(),
        pl.col("usd_per_percent").first(),
        rate_is_borrowed=pl.col("is_borrowed").any(),
    )
    read_here = found.readings.filter(bill.period.condition(bill.timezone)).join(
        bill.requests.select("session_id"), on="session_id", how="semi"
    )
    # A running turn may finish at 100%. A new prompt that is answered shows that credits took over.
    went_on = (pl.col("last_prompt_at") > pl.col("full_at")).fill_null(False)
    locked_out_at = pl.coalesce("refused_at", pl.when(~went_on).then("full_at"))
    latest = pl.coalesce(pl.max_horizontal("last_request_at", "locked_out_at"), "last_reading_at")
    return (
        found.windows.join(used, on="window_id", how="left")
        .join(moved, on="window_id", how="left")
        .filter(
            pl.col("selected")
            | pl.col("window_id").is_in(read_here["window_id"].unique().to_list())
            | pl.lit(bill.condition is None)
        )
        .with_columns(
            pl.col("requests", "unpriced_requests").fill_null(0),
            pl.col("rate_is_borrowed").fill_null(False),
            # With no rate, finding no unexplained rise does not show that there was none.
            pl.when(pl.col("usd_per_percent").is_not_null() | (pl.col("unexplained_percent") > 0)).then(
                "unexplained_percent"
            ),
            locked_out_at=locked_out_at,
            locked_out=locked_out_at.is_not_null(),
        )
        .sort(latest, "locked_out", -pl.col("window_minutes"), "peak_used_percent", "window_id")
        .with_columns(pl.col(pl.Datetime).dt.convert_time_zone(bill.timezone), window=pl.int_range(pl.len(), 0, -1))
        .select(*WINDOW_COLUMNS, "window_id")
    )


def calibration(bill: Bill) -> pl.DataFrame:
    """What 1% of each limit was worth around the end of the selection, judged from every loaded request.

    With `is_floor`, only one session was read, so a point may be worth more.
    """
    found = survey(bill)
    ends = bill.requests.lazy().filter(MAY_USE_LIMIT).group_by("source").agg(end=pl.col("time").max()).collect()
    recent = found.steps.join(ends, on="source", maintain_order="left").filter(
        (pl.col("time") - pl.col("end")).abs() <= SHELF_LIFE
    )
    return calibrate(recent, LIMIT).with_columns(is_floor=pl.col("source").is_in(found.lone_sources))

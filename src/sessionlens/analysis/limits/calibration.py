"""What 1% of a limit is worth in dollars, from the user's own readings. No quota is assumed."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Final

import polars as pl

from sessionlens.analysis.limits.steps import FEWEST_STEPS
from sessionlens.analysis.limits.windows import LIMIT

FEWEST_POINTS: Final = 5
SHELF_LIFE: Final = timedelta(days=28)
"""Plans and quotas change, so a reading says nothing about a time further away than this."""
_STRETCH_POINTS: Final = 5


def calibrate(steps: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """For each group with enough samples, `usd_per_percent` and its spread.

    The spread runs from the 10th to the 90th percentile of stretches of five points, because single points are
    mostly noise. It is null where there is only one stretch.
    """
    rise, cost = pl.col("rise"), pl.col("cost_usd")
    stretches = (
        steps.filter("is_sample")
        .with_columns(stretch=((rise.cum_sum() - rise) // _STRETCH_POINTS).over(by))
        .group_by(*by, "stretch")
        .agg(rise.sum(), cost.sum(), steps=pl.len())
    )
    worth = (cost / rise).filter(rise > _STRETCH_POINTS / 2)
    overall = cost.sum() / rise.sum()
    has_spread = worth.len() > 1
    return (
        stretches.group_by(by)
        .agg(
            usd_per_percent=overall,
            low_usd_per_percent=pl.when(has_spread).then(pl.min_horizontal(worth.quantile(0.1, "linear"), overall)),
            high_usd_per_percent=pl.when(has_spread).then(pl.max_horizontal(worth.quantile(0.9, "linear"), overall)),
            measured_percent=rise.sum(),
            steps=pl.col("steps").sum().cast(pl.Int64),
        )
        .filter(
            pl.col("measured_percent") >= FEWEST_POINTS, pl.col("steps") >= FEWEST_STEPS, pl.col("usd_per_percent") > 0
        )
        .sort(by)
    )


def window_rates(windows: pl.DataFrame, steps: pl.DataFrame) -> pl.DataFrame:
    """Each window's `usd_per_percent`: its own, unless it `is_borrowed` from the nearest window that has one."""
    own = calibrate(steps, ["window_id"]).select("window_id", "usd_per_percent")
    lenders = windows.join(own, on="window_id", maintain_order="left").select(
        *LIMIT, "opens_at", lent="usd_per_percent"
    )
    is_borrowed = pl.col("usd_per_percent").is_null() & pl.col("lent").is_not_null()
    return (
        windows.join_asof(
            lenders, on="opens_at", by=LIMIT, strategy="nearest", tolerance=SHELF_LIFE, check_sortedness=False
        )
        .join(own, on="window_id", how="left")
        .select("window_id", usd_per_percent=pl.coalesce("usd_per_percent", "lent"), is_borrowed=is_borrowed)
    )

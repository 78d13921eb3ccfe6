"""Back-test the calibration of limits on any logs: fit on the first half of each window, and predict the second.

python benchmarks/backtest_limits.py FOLDER...
"""

import argparse

import polars as pl

import sessionlens
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.limits.calibration import calibrate
from sessionlens.analysis.limits.steps import with_samples
from sessionlens.analysis.limits.survey import Survey
from sessionlens.analysis.limits.windows import FULL


def backtest(bill: Bill) -> pl.DataFrame:
    """One row for each window whose first half gives a calibration. Halves are of the points that it was seen to rise.

    The logs may be those of many accounts. So each window is fitted alone, on sessions that have readings.
    """
    requests = bill.everything.join(bill.readings.collect(), on="session_id", how="semi", maintain_order="left")
    found = Survey(bill.readings, requests)
    level, rise, cost = pl.col("used_percent"), pl.col("rise"), pl.col("cost_usd")
    rows = []
    for _, steps in found.steps.filter(level < FULL).group_by("window_id", maintain_order=True):
        is_early = level <= (level.min() + level.max()) / 2
        first, second = steps.filter(is_early), steps.filter(~is_early)
        fit = calibrate(with_samples(first), ["window_id"])
        if fit.is_empty() or second.is_empty() or second["unpriced"].sum():
            continue
        rows.append(
            second.select(
                pl.col("source", "window_minutes", "time").first(),
                fitted_on=fit["measured_percent"][0],
                usd_per_percent=fit["usd_per_percent"][0],
                predicted=cost.sum() / fit["usd_per_percent"][0],
                actual=rise.sum(),
                unexplained=pl.col("unexplained_percent").sum(),
            )
        )
    if not rows:
        return pl.DataFrame()
    predicted, actual = pl.col("predicted"), pl.col("actual")
    return pl.concat(rows).with_columns(
        error=predicted / actual - 1, error_of_explained=predicted / (actual - pl.col("unexplained")) - 1
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    results = backtest(sessionlens.load(*parser.parse_args().folders, content=False).bill)
    if results.is_empty():
        raise SystemExit("No window in these logs rose enough to be tested.")
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=2, tbl_hide_column_data_types=True):
        print(results.with_columns(pl.col("time").dt.date()))
    for column, whole in (("error", "whole rise"), ("error_of_explained", "rise less its unexplained jumps")):
        errors = results[column].abs()
        print(f"Error as a share of the {whole}: median {errors.median():.0%}, worst {errors.max():.0%}")


if __name__ == "__main__":
    main()

"""Back-test the lifetime model on any logs: from the pause and the lifetime alone, does it predict hit or expiry?

python -m benchmarks.backtest_lifetime FOLDER...
"""

import argparse

import polars as pl

import sessionlens
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.whatif.cache import SOMETHING_CHANGED, expires
from sessionlens.analysis.whatif.tape import tape_of
from sessionlens.model import FIVE_MINUTES


def backtest(bill: Bill) -> pl.DataFrame:
    """By lifetime and length of pause: the requests, and how many the model got right.

    Requests count whose model offers a choice of lifetime, and before which the log shows no other change. The truth
    is whether the token counts show a miss; the cause that sessionlens gives it plays no part.
    """
    tape = tape_of(bill, bill.in_whole_sessions)
    pairs = tape.filter("caches_on_request", pl.col("reusable_tokens") > 0, ~SOMETHING_CHANGED)
    predicted = expires(pl.col("lifetime_seconds"))
    band = (
        pl.when(predicted)
        .then(pl.lit("expiry: past the lifetime"))
        .when(pl.col("idle_seconds") > FIVE_MINUTES)
        .then(pl.lit("hit: 5 to 60 min"))
        .otherwise(pl.lit("hit: under 5 min"))
    )
    return (
        pairs.group_by("lifetime_seconds", predicted=band)
        .agg(requests=pl.len(), right=(predicted == (pl.col("lost_tokens") > 0)).sum())
        .sort("lifetime_seconds", "predicted")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    print(backtest(sessionlens.load(*parser.parse_args().folders, ledger=False, content=False).bill))


if __name__ == "__main__":
    main()

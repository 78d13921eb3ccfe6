"""How often `compare` claims a difference between sessions that were dealt to two sides at random.

python benchmarks/compare_calibration.py LOGS [--trials 400] [--sizes 8:8 10:100]
"""

import argparse
import random

import polars as pl

import sessionlens
from sessionlens.analysis.compare.comparison import FEWEST_SESSIONS
from sessionlens.analysis.compare.measures import MEASURES, by_session, measurable
from sessionlens.analysis.compare.resampling import intervals


def claims(base: pl.DataFrame, other: pl.DataFrame) -> list[str]:
    names = [
        name for name in MEASURES if all((side[f"{name}_per"] > 0).sum() >= FEWEST_SESSIONS for side in (base, other))
    ]
    return [name for name, (low, high) in intervals(base, other, names).items() if low > 0 or high < 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs")
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--sizes", nargs="+", default=["10:10", "30:30", "100:10", "halves"])
    parser.add_argument("--cost-factor", type=float, default=1, help="Plant a change in the second side's cost.")
    options = parser.parse_args()
    sessions = by_session(measurable(sessionlens.load(options.logs).bill)).sort("session_id")
    planted = pl.col("cost_per_request_amount", "cost_per_turn_amount", "miss_cost_amount") * options.cost_factor
    chance = random.Random(0)
    for size in options.sizes:
        first, second = (sessions.height // 2,) * 2 if size == "halves" else map(int, size.split(":"))
        claimed = 0
        for _ in range(options.trials):
            drawn = sessions[chance.sample(range(sessions.height), first + second)]
            claimed += bool(claims(drawn[:first], drawn[first:].with_columns(planted)))
        print(f"{first} against {second} sessions: a difference in {claimed / options.trials:.1%} of the trials")


if __name__ == "__main__":
    main()

"""Time a made-up Cursor team export against `polars.read_csv` on the same file.

python benchmarks/cursor_export.py [ROWS]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

import sessionlens
from sessionlens.sources import SOURCES

ROUNDS = 5
KINDS = ("Included", "Included", "Included", "On-Demand", "Errored, No Charge")
MODELS = ("auto", "claude-4.6-opus-high-thinking", "claude-4.5-sonnet", "gpt-5.5-extra-high", "composer-2.5-fast")
COUNTS = {
    "Input (w/ Cache Write)": 90_000,
    "Input (w/o Cache Write)": 9_000,
    "Cache Read": 3_000_000,
    "Output Tokens": 9_000,
}


def write_export(path: Path, rows: int) -> None:
    row = pl.int_range(rows, dtype=pl.Int64)

    def below(limit: int, seed: int) -> pl.Expr:
        return (row.hash(seed) % limit).cast(pl.Int64)

    counts = {title: below(limit, seed) for seed, (title, limit) in enumerate(COUNTS.items())}
    moment = pl.lit(datetime(2026, 8, 1, tzinfo=UTC)) - pl.duration(milliseconds=15_000 * row + below(15_000, 10))
    pl.select(
        Date=moment.dt.strftime("%Y-%m-%dT%H:%M:%S%.3fZ"),
        User=pl.format("user{}@example.com", below(200, 11)),
        **{"Cloud Agent ID": pl.lit(""), "Automation ID": pl.lit("")},
        Kind=pl.lit(pl.Series(KINDS)).gather(below(len(KINDS), 12)),
        Model=pl.lit(pl.Series(MODELS)).gather(below(len(MODELS), 13)),
        **{"Max Mode": pl.lit("No"), **counts, "Total Tokens": pl.sum_horizontal(counts.values())},
        Cost=below(2_000, 14) / 100,
    ).write_csv(path, quote_style="always", float_precision=2)


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "team-usage-events.csv")
        write_export(path, rows)
        steps: dict[str, Callable[[], object]] = {
            "polars.read_csv": lambda: pl.read_csv(path),
            "the Cursor reader": lambda: SOURCES["cursor"].read(path, False),
            "sessionlens.load": lambda: sessionlens.load(path).requests,
        }
        # The steps take turns and each keeps its best round, so that a busy machine favours none.
        rounds = [{name: _timed(step) for name, step in steps.items()} for _ in range(ROUNDS)]
        print(f"{rows:,} rows, {path.stat().st_size / 1e6:.0f} MB, best of {ROUNDS}")
    best = {name: [min(times[name][clock] for times in rounds) for clock in (0, 1)] for name in steps}
    base_wall, base_cpu = best["polars.read_csv"]
    for name, (wall, cpu) in best.items():
        print(f"{name:18} {wall:5.2f} s ({wall / base_wall:4.1f}x)   CPU {cpu:5.2f} s ({cpu / base_cpu:4.1f}x)")


def _timed(step: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    step()
    return time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    main()

"""Time and memory of the weekly review, beside a rerun of the local overview.

    python -m benchmarks.review [--people 100 1000] [--files 12] [--logs FOLDER]

Each person is a copy of one of the made-up team, stretched to 30,000 requests over 12 weeks. It needs a POSIX system.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec
import polars as pl

from benchmarks.measure import SESSIONLENS, environment
from scripts.make_team_samples import EXPORTED_AT, TEAM, TEAM_SAMPLES, logs_of
from sessionlens.ledger.export import ALLOWED_COLUMNS, ExportFile, encode_export

REQUESTS_EACH, WEEKS, WEEK = 30_000, 12, "2026-W37"
_IDS = pl.col("^(request|previous|session|thread)_id$")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float
    output: bytes


def run(scratch: Path, *arguments: str | Path) -> Cost:
    """One run gives both time and memory, since that of 1,000 people takes minutes."""
    variables = environment(scratch, scratch / "data") | {"SESSIONLENS_SETTINGS": str(scratch / "settings.toml")}
    began = time.perf_counter()
    command = [*SESSIONLENS, *map(str, arguments)]
    process = subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9, output)


def stretched(sample: ExportFile) -> dict[str, pl.DataFrame]:
    """Copies of a sample's tables under new ids, every other one six weeks earlier."""
    tables = {name: getattr(sample.tables(0), name).collect() for name in ALLOWED_COLUMNS}
    copies = range(-(-REQUESTS_EACH // tables["requests"].height))
    frames = {
        name: pl.concat(
            table.with_columns(_IDS + f"-{copy}", pl.col("^(time|start)$") - timedelta(weeks=6 * (copy % 2)))
            for copy in copies
        )
        for name, table in tables.items()
    }
    return frames | {"requests": frames["requests"].head(REQUESTS_EACH).sort("time")}


def in_files(sample: ExportFile, count: int) -> list[tuple[dict, dict[str, pl.DataFrame]]]:
    """A stretched sample as exports of equal periods."""
    frames, length = stretched(sample), timedelta(weeks=WEEKS) / count
    files = []
    for end in (EXPORTED_AT - number * length for number in range(count)):
        requests = frames["requests"].filter(pl.col("time").is_between(end - length, end, closed="left"))
        own = {
            name: frame.join(requests, on="request_id", how="semi", maintain_order="left")
            for name, frame in frames.items()
        }
        files.append(({"start": end - length, "end": end, "last_request": requests["time"].max()}, own))
    return files


def write_team(folder: Path, people: range, files: int) -> None:
    samples = [ExportFile.open(path) for path in sorted(TEAM_SAMPLES.glob("*.parquet"))]
    patterns = [in_files(sample, files) for sample in samples]
    for number in people:
        person = f"person-{number}"
        for part, (period, frames) in enumerate(patterns[number % len(samples)]):
            own = {
                name: frame.with_columns(_IDS + f"-{number}", person=pl.lit(person)) for name, frame in frames.items()
            }
            about = msgspec.structs.replace(samples[0].about, person=person, **period)
            (folder / f"{person}-{part}.parquet").write_bytes(encode_export(own, about))


def show(label: str, requests: int, cost: Cost) -> None:
    print(
        f"{label:<24}{requests:>11,} requests {cost.seconds:>7.1f} s {cost.peak_gb:>5.2f} GB "
        f"{cost.seconds / requests * 1e6:>6.1f} µs each ({cost.cpu_seconds / requests * 1e6:.1f} of CPU)",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, nargs="+", default=[100])
    parser.add_argument("--files", type=int, default=WEEKS, help="exports for each person; by default one a week")
    parser.add_argument("--logs", type=Path, help="logs for the overview; by default those of the made-up team")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        logs = (options.logs or scratch / "logs").absolute()
        if not options.logs:
            for log in (log for person in TEAM for log in logs_of(person)):
                log.save(logs)
        (scratch / "settings.toml").write_bytes(b"folders = " + msgspec.json.encode([str(logs)]))
        requests = msgspec.json.decode(run(scratch, "--json").output)["requests"]
        show("overview, rerun", requests, run(scratch))

        team, written = scratch / "team", 0
        team.mkdir()
        for people in sorted(options.people):
            write_team(team, range(written, people), options.files)
            written = people
            cost = run(scratch, "review", team, "--week", WEEK, "--json")
            requests = sum(week["requests"] for week in msgspec.json.decode(cost.output)["trend"])
            show(f"review, {people:,} people", requests, cost)


if __name__ == "__main__":
    main()

"""Time every command in every format, and each Python call, on one home folder whose ledger is warm.

    python -m benchmarks.commands HOME [--at DAY] [--week WEEK]

Each figure is one run, in seconds. Nothing in HOME is changed.
"""

import argparse
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import sessionlens
from benchmarks.measure import SESSIONLENS, Command, environment

FORMATS = ("text", "markdown", "html", "json", "csv", "parquet")


def time_commands(env: dict[str, str], scratch: Path, at: str, week: str) -> None:
    def seconds(*arguments: str | Path) -> str:
        return f"{Command([*SESSIONLENS, *arguments], env).run()[0]:9.2f}"

    print(f"{'report, first run':20}{seconds('report')}")
    print(f"{'export':20}{seconds('export', '--as', 'me', '--output', scratch / 'me.parquet')}")
    print(f"{'':20}{''.join(f'{format:>9}' for format in FORMATS)}")
    plain = ("report", "usage", "misses", "requests", "context", "whatif", "limits", "prices", "history")
    others = (["report", "--last"], ["compare", "--at", at], ["review", scratch / "me.parquet", "--week", week])
    for command in (*([name] for name in plain), *others):
        name = " ".join(map(str, command)) if command[0] == "report" else command[0]
        print(f"{name:20}{''.join(seconds(*command, '--format', format) for format in FORMATS)}", flush=True)


def time_calls(at: str, week: str) -> None:
    began = time.perf_counter()
    loaded = sessionlens.load()
    print(f"{'load':28}{time.perf_counter() - began:6.2f}")
    calls = {
        **{
            name: lambda logs, name=name: getattr(logs, name) for name in ("requests", "misses", "events", "tool_calls")
        },
        **{
            name: lambda logs, name=name: getattr(logs, name)()
            for name in ("usage", "context", "whatif", "advice", "limits")
        },
        "compare": lambda logs: logs.compare(at=at),
        "review": lambda logs: logs.review(week=week),
        "display": lambda logs: logs._repr_html_(),
        "plot.timeline": lambda logs: logs.costliest().plot.timeline(),
        **{
            f"plot.{name}": lambda logs, name=name: getattr(logs.plot, name)()
            for name in ("cost_over_time", "hit_rate", "extra_cost", "idle_cliff", "flame")
        },
    }
    for name, call in calls.items():
        logs = sessionlens.Logs(replace(loaded.bill))  # without what an earlier call worked out
        began = time.perf_counter()
        call(logs)
        print(f"{name:28}{time.perf_counter() - began:6.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--at", default="2026-05-01", help="a day with requests before and after it")
    parser.add_argument("--week", default="2026-W21", help="a week with requests")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        env = environment(options.home.resolve(), Path(scratch, "data"))
        time_commands(env, Path(scratch), options.at, options.week)
        os.environ.clear()
        os.environ.update(env)
        time_calls(options.at, options.week)


if __name__ == "__main__":
    sys.exit(main())

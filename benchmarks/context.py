"""Time the context profile against a session's length and, given a home folder, against `usage`.

    python -m benchmarks.context [HOME]

HOME holds `.claude/projects` and `.codex/sessions`; nothing in it is changed.
The sessions are made up. They have a rewind, a shrink and a compaction in every 200 requests.
"""

import argparse
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import sessionlens
from benchmarks.measure import SESSIONLENS, Command, environment, medians
from scripts.logwriter import Call, ClaudeLog
from sessionlens.reports.context import context_report

LENGTHS = (5_000, 50_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path, nargs="?")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for length in LENGTHS:
            seconds = profile_seconds(long_session(length).save(scratch), options.rounds)
            print(f"{length:,} requests: {seconds:.3f} s, {seconds / length * 1e6:.1f} µs a request")
        for state, flags in (("stored", []), ("parsed afresh", ["--no-ledger"])) if options.home else ():
            variables = environment(options.home, scratch / "data")
            commands = [Command([*SESSIONLENS, each, *flags], variables) for each in ("context", "usage")]
            (context, _), (usage, _) = medians(commands, options.rounds)
            print(f"{state}: context {context:.2f} s, usage {usage:.2f} s, {context / usage:.1f} times")


def long_session(length: int) -> ClaudeLog:
    log = ClaudeLog()
    log.prompt()
    for number in range(length):
        match number % 200:
            case 50:
                target = log.last_uuid, log.cached
            case 60:
                log.last_uuid, log.cached = target
            case 120:
                log.cached -= 5_000
            case 199:
                log.compact()
        log.reply(Call("Read", {"file_path": f"{number % 70}.py"}, result=400), write=200 if log.cached else 20_000)
    return log


def profile_seconds(path: Path, rounds: int) -> float:
    """The median time from a loaded bill to its report. A copy of the bill has no profile yet."""
    bill = sessionlens.load(path, ledger=False).bill
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        context_report(replace(bill))
        times.append(time.perf_counter() - began)
    return statistics.median(times)


if __name__ == "__main__":
    main()

"""Time the ranked `whatif` and the advice against a session's length and, given a home folder, against `usage`.

    python -m benchmarks.whatif [HOME]

HOME holds `.claude/projects` and `.codex/sessions`; nothing in it is changed. The long sessions are made up.
"""

import argparse
import tempfile
import timeit
from dataclasses import replace
from pathlib import Path

import sessionlens
from benchmarks.measure import SESSIONLENS, Command, environment, medians
from scripts.logwriter import Call, ClaudeLog
from sessionlens.analysis.advice import advice
from sessionlens.analysis.whatif import whatif


def growing_session(length: int) -> ClaudeLog:
    """It grows to 470k tokens between compactions and pauses now and then, so that every scenario has work to do."""
    log = ClaudeLog()
    for number in range(length):
        if number % 150 == 0:
            log.compact()
        if pauses := number % 40 == 0:
            log.idle(minutes=90)
            log.prompt()
        added = 3_000 if log.cached else 20_000
        log.reply(Call("Bash", result=400), read=0 if pauses else None, write=added + pauses * log.cached)
    return log


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path, nargs="?")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for length in (5_000, 50_000):
            bill = sessionlens.load(growing_session(length).save(Path(scratch)), ledger=False).bill
            for run in (whatif, advice):
                # A copy of the bill has no profile yet.
                times = timeit.repeat(lambda run=run, bill=bill: run(replace(bill)), number=1, repeat=options.rounds)
                print(f"{run.__name__}, {length:,} requests: {min(times):.2f} s at best")
        if options.home:
            variables = environment(options.home, Path(scratch, "data"))
            commands = [Command([*SESSIONLENS, name], variables) for name in ("whatif", "usage")]
            (ranked, _), (usage, _) = medians(commands, options.rounds)
            print(f"whatif {ranked:.2f} s, usage {usage:.2f} s: {ranked / usage:.1f} times")


if __name__ == "__main__":
    main()

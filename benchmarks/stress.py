"""Write extreme logs and run sessionlens on them, with the time and peak memory of each run.

    python -m benchmarks.stress FOLDER [CASE...]

FOLDER needs 6 GB of room. Each case checks the number of requests, and is deleted afterwards. A run that passes the cap
on memory or time is killed, and fails.
"""

import argparse
import json
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import SESSIONLENS, Command, environment
from scripts.logwriter import Call, ClaudeLog, CodexLog


def write_chain(path: Path, name: str, requests: int, result_bytes: int) -> None:
    """One conversation of reads, written a piece at a time, in which every fiftieth request follows an expiry."""
    log = ClaudeLog(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for number in range(requests):
            if number % 50 == 0:
                file.write(log.to_bytes())
                log.lines.clear()
                log.idle(minutes=6)
                log.prompt()
            call = Call("Read", {"file_path": f"/home/dev/shop/{number % 997}.py"}, result="x" * result_bytes)
            log.reply(call, **({"write": 500} if number % 50 else {"read": 0, "write": 30_000}))
        file.write(log.to_bytes())


def chains(files: int, requests: int, result_bytes: int) -> Callable[[Path], int]:
    def write(home: Path) -> int:
        for number in range(files):
            write_chain(home / f".claude/projects/p{number % 40}/{number}.jsonl", str(number), requests, result_bytes)
        return files * requests

    return write


def many_forks(home: Path) -> int:
    parent = CodexLog("parent")
    parent.prompt()
    for number in range(100):
        parent.reply(input=10_000 + 100 * number)
    parent.save(home / ".codex/sessions")
    for number in range(2_400):
        fork = parent.fork(f"fork {number}")
        fork.prompt()
        fork.reply(input=21_000)
        fork.save(home / ".codex/sessions")
    return 100 + 2_400


def nested_subagents(home: Path) -> int:
    parent = None
    for number in range(100_000):
        log = CodexLog(str(number), **({"parent_thread_id": parent} if parent else {}))
        log.prompt()
        log.reply(input=10_000)
        del log.meta["session_id"]  # as older clients, which name only the direct parent
        log.save(home / f".codex/sessions/{number // 1000}")
        parent = log.thread_id
    return 100_000


CASES = {
    "12000-files": chains(12_000, 10, 2_000),
    "million-requests": chains(2_000, 500, 200),
    "5-gb-file": chains(1, 350_000, 13_000),
    "64-mb-line": chains(1, 3, 64 << 20),
    "2400-forks": many_forks,
    "100000-requests-in-a-chain": chains(1, 100_000, 200),
    "100000-nested-subagents": nested_subagents,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--keep", action="store_true", help="keep the logs, and reuse those that were kept")
    parser.add_argument("--megabytes", type=float, default=3000, help="the cap on all processes together")
    parser.add_argument("--seconds", type=float, default=60, help="the cap on each run")
    options = parser.parse_args()
    all_right = True
    for name in options.cases or CASES:
        home = options.folder.resolve() / name
        if not (home / "expected").exists():
            count = CASES[name](home)
            (home / "expected").write_text(str(count))
        try:
            all_right &= run(name, home, int((home / "expected").read_text()), options)
        except RuntimeError as error:
            print(f"{name:28} {error}", flush=True)
            all_right = False
        if not options.keep:
            shutil.rmtree(home)
    return 0 if all_right else 1


def run(name: str, home: Path, expected: int, caps: argparse.Namespace) -> bool:
    env = environment(home, home / "data")
    figures = []
    for arguments in (["usage", "--by", "source", "--json"], ["report"]):
        shutil.rmtree(home / "data", ignore_errors=True)
        began = time.perf_counter()
        megabytes = Command([*SESSIONLENS, *arguments], env).peak_megabytes(caps.megabytes, caps.seconds)
        figures.append(f"{arguments[0]} {time.perf_counter() - began:5.1f} s {megabytes:5.0f} MB")
    _, output = Command([*SESSIONLENS, "usage", "--by", "source", "--json"], env).run()
    counted = sum(row["requests"] for row in json.loads(output))
    print(f"{name:28} {'   '.join(figures)}   {counted:,} of {expected:,} requests", flush=True)
    return counted == expected


if __name__ == "__main__":
    sys.exit(main())

"""Time sessionlens and its peers in turns on one home folder, and check that their token totals agree.

    python -m benchmarks.peers HOME --ccusage PATH --aiburn PATH --kvleak PATH

HOME holds `.claude/projects` and `.codex/sessions`. Nothing in it is changed. A peer that is not given is left out.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks.measure import SESSIONLENS, Command, environment, medians

TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
STATUS = Path(__file__).parent.parent / "tests" / "data" / "statusline" / "after_model_switch.json"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path)
    for peer in ("ccusage", "aiburn", "kvleak"):
        parser.add_argument(f"--{peer}", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if compare(options, options.home.resolve(), Path(scratch)) else 1


def compare(options: argparse.Namespace, home: Path, scratch: Path) -> bool:
    env = environment(home, scratch / "data")
    agreements = []

    def race(job: str, ours: Command, name: str, theirs: Command, total: Callable[[bytes], int] | None = None) -> None:
        (our_time, our_output), (their_time, their_output) = medians([ours, theirs], options.rounds)
        print(f"{job:32} {our_time:6.3f} s   {name:22} {their_time:6.3f} s   {their_time / our_time:5.2f}x as fast")
        if total:
            counted = sum(day[kind] or 0 for day in json.loads(our_output) for kind in TOKENS)
            agreements.append(counted == total(their_output))
            print(f"{'':32} {counted:,} tokens against {total(their_output):,}")

    def first_run(*arguments: str) -> Command:
        return Command([*SESSIONLENS, *arguments], env, lambda: shutil.rmtree(scratch / "data", ignore_errors=True))

    def daily(source: str) -> Command:
        return first_run("usage", "--by", "day", "--json", "--source", source)

    if options.ccusage:
        for source, flags in (
            ("claude-code", ["claude", "daily", "--mode", "calculate"]),
            ("codex", ["codex", "daily"]),
        ):
            ccusage = Command([options.ccusage, *flags, "--json", "--offline"], env)
            race(f"{source}, first run", daily(source), "ccusage", ccusage, ccusage_tokens)
    if options.aiburn:
        aiburn = Command([options.aiburn, "monthly", "--json", "--claude"], env)
        race("claude-code, one log has grown", after_growth(daily("claude-code"), home, scratch), "aiburn", aiburn)
    if options.kvleak:
        kvleak = Command([options.kvleak, "audit", "--json", "--path", home / ".claude" / "projects"], env)
        race("overview, first run", first_run("report", "--source", "claude-code"), "kvleak audit", kvleak)
    session = min(transcripts(home), key=lambda path: abs(path.stat().st_size - 4e6))
    imports = Command([sys.executable, "-c", "import polars, typer"], env)
    race(
        f"one session of {session.stat().st_size / 1e6:.1f} MB",
        Command([*SESSIONLENS, session], env),
        "imports",
        imports,
    )
    status = Command([*SESSIONLENS, "statusline"], env, stdin=STATUS.read_bytes())
    race("statusline", status, "python -c pass", Command([sys.executable, "-c", "pass"], env))
    for job, command in (
        ("claude-code, first run", daily("claude-code")),
        ("overview, first run", first_run("report", "--source", "claude-code")),
    ):
        print(f"{job:32} {command.peak_megabytes():6.0f} MB at the peak, all processes together")
    return all(agreements)


def after_growth(command: Command, home: Path, scratch: Path) -> Command:
    """The command on a warm ledger, while a copy of a long transcript gains a few lines before each run."""
    lines = max(transcripts(home), key=lambda path: path.stat().st_size).read_bytes().splitlines(keepends=True)
    growing = scratch / "config" / "projects" / "growing.jsonl"
    growing.parent.mkdir(parents=True)
    lengths = iter(range(len(lines) // 2, len(lines), 5))
    env = {**command.environment, "CLAUDE_CONFIG_DIR": f"{home / '.claude'},{scratch / 'config'}"}
    return replace(command, environment=env, prepare=lambda: growing.write_bytes(b"".join(lines[: next(lengths)])))


def transcripts(home: Path) -> list[Path]:
    return sorted((home / ".claude" / "projects").glob("*/*.jsonl"))


def ccusage_tokens(output: bytes) -> int:
    return int(json.loads(output)["totals"]["totalTokens"])


if __name__ == "__main__":
    sys.exit(main())

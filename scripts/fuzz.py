"""Feed mutated copies of the sample logs through every report, and keep any input that raises.

    python -m scripts.fuzz claude-code --minutes 10

The target is a source's name, or `salvage` for the line reader alone. A failing input is saved in tests/data/fuzzed,
where the tests pick it up.
"""

import argparse
import json
import random
import shutil
import sqlite3
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

import sessionlens
from sessionlens.api.finding import Finder
from sessionlens.errors import SessionlensError
from sessionlens.render import render
from sessionlens.sources import SOURCES
from sessionlens.sources.lines import JsonLines

ROOT = Path(__file__).parent.parent
FAILURES = ROOT / "tests" / "data" / "fuzzed"
ODD_VALUES = (
    *(None, True, False, 0, -1, 1, 10**12, 2**63, 10**30, 0.5, 1e308, -1e308, [], {}, [None], [[]], {"type": {}}),
    *("", " ", "\0", "\ud83d", "\x1b[31m", "../..", "//host/share", "mcp__", "{}", "x" * 300, "<synthetic>", "NaN"),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "1969-12-31T23:59:59Z", "2026-08-03", "1e999"),
)
ODD_BYTES = (b"", b"\n", b"\r", b"\0" * 9, b"\xff", b'"', b"\\", b"{", b"}", b"[", b",", b";", b":", b"-", b"9" * 20)


def exercise(folder: Path) -> None:
    """Do with a folder of logs what a user can. Only the package's own errors may come of it."""
    with suppress(SessionlensError):
        logs = sessionlens.load(folder)
        faults = logs.problems.filter(logs.problems["message"].str.contains("fault in sessionlens"))
        assert faults.is_empty(), faults.row(0)
        logs.usage(["week", "block", "turn"])
        logs.context()
        logs.limits()
        for selection in (logs, logs.costliest()):
            document = selection.report().document
            for format in ("text", "json", "html"):
                render(document, format)


def with_odd_bytes(content: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(content) + 1)
        content = content[:at] + chance.choice(ODD_BYTES) + content[at + chance.choice((0, 1, 5, 60)) :]
    return content


def with_odd_value(record: Any, others: list[Any], chance: random.Random) -> Any:
    """A record with one value, at any depth, replaced by an odd one or by its counterpart in another record."""
    if not (isinstance(record, dict | list) and record) or chance.random() < 0.08:
        return chance.choice(others if others and chance.random() < 0.4 else ODD_VALUES)
    key = chance.choice(list(record) if isinstance(record, dict) else range(len(record)))
    counterparts = [other[key] for other in others if isinstance(other, dict) and key in other]
    copy = record.copy()
    copy[key] = with_odd_value(record[key], counterparts, chance)
    return copy


@cache
def records_of(seed: Path) -> list[Any]:
    records = []
    for line in seed.read_bytes().splitlines():
        with suppress(ValueError):
            records.append(json.loads(line))
    return records


def mutate(seed: Path, target: Path, chance: random.Random) -> None:
    if seed.read_bytes().startswith(b"SQLite") and chance.random() < 0.8:
        shutil.copyfile(seed, target)
        mutate_database(target, chance)
    elif (records := records_of(seed)) and chance.random() < 0.8:
        start = chance.randrange(len(records))
        chosen = [*records[:1], *records[start : start + chance.choice((5, 40, 120))]]
        for _ in range(chance.randint(1, len(chosen))):
            at = chance.randrange(len(chosen))
            chosen[at] = with_odd_value(chosen[at], chosen, chance)
        target.write_text("".join(json.dumps(record) + "\n" for record in chosen), encoding="ascii")
    else:
        target.write_bytes(with_odd_bytes(seed.read_bytes()[:200_000], chance))


def mutate_database(path: Path, chance: random.Random) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        for table in ("assistant_usage_events", "sessions"):
            for _, column, *_ in database.execute(f"PRAGMA table_info({table})").fetchall():
                if chance.random() < 0.15:
                    with suppress(sqlite3.Error, OverflowError, UnicodeError):
                        change = f"UPDATE {table} SET {column} = ? WHERE rowid % 3 = ?"
                        database.execute(change, (chance.choice(ODD_VALUES), chance.randrange(3)))


def source_round(source: str) -> Callable[[Path, random.Random], None]:
    found = Finder().named([sessionlens.samples(), ROOT / "tests" / "data"])
    seeds = [Path(file.path) for file, kind in found if kind == source and "fuzzed" not in file.path]

    def run(folder: Path, chance: random.Random) -> None:
        for number in range(chance.choice((1, 1, 4, 25))):
            seed = chance.choice(seeds)
            mutate(seed, folder / f"{number}{''.join(seed.suffixes)}", chance)
        exercise(folder)

    return run


class Marked(msgspec.Struct):
    mark: int | None = None


def salvage_round(folder: Path, chance: random.Random) -> None:
    """Whatever is done to the lines around them, sound lines are read, each once and in order."""
    records = records_of(sessionlens.samples() / "working-day.jsonl")
    lines = []
    for mark in range(20):
        cut, whole = (json.dumps(chance.choice(records)).encode() for _ in range(2))
        lines += [with_odd_bytes(cut[: chance.randrange(len(cut))] + whole, chance), b'{"mark":%d}' % mark]
    (folder / "log.jsonl").write_bytes(b"\n".join(lines))
    found = [record.mark for batch in JsonLines(Marked).read(folder / "log.jsonl", []) for record in batch]
    assert [mark for mark in found if mark is not None] == list(range(20))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=[*SOURCES, "salvage"])
    parser.add_argument("--minutes", type=float, default=1, help="of processor time")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    run = salvage_round if options.target == "salvage" else source_round(options.target)
    faults: set[tuple[str, int | None]] = set()
    rounds = 0
    while time.process_time() < 60 * options.minutes:
        rounds += 1
        name = f"{options.target}-{options.seed}-{rounds}"
        with tempfile.TemporaryDirectory() as folder:
            try:
                run(Path(folder), random.Random(name))
            except BaseException as error:  # polars' panics are no Exceptions
                if isinstance(error, KeyboardInterrupt):
                    raise
                own = [frame for frame in traceback.extract_tb(error.__traceback__) if str(ROOT) in frame.filename]
                place = (own[-1].filename, own[-1].lineno) if not error.args or len(own) > 3 else (str(error)[-60:], 0)
                if place not in faults:
                    faults.add(place)
                    shutil.copytree(folder, FAILURES / name, dirs_exist_ok=True)
                    print(f"{name}: {own[-1].filename}:{own[-1].lineno}: {error!r:.400}", flush=True)
    print(f"{options.target}: {rounds:,} rounds, {len(faults)} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

"""Runs commands in turns under a chosen home folder, and measures their time and memory."""

import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SESSIONLENS = (str(Path(sys.executable).with_name("sessionlens")),)


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    environment: Mapping[str, str]
    prepare: Callable[[], object] = lambda: None
    """Called before each run, outside the timing."""
    stdin: bytes = b""

    def run(self) -> tuple[float, bytes]:
        """Seconds taken, and the output."""
        self.prepare()
        began = time.perf_counter()
        done = subprocess.run(self.arguments, env=self.environment, input=self.stdin, capture_output=True, check=True)
        return time.perf_counter() - began, done.stdout

    def peak_megabytes(self, most_megabytes: float = math.inf, most_seconds: float = math.inf) -> float:
        """The most resident memory that the command and its children held together. Sampling slows it: time apart.

        Raises `RuntimeError` if it fails, and kills it first if it passes either cap.
        """
        self.prepare()
        process = psutil.Popen(
            self.arguments, env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        began, peak = time.perf_counter(), 0.0
        while process.poll() is None:
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family) / 1e6)
                if peak > most_megabytes or time.perf_counter() - began > most_seconds:
                    process.kill()
            time.sleep(0.005)
        if process.returncode:
            seconds = time.perf_counter() - began
            raise RuntimeError(f"ended with code {process.returncode} after {seconds:.0f} s, at {peak:.0f} MB")
        return peak


def environment(home: Path, data: Path) -> dict[str, str]:
    """An environment that holds nothing of the caller's, and keeps the ledger out of the home folder."""
    return {"PATH": os.defpath, "HOME": str(home), "TZ": "UTC", "LANG": "C.UTF-8", "SESSIONLENS_DATA": str(data)}


def medians(commands: Sequence[Command], rounds: int) -> list[tuple[float, bytes]]:
    """Each command's median time and last output. They take turns, after one round that warms the disk cache."""
    runs = [[command.run() for command in commands] for _ in range(rounds + 1)][1:]
    return [(statistics.median(seconds for seconds, _ in own), own[-1][1]) for own in zip(*runs, strict=True)]

"""Write the made-up Cursor and Copilot files in sample_sessions/: `python -m scripts.make_other_samples [FOLDER]`."""

import random
import sys
from datetime import timedelta
from pathlib import Path

from scripts.logwriter.base import MONDAY_MORNING
from scripts.logwriter.copilot import CopilotChatLog, CopilotLog
from scripts.logwriter.cursor import CursorExport
from scripts.make_samples import SAMPLES

CURSOR_RATES = {
    "claude-4.6-sonnet-medium-thinking": (3.75, 3, 0.3, 15),
    "claude-4.6-opus-high-thinking": (6.25, 5, 0.5, 25),
    "auto": (1.25, 1.25, 0.25, 6),
}
"""Made-up dollars for a million tokens written, uncached, read and put out."""
CURSOR_ALLOWANCE_USD = 15


def cursor() -> CursorExport:
    """Four days of turns in bursts. The plan's allowance runs out on the way."""
    chance, export, spent = random.Random(7), CursorExport(), 0.0

    def between(low: int, high: int) -> int:
        return low + int(chance.random() * (high - low))  # only `random()` is the same in every version of Python

    for day in range(4):
        now = MONDAY_MORNING + timedelta(days=day)
        for burst in range(6):
            model = list(CURSOR_RATES)[(0, 0, 1, 0, 2, 0)[burst]]
            now += timedelta(minutes=between(8, 24))
            for turn in range(between(2, 5)):
                now += timedelta(milliseconds=between(40_000, 240_000))
                written = between(800, 6_000) if turn else between(28_000, 60_000)
                counts = written, between(5, 400), between(60_000, 900_000), between(400, 7_000)
                cost = sum(count * rate for count, rate in zip(counts, CURSOR_RATES[model], strict=True)) / 1e6
                spent += cost
                kind = "Included" if spent <= CURSOR_ALLOWANCE_USD else "On-Demand"
                export.turn(now, model, *counts, kind=kind, cost=f"{cost:.2f}")
        export.turn(now + timedelta(minutes=1), "auto", 0, 0, 0, 0, kind="Errored, No Charge", cost="0.00")
    return export


def copilot_cli() -> CopilotLog:
    """A change of model, and a break that outlasts the cache."""
    log = CopilotLog("copilot", MONDAY_MORNING + timedelta(days=1), cwd="/home/dev/shop")
    context = 0

    def turn(prompt: str, *steps: tuple[str, int], is_cold: bool = False) -> None:
        nonlocal context
        log.prompt(prompt)
        added = 40 if context else 14_600
        for command, size in (*steps, (None, 0)):
            read = 0 if is_cold else context
            context += added
            log.call(read=read, written=context - read, output=180, command=command, result=size)
            added, is_cold = 180 + size // 2, False

    turn("Why is the basket's total a cent off?", ("rg -n total src", 2_400), ("cat src/basket.py", 7_000))
    log.idle(minutes=2)
    log.switch("claude-opus-4.6")
    turn("Fix it for every currency.", ("cat src/money.py", 5_000), ("pytest -q", 1_200), is_cold=True)
    log.idle(minutes=25)
    turn("Commit it.", ('git commit -am "Round each line once"', 80), is_cold=True)
    return log


def copilot_chat() -> CopilotChatLog:
    log = CopilotChatLog("copilot-chat", MONDAY_MORNING + timedelta(days=2))
    cached = 0
    for pause, prompts in ((0, (18_000, 21_500, 24_000)), (3, (24_600, 29_000)), (14, (29_800, 31_000))):
        log.idle(minutes=pause)
        log.prompt()
        cached = 0 if pause > 5 else cached
        for prompt in prompts:
            usd = (0.3 * cached + 3.75 * (prompt - cached) + 15 * 250) / 1e6
            log.call(prompt, cached, output=250, usd=usd)
            cached = prompt
    return log


def write_samples(folder: Path) -> None:
    cursor().write(folder / "cursor" / "usage-events.csv")
    copilot_cli().write(folder / "copilot" / "events.jsonl")
    copilot_chat().write(folder / "copilot" / "chat-debug-log.jsonl")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]) if sys.argv[1:] else SAMPLES)

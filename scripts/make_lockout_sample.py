"""Write the made-up lockout in sample_sessions/lockout/. Run it as `python -m scripts.make_lockout_sample [FOLDER]`.

Two Codex sessions and a subagent share one made-up plan, whose limits fill in step with the cost at list prices.
"""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from scripts.logwriter import Call, CodexLog
from scripts.make_samples import SAMPLES

LOCKOUT = SAMPLES / "lockout"
OPENS = datetime(2026, 8, 6, 10, tzinfo=UTC)
USD_PER_MILLION = {"input": 5, "read": 0.5, "output": 30}
USD_PER_PERCENT = {300: 0.06, 10_080: 0.40}
ELSEWHERE_USD = 0.54


class Account:
    """The plan's meters, which every thread reads after each of its requests."""

    def __init__(self) -> None:
        self.usd = 0.0

    def send(self, log: CodexLog, *calls: Call, grow: int, output: int, is_cold: bool = False) -> None:
        read, prompt = 0 if is_cold else log.cached, log.cached + grow
        counts = {"input": prompt - read, "read": read, "output": output}
        self.usd += sum(USD_PER_MILLION[kind] * count for kind, count in counts.items()) / 1e6
        log.limit(self.percent(300), OPENS + timedelta(hours=5))
        log.limit(self.percent(10_080), OPENS + timedelta(days=7), minutes=10_080, slot="secondary")
        log.reply(*calls, input=prompt, read=read, output=output, seconds=40)

    def percent(self, minutes: int) -> int:
        return min(100, int(self.usd / USD_PER_PERCENT[minutes]))


def read_file(number: int) -> Call:
    return Call("exec_command", {"cmd": f"cat src/part_{number}.py"}, f"# part {number}", seconds=80)


def write_lockout(folder: Path) -> None:
    account = Account()
    migration = CodexLog("lockout/migration", start=OPENS, branch="new-schema")
    migration.event("thread_name_updated", thread_name="Move orders to the new schema")
    migration.prompt("Move orders to the new schema.")
    for number in range(14):
        account.send(migration, read_file(number), grow=14_000, output=500)
    account.send(migration, grow=1_000, output=900)

    reviewer = migration.subagent("reviewer")
    reviewer.prompt("Review the migration.")
    for number in range(4):
        account.send(reviewer, read_file(number), grow=12_000, output=400)
    account.send(reviewer, grow=1_000, output=900)

    account.usd += ELSEWHERE_USD  # a task in the web app, which leaves no log here

    flaky = CodexLog("lockout/flaky", start=OPENS + timedelta(minutes=85), cwd="/home/dev/billing")
    flaky.event("thread_name_updated", thread_name="Find the flaky test")
    flaky.prompt("Find the flaky test.")
    for number in range(5):
        account.send(flaky, read_file(number), grow=15_000, output=400)
    wait = Call("write_stdin", {"session_id": 4711, "chars": ""}, "Process running with session ID 4711", seconds=50)
    for _ in range(22):
        account.send(flaky, wait, grow=200, output=60)
    account.send(flaky, grow=1_000, output=700)

    migration.now = OPENS + timedelta(minutes=170)
    migration.prompt("Now do the same for invoices.")
    account.send(migration, read_file(14), grow=1_000, output=500, is_cold=True)
    number = 15
    while account.percent(300) < 100:
        account.send(migration, read_file(number), grow=3_000, output=500)
        number += 1
    refusal = {"message": "You've hit your usage limit.", "codex_error_info": "usage_limit_exceeded"}
    migration.event("task_complete", error=refusal)

    for stem, log in {"migration": migration, "migration-reviewer": reviewer, "flaky-test": flaky}.items():
        log.save(folder, stem)


if __name__ == "__main__":
    write_lockout(Path(sys.argv[1]) if sys.argv[1:] else LOCKOUT)

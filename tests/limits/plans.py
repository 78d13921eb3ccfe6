"""Made-up sessions on a subscription, in which each request costs a round sum."""

import json
from datetime import UTC, datetime, timedelta

import sessionlens
from scripts.logwriter import ClaudeLog, CodexLog
from sessionlens import places


def at(clock, day=3):
    return datetime.fromisoformat(f"2026-08-{day:02}T{clock}").replace(tzinfo=UTC)


RESET = at("14:00")


def codex(start="09:00", day=3, **options):
    log = CodexLog(start=at(start, day), **options)
    log.prompt()
    return log


def spend(log, usd, percent=None, resets_at=RESET, **limit):
    """One request of a minute, and the reading that comes with it.

    GPT-5.5 charges $5 for a million input tokens and $30 for a million of output, so 1,000 and 1,500 are $0.05.
    The prompt is too short to be cached, so there is no miss.
    """
    if percent is not None:
        log.limit(percent, resets_at, **limit)
    twentieths = round(usd * 20)
    output = (twentieths * 10_000 - 1_000) // 6
    log.reply(input=twentieths * 10_000 - output * 6, read=0, output=output, seconds=60)


def climb(log, percents, usd=0.5, **limit):
    for percent in percents:
        spend(log, usd, percent, **limit)
    return log


def claude(start="09:00", day=3, requests=1, **options):
    """Each request is 20,000 output tokens of Opus 4.8 at $25 a million: $0.50."""
    log = ClaudeLog(start=at(start, day), **options)
    log.prompt()
    for _ in range(requests):
        log.reply(output=20_000, seconds=60)
    return log


def record(log, percent, kind="five_hour", resets_at=RESET):
    """Append what the status line would, just after the log's latest reply."""
    quota = {"rateLimitType": kind, "resetsAt": int(resets_at.timestamp()), "usedPercent": percent}
    timestamp = f"{log.now + timedelta(milliseconds=300):%Y-%m-%dT%H:%M:%SZ}"
    line = {"type": "limit-reading", "sessionId": log.session_id, "timestamp": timestamp, "quotaLimits": quota}
    places.readings_file().parent.mkdir(parents=True, exist_ok=True)
    with places.readings_file().open("a", encoding="utf-8") as file:
        file.write(json.dumps(line) + "\n")


def load(folder, *logs, **options):
    for log in logs:
        log.save(folder)
    return sessionlens.load(folder, **options)


def points(logs, by, window=1):
    """A window's parts in points of the limit, by name, or by kind where they have none."""
    return {row["name"] or row["kind"]: row["used_percent"] for row in logs.limit_parts(by, window).to_dicts()}


def words(run):
    return " ".join(run.out.split())

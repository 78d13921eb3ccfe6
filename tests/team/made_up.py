"""Short ways to a team's logs and exports.

A million tokens of Opus 4.8 cost $5 in, $25 out, $0.50 read and $6.25 written.
"""

from datetime import UTC, datetime

import sessionlens
from scripts.logwriter import ClaudeLog
from sessionlens.analysis.team.export import export_of
from sessionlens.ledger.export import encode_export

WEEK = "2026-W33"
"""From Monday 10 to Sunday 16 August."""
BEFORE, DURING = "2026-08-04T09:00Z", "2026-08-11T09:00Z"
NEXT_MONDAY = datetime(2026, 8, 17, 6, tzinfo=UTC)


def session(start, *, opening=40_000, replies=1, miss=False, output=0, **options):
    """It writes `opening` tokens, then reads them `replies` times. By default: $0.25 + $0.02."""
    log = ClaudeLog(start=start, **options)
    log.prompt()
    log.reply(write=opening, output=output)
    for _ in range(replies):
        log.reply(output=output)
    if miss:
        log.idle(minutes=10)
        log.prompt()
        log.reply(read=0, write=opening, output=output)
    return log


def saved(folder, *logs):
    for log in logs:
        log.save(folder)
    return folder


def exported(logs_folder, path, person, now=NEXT_MONDAY, machine=None, **selection):
    """An export as it would have been written at some past moment."""
    export = export_of(sessionlens.load(logs_folder, **selection).bill, person, machine, now)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_export(export.frames, export.about))
    return path

"""Made-up sessions that each show one habit."""

from scripts.logwriter import ClaudeLog


def opened(write=80_000, **options):
    """A 20k prefix, and then a conversation."""
    log = ClaudeLog(**options)
    log.prompt()
    log.reply(write=20_000)
    log.prompt()
    log.reply(write=write)
    return log


def carry(log, requests):
    """Short turns, each of which reads the whole context."""
    for _ in range(requests):
        log.prompt()
        log.reply(write=110)
    return log


def miss(log, **options):
    log.prompt()
    log.reply(read=0, write=log.cached, **options)
    return log


def pausing(**options):
    """100k tokens expire three times, after ten minutes each."""
    log = opened(**options)
    for _ in range(3):
        log.idle(minutes=10)
        miss(log)
    return log

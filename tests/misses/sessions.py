"""Sessions that are about to miss the cache.

Unless a test says otherwise, the session is on Opus 4.8 and has 100,000 tokens cached, of which the tools and the
system prompt are the first 20,000.
"""

from scripts.logwriter import Call, ClaudeLog, CodexLog

PREFIX = 20_000


def warm(**options):
    log = ClaudeLog(**options)
    log.prompt()
    log.reply(Call("Read"), read=PREFIX, write=1_000)
    log.reply(write=79_000)
    return log


def warm_codex(**options):
    log = CodexLog(**options)
    log.prompt()
    log.reply(Call("exec_command"), input=20_000)
    log.reply(input=100_000)
    return log


def go_on(log, read=0, **reply):
    """Another turn of 101,000 tokens, which reads only some of them."""
    log.prompt()
    if isinstance(log, CodexLog):
        log.reply(input=101_000, read=read, **reply)
    else:
        log.reply(read=read, write=101_000 - read, **reply)
    return log


def assert_blamed(miss, cause, confidence, *evidence):
    assert (miss["cause"], miss["confidence"]) == (cause, confidence), miss["evidence"]
    for fragment in evidence:
        assert fragment in miss["evidence"]

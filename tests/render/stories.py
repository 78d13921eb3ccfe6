"""Made-up logs for the tests of figures, pages and the Python API."""

from scripts.logwriter import Call, ClaudeLog

HOSTILE = "<img src=x onerror=alert(1)><a href=x>y"
SCRIPT_END = "</script><script>alert(1)</script>"


def expiry(name="expiry", **options):
    """Three requests to Opus 4.8, which costs $0.50 a million to read, $6.25 to write and $25 for output.

    1. 100,000 written and 100 out:                    0.625 + 0.0025         = $0.6275
    2. 100,000 read, 2,000 written and 100 out:        0.05 + 0.0125 + 0.0025 = $0.065
    3. after 10 minutes, 103,000 written and 100 out:  0.64375 + 0.0025       = $0.64625

    That is $1.33875. The third lost 102,000 tokens, which cost 102,000 × (6.25 − 0.50) / 1,000,000 = $0.5865 extra.
    """
    log = ClaudeLog(name, **options)
    log.prompt()
    log.reply(Call("Read", {"file_path": f"{log.cwd}/cart.py"}, result=4_000), write=100_000)
    log.reply(write=2_000)
    log.idle(minutes=10)
    log.prompt()
    log.reply(read=0, write=103_000)
    return log


def single(name="single", **options):
    log = ClaudeLog(name, **options)
    log.prompt()
    log.reply(write=8_000)
    return log


def long(requests, miss_every):
    log = ClaudeLog("long")
    log.prompt()
    log.reply(write=50_000)
    for number in range(2, requests + 1):
        if number % miss_every:
            log.reply(write=100)
        else:
            log.idle(minutes=6)
            log.prompt()
            log.reply(read=0, write=log.cached + 100)
    return log


def hostile():
    """Markup in a project, branch, title, tool, file, subagent type and model."""
    log = expiry("hostile", cwd=f"/home/dev/{HOSTILE}", branch=SCRIPT_END)
    log.title(SCRIPT_END)
    log.reply(Call(HOSTILE, {"file_path": f"/home/dev/{HOSTILE}.py"}, result=90_000), write=100)
    subagent = log.subagent(SCRIPT_END)
    subagent.prompt()
    subagent.reply(write=5_000)
    log.model = HOSTILE
    log.prompt()
    log.reply(read=0, write=150_000)
    return log

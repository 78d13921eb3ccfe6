"""Write made-up logs in the real formats of Claude Code and Codex, for tests and samples.

    log = ClaudeLog()
    log.prompt()
    log.reply(Call("Read", {"file_path": "/home/dev/shop/cart.py"}, result=8_000), write=90_000)
    log.reply(write=2_000)  # reads whatever the last request left cached
    log.idle(minutes=7)
    log.prompt()
    log.reply(read=0, write=93_000)  # a miss
    path = log.save(folder)

Wherever text is asked for, a number stands for that many bytes of filler. `log.lines` holds the records as plain
dicts, for shapes that no method writes.
"""

from scripts.logwriter.base import Call
from scripts.logwriter.claude import ClaudeLog, claude_usage
from scripts.logwriter.codex import CodexLog, codex_usage

__all__ = ["Call", "ClaudeLog", "CodexLog", "claude_usage", "codex_usage"]

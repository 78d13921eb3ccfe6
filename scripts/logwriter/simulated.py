"""Logs whose token counts follow from their content and from a simulated prompt cache.

Write the conversation and its pauses; hits and misses then happen by themselves.
"""

import itertools
import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from scripts.logwriter.base import Call, Record, Text, compact_json, digest, text_of
from scripts.logwriter.claude import ClaudeLog, claude_usage
from scripts.logwriter.codex import CodexLog

Block = tuple[str, int]
"""A part of a prompt: something that identifies its content, and its size in bytes."""

# Real text takes three or four bytes a token. Two keep the files small.
BYTES_PER_TOKEN = 2.0
OLDER_TOKENIZER = ("claude-sonnet-4", "claude-haiku-4", "claude-opus-4-5", "claude-opus-4-6")
LOOKBACK_BLOCKS = 20
LIFETIMES = {"5m": timedelta(minutes=5), "1h": timedelta(hours=1)}


def tokens(size: int, model: str) -> int:
    return math.ceil(size / BYTES_PER_TOKEN / (1.3 if model.startswith(OLDER_TOKENIZER) else 1))


def reply_size(calls: Sequence[Call], *texts: Text | None) -> int:
    return sum(len(compact_json(call.input)) + 40 for call in calls) + sum(len(text_of(text or 0)) for text in texts)


def writing_seconds(output_tokens: int) -> float:
    return 2 + output_tokens / 60


class PromptCache:
    """Each model's exact prefixes, stored at two breakpoints: after the fixed prefix and at the end of the prompt."""

    def __init__(self) -> None:
        self._expiry: dict[str, datetime] = {}

    def send(
        self, model: str, prefix: Sequence[Block], messages: Sequence[Block], now: datetime, lifetime: timedelta
    ) -> tuple[int, int]:
        """The tokens that a request reads and writes. It also renews what it reads."""
        blocks = [*prefix, *messages]
        keys = list(itertools.accumulate(blocks, lambda key, block: digest([key, block]), initial=model))
        totals = list(itertools.accumulate((tokens(size, model) for _, size in blocks), initial=0))
        breakpoints = (len(prefix), len(blocks))
        reachable = {at for end in breakpoints for at in range(max(end - LOOKBACK_BLOCKS, 0), end + 1)}
        hit = max((at for at in reachable if self._expiry.get(keys[at], now) > now), default=0)
        for at in (hit, *breakpoints):
            self._expiry[keys[at]] = now + lifetime
        return totals[hit], totals[-1] - totals[hit]


class SimulatedClaudeLog(ClaudeLog):
    """A transcript whose `reply` and `compact` work out their own counts. Sessions may share one `cache`."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.cache = PromptCache()
        self.context: list[Block] = []
        self.usages: list[tuple[str, Record]] = []
        """The model and usage of each request so far."""

    def line(self, kind: str, **fields: Any) -> Record:
        record = super().line(kind, **fields)
        if content := fields.get("attachment") or fields.get("message", {}).get("content"):
            self.context.append((record["uuid"], len(compact_json(content))))
        return record

    def reply(self, *calls: Call, **options: Any) -> str:
        output = tokens(reply_size(calls, options.get("text"), options.get("thinking")), self.model) + 5
        options.setdefault("seconds", writing_seconds(output))
        return super().reply(*calls, **(self._send(self.context, output) | options))

    def compact(self, summary: Text = "A summary.", *, trigger: str = "manual", usage: Record | None = None) -> None:
        counts = self._send(self.context, tokens(len(text_of(summary)), self.model))
        self.context = []
        logged = claude_usage(**counts, ttl=self.ttl) if self.records else None
        super().compact(summary, trigger=trigger, usage=usage or logged)

    def _send(self, messages: Sequence[Block], output: int) -> dict[str, Any]:
        definitions = [*self.tools.items(), ("system", self.system)]
        prefix = [(digest([name, text]), len(text_of(text))) for name, text in definitions]
        # A change of effort keeps the tools and the system prompt, and loses the messages.
        conversation = [(f"effort {self.effort}", 0), *messages]
        read, write = self.cache.send(self.model, prefix, conversation, self.now, LIFETIMES[self.ttl])
        counts = {"input": 3, "read": read, "write": write, "output": output}
        self.usages.append((self.model, claude_usage(**counts, ttl=self.ttl)))
        return counts


class SimulatedCodexLog(CodexLog):
    """A rollout whose `reply` works out its own counts, as from GPT-5.6 on: reasoning is kept, and for half an hour."""

    LIFETIME = timedelta(minutes=30)
    TOOLS: Block = ("tools", 9_000)
    READ_STEP = 128

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.cache = PromptCache()
        self.context: list[Block] = []

    def item(self, kind: str, **fields: Any) -> None:
        super().item(kind, **fields)
        self.context.append((f"{self.thread_id}/{len(self.lines)}", len(compact_json(fields))))

    def reply(self, *calls: Call, **options: Any) -> str:
        instructions = self.meta["base_instructions"]["text"]
        prefix = [(f"effort {self.effort}", 0), self.TOOLS, (digest(instructions), len(instructions))]
        read, write = self.cache.send(self.model, prefix, self.context, self.now, self.LIFETIME)
        reasoning = options.get("reasoning", 0)
        if reasoning:
            self.context.append((self.new_id(), int(reasoning * BYTES_PER_TOKEN)))
        output = tokens(reply_size(calls, options.get("text")), self.model) + reasoning + 5
        counts: Record = {"input": read + write, "read": read - read % self.READ_STEP, "output": output}
        options.setdefault("seconds", writing_seconds(output))
        return super().reply(*calls, **(counts | options))

    def compact(self, summary: Text = "A summary.", *, usage: Record | None = None) -> None:
        super().compact(summary, usage=usage)
        self.context = [(self.new_id(), len(text_of(summary)))]

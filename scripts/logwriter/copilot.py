"""Made-up logs of GitHub Copilot: the CLI's events, and Chat's debug log in VS Code."""

from datetime import datetime

from scripts.logwriter.base import MONDAY_MORNING, Log, Record, text_of

_CALL_SECONDS = 4
_NANO_CREDITS_PER_USD = 1e11


class CopilotLog(Log):
    """A session's `events.jsonl`."""

    def __init__(
        self,
        name: str | None = None,
        start: datetime | str = MONDAY_MORNING,
        cwd: str = "/home/dev/shop",
        version: str = "1.0.102",
    ) -> None:
        super().__init__(name, start)
        self.session_id, self.model = self.new_uuid(), "claude-sonnet-4.6"
        self._initiator = "user"
        place = {"cwd": cwd, "branch": "main"}
        self.event(
            "session.start", sessionId=self.session_id, producer="copilot-agent", copilotVersion=version, context=place
        )

    def event(self, kind: str, **data: object) -> None:
        self.raw({"type": kind, "data": data, "id": self.new_uuid(), "timestamp": self.timestamp, "parentId": None})

    def prompt(self, text: str = "Go on.") -> None:
        self.event("user.message", content=text)
        self._initiator = "user"

    def switch(self, model: str) -> None:
        self.event("session.model_change", source="model_command", previousModel=self.model, newModel=model)
        self.model = model

    def call(
        self, read: int, written: int, output: int = 100, command: str | None = None, result: int = 20, **more: object
    ) -> None:
        """A call with three uncached tokens, and the command that it runs. `more` goes into its usage."""
        self.idle(seconds=_CALL_SECONDS + 1)
        usage: Record = {
            "model": self.model,
            "inputTokens": 3 + read + written,
            "outputTokens": output,
            "cacheReadTokens": read,
            "cacheWriteTokens": written,
            "duration": 1000 * _CALL_SECONDS,
            "initiator": self._initiator,
            "accounting": {"sourceSessionId": self.session_id},
        }
        self.event("session.usage_record", usage=usage | more)
        self._initiator = "agent"
        if command is None:
            self.event("assistant.message", content="Done.")
            return
        call_id = self.new_id("toolu_")
        asked = {"toolCallId": call_id, "name": "bash", "arguments": {"command": command}}
        self.event("assistant.message", content="", toolRequests=[asked])
        self.event("tool.execution_complete", toolCallId=call_id, success=True, result={"content": text_of(result)})

    def fork(self) -> "CopilotLog":
        """A new session that starts with a copy of these events."""
        fork = CopilotLog(start=self.now)
        fork.lines, fork.model = list(self.lines), self.model
        fork.event("session.resume")
        return fork


class CopilotChatLog(Log):
    """A chat's `main.jsonl`, or a subagent's log."""

    def __init__(self, name: str | None = None, start: datetime | str = MONDAY_MORNING) -> None:
        super().__init__(name, start)
        self.session_id, self.model = self.new_uuid(), "claude-sonnet-4.6"
        self._turn: str | None = None

    def prompt(self) -> None:
        self._turn = self.new_id(length=16)

    def call(
        self, prompt: int, cached: int | None, output: int = 100, usd: float | None = None, **more: object
    ) -> None:
        counts = {"inputTokens": prompt, "outputTokens": output, "cachedTokens": cached}
        attributes = {"model": self.model, **counts, "copilotUsageNanoAiu": usd and round(usd * _NANO_CREDITS_PER_USD)}
        self.raw(
            {
                "ts": round(self.now.timestamp() * 1000),
                "dur": 1000 * _CALL_SECONDS,
                "sid": self.session_id,
                "type": "llm_request",
                "name": f"chat:{self.model}",
                "spanId": self.new_id(length=16),
                "parentSpanId": self._turn,
                "status": "ok",
                "attrs": {name: value for name, value in (attributes | more).items() if value is not None},
            }
        )
        self.idle(seconds=_CALL_SECONDS + 1)

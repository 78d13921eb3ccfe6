"""A Claude Code transcript."""

import copy
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal, Self

from scripts.logwriter.base import MONDAY_MORNING, Call, Log, Record, Text, compact_json, digest, text_of

Lifetime = Literal["5m", "1h"]


def claude_usage(input: int = 0, read: int = 0, write: int = 0, output: int = 0, ttl: Lifetime = "5m") -> Record:
    """The API's `usage` object."""
    return {
        "input_tokens": input,
        "cache_creation_input_tokens": write,
        "cache_read_input_tokens": read,
        "output_tokens": output,
        "cache_creation": {
            "ephemeral_5m_input_tokens": write if ttl == "5m" else 0,
            "ephemeral_1h_input_tokens": write if ttl == "1h" else 0,
        },
    }


class ClaudeLog(Log):
    """One thread. Assign to `model`, `effort`, `version`, `ttl`, `cwd`, `branch`, `tools` or `system` to change it.

    With `records`, each request is logged with its `tools`, `system` and `params`, as current clients do.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        start: datetime | str = MONDAY_MORNING,
        model: str = "claude-opus-4-8",
        effort: str | None = None,
        ttl: Lifetime = "5m",
        cwd: str = "/home/dev/shop",
        branch: str = "main",
        version: str | None = None,
        records: bool = False,
    ) -> None:
        super().__init__(name, start)
        self.session_id = self.new_uuid()
        self.model, self.effort, self.ttl, self.cwd, self.branch = model, effort, ttl, cwd, branch
        self.version = version or ("2.1.358" if records else "2.1.220")
        self.records = records
        self.tools: dict[str, Text] = {"Bash": 2_000, "Edit": 1_000, "Read": 1_000}
        """Each tool's description, by its name."""
        self.system: Text = 4_000
        self.params: Record = {}
        """Further settings of a logged request, such as `thinking` and `betas`."""
        self.cached = 0
        """What the last request left cached, which the next one reads unless told otherwise."""
        self.messages: list[str] = []
        """A hash of each message in the context."""
        self.last_uuid: str | None = None
        self.agent_id: str | None = None
        self.agent_meta: Record = {}
        self.subagents: list[Self] = []
        self._side_calls: list[Record | bytes] = []
        self._open_call: str | None = None
        self._shapes: set[str] = set()
        self._last_request: tuple[str, list[str]] | None = None

    def line(self, kind: str, **fields: Any) -> Record:
        """Add a line of the conversation, as a child of the last one."""
        record = {
            "parentUuid": self.last_uuid,
            "isSidechain": self.agent_id is not None,
            **({"agentId": self.agent_id} if self.agent_id else {}),
            "type": kind,
            "uuid": self.new_uuid(),
            "timestamp": self.timestamp,
            "cwd": self.cwd,
            "sessionId": self.session_id,
            "version": self.version,
            "gitBranch": self.branch,
            **fields,
        }
        self.last_uuid = record["uuid"]
        self.raw(record)
        return record

    def state(self, kind: str, **fields: Any) -> None:
        """Add a line that stands outside the conversation, such as `permission-mode` or `pr-link`."""
        self.raw({"type": kind, **fields, "sessionId": self.session_id})

    def prompt(self, text: Text = "Carry on.", **fields: Any) -> None:
        self._user(text_of(text), **fields)

    def reply(
        self,
        *calls: Call,
        write: int = 0,
        read: int | None = None,
        input: int = 0,
        output: int = 100,
        text: Text | None = None,
        thinking: Text | None = None,
        seconds: float = 5,
        label: str | None = None,
        usage: Record | None = None,
        message: Record | None = None,
        **fields: Any,
    ) -> str:
        """Make one request, log its reply (a line for each block) and its calls' results, and return its id.

        `label` is the API's reason for a miss. `usage`, `message` and `fields` override what is logged at each level.
        """
        read = self.cached if read is None else read
        self.cached = read + write
        blocks = self._blocks(calls, text, thinking)
        reply = {
            "model": self.model,
            "id": self.new_id("msg_01"),
            "type": "message",
            "role": "assistant",
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": claude_usage(input, read, write, output, self.ttl) | (usage or {}),
            **({"diagnostics": {"cache_miss_reason": {"type": label}}} if label else {}),
            **(message or {}),
        }
        shared = {"requestId": self.new_id("req_01"), **({"effort": self.effort} if self.effort else {})}
        if self.records:
            shared |= {"requestRef": self._record_request(), "promptCacheRequested": self.ttl}
        self.idle(seconds=seconds)
        for block in blocks:
            self.line("assistant", message=copy.deepcopy(reply) | {"content": [block]}, **(shared | fields))
        self.messages.append(digest(blocks))
        for call, block in zip(calls, blocks[len(blocks) - len(calls) :], strict=True):
            self._open_call = block["id"]
            if call.result is not None:
                self.idle(seconds=call.seconds)
                self.result(call.result)
        return str(reply["id"])

    def result(self, text: Text, **fields: Any) -> None:
        """Answer the latest tool call."""
        self._user([{"tool_use_id": self._open_call, "type": "tool_result", "content": text_of(text)}], **fields)

    def command(self, name: str, args: str = "", output: str = "") -> None:
        """Run a slash command, such as `command("model", "sonnet", "Set model to Sonnet 4.6")`."""
        self._user(
            f"<command-name>/{name}</command-name>\n<command-message>{name}</command-message>\n"
            f"<command-args>{args}</command-args>"
        )
        self._user(f"<local-command-stdout>{output}</local-command-stdout>")

    def attachment(self, kind: str, **fields: Any) -> None:
        self.line("attachment", attachment={"type": kind, **fields})

    def instructions(self, text: Text) -> None:
        """Load the project's CLAUDE.md."""
        file = {"path": f"{self.cwd}/CLAUDE.md", "type": "Project", "content": text_of(text)}
        self.attachment("instructions", files=[file])

    def compact(self, summary: Text = "A summary.", *, trigger: str = "manual", usage: Record | None = None) -> None:
        """Replace the history with a summary. With `usage`, the call that wrote the summary is logged too."""
        if usage:
            self._log_summary_call(usage)
        self.line(
            "system",
            parentUuid=None,
            logicalParentUuid=self.last_uuid,
            subtype="compact_boundary",
            content="Conversation compacted",
            compactMetadata={"trigger": trigger, "preTokens": self.cached},
        )
        self.messages, self.cached, self._last_request, self._shapes = [], 0, None, set()
        self._user(text_of(summary), isCompactSummary=True)

    def synthetic(self, text: str = "No response requested.", **fields: Any) -> None:
        """Log a reply that the client made up itself, with no API call."""
        message = {"id": self.new_uuid(), "model": "<synthetic>", "role": "assistant", "stop_reason": "stop_sequence"}
        content = [{"type": "text", "text": text}]
        self.line("assistant", message=message | {"usage": claude_usage(), "content": content}, **fields)

    def rejection(self, resets_in: timedelta | None = None, limit: str = "five_hour") -> None:
        """Log a request refused by a subscription's limit. Only newer clients say when it resets."""
        fields: Record = {"error": "rate_limit", "isApiErrorMessage": True, "apiErrorStatus": 429}
        if resets_in is not None:
            resets_at = int((self.now + resets_in).timestamp())
            quota = {"status": "rejected", "resetsAt": resets_at, "rateLimitType": limit, "isUsingOverage": False}
            fields["quotaLimits"] = quota
        self.synthetic("You've hit your limit.", **fields)

    def restart(self, version: str | None = None) -> None:
        """Leave the client and resume the session, perhaps in another version."""
        self.command("exit", output="Goodbye!")
        self.version = version or self.version
        self._last_request = None
        self.synthetic()

    def title(self, title: str) -> None:
        self.state("ai-title", aiTitle=title)

    def cost_state(self, usd_by_model: dict[str, float]) -> None:
        """Log the client's own running total."""
        models = {model: {"costUSD": usd} for model, usd in usd_by_model.items()}
        total = round(sum(usd_by_model.values()), 6)
        self.state("cost-state", totalCostUSD=total, modelUsage=models, hasUnknownModelCost=False)

    def subagent(self, agent_type: str = "general-purpose", *, model: str | None = None) -> Self:
        """Start a subagent now, for the latest tool call. It has its own clock and is saved with this log."""
        child = self._relative(f"{self.name}/agent-{len(self.subagents)}")
        child.session_id, child.model, child.ttl = self.session_id, model or self.model, "5m"
        child.agent_id = self.new_id("a", 16)
        child.agent_meta = {"agentType": agent_type, "description": "A side task", "toolUseId": self._open_call}
        self.subagents.append(child)
        return child

    def fork(self, name: str | None = None, *, marked: bool = True) -> Self:
        """Copy the conversation into a new session. Older clients leave the copied replies unmarked."""
        fork = self._relative(name)
        fork.cached, fork.last_uuid, fork.messages = self.cached, self.last_uuid, list(self.messages)
        for line in copy.deepcopy(self.lines):
            if isinstance(line, dict) and "uuid" in line:
                mark = {"requestSessionId": self.session_id} if marked and line["type"] == "assistant" else {}
                fork.raw(line | {"sessionId": fork.session_id} | mark)
        return fork

    def save(self, folder: Path, stem: str | None = None) -> Path:
        """Write the transcript, named after its session unless given a stem, and its subagents beside it."""
        stem = stem or self.session_id
        beside = folder / stem / "subagents"
        for child in self.subagents:
            path = child.save(beside, f"agent-{child.agent_id}")
            path.with_suffix(".meta.json").write_bytes(compact_json(child.agent_meta).encode())
        if self._side_calls:
            calls = Log(self.name, self.now)
            calls.lines = self._side_calls
            calls.write(beside / "model-calls" / "calls.jsonl.record")
        return self.write(folder / f"{stem}.jsonl")

    def _relative(self, name: str | None) -> Self:
        settings = ("model", "effort", "ttl", "cwd", "branch", "version", "records")
        log = type(self)(name, start=self.now, **{setting: getattr(self, setting) for setting in settings})
        log.tools, log.system = dict(self.tools), self.system
        return log

    def _user(self, content: str | list[Record], **fields: Any) -> None:
        record = self.line("user", message={"role": "user", "content": content}, **fields)
        self.messages.append(digest(record["uuid"]))

    def _blocks(self, calls: Sequence[Call], text: Text | None, thinking: Text | None) -> list[Record]:
        blocks: list[Record] = []
        if thinking is not None:
            blocks.append({"type": "thinking", "thinking": text_of(thinking), "signature": self.new_id()})
        if text is not None or not calls:
            blocks.append({"type": "text", "text": text_of(text or "Done.")})
        uses = [{"type": "tool_use", "id": self.new_id("toolu_01"), "name": c.tool, "input": c.input} for c in calls]
        return blocks + uses

    def _record_request(self) -> str:
        tools = [{"name": name, "description": text_of(text), "input_schema": {}} for name, text in self.tools.items()]
        shape = {"system": [{"type": "text", "text": text_of(self.system)}], "tools": tools}
        when = {"shapeHash": digest(shape), "timestamp": self.timestamp, "version": self.version}
        if when["shapeHash"] not in self._shapes:
            self._shapes.add(when["shapeHash"])
            self.state("api-request-shape", **when, shape=shape)
        base, sent = self._last_request or (None, [])
        keep = 0
        while keep < min(len(sent), len(self.messages)) and sent[keep] == self.messages[keep]:
            keep += 1
        request_id = self.new_uuid()
        effort = {"output_config": {"effort": self.effort}} if self.effort else {}
        self.state(
            "api-request",
            id=request_id,
            **when,
            querySource=f"agent:builtin:{self.agent_meta['agentType']}" if self.agent_id else "repl_main_thread",
            params={"model": self.model, **effort, **self.params},
            **({"base": base} if base else {}),
            keep=keep,
            tail=self.messages[keep:],
        )
        self._last_request = (request_id, list(self.messages))
        return request_id

    def _log_summary_call(self, usage: Record) -> None:
        calls = self._relative(f"{self.name}/summary-{len(self._side_calls)}")
        calls.session_id, calls.agent_id = self.session_id, "model-calls"
        calls.attachment("model_call", source="compact", sent={"model": self.model})
        calls.idle(seconds=40)
        calls.attachment("model_call", source="compact", came={"requestId": self.new_id("req_01"), "usage": usage})
        self._side_calls += calls.lines
        self.now = calls.now

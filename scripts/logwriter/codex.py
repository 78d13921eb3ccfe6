"""A Codex rollout."""

import copy
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from scripts.logwriter.base import MONDAY_MORNING, Call, Log, Record, Text, compact_json, text_of


def codex_usage(input: int = 0, read: int = 0, output: int = 0, reasoning: int = 0, write: int | None = None) -> Record:
    """A usage object. As at OpenAI, `input` includes `read` and `write`, and `output` includes `reasoning`."""
    return {
        "input_tokens": input,
        "cached_input_tokens": read,
        **({} if write is None else {"cache_write_input_tokens": write}),
        "output_tokens": output,
        "reasoning_output_tokens": reasoning,
        "total_tokens": input + output,
    }


class CodexLog(Log):
    """One thread. Assign to `model` or `effort` to change it from the next prompt on.

    With `records`, each response also gets a usage record, as in current clients. `meta` adds to the first line.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        start: datetime | str = MONDAY_MORNING,
        model: str = "gpt-5.5",
        effort: str | None = "medium",
        cwd: str = "/home/dev/shop",
        branch: str = "main",
        version: str | None = None,
        records: bool = False,
        instructions: Text = "You are a coding agent.",
        **meta: Any,
    ) -> None:
        super().__init__(name, start)
        self.thread_id = self.new_uuid()
        self.session_id = meta.get("session_id", self.thread_id)
        self.model, self.effort, self.cwd, self.branch, self.records = model, effort, cwd, branch, records
        self.version = version or ("0.177.4" if records else "0.144.6")
        self.cached = 0
        """The last request's input, which the next one reads unless told otherwise."""
        self.total = codex_usage()
        self.rate_limits: Record | None = None
        self._file_name = f"rollout-{self.now:%Y-%m-%dT%H-%M-%S}-{self.thread_id}"
        self._turn_id = self.new_uuid()
        self._open_call: str | None = None
        self.meta: Record = {
            "session_id": self.session_id,
            "id": self.thread_id,
            "timestamp": self.timestamp,
            "cwd": cwd,
            "originator": "codex_cli_rs",
            "cli_version": self.version,
            "source": "cli",
            "model_provider": "openai",
            "base_instructions": {"text": text_of(instructions)},
            "git": {"branch": branch},
            **meta,
        }
        self.line("session_meta", self.meta)

    def line(self, kind: str, payload: Record) -> None:
        self.raw({"timestamp": self.timestamp, "type": kind, "payload": payload})

    def event(self, kind: str, **fields: Any) -> None:
        self.line("event_msg", {"type": kind, **fields})

    def item(self, kind: str, **fields: Any) -> None:
        self.line("response_item", {"type": kind, **fields})

    def message(self, role: str, text: Text) -> None:
        kind = "output_text" if role == "assistant" else "input_text"
        self.item("message", role=role, content=[{"type": kind, "text": text_of(text)}])

    def prompt(self, text: Text = "Carry on.") -> None:
        self._turn_id = self.new_uuid()
        self.event("task_started", turn_id=self._turn_id)
        context = {"turn_id": self._turn_id, "cwd": self.cwd, "model": self.model, "effort": self.effort}
        self.line("turn_context", context)
        self.message("user", text)

    def reply(
        self,
        *calls: Call,
        input: int = 0,
        read: int | None = None,
        write: int | None = None,
        output: int = 100,
        reasoning: int = 0,
        text: Text | None = None,
        seconds: float = 5,
    ) -> str:
        """Make one request, whose whole prompt is `input`. Returns the response's id, which only records show."""
        usage = codex_usage(input, min(self.cached, input) if read is None else read, output, reasoning, write)
        self.cached = input
        self.idle(seconds=seconds)
        if reasoning:
            self.item("reasoning", summary=[], encrypted_content=self.new_id(length=64))
        if text is not None or not calls:
            self.message("assistant", text or "Done.")
        call_ids = [self.new_id("call_") for _ in calls]
        for call, call_id in zip(calls, call_ids, strict=True):
            self.item("function_call", name=call.tool, arguments=compact_json(call.input), call_id=call_id)
        response_id = self.usage_record(usage) if self.records else self.new_id("resp_", 32)
        for call, call_id in zip(calls, call_ids, strict=True):
            self._open_call = call_id
            if call.result is not None:
                self.idle(seconds=call.seconds)
                self.result(call.result)
        self.total = {key: self.total.get(key, 0) + count for key, count in usage.items()}
        self.token_count(usage)
        if not calls:
            self.event("task_complete", turn_id=self._turn_id)
        return response_id

    def result(self, text: Text) -> None:
        """Answer the latest tool call."""
        self.item("function_call_output", call_id=self._open_call, output=text_of(text))

    def poll(self, **counts: Any) -> str:
        """Make a request that only asks whether a command has finished."""
        waiting = {"session_id": 4711, "chars": "", "yield_time_ms": 30_000}
        return self.reply(Call("write_stdin", waiting, "Process running with session ID 4711", seconds=30), **counts)

    def usage_record(self, usage: Record) -> str:
        response_id = self.new_id("resp_", 32)
        ids = {"thread_id": self.thread_id, "turn_id": self._turn_id, "session_id": self.session_id}
        self.line("token_usage_record", ids | {"response_id": response_id, "model": self.model, "usage": usage})
        return response_id

    def token_count(self, last: Record | None) -> None:
        """Log a count beside the running total as it stands; with no count, only the limits."""
        info = last and {"total_token_usage": self.total, "last_token_usage": last, "model_context_window": 258_400}
        self.event("token_count", info=info, rate_limits=self.rate_limits)

    def limit(
        self,
        percent: float,
        resets_at: datetime,
        *,
        minutes: int = 300,
        slot: str = "primary",
        limit_id: str = "codex",
        plan: str = "plus",
    ) -> None:
        """Set the reading that later counts carry. The weekly window is usually `minutes=10_080, slot="secondary"`."""
        window = {"used_percent": float(percent), "window_minutes": minutes, "resets_at": int(resets_at.timestamp())}
        self.rate_limits = (self.rate_limits or {}) | {"limit_id": limit_id, slot: window, "plan_type": plan}

    def tier(self, tier: str) -> None:
        """Ask for a service tier, such as `priority`."""
        settings = {"model": self.model, "reasoning_effort": self.effort, "service_tier": tier}
        self.event("thread_settings_applied", thread_settings=settings)

    def compact(self, summary: Text = "A summary.", *, usage: Record | None = None) -> None:
        """Replace the history with a summary. With `usage`, it is a remote compaction, which only a record shows."""
        payload: Record = {"message": text_of(summary), "replacement_history": []}
        if usage:
            response_id = self.usage_record(usage)
            copied = {"response_id": response_id, "usage": usage}
            payload |= {"compaction_response_id": response_id, "latest_token_usage_record": copied}
        self.line("compacted", payload)
        self.cached = 0

    def fork(self, name: str | None = None) -> Self:
        """A new thread that opens with a replay of this one, stamped with the time of the fork."""
        fork = self._relative(name, forked_from_id=self.thread_id)
        fork.replay(self)
        return fork

    def subagent(self, role: str = "worker") -> Self:
        """A thread spawned by this one, with no history. Save it like any other log."""
        spawn = {"parent_thread_id": self.thread_id, "depth": 1, "agent_role": role}
        name = self.new_id(f"{self.name}/")
        return self._relative(name, session_id=self.session_id, source={"subagent": {"thread_spawn": spawn}})

    def replay(self, parent: Self, *, keep_times: bool = False) -> None:
        """Copy a parent's lines, a millisecond apart unless they keep their times, and carry on from its total."""
        for line in copy.deepcopy(parent.lines):
            if isinstance(line, dict) and line["type"] != "token_usage_record":
                self.idle(milliseconds=1)
                self.raw(line if keep_times else line | {"timestamp": self.timestamp})
        self.total, self.cached = parent.total, parent.cached

    def save(self, folder: Path, stem: str | None = None) -> Path:
        """Write the rollout, under the client's name for it unless given a stem."""
        return self.write(folder / f"{stem or self._file_name}.jsonl")

    def _relative(self, name: str | None, **meta: Any) -> Self:
        settings = ("model", "effort", "cwd", "branch", "version", "records")
        return type(self)(name, start=self.now, **{setting: getattr(self, setting) for setting in settings}, **meta)

"""What the CLI's events add to a thread's context, as sizes."""

import msgspec

from sessionlens.model import Item
from sessionlens.sources.copilot.records import Data, ToolRequest
from sessionlens.sources.tool_calls import ToolCall, call_digest

_EDITING_TOOLS = ("edit", "create", "apply_patch")


class _Arguments(msgspec.Struct):
    command: str | None = None
    path: str | None = None


_decode_arguments = msgspec.json.Decoder(_Arguments).decode


class Content:
    """One thread's items that no request has carried yet."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._calls: dict[str | None, ToolCall] = {}
        self._has_system_prompt = False

    def add(self, kind: str, data: Data) -> None:
        if kind == "user.message":
            self._items.append(Item("", "prompt", "prompt", len(data.transformed_content or data.content)))
        elif kind == "system.message" and not self._has_system_prompt:
            self._has_system_prompt = True
            self._items.append(Item("", "prefix", "system prompt", len(data.content)))
        elif kind == "assistant.message":
            self._reply(data)
        elif kind == "tool.execution_complete":
            call = self._calls.pop(data.tool_call_id, None) or ToolCall("unknown tool")
            result = data.result.content if data.result else data.error
            self._items.append(call.result(len(result), memoryview(result)))
        elif kind == "session.compaction_complete" and data.success is not False:
            self._items = [Item("", "summary", "summary", len(data.summary_content))]

    def take(self, request_id: str) -> list[Item]:
        items, self._items = self._items, []
        for item in items:
            item.request_id = request_id
        return items

    def _reply(self, data: Data) -> None:
        if len(data.content) > len('""'):
            self._items.append(Item("", "reply", "text", len(data.content)))
        for asked in data.tool_requests or ():
            call = self._calls[asked.tool_call_id] = _tool_call(asked)
            self._items.append(call.request(len(asked.arguments)))


def _tool_call(asked: ToolRequest) -> ToolCall:
    try:
        given = _decode_arguments(asked.arguments)
    except (msgspec.MsgspecError, UnicodeDecodeError):
        given = _Arguments()
    if given.command and not given.path:  # beside a path, it names what an editing tool is to do
        return ToolCall.of_command(asked.name, given.command)
    digest = None if asked.name in _EDITING_TOOLS else call_digest(asked.name, memoryview(asked.arguments))
    return ToolCall(asked.name, asked.mcp_server_name, given.path, digest=digest)

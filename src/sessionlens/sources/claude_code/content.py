"""The size of everything that a transcript shows being added to the context."""

from collections import Counter
from collections.abc import Iterator

import msgspec
from msgspec import Raw

from sessionlens.model import Item, ItemKind
from sessionlens.sources.claude_code.records import Attachment, Block, Line, Record
from sessionlens.sources.claude_code.request_records import Prefix
from sessionlens.sources.lines import REJECTED
from sessionlens.sources.tool_calls import (
    IMAGE_BYTES,
    UNKNOWN_TOOL,
    ToolCall,
    call_digest,
    mcp_server,
    result_size,
    tool_name,
)

_WAITING_TOOLS = {"TaskOutput", "BashOutput", "AgentOutputTool", "Sleep"}
_SHELLS = {"Bash", "PowerShell"}
_EDITING_TOOLS = {"Edit", "MultiEdit", "Write", "NotebookEdit"}
_READING_TOOLS = {"Read", "NotebookRead"}
_TAGGED_TEXTS: dict[str, tuple[ItemKind, str]] = {
    "<system-reminder": ("reminder", "client notes"),
    "<local-command-stdout": ("reminder", "client notes"),
    "<local-command-stderr": ("reminder", "client notes"),
    "<local-command-caveat": ("reminder", "client notes"),
    "<task-notification": ("reminder", "task notifications"),
    "<bash-stdout": ("prompt", "shell output"),
}
_EMPTY_JSON_BYTES = 2
_OPENING_LENGTH = 200


class ToolInput(Record):
    file_path: str | None = None
    notebook_path: str | None = None
    command: str | None = None
    skill: str | None = None
    subagent_type: str | None = None


_decode_input = msgspec.json.Decoder(ToolInput).decode


def tool_input(call: Block) -> ToolInput:
    """The few known fields of a call's input. Any tool may use their names for something else."""
    try:
        return _decode_input(call.input)
    except REJECTED:
        return ToolInput()


class Meter:
    """Collects one thread's items until the request that carries them is known."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._calls: dict[str, ToolCall] = {}
        self._skill: str | None = None
        self._measured_tools: set[str] | None = None

    def take(self, request_id: str) -> list[Item]:
        items, self._items, self._skill = self._items, [], None
        for item in items:
            item.request_id = request_id
        return items

    def reply(self, blocks: list[Block]) -> None:
        for block in blocks:
            if block.type == "tool_use":
                self._tool_call(block)
            elif block.type == "thinking":
                # Newer models log no thinking, only its signature, whose length follows it.
                self._add("reply", "thinking", max(len(block.thinking), len(block.signature) // 2))
            else:
                self._add("reply", "text", len(block.text) + len(block.content))

    def user_line(self, line: Line, content: str | list[Block]) -> None:
        if isinstance(content, str):
            self._text(line, content[:_OPENING_LENGTH], len(content.encode()))
            return
        for block in content:
            if block.type == "tool_result":
                call = self._calls.pop(block.tool_use_id, None) or ToolCall(UNKNOWN_TOOL)
                self._items.append(call.result(result_size(block.content), memoryview(block.content)))
            elif block.type == "text":
                self._text(line, _opening(block.text), len(block.text))
            else:
                self._add("prompt", "image or document", IMAGE_BYTES)

    def attachment(self, line: Line, attachment: Attachment) -> None:
        self._items.extend(item for item in _attached(line, attachment) if item.size > _EMPTY_JSON_BYTES)

    def prefix(self, prefix: Prefix) -> None:
        """Measure the system prompt once, and each tool when it first appears."""
        if self._measured_tools is None:
            self._measured_tools = set()
            self._add("prefix", "system prompt", prefix.system_size)
        by_server: Counter[str | None] = Counter()
        for tool in prefix.tool_sizes.keys() - self._measured_tools:
            by_server[mcp_server(tool)] += prefix.tool_sizes[tool]
        self._measured_tools.update(prefix.tool_sizes)
        self._items.extend(
            Item("", "prefix", "tools", by_server[server], server=server) for server in sorted(by_server, key=str)
        )

    def _tool_call(self, block: Block) -> None:
        call = self._calls[block.id] = _call_of(block)
        self._items.append(call.request(len(block.input)))
        if block.name == "Skill":
            self._skill = tool_input(block).skill or "skill"

    def _text(self, line: Line, opening: str, size: int) -> None:
        if line.is_compact_summary:
            self._add("summary", "summary", size)
        elif tagged := _tagged(opening):
            self._add(*tagged, size)
        elif line.is_meta:
            self._add("skill" if self._skill else "reminder", self._skill or "client notes", size)
        else:
            # The body of a slash command follows it as a meta line.
            _, is_command, rest = opening.partition("<command-name>")
            self._skill = rest.partition("<")[0].lstrip("/") if is_command else None
            self._add("prompt", "prompt", size)

    def _add(self, kind: ItemKind, name: str, size: int) -> None:
        self._items.append(Item("", kind, name, size))


def _call_of(block: Block) -> ToolCall:
    name = tool_name(block.name)
    if name in _SHELLS and (command := tool_input(block).command):
        return ToolCall.of_command(name, command)
    file = None
    if name in _EDITING_TOOLS or name in _READING_TOOLS:
        given = tool_input(block)
        file = given.file_path or given.notebook_path
    digest = None if name in _EDITING_TOOLS else call_digest(name, memoryview(block.input))
    return ToolCall(name, mcp_server(name), file, None, digest, name in _WAITING_TOOLS)


def _opening(text: Raw) -> str:
    return bytes(memoryview(text)[1:_OPENING_LENGTH]).decode(errors="replace")


def _tagged(opening: str) -> tuple[ItemKind, str] | None:
    """What a text is, where the client wrote it and began it with a tag."""
    return _TAGGED_TEXTS.get(opening.partition(">")[0])


def _attached(line: Line, attachment: Attachment) -> Iterator[Item]:
    texts = (attachment.content, attachment.snippet, attachment.prompt, attachment.skills)
    size = len(line.rendered) or sum(map(len, (*texts, attachment.added_lines, attachment.added_blocks)))
    match attachment.type:
        case "instructions":
            for file in attachment.files or ():
                lines = len(file.content.splitlines())
                yield Item("", "prefix", "instructions", len(file.content.encode()), file=file.path, lines=lines)
        case "nested_memory":
            yield Item("", "prefix", "instructions", size, file=attachment.path)
        case "skill_listing":
            yield Item("", "prefix", "skill listing", size)
        case "agent_listing_delta":
            yield Item("", "prefix", "subagent listing", size)
        case "deferred_tools_delta":
            by_server: Counter[str | None] = Counter()
            for tool in attachment.added_names or ():
                by_server[mcp_server(tool)] += len(tool) + 1
            yield from (Item("", "prefix", "deferred tools", size, server) for server, size in by_server.items())
        case "mcp_instructions_delta":
            servers = attachment.added_names or ()
            yield from (Item("", "prefix", "server instructions", size // len(servers), server) for server in servers)
        case "invoked_skills":
            yield Item("", "skill", "restored skills", size)
        case "queued_command":
            yield Item(
                "", *_tagged(_opening(attachment.prompt)) or ("prompt", "prompt"), result_size(attachment.prompt)
            )
        case "hook_system_message":  # it is shown to the user, and not sent
            return
        case "file":
            yield Item("", "prompt", "attached file", size, file=attachment.filename)
        case _ if attachment.hook_name:
            yield Item("", "reminder", f"{attachment.hook_name.partition(':')[0]} hook", size)
        case _:
            yield Item("", "reminder", attachment.type.replace("_", " "), size, file=attachment.filename)

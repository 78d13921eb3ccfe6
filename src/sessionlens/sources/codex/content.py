"""The size of everything that a rollout shows being added to the context."""

from msgspec import Raw

from sessionlens.model import Item, ItemKind
from sessionlens.sources.codex.calls import tool_call
from sessionlens.sources.codex.records import Instructions, Part, Payload
from sessionlens.sources.tool_calls import IMAGE_BYTES, UNKNOWN_TOOL, ToolCall, result_size, tool_name

_WEB_SEARCH_BYTES = 12_000
"""A search's results are not logged. This stands for their size, so that they take a share of the growth."""
_HEADER_BYTES, _FOOTER_BYTES = 1000, 100
_USER_NOTES: dict[bytes, tuple[ItemKind, str]] = {
    b'"# AGENTS.md': ("prefix", "instructions"),
    b'"<user_instructions>': ("prefix", "instructions"),
    b'"<skill>': ("skill", "skill"),
    b'"<environment_context>': ("reminder", "environment"),
    b'"<turn_aborted>': ("reminder", "client notes"),
    b'"<subagent_notification>': ("reminder", "task notifications"),
    b'"<user_shell_command>': ("prompt", "shell output"),
}


class Meter:
    """Collects items until the request that carries them is known.

    A request's count is logged after its reply, and often after its tools' results, so those wait for the next one.
    """

    def __init__(self) -> None:
        self._sent: list[Item] = []
        self._since_reply: list[Item] = []
        self._calls: dict[str | None, ToolCall] = {}
        self._system_prompt_size = 0

    def take(self, request_id: str) -> list[Item]:
        items, self._sent, self._since_reply = self._sent, self._since_reply, []
        for item in items:
            item.request_id = request_id
        return items

    def request_begins(self) -> None:
        self._sent += self._since_reply
        self._since_reply = []

    def session_meta(self, meta: Payload) -> None:
        if isinstance(meta.base_instructions, Instructions):
            self._system_prompt_size = len(meta.base_instructions.text)
            self._sent.append(Item("", "prefix", "system prompt", self._system_prompt_size))

    def compacted(self, payload: Payload) -> None:
        self._sent, self._since_reply = [Item("", "summary", "summary", len(payload.message))], []

    def reply(self, payload: Payload) -> None:
        if payload.name:
            call = self._calls[payload.call_id] = tool_call(payload, tool_name(payload.name))
            self._since_reply.append(call.request(len(payload.arguments) + len(payload.input)))
        elif payload.type == "web_search_call":
            self._since_reply.append(ToolCall("web_search").result(_WEB_SEARCH_BYTES, b""))
        elif payload.type == "reasoning":
            self._since_reply.append(Item("", "reply", "thinking", len(payload.encrypted_content) // 2))
        else:
            self._since_reply.append(Item("", "reply", "text", sum(len(part.text) for part in _parts(payload))))

    def input(self, payload: Payload, follows_reply: bool) -> None:
        items = self._since_reply if follows_reply else self._sent
        if payload.output:
            call = self._calls.pop(payload.call_id, None) or ToolCall(UNKNOWN_TOOL)
            items.append(call.result(result_size(payload.output), _without_timing(payload.output)))
        elif payload.tools:
            items.append(Item("", "prefix", "tools", len(payload.tools)))
        elif payload.type == "agent_message":
            items.append(Item("", "prompt", "agent message", sum(len(part.text) for part in _parts(payload))))
        else:
            # Newer versions log the system prompt a second time, as a message.
            parts = (part for part in _parts(payload) if len(part.text) != self._system_prompt_size or not part.text)
            items.extend(_message_item(part, payload.role) for part in parts)


def is_summary_of(reply: Payload, compacted: Payload) -> bool:
    """Whether a reply is what a compaction put in place of the history, after a preamble of its own."""
    return any(len(part.text) > 2 and bytes(compacted.message).endswith(bytes(part.text)[1:]) for part in _parts(reply))


def _parts(payload: Payload) -> list[Part]:
    return payload.content if isinstance(payload.content, list) else []


def _message_item(part: Part, role: str | None) -> Item:
    if part.type == "input_image":
        return Item("", "prompt", "image or document", IMAGE_BYTES)
    text = bytes(part.text)
    if role == "developer":
        is_listing = text.startswith(b'"<skills_instructions>')
        return Item("", *(("prefix", "skill listing") if is_listing else ("reminder", "client notes")), len(text))
    for opening, (kind, name) in _USER_NOTES.items():
        if text.startswith(opening):
            is_file = name == "instructions"
            file, lines = ("AGENTS.md", text.count(b"\\n")) if is_file else (None, None)
            return Item("", kind, name, len(text), file=file, lines=lines)
    return Item("", "prompt", "prompt", len(text))


def _without_timing(output: Raw) -> memoryview:
    """A command's output without its chunk id and timing, which differ on every run."""
    view = memoryview(output)
    start = bytes(view[:_HEADER_BYTES]).find(b"Output:\\n") + 1
    _, marker, metadata = bytes(view[-_FOOTER_BYTES:]).rpartition(b'\\"duration_seconds\\":')
    return view[start : len(view) - len(metadata) if marker else None]

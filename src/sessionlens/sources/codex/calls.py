"""What a call in a rollout does. Newer versions wrap calls in a script, which they run with the `exec` tool."""

import re

import msgspec

from sessionlens.sources.codex.records import Payload, Record
from sessionlens.sources.lines import REJECTED
from sessionlens.sources.tool_calls import ToolCall, call_digest, mcp_server

_WAITING_TOOLS = {"wait", "wait_agent", "sleep", "list_agents"}
_SHELLS = {"exec_command", "shell", "shell_command", "container.exec"}
_READING_TOOLS = {"view_image", "read_file"}
_SCRIPTED_CALL = re.compile(r"\btools\.(\w{1,128})\(")
_SCRIPTED_ARGUMENT = re.compile(
    r"""\b(cmd|command|chars|path)["']?\s*+:\s*+(?:("(?:[^"\\]|\\.)*+")|'([^']*+)'|`([^`]*+)`)?"""
)
_PATCH_HEADER = r"\*{3} (?:Add|Update|Delete) File: "
# Inside a script or JSON, a patch's line ends are escaped.
_PATCHED_FILE = re.compile(rf"""\n{_PATCH_HEADER}(.{{1,300}})|\\n{_PATCH_HEADER}((?:[^\\\n"]|\\\\){{1,300}})""")


class Arguments(Record):
    cmd: str | None = None
    command: str | list[str] | None = None
    chars: str | None = None
    path: str | None = None


_decode_text = msgspec.json.Decoder(str).decode
_decode_arguments = msgspec.json.Decoder(Arguments).decode


def tool_call(payload: Payload, name: str) -> ToolCall:
    raw = payload.arguments or payload.input
    server = mcp_server(payload.namespace or "") or mcp_server(name)
    digest = call_digest(name, memoryview(raw))
    if server:
        return ToolCall(name, server, digest=digest)
    try:
        text = _decode_text(raw)
        if name == "exec":
            return _scripted(text, digest)
        return _call(name, _decode_arguments(text) if payload.arguments else Arguments(), text, digest)
    except REJECTED:
        return ToolCall(name, digest=digest, polls=name in _WAITING_TOOLS)


def _call(name: str, given: Arguments, text: str, digest: int) -> ToolCall:
    command = given.cmd or given.command
    if command and name in _SHELLS:
        if isinstance(command, list):
            command = command[-1] if len(command) == 3 and command[1].startswith("-") else " ".join(command)
        return ToolCall.of_command(name, command)
    if name == "apply_patch":
        files = {plain.strip() or escaped.replace("\\\\", "\\") for plain, escaped in _PATCHED_FILE.findall(text)}
        return ToolCall(name, file=files.pop() if len(files) == 1 else None)
    polls = name in _WAITING_TOOLS or (name == "write_stdin" and not given.chars)
    return ToolCall(name, mcp_server(name), given.path if name in _READING_TOOLS else None, None, digest, polls)


def _scripted(script: str, digest: int) -> ToolCall:
    """The call that a script makes. Of several calls, only what they have in common is kept."""
    _, *pieces = _SCRIPTED_CALL.split(script)
    calls = [
        _call(name, _scripted_arguments(rest), script if len(pieces) == 2 else "", digest)
        for name, rest in zip(pieces[::2], pieces[1::2], strict=True)
    ]
    if len(calls) == 1:
        return calls[0]

    def shared(values: set[str | None]) -> str | None:
        return values.pop() if len(values) == 1 else None

    return ToolCall(
        shared({call.name for call in calls}) or "exec",
        shared({call.server for call in calls}),
        shared({call.file for call in calls}),
        shared({call.program for call in calls}),
        digest,
        polls=bool(calls) and all(call.polls for call in calls),
    )


def _scripted_arguments(source: str) -> Arguments:
    """The first known argument after a call's bracket. One that the script computes stands as an ellipsis."""
    found = _SCRIPTED_ARGUMENT.search(source)
    if found is None:
        return Arguments()
    key, as_json, *as_written = found.groups()
    try:
        value = _decode_text(as_json) if as_json else next((text for text in as_written if text is not None), "…")
    except REJECTED:  # JavaScript has escapes that JSON lacks
        value = as_json[1:-1]
    return Arguments(**{key: value})

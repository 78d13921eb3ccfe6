"""What may be kept of a tool call: its name, its file or program and a digest, never its text."""

import re
from functools import lru_cache
from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from sessionlens.model import Item
from sessionlens.sources.commands import parse_command
from sessionlens.sources.lines import NOTHING, REJECTED

UNKNOWN_TOOL = "unknown tool"
IMAGE_BYTES = 6000
"""The text that takes about as many tokens as an image does."""


class ToolCall(Struct, gc=False):
    """A call that is waiting for its result. Its items still lack their request."""

    name: str
    server: str | None = None
    file: str | None = None
    program: str | None = None
    digest: int | None = None
    """None for a call that is never a needless repeat, such as an edit."""
    polls: bool = False

    @classmethod
    def of_command(cls, name: str, command: str) -> "ToolCall":
        """A call of a shell. Two are equal if their commands are, whatever their descriptions and time limits."""
        program, file, waits = parse_command(command)
        return cls(name, None, file, program, call_digest(name, command.encode()), waits)

    def request(self, size: int) -> Item:
        """The call itself, as a part of the reply."""
        return Item("", "reply", self.name, size, self.server, self.file, self.program)

    def result(self, size: int, content: bytes | memoryview) -> Item:
        digest = None if self.digest is None else crc32(content)
        return Item(
            "",
            "tool_result",
            self.name,
            size,
            self.server,
            self.file,
            self.program,
            None,
            self.digest,
            digest,
            self.polls,
        )


def call_digest(name: str, arguments: bytes | memoryview) -> int:
    """A number that is equal for equal calls."""
    return crc32(arguments, crc32(name.encode()))


@lru_cache(maxsize=4096)
def tool_name(logged: str) -> str:
    """A model can garble a call so that its arguments end up in its name, and those are text."""
    return logged if re.fullmatch(r"[^\s<>]{1,200}", logged) else UNKNOWN_TOOL


@lru_cache(maxsize=4096)
def mcp_server(tool: str) -> str | None:
    """The server in a name of the form `mcp__server__tool`."""
    return tool.split("__")[1] if tool.startswith("mcp__") else None


class _Part(Struct, gc=False):
    text: Raw = NOTHING


_decode_parts = msgspec.json.Decoder(list[_Part]).decode


def result_size(content: Raw) -> int:
    """A result's size, with each image at what it takes in tokens and not at the length of its encoding."""
    if len(content) < IMAGE_BYTES or memoryview(content)[0] != ord("["):
        return len(content)
    try:
        return sum(len(part.text) or IMAGE_BYTES for part in _decode_parts(content))
    except REJECTED:
        return len(content)

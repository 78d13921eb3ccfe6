"""What may be kept of a tool call: its name, its file or program and a digest, never its text."""

import re
from zlib import crc32

from msgspec import Struct

from sessionlens.model import Item

IMAGE_BYTES = 6000
"""The text that takes about as many tokens as an image does."""

_PREAMBLE = re.compile(r"""\s*\(?\s*(?:(?:cd|source|export)\s+[^\n;&]*(?:&&|;|\n)\s*|#[^\n]*\n\s*)*""")
_PROGRAM = re.compile(
    r"""(?:(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"']*)|sudo|time|env|timeout\s+\w+)\s+)*([\w./\\+-]{1,200})(?![^\s;|&)])"""
)


class ToolCall(Struct, gc=False):
    """A call that is waiting for its result."""

    name: str
    server: str | None = None
    file: str | None = None
    program: str | None = None
    digest: int | None = None
    polls: bool = False

    def result(self, size: int, content: bytes | memoryview) -> Item:
        """The item for this call's result, which still lacks its request."""
        return Item(
            "",
            "tool_result",
            self.name,
            size,
            server=self.server,
            file=self.file,
            program=self.program,
            call_digest=self.digest,
            result_digest=crc32(content),
            polls=self.polls,
        )


def call_digest(name: str, arguments: bytes | memoryview) -> int:
    """A number that is equal for equal calls."""
    return crc32(arguments, crc32(name.encode()))


def mcp_server(tool: str) -> str | None:
    """The server in a name of the form `mcp__server__tool`."""
    return tool.split("__")[1] if tool.startswith("mcp__") else None


def program_name(command: str) -> str | None:
    """The program that a shell command runs first, past any `cd`, variables and wrappers."""
    preamble = _PREAMBLE.match(command)
    program = _PROGRAM.match(command, preamble.end() if preamble else 0)
    return program[1].replace("\\", "/").rpartition("/")[2] or None if program else None

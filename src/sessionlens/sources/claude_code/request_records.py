"""The current client's request records: when each request started, and exactly how it differs from the last one."""

from collections.abc import Iterator
from datetime import datetime
from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from sessionlens.model import Sign
from sessionlens.sources.claude_code.records import Line, Record, Shape
from sessionlens.sources.lines import REJECTED
from sessionlens.sources.tool_calls import mcp_server

_NAMES_SHOWN = 3


class Prefix(Struct, frozen=True):
    """The tools and system prompt of a request, as digests and sizes. Deferred tools are not part of it."""

    tool_digests: dict[str, int]
    tool_sizes: dict[str, int]
    system_digests: list[int]
    system_size: int

    @classmethod
    def of(cls, shape: Shape) -> "Prefix":
        tools = [tool for tool in shape.tools if not tool.defer_loading]
        return cls(
            tool_digests={tool.name: crc32(tool.input_schema, crc32(tool.description)) for tool in tools},
            tool_sizes={tool.name: len(tool.description) + len(tool.input_schema) for tool in tools},
            system_digests=[crc32(block.text) for block in shape.system],
            system_size=sum(len(block.text) for block in shape.system),
        )

    def changes_since(self, earlier: "Prefix") -> Iterator[Sign]:
        now, before = self.tool_digests, earlier.tool_digests
        changed = {
            "added": [name for name in now if name not in before],
            "removed": [name for name in before if name not in now],
            "redefined": [name for name in now if before.get(name, now[name]) != now[name]],
        }
        for how, names in changed.items():
            for server in dict.fromkeys(filter(None, map(mcp_server, names))):
                yield "logged_mcp", f'tools of server "{server}" {how}'
            if own := [name for name in names if not mcp_server(name)]:
                yield "logged_tools", f"{_listed(own)} {how}"
        if now == before and list(now) != list(before):
            yield "logged_tools", "reordered"
        if self.system_digests != earlier.system_digests:
            growth = self.system_size - earlier.system_size
            yield "logged_system", f"{growth:+,} characters" if growth else "same length"


class Thinking(Record):
    type: str = "off"
    budget_tokens: int | None = None
    display: str | None = None

    def __str__(self) -> str:
        return " ".join(str(part) for part in (self.type, self.budget_tokens, self.display) if part)


class Params(Record):
    """The settings of a request that the cache may depend on, apart from its model and effort."""

    thinking: Thinking | None = None
    betas: tuple[str, ...] = ()

    def changes_since(self, earlier: "Params") -> Iterator[Sign]:
        if self.thinking != earlier.thinking:
            yield "logged_thinking", f"{earlier.thinking or Thinking()} → {self.thinking or Thinking()}"
        for how, having, lacking in (("added", self, earlier), ("removed", earlier, self)):
            if names := [beta for beta in having.betas if beta not in lacking.betas]:
                yield "logged_betas", f"{_listed(names)} {how}"


_decode_params = msgspec.json.Decoder(Params).decode


class Sent(Struct):
    """One logged request."""

    id: str | None
    start: datetime | None
    prefix: Prefix | None
    params: Raw
    starts_afresh: bool
    compared_with: str | None
    """The request whose messages these were checked against."""
    first_changed_message: int | None

    def signs_since(self, earlier: "Sent") -> Iterator[Sign]:
        """What is worth working out only for a request that read less than the earlier one left."""
        is_same_prefix = self.prefix is not None and self.prefix == earlier.prefix
        if is_same_prefix and self.compared_with == earlier.id and not self.first_changed_message:
            yield "unchanged", "logged"
        try:
            now, before = _decode_params(self.params), _decode_params(earlier.params)
        except REJECTED:
            return
        yield from now.changes_since(before)


class RequestRecords:
    """The request records of one file."""

    def __init__(self) -> None:
        self._prefixes: dict[str | None, Prefix] = {}
        self._unanswered: dict[str | None, Sent] = {}
        self._latest: dict[str | None, tuple[str | None, list[str]]] = {}

    def add_shape(self, line: Line) -> None:
        if line.shape:
            self._prefixes[line.shape_hash] = Prefix.of(line.shape)

    def add_request(self, line: Line) -> None:
        latest_id, messages = self._latest.get(line.agent_id, (None, []))
        tail = line.tail or []
        compared_with = first_changed = None
        if line.base in (None, latest_id):
            compared_with = latest_id
            pairs = enumerate(zip(messages[line.keep :], tail, strict=False), start=line.keep + 1)
            first_changed = next((number for number, (before, now) in pairs if before != now), None)
        messages[line.keep :] = tail
        self._latest[line.agent_id] = line.id, messages
        prefix = self._prefixes.get(line.shape_hash)
        self._unanswered[line.id] = Sent(
            line.id, line.timestamp, prefix, line.params, line.base is None, compared_with, first_changed
        )

    def answered(self, request_ref: str) -> Sent | None:
        """The request that a reply refers to, if it was logged."""
        return self._unanswered.pop(request_ref, None)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more

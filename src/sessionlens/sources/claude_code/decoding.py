"""Readers that decode no more of a line than is used. Each field of a struct costs time, also where it is absent."""

from functools import cache
from types import GenericAlias
from typing import Literal, TypeVar, cast

import msgspec

from sessionlens.sources.claude_code.records import Attachment, Block, Line, Message
from sessionlens.sources.lines import JsonLines

Record = TypeVar("Record", bound=msgspec.Struct)

_UsualType = Literal[
    "assistant",
    "user",
    "attachment",
    "progress",
    "system",
    "summary",
    "last-prompt",
    "permission-mode",
    "mode",
    "file-history-snapshot",
    "file-history-delta",
    "queue-operation",
    "bridge-session",
    "ai-title",
    "custom-title",
    "agent-name",
    "pr-link",
]
_OF_OTHER_TYPES = (
    *("id", "shape_hash", "shape", "params", "base", "keep", "tail", "credential"),
    *("parent_session_id", "worktree_session", "total_cost_usd", "model_usage"),
)
"""The fields that no line of a usual type needs."""


@cache
def line_reader(with_items: bool) -> JsonLines[Line]:
    line = Line if with_items else _unmeasured_line()
    return JsonLines(line, usual=_narrowed(line, *_OF_OTHER_TYPES, type=_UsualType, user_type=Literal["external"]))


def _unmeasured_line() -> type[Line]:
    """A line without the content that only a meter reads."""
    block = _narrowed(Block, "text", "tool_use_id", "content", "thinking", "signature")
    message = _narrowed(Message, content=str | GenericAlias(list, block) | None)
    texts = ("content", "snippet", "prompt", "skills", "added_lines", "added_blocks")
    attachment = _narrowed(Attachment, *texts, "filename", "path", "files")
    return _narrowed(Line, "rendered", message=message | None, attachment=attachment | None)


def _narrowed(record: type[Record], /, *left_out: str, **retyped: object) -> type[Record]:
    """A struct that reads like `record`, in which some fields always have their defaults and some have other types."""
    fields = msgspec.structs.fields(record)
    kept = [
        (each.name, retyped.get(each.name, each.type), msgspec.field(default=each.default, name=each.encode_name))
        for each in fields
        if each.name not in left_out
    ]
    defaults = {each.name: each.default for each in fields if each.name in left_out}
    return cast("type[Record]", msgspec.defstruct(record.__name__, kept, namespace=defaults, gc=False))

"""What the logs of every agent have in common: a clock, repeatable ids and lines of JSON."""

import hashlib
import itertools
import json
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Text = str | int
"""Text, or the size in bytes of some filler."""

MONDAY_MORNING = datetime(2026, 8, 3, 9, tzinfo=UTC)
_unnamed = itertools.count(1)


@dataclass(frozen=True)
class Call:
    """A tool call and its result, which comes `seconds` later. With no result, it waits for the log's `result()`."""

    tool: str
    input: Record = field(default_factory=dict)
    result: Text | None = "ok"
    seconds: float = 1


def text_of(text: Text) -> str:
    return text if isinstance(text, str) else ("lorem ipsum " * (text // 12 + 1))[:text]


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def digest(value: object) -> str:
    return hashlib.sha256(compact_json(value).encode()).hexdigest()


class Log:
    """One file. Its ids follow from its name; logs with no name all differ from each other."""

    def __init__(self, name: str | None, start: datetime | str) -> None:
        self.name = name or f"log-{next(_unnamed)}"
        self.now = datetime.fromisoformat(start) if isinstance(start, str) else start
        self.lines: list[Record | bytes] = []
        self._serial = itertools.count()

    @property
    def timestamp(self) -> str:
        return self.now.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def idle(self, **duration: float) -> None:
        """Let time pass; the arguments are those of `timedelta`."""
        self.now += timedelta(**duration)

    def raw(self, line: Record | bytes) -> None:
        """Add a record as it is, or bytes, which get no newline."""
        self.lines.append(line)

    def new_id(self, prefix: str = "", length: int = 22) -> str:
        return prefix + digest([self.name, next(self._serial)])[:length]

    def new_uuid(self) -> str:
        return str(uuid.UUID(self.new_id(length=32), version=4))

    def to_bytes(self) -> bytes:
        return b"".join(line if isinstance(line, bytes) else compact_json(line).encode() + b"\n" for line in self.lines)

    def write(self, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.to_bytes())
        return path

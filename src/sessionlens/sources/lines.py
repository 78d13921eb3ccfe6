"""JSON Lines files of any size, read as typed records. A damaged line loses only itself."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Generic, TypeVar

import msgspec

from sessionlens.errors import UnreadableError
from sessionlens.model import Problem

Record = TypeVar("Record")

Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
"""A token count. The cap keeps the sum of millions of them inside 64 bits."""
Timestamp = Annotated[datetime, msgspec.Meta(tz=True)]
LATEST_INSTANT = 32_503_680_000
"""The year 3000, in seconds. A larger number is not a time."""
NOTHING = msgspec.Raw(b"")
"""The default of a field that is left undecoded."""
REJECTED = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)
"""What a decoder raises for bad input."""

MAX_LINE_BYTES = 256 << 20
HEAD_BYTES = 16 << 10
_BLOCK_BYTES = 1 << 20  # smaller blocks cost more in calls than they gain from the processor's cache
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MAX_NAMED_LINES = 1000
_MAX_FALSE_STARTS = 200
_MAX_DROPPED_FIELDS = 20
_RECORD_START = re.compile(r'\{\s*"')
_ERROR_PATH = re.compile(r"at `\$(.*)`$")
_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_ESSENTIAL_FIELD = re.compile(r"tokens$|Tokens$|usage$|^timestamp$")


def read_head(path: Path | str) -> bytes:
    """The opening bytes of a file, decompressed if need be, without the NULs that a crash can leave before them."""
    for block in _blocks(path, HEAD_BYTES):
        if head := block.lstrip(b"\0"):
            return head if len(head) == len(block) else head + next(_blocks(path, 64 * HEAD_BYTES))
    return b""


class JsonLines(Generic[Record]):
    """A reader of one kind of record. Build it once: its decoder is compiled for the type."""

    def __init__(self, record: type[Record], usual: type[Record] | None = None) -> None:
        """`usual` is a type that is quicker to decode. A file is read with it up to the first line that it rejects."""
        self._decoder = msgspec.json.Decoder(record)
        self._usual_decoder = None if usual is None else msgspec.json.Decoder(usual)
        self._lax_decoder = msgspec.json.Decoder(record, strict=False)  # takes 100.0 and "100" for 100

    def read(self, path: Path, problems: list[Problem]) -> Iterator[list[Record]]:
        """Yield the file's records in batches, in order, and add what is damaged to `problems`."""
        damage: list[tuple[int, str]] = []
        usual = self._usual_decoder
        try:
            for offset, lines, is_tail in _whole_lines(path):
                if lines is None:
                    damage.append((offset, f"is longer than {MAX_LINE_BYTES >> 20} MB and was skipped"))
                    continue
                if usual is None or (records := _decoded(usual, lines)) is None:
                    usual, records = None, _decoded(self._decoder, lines)
                yield self._one_by_one(bytes(lines), offset, [] if is_tail else damage) if records is None else records
        except UnreadableError as error:
            problems.append(Problem(str(path), "unreadable", str(error)))
        problems.extend(_numbered(path, damage))

    def _one_by_one(self, lines: bytes, offset: int, damage: list[tuple[int, str]]) -> list[Record]:
        records: list[Record] = []
        for line in lines.split(b"\n"):
            try:
                records.extend(self._decoder.decode_lines(line))
            except REJECTED:
                recovered, loss = self._salvage(line)
                records.extend(recovered)
                if loss:
                    damage.append((offset, loss))
            offset += len(line) + 1
        return records

    def _salvage(self, line: bytes) -> tuple[list[Record], str | None]:
        """Recover the whole records of a rejected line, and say what else it held, if anything."""
        text = line.decode("utf-8-sig", errors="replace").replace("\0", "").strip()
        records: list[Record] = []
        loss = None
        position = false_starts = 0
        while false_starts < _MAX_FALSE_STARTS and (opening := _RECORD_START.search(text, position)):
            try:
                value, end = json.JSONDecoder().raw_decode(text, opening.start())
            except json.JSONDecodeError as error:
                # What parsed up to the error is part of the cut record, unless a whole record began inside it.
                position = _resumption(text, opening.start(), error.pos)
                false_starts += 1
                loss = "holds a record that is cut short"
                continue
            except (ValueError, RecursionError):
                return records, "is nested too deeply or holds an enormous number"
            if text[position : opening.start()].strip():
                loss = loss or "holds text that is not JSON"
            try:
                records.append(self._lenient(value))
            except REJECTED as error:
                loss = f"holds an impossible value ({error})"
            position = end
        return records, loss or ("is not a JSON record" if text[position:].strip() else None)

    def _lenient(self, value: dict[str, Any]) -> Record:
        """Decode a record without its fields of an unexpected type, unless the bill depends on one of them."""
        for _ in range(_MAX_DROPPED_FIELDS):
            try:
                # Encoding with `replace` cleans lone surrogates, which would fail later, on output.
                return self._lax_decoder.decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
            except msgspec.ValidationError as error:
                if not _drop_field(value, str(error)):
                    raise
        raise msgspec.ValidationError("too many fields of an unexpected type")


def _decoded(decoder: msgspec.json.Decoder[Record], lines: bytes | bytearray | memoryview) -> list[Record] | None:
    try:
        return decoder.decode_lines(lines)
    except REJECTED:
        return None


def _resumption(text: str, start: int, error_position: int) -> int:
    """Where to look for a whole record after the one at `start` broke at `error_position`."""
    if error_position < len(text):
        return max(start + 1, error_position - 3)  # a string cut short swallows the next record's `{"`
    # A record cut after a colon, comma or bracket swallows the next one whole, as its last value.
    depth = 0
    for token in reversed(list(re.finditer(r'"(?:[^"\\]|\\.)*+"|[{}]', text[start:]))):
        depth += {"}": 1, "{": -1}.get(token[0], 0)
        if depth <= 0:
            return start + token.start() if token[0] == "{" and token.start() else len(text)
    return len(text)


def _drop_field(value: Any, message: str) -> bool:
    """Remove the field that a validation message points at. False if there is none, or it is essential."""
    path = _ERROR_PATH.search(message)
    steps = [name or int(index) for name, index in _PATH_STEP.findall(path[1])] if path else []
    if not steps or _ESSENTIAL_FIELD.search(str(steps[-1])):
        return False
    try:
        for step in steps[:-1]:
            value = value[step]
        del value[steps[-1]]
    except (LookupError, TypeError):
        return False
    return True


def _blocks(path: Path | str, size: int) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path for each of many files is slow
        block = file.read(size)
        if block.startswith(_ZSTD_MAGIC):
            file.seek(0)
            yield from _decompressed(file, block, size)
            return
        while block:
            yield block
            block = file.read(size)


def _decompressed(file: BinaryIO, head: bytes, size: int) -> Iterator[bytes]:
    import zstandard

    reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    try:
        while block := reader.read(size):
            yield block
        if reader.tell() < zstandard.frame_content_size(head):
            raise zstandard.ZstdError("it is cut short")
    except zstandard.ZstdError as error:
        raise UnreadableError(f"has damaged compressed data ({error}); restore it from a backup") from error


def _whole_lines(path: Path) -> Iterator[tuple[int, bytes | bytearray | memoryview | None, bool]]:
    """Yield runs of whole lines with their offset, and whether the run is a last line that has no line end yet.

    A line that is too long comes as None.
    """
    offset = 0
    unfinished = bytearray()
    unfinished_length = 0
    for block in _blocks(path, _BLOCK_BYTES):
        first_end = block.find(b"\n") + 1
        unfinished_length += first_end or len(block)
        if unfinished_length > MAX_LINE_BYTES:
            unfinished = bytearray()
        else:
            unfinished += block[:first_end] if first_end else block
        if not first_end:
            continue
        yield offset, unfinished or None, False
        offset += unfinished_length
        last_end = block.rfind(b"\n") + 1
        yield offset, memoryview(block)[first_end:last_end], False
        offset += last_end - first_end
        unfinished = bytearray(block[last_end:])
        unfinished_length = len(unfinished)
    if unfinished_length:
        yield offset, unfinished or None, True


def _numbered(path: Path, damage: list[tuple[int, str]]) -> Iterator[Problem]:
    """Turn offsets into line numbers. Counting lines only now keeps that work away from sound files."""
    named = damage[:_MAX_NAMED_LINES]
    blocks = _blocks(path, _BLOCK_BYTES)
    block, block_offset, lines_before = b"", 0, 0
    for offset, loss in named:
        while offset >= block_offset + len(block):
            block_offset += len(block)
            lines_before += block.count(b"\n")
            if not (block := next(blocks, b"")):
                break
        yield Problem(str(path), "damaged", loss, lines_before + block.count(b"\n", 0, offset - block_offset) + 1)
    if unnamed := len(damage) - len(named):
        yield Problem(str(path), "note", f"has {unnamed:,} more damaged lines")

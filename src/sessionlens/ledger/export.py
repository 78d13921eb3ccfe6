"""Team exports: the numbers-only projection of reconciled rows, as a file and back."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Final, NamedTuple
from zlib import crc32

import msgspec
import polars as pl

from sessionlens.errors import UnreadableError
from sessionlens.ledger import parquet
from sessionlens.ledger.tables import Tables

ALLOWED_COLUMNS: Final = {
    "requests": (
        *("source", "person", "session_id", "thread_id", "request_id", "previous_id", "time", "start"),
        *("input_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens", "output_tokens"),
        *("context_tokens", "reread_tokens", "web_searches", "output_is_partial", "reported_usd", "charged_usd"),
        *("model", "tier", "provider", "us_only", "effort", "version", "billing", "role", "opens_turn", "is_copy"),
        *("writes_are_unlogged", "time_step_seconds", "project", "agent", "mcp"),
        # What a row needs of its predecessor, so that a period's first rows can be judged.
        *("turn", "idle_seconds", "follows_other_thread", "opening_tokens", "floor_tokens", "repeats_a_read"),
        *("previous_model", "previous_tier", "previous_effort", "previous_version", "previous_context_tokens"),
        *("previous_cached_tokens", "previous_lifetime_seconds", "previous_hour_tokens", "previous_turn_tokens"),
    ),
    "events": ("source", "request_id", "kind", "detail"),
    "items": ("source", "request_id", "kind", "name", "size", "server", "lines", "polls"),
}
"""All that an export holds. A column added to `model` stays out until it is named here."""

_Moment = Annotated[datetime, msgspec.Meta(tz=True)]
_SEAL = re.compile(rb'"checksum":"([0-9a-f]{8})"')
_BLANK_SEAL = b"00000000"


class About(msgspec.Struct, frozen=True):
    """Whose export it is and what it answers for, by which a quiet week is told from a stale file."""

    person: str
    start: _Moment
    end: _Moment
    """Every request of the person's from `start` up to this moment is in the file, unless it is filtered."""
    written: _Moment
    last_request: _Moment | None
    machine: str | None = None
    is_filtered: bool = False
    checksum: str = _BLANK_SEAL.decode()
    """The CRC-32 of the file with zeros in this place. Parquet itself would let a changed byte pass as a number."""


class ExportFile(NamedTuple):
    """An export that was found whole. Its tables are decoded when they are asked for."""

    about: About
    content: bytes
    manifest: parquet.Manifest

    @classmethod
    def open(cls, path: Path) -> "ExportFile":
        """Raises `UnreadableError` or `OSError`."""
        content = path.read_bytes()
        manifest = parquet.read_manifest(content)
        if manifest.kind != "export":
            raise UnreadableError("is a part of a ledger, not an export; `sessionlens export` writes one")
        try:
            about = msgspec.json.decode(manifest.about, type=About)
        except msgspec.MsgspecError as error:
            raise UnreadableError("is damaged; get a new copy of it") from error
        seal = _seal(content)
        if not seal or _checksum(content, seal) != seal[1]:
            raise UnreadableError("was damaged or changed after it was written; get a new copy of it")
        return cls(about, content, manifest)

    def request_ids(self) -> pl.Series:
        return pl.read_parquet(
            self.content, columns=["request_id"], n_rows=self.manifest.tables["requests"].length
        ).to_series()

    def tables(self, file_id: int) -> Tables:
        tables = parquet.decode(self.content, self.manifest)
        tables = tables._replace(requests=tables.requests.with_columns(is_export=True))
        return tables.map(lambda table: table.with_columns(file_id=pl.lit(file_id, pl.Int64)))


def encode_export(frames: Mapping[str, pl.DataFrame], about: About) -> bytes:
    """The content of an export with the allowed columns of these tables."""
    allowed = {table: frames[table].select(columns) for table, columns in ALLOWED_COLUMNS.items()}
    if not allowed["requests"]["time_step_seconds"].count():  # few sources have any, and a reader restores it
        allowed["requests"] = allowed["requests"].drop("time_step_seconds")
    content = parquet.encode(allowed, "export", about)
    seal = _seal(content)
    assert seal
    return content[: seal.start(1)] + _checksum(content, seal) + content[seal.end(1) :]


def _seal(content: bytes) -> re.Match[bytes] | None:
    return _SEAL.match(content, content.rfind(b'"checksum":'))


def _checksum(content: bytes, seal: re.Match[bytes]) -> bytes:
    view = memoryview(content)
    return b"%08x" % crc32(view[seal.end(1) :], crc32(_BLANK_SEAL, crc32(view[: seal.start(1)])))

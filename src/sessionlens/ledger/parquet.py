"""The one stored format: all tables in one Parquet file, one after another, described in its metadata."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
import polars as pl

from sessionlens.errors import UnreadableError
from sessionlens.ledger.tables import Tables

FORMAT_VERSION = 1
_METADATA_KEY = "sessionlens"
_ROW_GROUP = 40_000
"""Small, so that reading one table decodes little of the next."""


class NewerFormatError(UnreadableError):
    """The file was written by a later release."""


class Extent(msgspec.Struct):
    """Where a table lies in the file. The `table` column says the same to other tools."""

    offset: int
    length: int
    columns: list[str]


class Manifest(msgspec.Struct):
    format: int
    kind: Literal["ledger", "export"]
    tables: dict[str, Extent]
    about: msgspec.Raw
    """What the writer of this kind of file adds."""


class _Version(msgspec.Struct):
    format: int


def encode(frames: dict[str, pl.DataFrame], kind: Literal["ledger", "export"], about: object) -> bytes:
    """The content of a file with these tables, and exactly these columns."""
    extents, offset = {}, 0
    for table, frame in frames.items():
        extents[table] = Extent(offset, frame.height, frame.columns)
        offset += frame.height
    manifest = Manifest(FORMAT_VERSION, kind, extents, msgspec.Raw(msgspec.json.encode(about)))
    stacked = pl.concat(
        (frame.lazy().with_columns(table=pl.lit(table)) for table, frame in frames.items()), how="diagonal"
    )
    content = io.BytesIO()
    # Streamed, because each table is padded with the columns of all the others.
    stacked.sink_parquet(
        content,
        compression="lz4" if kind == "ledger" else "zstd",
        statistics=False,
        engine="streaming",
        row_group_size=_ROW_GROUP,
        metadata={_METADATA_KEY: msgspec.json.encode(manifest).decode()},
    )
    return content.getvalue()


def read_manifest(content: bytes) -> Manifest:
    """Raises `UnreadableError` for a file that is cut short, foreign or newer."""
    try:
        text = pl.read_parquet_metadata(io.BytesIO(content))[_METADATA_KEY]
        version = msgspec.json.decode(text, type=_Version).format
        if version > FORMAT_VERSION:
            raise NewerFormatError(f"has format {version}, from a newer sessionlens; upgrade to read it")
        return msgspec.json.decode(text, type=Manifest)
    except KeyError:
        raise UnreadableError("is a Parquet file, but not one that `sessionlens export` wrote") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, msgspec.MsgspecError) as error:
        raise UnreadableError("is cut short or damaged; get a new copy of it") from error


def has_manifest(path: Path) -> bool:
    """Whether a Parquet file is in this format, of any version."""
    try:
        return _METADATA_KEY in pl.read_parquet_metadata(path)
    except (pl.exceptions.PolarsError, OSError):
        return False


def decode(content: bytes, manifest: Manifest, file_ids: Sequence[int] | None = None) -> Tables:
    """The tables of a file, or their rows from some logs. Columns that `model` has gained since take their defaults."""
    stacked = pl.scan_parquet(io.BytesIO(content))

    def table(name: str, at: Extent) -> pl.LazyFrame:
        rows = stacked.slice(at.offset, at.length).select(at.columns)
        if file_ids is not None:
            rows = rows.filter(pl.col("file_id").is_in(file_ids))
        # All but one are deferred, or polars would serve queries on two tables from one scan of the whole file.
        return rows if name == "requests" else pl.defer(lambda: rows.collect(), schema=rows.collect_schema())

    return Tables.of({name: table(name, at) for name, at in manifest.tables.items() if at.length})


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Write a file so that it is either all there or not there, whenever the process dies or the disk fills."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

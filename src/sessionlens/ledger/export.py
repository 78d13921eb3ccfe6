"""Team exports: the numbers-only projection of reconciled rows, as a file and back."""

from pathlib import Path

import polars as pl

from sessionlens.ledger import parquet
from sessionlens.ledger.tables import Tables


def read_export(path: Path, file_id: int) -> Tables:
    """The facts in an export. Raises `UnreadableError` or `OSError`."""
    content = path.read_bytes()
    tables = parquet.decode(content, parquet.read_manifest(content))
    tables = tables.map(lambda table: table.with_columns(file_id=pl.lit(file_id, pl.Int64)))
    return tables._replace(requests=tables.requests.with_columns(is_export=True))

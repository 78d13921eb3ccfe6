"""A document's rows as Parquet, with their types and with times in UTC."""

from io import BytesIO

import polars.selectors as cs

from sessionlens.reports.document import Document


def write(document: Document) -> bytes:
    content = BytesIO()
    document.rows.with_columns(cs.datetime().dt.convert_time_zone("UTC")).write_parquet(content)
    return content.getvalue()

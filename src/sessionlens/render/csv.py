"""A document's rows as CSV that is safe to open in a spreadsheet."""

import polars as pl
import polars.selectors as cs

from sessionlens.render.plain import CONTROLS, LINE_BREAKS, REPLACEMENT
from sessionlens.render.values import with_plain_values
from sessionlens.reports.document import Document


def write(document: Document) -> bytes:
    rows = document.rows.with_columns(
        cs.list().cast(pl.List(pl.String)).list.join(", "), (cs.categorical() | cs.enum()).cast(pl.String)
    )
    harmless = (
        cs.string()
        .str.replace_all(LINE_BREAKS, " ")
        .str.replace_all(CONTROLS, REPLACEMENT)
        # A leading apostrophe tells a spreadsheet that the cell is text and no formula.
        .str.replace(r"^\s*[=+@-]", "'${0}")
    )
    return with_plain_values(rows.with_columns(harmless)).write_csv(float_scientific=False).encode()

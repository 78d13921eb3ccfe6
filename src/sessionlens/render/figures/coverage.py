"""What a chart of dollars leaves out."""

from typing import Final

import polars as pl

from sessionlens import units

NOTHING_PRICED: Final = "No cost to draw: there is no priced request"


def unpriced_notice(requests: pl.DataFrame) -> str:
    unpriced = requests["cost_usd"].null_count()
    return f"Leaves out {units.counted(unpriced, 'unpriced request')}." if unpriced else ""

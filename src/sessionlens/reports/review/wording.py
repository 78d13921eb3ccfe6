"""Phrases that the review's sections share."""

import polars as pl

from sessionlens import units


def signed(usd: float) -> str:
    """+$4.20, −$4.20 or $0.00."""
    return ("+" if usd >= 0.005 else "") + units.dollars(round(usd, 2))


def more_note(rows: pl.DataFrame, shown: int) -> str | None:
    return f"And {rows.height - shown:,} more, which --json lists." if rows.height > shown else None

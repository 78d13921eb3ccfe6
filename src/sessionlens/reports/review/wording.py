"""Phrases that the review's sections share."""

from collections.abc import Sequence

import polars as pl

from sessionlens import units
from sessionlens.sources import SOURCES


def client_name(source: str) -> str:
    return SOURCES[source].title if source in SOURCES else source


def listed(names: Sequence[str], most: int = 5) -> str:
    """ana, bo and chidi; or the first few and how many more."""
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def signed(usd: float) -> str:
    """+$4.20, −$4.20 or $0.00."""
    return ("+" if usd >= 0.005 else "") + units.dollars(round(usd, 2))


def more_note(rows: pl.DataFrame, shown: int) -> str | None:
    return f"And {rows.height - shown:,} more, which --json lists." if rows.height > shown else None

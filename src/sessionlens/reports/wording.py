"""Phrases that several reports share."""

from collections.abc import Sequence

import polars as pl

from sessionlens.sources import SOURCES


def source_title(source: str) -> str:
    """An agent's name. An export from a later release may hold a source that this one lacks."""
    return SOURCES[source].title if source in SOURCES else source


def listed(names: Sequence[str], most: int | None = 5) -> str:
    """ana, bo and chidi; or the first few and how many more."""
    shown = [*names[: most - 1], f"{len(names) - most + 1:,} more"] if most and len(names) > most else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def models_listed(rows: pl.DataFrame) -> str:
    """The distinct `model`s of some rows, each with any `tier` that has a price of its own."""
    names = (
        (model or "no model logged") + ("" if tier == "standard" else f" ({tier})")
        for model, tier in rows.select("model", "tier").unique().iter_rows()
    )
    return listed(sorted(names))


def rerun_as(command: str) -> str:
    """A pointer to another command. A whole command line would drop the user's paths and filters."""
    return f"rerun as `{command}`"


def more_note(rows: pl.DataFrame, shown: int) -> str | None:
    return f"And {rows.height - shown:,} more, which --json lists." if rows.height > shown else None

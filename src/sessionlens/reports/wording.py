"""Phrases that several reports share."""

from collections.abc import Sequence

from sessionlens.sources import SOURCES


def source_title(source: str) -> str:
    """An agent's name. An export from a later release may hold a source that this one lacks."""
    return SOURCES[source].title if source in SOURCES else source


def listed(names: Sequence[str], most: int | None = 5) -> str:
    """ana, bo and chidi; or the first few and how many more."""
    shown = [*names[: most - 1], f"{len(names) - most + 1:,} more"] if most and len(names) > most else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))

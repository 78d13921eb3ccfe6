"""One piece of advice, before it is put in an agent's own terms."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from sessionlens import units
from sessionlens.analysis.whatif.scenario import Scenario


class Saving(NamedTuple):
    usd: float
    scenario: Scenario | None = None
    """The replay that gave the figure. None for an estimate, which cannot be combined with others."""
    overhead_usd: float = 0.0
    """What the change costs beyond its replay. It is already taken off `usd`."""
    added_compactions: int = 0


class Tip(NamedTuple):
    id: str
    """The same for everyone, and the key to a source's own action."""
    title: str
    saving: Saving
    evidence: str
    is_free: bool = False
    action: str | None = None
    """In words, for an agent that declares none. Without either, there is nothing to act on and the tip is dropped."""
    fields: Mapping[str, object] = {}
    """What the action needs to be exact."""
    topic: str | None = None
    """Tips on one topic are alternatives, and only the best is given."""


def in_all(tokens: pl.Series) -> str:
    """A sum of tokens, for a sentence of evidence."""
    return units.tokens(float(tokens.sum()))

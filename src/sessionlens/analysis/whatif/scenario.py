"""The settings under which requests are replayed, and what a replay under them assumes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import polars as pl

from sessionlens import units
from sessionlens.model import FIVE_MINUTES, ONE_HOUR
from sessionlens.pricing.models import short_name

LIFETIMES = {"5m": FIVE_MINUTES, "1h": ONE_HOUR}
DURATION_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
LEAST_GAIN_TOKENS = 20_000
"""Nobody compacts to free less than this, and a threshold near the rebuilt size would compact on every request."""


@dataclass(frozen=True, eq=False)
class Scenario:
    """What is changed. The default changes nothing. Durations are in seconds and sizes in tokens."""

    ttl: int | None = None
    subagent_ttl: int | None = None
    pin_model: str | None = None
    subagent_model: str | None = None
    compact_at: int | None = None
    compact_before: int | None = None
    clear_after: int | None = None
    trim_prefix: int | None = None
    cap_output: int | None = None
    no_cache: bool = False

    # The rest have no option of their own: they are how advice describes a change of habit.
    subagent_types: tuple[str, ...] = ()
    """Limits `subagent_model` to these."""
    warmed: tuple[pl.Expr, ...] = ()
    """How many more tokens each request reads from the cache; null for none."""
    skipped: tuple[pl.Expr, ...] = ()
    """Which requests are never made."""
    cuts: tuple[pl.DataFrame, ...] = ()
    """Content that is left out of the context, as `cuts.cut` describes it."""

    def __or__(self, other: Scenario) -> Scenario:
        """Both changes at once. Where they set the same option, this one's value holds."""
        merged: dict[str, Any] = {}
        for field in fields(self):
            ours, theirs = getattr(self, field.name), getattr(other, field.name)
            merged[field.name] = ours + theirs if isinstance(ours, tuple) else ours or theirs
        return Scenario(**merged)

    @property
    def resets_context(self) -> bool:
        return bool(self.compact_at or self.compact_before or self.clear_after)

    @property
    def options(self) -> str:
        """The scenario as it is written on the command line."""
        return " ".join(part.option for part in self._parts())

    @property
    def description(self) -> str:
        return "; ".join(part.description for part in self._parts())

    @property
    def assumptions(self) -> list[str]:
        return list(dict.fromkeys(part.assumption for part in self._parts()))

    @property
    def is_free(self) -> bool:
        """Whether the same model sees the same prompts, so that the work cannot suffer."""
        return all(part.is_free for part in self._parts())

    def _parts(self) -> Iterator[_Part]:
        for option, seconds, whose in (
            ("--ttl", self.ttl, "the main thread"),
            ("--subagent-ttl", self.subagent_ttl, "subagents"),
        ):
            if seconds:
                length = "one-hour" if seconds == ONE_HOUR else "five-minute"
                yield _Part(f"{option} {_span(seconds)}", f"a {length} cache for {whose}", _LIFETIME, is_free=True)
        if self.pin_model:
            yield _Part(f"--pin-model {self.pin_model}", f"the main thread on {short_name(self.pin_model)}", _MODEL)
        if model := self.subagent_model:
            yield _Part(f"--subagent-model {model}", f"subagents on {short_name(model)}", _MODEL)
        if size := self.compact_at:
            yield _Part(f"--compact-at {_size(size)}", f"compaction at {units.tokens(size)} tokens", _COMPACT_AT)
        if pause := self.compact_before:
            description = f"a compaction before each pause of over {units.duration(pause)}"
            yield _Part(f"--compact-before {_span(pause)}", description, _COMPACT_BEFORE)
        if pause := self.clear_after:
            description = f"a new conversation after each pause of over {units.duration(pause)}"
            yield _Part(f"--clear-after {_span(pause)}", description, _CLEAR)
        if size := self.trim_prefix:
            yield _Part(f"--trim-prefix {_size(size)}", f"a fixed prefix {units.tokens(size)} tokens shorter", _TRIM)
        if size := self.cap_output:
            yield _Part(f"--cap-output {_size(size)}", f"tool results cut to {units.tokens(size)} tokens", _CAP)
        if self.no_cache:
            yield _Part("--no-cache", "no prompt cache", _NO_CACHE, is_free=True)


class _Part(NamedTuple):
    option: str
    description: str
    assumption: str
    is_free: bool = False


def _span(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in DURATION_UNITS.items() if seconds % size == 0)


def _size(tokens: int) -> str:
    return str(tokens) if tokens % 1000 else f"{tokens // 1000}k"


_LIFETIME = (
    "Lifetime: the pauses stay as they were. One longer than the lifetime loses the whole cache; a shorter one keeps "
    "it unless something else changed meanwhile. A model that caches by itself offers no choice."
)
_MODEL = (
    "Model: it makes the same requests, with tokens scaled to its tokenizer, and its window holds them. Requests to "
    "another maker's models stay as they were."
)
_COMPACT_AT = (
    "Compaction point: each added compaction pays for a summary call, the rebuild and re-reading. Real compactions "
    f"stay where they were, and none is added to free under {units.tokens(LEAST_GAIN_TOKENS)} tokens."
)
_COMPACT_BEFORE = (
    "Compacting before a pause: you see each pause coming, and pay for a summary call on the warm cache, the rebuild "
    "and re-reading."
)
_CLEAR = "Clearing: the work after each pause needs only the fixed prefix, the new prompt and some re-reading."
_TRIM = "Prefix: every thread loses these tokens, or its whole prefix if that is less, first from the cached part."
_CAP = "Tool results: the agent never asks for what was cut. Logs without content sizes stay as they were."
_NO_CACHE = "No cache: every prompt token costs the input rate."

"""The JSON that the client hands to its status line. Any part may be absent, null or of an unexpected type."""

import json
from typing import NamedTuple

from sessionlens.statusline.client import CAUSE_LABELS, FIELDS, LIMIT_LABELS

_LONGEST_LABEL = 24
_LARGEST_NUMBER = 1e12


class Usage(NamedTuple):
    """The input of the latest request."""

    input_tokens: float
    cache_read_tokens: float
    cache_write_tokens: float


class Limit(NamedTuple):
    kind: str
    used_percent: float
    resets_at: float | None


class Status(NamedTuple):
    """The state of a session. None is unknown, and times are seconds since the epoch."""

    session_id: str | None
    model: str | None
    tier: str
    cost_usd: float | None
    context_percent: float | None
    latest: Usage | None
    hit_rate: float | None
    is_cache_off: bool
    is_cold: bool
    expires_at: float | None
    lifetime: str | None
    """`5m` or `1h`."""
    rebuild_tokens: float | None
    """What the next request writes if the cache is gone."""
    last_miss: str | None
    limits: list[Limit]


class _Facts:
    """The payload by the names of `FIELDS`. A value of the wrong type reads as absent."""

    def __init__(self, payload: bytes) -> None:
        try:
            self._root = json.loads(payload.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            self._root = None

    def get(self, name: str, limit: str = "") -> object:
        value = self._root
        for key in FIELDS[name].format(limit=limit).split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def text(self, name: str) -> str | None:
        value = self.get(name)
        return value if isinstance(value, str) else None

    def number(self, name: str, limit: str = "") -> float | None:
        value = self.get(name, limit)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        return value if 0 <= value < _LARGEST_NUMBER else None


def parse(payload: bytes) -> Status:
    facts = _Facts(payload)
    latest = _usage(facts)
    return Status(
        session_id=facts.text("session_id"),
        model=facts.text("model"),
        tier="fast" if facts.get("is_fast") is True else "standard",
        cost_usd=facts.number("cost_usd"),
        context_percent=facts.number("context_percent"),
        latest=latest,
        hit_rate=facts.number("hit_rate"),
        is_cache_off=facts.get("is_cache_on") is False,
        is_cold=facts.get("is_warm") is False,
        expires_at=facts.number("expires_at"),
        lifetime=facts.text("lifetime"),
        rebuild_tokens=facts.number("rebuild_tokens") or (sum(latest) if latest else None),
        last_miss=_last_miss(facts),
        limits=_limits(facts),
    )


def _usage(facts: _Facts) -> Usage | None:
    counts = [count for count in map(facts.number, Usage._fields) if count is not None]
    return Usage(*counts) if len(counts) == len(Usage._fields) and any(counts) else None


def _last_miss(facts: _Facts) -> str | None:
    listed = facts.get("causes")
    causes = [cause for cause in listed if isinstance(cause, str)] if isinstance(listed, list) else []
    if not causes and not facts.number("misses"):
        return None
    known = (label for cause, label in CAUSE_LABELS.items() if cause in causes)
    # A newer client's cause is shown by its name, if that is a plain one, which cannot drive the terminal.
    newer = (cause for cause in causes if cause != "unknown" and cause.isascii() and cause.isidentifier())
    return next(known, None) or next(newer, "unexplained").replace("_", " ")[:_LONGEST_LABEL]


def _limits(facts: _Facts) -> list[Limit]:
    return [
        Limit(kind, used, facts.number("limit_resets_at", kind))
        for kind in LIMIT_LABELS
        if (used := facts.number("limit_used_percent", kind)) is not None
    ]

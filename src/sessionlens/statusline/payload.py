"""The JSON that Claude Code hands to its status line. Any part may be absent, null or of an unexpected type."""

import json
from typing import NamedTuple

LIMIT_LABELS = {"five_hour": "5h", "seven_day": "week"}
# The client may give several causes for one miss. As in the reports, an expiry outranks any change, and what the user
# did comes before the layer that it changed.
_CAUSE_LABELS = {
    "ttl_expired_5m": "TTL expiry",
    "ttl_expired_1h": "TTL expiry",
    "model_changed": "model switch",
    "fast_mode_changed": "fast mode",
    "effort_changed": "effort change",
    "thinking_mode_changed": "thinking mode",
    "thinking_display_changed": "thinking display",
    "auto_mode_changed": "auto mode",
    "overage_changed": "usage credits",
    "cache_scope_or_ttl_changed": "cache setting",
    "defer_loading_changed": "tool loading",
    "tools_changed": "tools changed",
    "system_prompt_changed": "system prompt",
    "messages_rewritten": "history edited",
    "betas_changed": "beta features",
    "extra_body_changed": "request options",
    "likely_server_side": "likely the server",
}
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


class _Fields:
    """A JSON object, from which a value of the wrong type reads as absent."""

    def __init__(self, value: object) -> None:
        self.get = (value if isinstance(value, dict) else {}).get

    def part(self, key: str) -> "_Fields":
        return _Fields(self.get(key))

    def text(self, key: str) -> str | None:
        value = self.get(key)
        return value if isinstance(value, str) else None

    def number(self, key: str) -> float | None:
        value = self.get(key)
        return value if type(value) in (int, float) and 0 <= value < _LARGEST_NUMBER else None  # type: ignore[operator]


def parse(payload: bytes) -> Status:
    try:
        root = _Fields(json.loads(payload.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        root = _Fields(None)
    context, cache = root.part("context_window"), root.part("prompt_cache")
    latest = _usage(context.part("current_usage"))
    return Status(
        session_id=root.text("session_id"),
        model=root.part("model").text("id"),
        tier="fast" if root.get("fast_mode") is True else "standard",
        cost_usd=root.part("cost").number("total_cost_usd"),
        context_percent=context.number("used_percentage"),
        latest=latest,
        hit_rate=cache.number("hit_ratio"),
        is_cache_off=cache.get("caching_observed") is False,
        is_cold=cache.get("warm") is False,
        expires_at=cache.number("expires_at"),
        lifetime=cache.text("ttl"),
        rebuild_tokens=cache.number("recache_tokens_if_cold") or (sum(latest) if latest else None),
        last_miss=_last_miss(cache),
        limits=_limits(root.part("rate_limits")),
    )


def _usage(usage: _Fields) -> Usage | None:
    keys = "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
    counts = [count for count in map(usage.number, keys) if count is not None]
    return Usage(*counts) if len(counts) == len(keys) and any(counts) else None


def _last_miss(cache: _Fields) -> str | None:
    listed = cache.part("last_miss_cause").get("causes")
    causes = [cause for cause in listed if isinstance(cause, str)] if isinstance(listed, list) else []
    if not causes and not cache.number("misses"):
        return None
    known = (label for cause, label in _CAUSE_LABELS.items() if cause in causes)
    # A newer client's cause is shown by its name, if that is a plain one, which cannot drive the terminal.
    newer = (cause for cause in causes if cause != "unknown" and cause.isascii() and cause.isidentifier())
    return next(known, None) or next(newer, "unexplained").replace("_", " ")[:_LONGEST_LABEL]


def _limits(limits: _Fields) -> list[Limit]:
    return [
        Limit(kind, used, limits.part(kind).number("resets_at"))
        for kind in LIMIT_LABELS
        if (used := limits.part(kind).number("used_percentage")) is not None
    ]

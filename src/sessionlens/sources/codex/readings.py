"""Limit readings, which come with nearly every token count on a ChatGPT login."""

from sessionlens.model import Instant, Reading
from sessionlens.sources.codex.records import RateLimits
from sessionlens.sources.lines import LATEST_INSTANT

_LIMIT_ID = "codex"


def refusal(time: Instant, session_id: str) -> Reading:
    """A turn that ended because a limit was used up. The log does not say which."""
    return Reading(time, _LIMIT_ID, None, None, None, session_id, rejected=True)


def readings_of(limits: RateLimits, time: Instant, session_id: str) -> list[Reading]:
    readings = []
    for window in (limits.primary, limits.secondary):
        if window is None or window.used_percent is None:
            continue
        # Versions of 2025 count down to the reset, and give lengths of 299 and 10,079 minutes.
        resets_at = window.resets_at if window.resets_in_seconds is None else time + window.resets_in_seconds
        minutes = window.window_minutes
        readings.append(
            Reading(
                time=time,
                limit_id=limits.limit_id or _LIMIT_ID,
                window_minutes=minutes + 1 if minutes and minutes % 60 == 59 else minutes,
                used_percent=window.used_percent,
                resets_at=Instant(resets_at) if resets_at and 0 < resets_at < LATEST_INSTANT else None,
                session_id=session_id,
                rejected=bool(limits.rate_limit_reached_type) and window.used_percent >= 100,
            )
        )
    return readings

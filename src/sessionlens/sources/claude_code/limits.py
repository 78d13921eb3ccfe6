"""Limit readings: the percentages that the status line records, and the requests that were refused.

A refusal carries `quotaLimits` from about version 2.1.235. Before that, its limit and reset are only in its wording.
"""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec

from sessionlens.model import Instant, Reading
from sessionlens.sources.claude_code.records import Line, QuotaLimits
from sessionlens.sources.lines import LATEST_INSTANT

_LIMIT_ID = "claude"
_WINDOW_MINUTES = {"five_hour": 300, "seven_day": 10_080}
_KIND_BY_WORDING = {
    "opus": "seven_day_opus",
    "sonnet": "seven_day_sonnet",
    "weekly": "seven_day",
    "session": "five_hour",
    "5-hour": "five_hour",
}
_KIND = re.compile(rf"({'|'.join(_KIND_BY_WORDING)})(?: weekly)? limit", re.IGNORECASE)
_EPOCH_RESET = re.compile(r"usage limit reached\|(\d{1,12})")
_CLOCK_RESET = re.compile(
    r"resets (?:(?P<month>[A-Z][a-z]{2}) (?P<day>\d\d?)(?:,| at) )?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))?(?P<half>[ap])m \((?P<zone>[\w/+-]+)\)"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def status_reading(line: Line) -> Reading | None:
    quota = line.quota_limits
    if not (quota and line.timestamp) or quota.used_percent is None:
        return None
    return _reading(line.timestamp, line.session_id, quota, rejected=False)


def rejection(line: Line) -> Reading | None:
    """The reading in an API error, if a subscription's limit caused it. A passing rate limit is none."""
    if not line.timestamp:
        return None
    quota = line.quota_limits
    if not (quota and quota.status in (None, "rejected")):
        text = _text(line)
        is_refusal = bytes(line.error) == b'"rate_limit"' or _EPOCH_RESET.search(text)
        if not is_refusal or text.startswith("API Error"):
            return None
        kind = _KIND.search(text)
        quota = QuotaLimits(None, kind and _KIND_BY_WORDING.get(kind[1].lower()), _reset_in(text, line.timestamp))
    quota.used_percent = 100.0 if quota.resets_at or quota.rate_limit_type else None
    return _reading(line.timestamp, line.session_id, quota, rejected=True)


def _reading(time: datetime, session_id: str | None, quota: QuotaLimits, rejected: bool) -> Reading:
    kind = quota.rate_limit_type or ""
    window = next((window for window in _WINDOW_MINUTES if kind.startswith(window)), "")
    return Reading(
        time=Instant(time.timestamp()),
        # `seven_day_opus` and the like are limits of their own.
        limit_id=_LIMIT_ID + kind.removeprefix(window) if window else _LIMIT_ID,
        window_minutes=_WINDOW_MINUTES.get(window),
        used_percent=quota.used_percent,
        resets_at=Instant(quota.resets_at) if quota.resets_at and 0 < quota.resets_at < LATEST_INSTANT else None,
        session_id=session_id,
        rejected=rejected,
    )


def _text(line: Line) -> str:
    content = line.message.content if line.message else None
    if isinstance(content, list) and content:
        with suppress(msgspec.MsgspecError, UnicodeDecodeError):
            return msgspec.json.decode(content[0].text, type=str)
    return content if isinstance(content, str) else ""


def _reset_in(text: str, now: datetime) -> float | None:
    """The reset that a refusal names: in seconds, or as the next such time on a zone's clock."""
    if epoch := _EPOCH_RESET.search(text):
        return float(epoch[1])
    clock = _CLOCK_RESET.search(text)
    if not clock:
        return None
    try:
        local = now.astimezone(ZoneInfo(clock["zone"]))
        hour = int(clock["hour"]) % 12 + (12 if clock["half"] == "p" else 0)
        today = local.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
        day = clock["month"] and (_MONTHS.index(clock["month"]) + 1, int(clock["day"]))
        for reset in (today + timedelta(days=ahead) for ahead in range(8)):
            # The wording drops seconds, so a refusal can come just after the time that it names.
            if reset > local - timedelta(minutes=1) and day in (None, (reset.month, reset.day)):
                return reset.timestamp()
    except (LookupError, ValueError, OSError, OverflowError):
        pass  # an unknown zone or an impossible time: the refusal still counts
    return None

"""Keep the limit percentages that the client hands over: its own logs never hold them."""

import json
import os
import time
from pathlib import Path

from sessionlens.statusline.payload import Limit, Status

_TAIL_BYTES = 512 * 1024
_RESET_DRIFT_SECONDS = 600


def record(status: Status, path: Path, now: float) -> None:
    """Append each limit that has changed since this session's last reading of it.

    Each session is compared with itself, because an idle one repeats its old figure while the others move on.
    """
    current = [limit for limit in status.limits if limit.resets_at is None or limit.resets_at > now]
    if not current:
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "a+b", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        tail = file.read()
        lines = [_line(status.session_id, limit, now) for limit in current if _is_news(status.session_id, limit, tail)]
        if lines:
            # One appending write cannot mix with another session's. A line that a full disk cut short is closed first.
            file.write((b"\n" if tail and not tail.endswith(b"\n") else b"") + b"".join(lines))


def _line(session_id: str | None, limit: Limit, now: float) -> bytes:
    reading = {
        "type": "limit-reading",
        "sessionId": session_id,
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now)),
        "quotaLimits": {"rateLimitType": limit.kind, "resetsAt": limit.resets_at, "usedPercent": _percent(limit)},
    }
    return json.dumps(reading, separators=(",", ":")).encode() + b"\n"


def _percent(limit: Limit) -> float:
    """Without the noise of the client's arithmetic, as in 7.000000000000001."""
    rounded = round(float(limit.used_percent), 2)
    return int(rounded) if rounded.is_integer() else rounded


def _is_news(session_id: str | None, limit: Limit, tail: bytes) -> bool:
    session, kind = f'"sessionId":{json.dumps(session_id)},'.encode(), f'"{limit.kind}"'.encode()
    last = next((line for line in reversed(tail.split(b"\n")) if session in line and kind in line), b"")
    try:
        quota = json.loads(last)["quotaLimits"]
        drift = abs((quota["resetsAt"] or 0) - (limit.resets_at or 0))
        return bool(quota["usedPercent"] != _percent(limit) or drift > _RESET_DRIFT_SECONDS)
    except (ValueError, KeyError, TypeError):
        return True

"""A session's state as one line."""

import time

from sessionlens import units
from sessionlens.pricing.rates import PriceList
from sessionlens.statusline.client import LIMIT_LABELS
from sessionlens.statusline.payload import Status


def status_line(status: Status, prices: PriceList | None, now: float) -> str:
    """What is known, most urgent first, because a narrow terminal cuts the end off."""
    parts = [
        status.cost_usd is not None and units.dollars(status.cost_usd),
        status.context_percent is not None and f"context {units.percent(status.context_percent / 100)}",
        *(f"{LIMIT_LABELS[limit.kind]} {units.percent(limit.used_percent / 100)}" for limit in status.limits),
        _cache(status, prices, now),
        _read_to_write(status),
        _hit_rate(status),
        status.last_miss and f"last miss: {status.last_miss}",
    ]
    return " · ".join(part for part in parts if part) or "sessionlens: no session data"


def _cache(status: Status, prices: PriceList | None, now: float) -> str | None:
    if status.is_cache_off:
        return "cache off"
    rebuild = _rebuild(status, prices, now)
    if status.is_cold or (status.expires_at is not None and status.expires_at <= now):
        return f"cache cold, next {rebuild}" if rebuild else "cache cold"
    if status.expires_at is None:
        return rebuild and f"{rebuild} if cold"
    left = status.expires_at - now
    # Whole minutes, rounded down, so that the line never promises more time than there is.
    warm = f"warm {left // 60:.0f} min" if left >= 60 else "warm <1 min"
    return f"{warm}, then {rebuild}" if rebuild else warm


def _rebuild(status: Status, prices: PriceList | None, now: float) -> str | None:
    """What writing the whole context again costs; in tokens where there is no price."""
    tokens = status.rebuild_tokens
    if not tokens:
        return None
    today = time.strftime("%Y-%m-%d", time.gmtime(now))
    rates = prices and prices.rates(status.model, today, int(tokens), status.tier)
    if not rates:
        return f"{units.tokens(tokens)} tokens"
    usd = units.dollars(tokens * (rates.cache_write_1h if status.lifetime == "1h" else rates.cache_write) / 1e6)
    return usd if status.lifetime in ("5m", "1h") else f"{usd}+"


def _read_to_write(status: Status) -> str | None:
    if status.latest is None:
        return None
    _, read, written = status.latest
    if written:
        return f"R:W {units.ratio(read / written)}"
    return f"R:W {units.tokens(read)}:0" if read else None


def _hit_rate(status: Status) -> str | None:
    if status.hit_rate is not None:
        return f"hit {units.percent(status.hit_rate)}"
    return status.latest and f"last hit {units.percent(status.latest.cache_read_tokens / sum(status.latest))}"

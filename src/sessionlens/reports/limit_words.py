"""How limits are put into words, in their own report and beside the dollars of others."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.limits.membership import MAY_USE_LIMIT
from sessionlens.analysis.limits.survey import survey
from sessionlens.analysis.limits.tables import calibration
from sessionlens.analysis.limits.windows import FIVE_HOURS, FULL, WEEK
from sessionlens.reports.wording import source_title

_LENGTHS = {FIVE_HOURS: "five-hour", WEEK: "weekly"}
_WIDEST_SPREAD = 4
"""Where the high end of a calibration is more times its low end than this, one figure would mislead."""


def limit_share(bill: Bill) -> Callable[[float | None, str | None], str | None]:
    """A function from dollars and a source to "about 18% of a five-hour limit", or to None with no calibration.

    With None for the source, the dollars are the whole selection's, which must then all be of one source.
    """
    limits = cache(partial(_usable_limits, bill))

    def phrase(usd: float | None, source: str | None) -> str | None:
        source = source or (sources[0] if len(sources := bill.requests["source"].unique()) == 1 else None)
        # Calibrating takes time, so it waits until there is something to say.
        if source is None or usd is None or usd <= 0 or not survey(bill).shows_rises(source):
            return None
        own = [limit for limit in limits() if limit["source"] == source]
        if not own:
            return None
        limit = next((limit for limit in own if usd <= FULL * limit["usd_per_percent"]), own[-1])
        windows, name = usd / limit["usd_per_percent"] / FULL, length_name(limit["window_minutes"])
        if windows < 0.01:
            return f"under 1% of a {name} limit"
        amount = f"{units.percent(windows)} of a {name} limit" if windows < 1.5 else f"{windows:,.1f} {name} limits"
        return f"{'up to' if limit['is_floor'] else 'about'} {amount}"

    return phrase


def _usable_limits(bill: Bill) -> list[dict[str, Any]]:
    is_tight = (pl.col("high_usd_per_percent") <= _WIDEST_SPREAD * pl.col("low_usd_per_percent")).fill_null(True)
    is_general = ~pl.col("limit_id").str.contains("_", literal=True)
    # Dollars that are partly metered, or partly other people's, are no share of this user's limit.
    mixed = bill.requests.select(pl.col("source").filter(~MAY_USE_LIMIT).unique())
    usable = calibration(bill).filter(is_tight, is_general).join(mixed, on="source", how="anti")
    return usable.sort("window_minutes").to_dicts()


def length_name(minutes: int) -> str:
    return _LENGTHS.get(minutes) or (f"{minutes // 60}-hour" if minutes % 60 == 0 else f"{minutes}-minute")


def limit_name(limit: Mapping[str, Any]) -> str:
    """Codex five-hour, or Claude Code weekly (opus)."""
    source, minutes, scope = limit["source"], limit["window_minutes"], limit["limit_id"].partition("_")[2]
    words = (
        source_title(source),
        minutes and length_name(minutes),
        scope and f"({scope})",
    )
    return " ".join(filter(None, words))


def points(percent: float) -> str:
    """Points of a limit, as a percentage."""
    return units.percent(percent / FULL)

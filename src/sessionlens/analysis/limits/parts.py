"""What one window was spent on.

Readings lag behind requests and are rounded, so a single rise is not laid on the request before it. The window's
rise, less what is unexplained, is shared among its requests by their cost. So the parts add up to the peak.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Final

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.blocks import with_blocks
from sessionlens.analysis.context import polling_requests
from sessionlens.analysis.limits.steps import LOGGED_AT
from sessionlens.analysis.limits.survey import survey
from sessionlens.analysis.limits.tables import Window, windows
from sessionlens.analysis.noise import trimmed
from sessionlens.analysis.usage import known_sum, share
from sessionlens.errors import UsageError
from sessionlens.model import TOKEN_COLUMNS

PART_KEYS: Final = ("activity", "session", "agent", "model")
POLLING: Final = "polling"
OTHER_WORK: Final = "other_work"
"""Activities. The others are the causes of misses."""

_COST, _WEIGHT = pl.col("cost_usd"), pl.col("weight")


@dataclass(frozen=True)
class Breakdown:
    """A window's requests, selected or not. With no window, those of the selection's latest estimated block."""

    bill: Bill
    window: Window | None

    @property
    def explained_percent(self) -> float | None:
        """The points that its requests took. It is unknown without a calibration."""
        if self.window is None or self.window["usd_per_percent"] is None:
            return None
        return float(self.window["peak_used_percent"] - self.window["unexplained_percent"])

    @property
    def is_ceiling(self) -> bool:
        """Whether only one session was read, so that its points include those of any session beside it."""
        return self.window is not None and self.window["source"] in survey(self.bill).lone_sources

    @cached_property
    def steps(self) -> pl.DataFrame:
        """The window's rises, with local times."""
        own = survey(self.bill).steps.filter(pl.col("window_id").is_in([self.window and self.window["window_id"]]))
        return own.with_columns(pl.col("time").dt.convert_time_zone(self.bill.timezone))

    @cached_property
    def requests(self) -> pl.DataFrame:
        """The requests up to the last reading or to 100%, with local times, `selected` and `share_of_usage`."""
        rows = self._members().with_columns(selected=self.bill.is_selected)
        rows = rows.with_columns(pl.col("time").dt.convert_time_zone(self.bill.timezone))
        if self.window:
            rows = rows.filter((self.window["full_at"] or self.window["last_reading_at"]) >= LOGGED_AT)
        # A request with no price still used the limit, so it weighs what its tokens would on average.
        tokens = pl.sum_horizontal(TOKEN_COLUMNS)
        usd_per_token = share(_COST.sum(), tokens.filter(_COST.is_not_null()).sum()).fill_null(1)
        weighed = rows.with_columns(weight=_COST.fill_null(tokens * usd_per_token))
        return weighed.with_columns(share_of_usage=share(_WEIGHT, _WEIGHT.sum()))

    @cached_property
    def selection(self) -> Bill:
        """The selected ones among those requests."""
        return self.bill.where(pl.col("request_id").is_in(self.requests["request_id"].implode()))

    @cached_property
    def activities(self) -> pl.DataFrame:
        """The selected requests, each split into a miss's avoidable cost and the rest, named in `activity`."""
        own = self.requests.filter("selected")
        polls = polling_requests(self.selection)
        missed = share(pl.col("avoidable_usd"), _COST).clip(0, 1).fill_null(0)
        rest = pl.when(pl.col("request_id").is_in(polls.implode())).then(pl.lit(POLLING)).otherwise(pl.lit(OTHER_WORK))
        amounts = pl.col("cost_usd", "share_of_usage")
        misses = own.filter(missed > 0).with_columns(amounts * missed, activity="cause")
        return pl.concat([misses, own.with_columns(amounts * (1 - missed), activity=rest)])

    def parts(self, by: str) -> pl.DataFrame:
        """The parts by one key, the largest first; then what the filters left out, and what is unexplained."""
        if by not in PART_KEYS:
            raise UsageError(f"A window cannot be split by {by!r}. Use one of: {', '.join(PART_KEYS)}.")
        whole_share = trimmed(known_sum("share_of_usage"))  # so that all of it is 1, and not a hair less
        measures = (pl.len().cast(pl.Int64).alias("requests"), known_sum("cost_usd"), whole_share)
        own = self.activities if by == "activity" else self.requests.filter("selected")
        used = own.group_by(name="session_id" if by == "session" else by).agg(measures)
        others = self.requests.filter(~pl.col("selected")).select(measures).filter(pl.col("requests") > 0)
        logged = [
            used.sort("share_of_usage", "name", descending=[True, False]).with_columns(kind=pl.lit("logged")),
            others.with_columns(kind=pl.lit("filtered_out")),
        ]
        points = pl.col("share_of_usage") * pl.lit(self.explained_percent, pl.Float64)
        rows = [part.with_columns(used_percent=points) for part in logged]
        if unexplained := self.window and self.window["unexplained_percent"]:
            rows.append(pl.DataFrame({"kind": "unexplained", "used_percent": unexplained}))
        return pl.concat(rows, how="diagonal").select(
            pl.lit(by).alias("by"), "kind", "name", "requests", "cost_usd", "share_of_usage", "used_percent"
        )

    def _members(self) -> pl.DataFrame:
        everything = self.bill.everything
        if self.window:
            return everything[survey(self.bill).members.filter(window_id=self.window["window_id"])["row"]]
        blocks = with_blocks(everything, self.bill)
        latest = blocks.filter(self.bill.is_selected).tail(1)
        return blocks.join(latest, on=["source", "block"], how="semi", maintain_order="left")


def breakdown(bill: Bill, number: int) -> Breakdown:
    """That of one of the selection's windows, counted back from 1."""
    rows = windows(bill)
    if rows.is_empty() and number == 1:
        return Breakdown(bill, None)
    if not 1 <= number <= rows.height:
        remedy = f"Give a number from 1, the latest, to {rows.height}" if rows.height else "These logs show none"
        raise UsageError(f"There is no limit window {number}. {remedy}.")
    return Breakdown(bill, rows.row(-number, named=True))

"""The priced and judged request table, with what belongs to it. Every analysis starts from one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from sessionlens.analysis.period import Period
    from sessionlens.ledger.export import About
    from sessionlens.pricing.rates import PriceList
    from sessionlens.settings import Settings

REQUEST_COLUMNS = (
    *("source", "session_id", "thread_id", "request_id", "time", "model"),
    *("input_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens", "output_tokens"),
    *("cost_usd", "reported_usd", "lost_tokens", "excess_usd", "cause", "evidence", "confidence"),
    *("context_tokens", "reusable_tokens", "avoidable_usd", "no_cache_usd"),
    *("start", "previous_id", "idle_seconds", "lifetime_seconds"),
    *("project", "branch", "pr", "turn", "agent", "role", "effort", "skill", "mcp", "version", "billing", "person"),
    *("tier", "web_searches", "output_is_partial"),
)
"""The public request table. Inside the package, rows also carry their rates and facts about their predecessor."""

HAS_UNKNOWN_WRITES = pl.col("writes_are_unlogged") & (pl.col("cache_write_rate") > pl.col("input_rate"))
"""The model charges for cache writes and the log does not count them, so its list price is a floor."""


@dataclass(frozen=True)
class Bill:
    """A selection of requests. It keeps those outside the selection, because they explain those inside."""

    everything: pl.DataFrame
    """Every loaded request, in order of time."""
    events: pl.DataFrame
    items: pl.LazyFrame
    sessions: pl.LazyFrame
    readings: pl.LazyFrame
    problems: pl.DataFrame
    prices: PriceList
    settings: Settings
    timezone: str
    period: Period
    condition: pl.Expr | None = None
    filters: tuple[str, ...] = ()
    """What the selection was narrowed to apart from its period, in words."""
    exports: Sequence[About] = ()

    @cached_property
    def requests(self) -> pl.DataFrame:
        """The selected requests."""
        return self.everything if self.condition is None else self.everything.filter(self.condition)

    @property
    def request_table(self) -> pl.DataFrame:
        """The selected requests as users get them."""
        known_writes = pl.when(HAS_UNKNOWN_WRITES).then(None).otherwise("cache_write_tokens")
        return self.requests.with_columns(cache_write_tokens=known_writes).select(REQUEST_COLUMNS)

    @cached_property
    def local(self) -> pl.DataFrame:
        """The selected requests, with their times in the user's zone."""
        return self.requests.with_columns(pl.col("time", "start").dt.convert_time_zone(self.timezone))

    @property
    def is_selected(self) -> pl.Expr:
        """Whether a row of `everything` is in the selection."""
        return pl.lit(True) if self.condition is None else self.condition.fill_null(False)

    @cached_property
    def marked(self) -> pl.DataFrame:
        """Every loaded request, with its `place` and `selected`. This is no copy, so take columns before rows."""
        return self.everything.with_columns(selected=self.is_selected).with_row_index("place")

    @cached_property
    def in_whole_sessions(self) -> pl.Series:
        """Whether each loaded request is of a session that the selection touches.

        An analysis that follows a conversation runs over these, and keeps the selected rows at the end.
        """
        selected = self.marked["selected"]
        return (
            selected if selected.all() else self.marked.select(pl.col("selected").any().over("session_id")).to_series()
        )

    @property
    def is_whole(self) -> bool:
        """Whether the selection holds every request of the sessions that it touches."""
        return self.in_whole_sessions.sum() == self.marked["selected"].sum()

    def where(self, condition: pl.Expr) -> Bill:
        """The part of this selection that also meets a condition."""
        return replace(self, condition=condition if self.condition is None else self.condition & condition)

    def of_sessions(self, session_ids: Sequence[str]) -> Bill:
        """The part of this selection in some sessions, without the problems that belong only to others."""
        is_chosen = pl.col("session_id").is_in(session_ids)
        bill = self.where(is_chosen)
        if self.problems.is_empty() or not session_ids:
            return bill
        places = self.everything.select("file_id", "session_id", "thread_id").unique()

        def is_among(rows: pl.DataFrame) -> pl.Expr:
            # A problem that shows only across files has no file, but a session and a thread.
            return pl.any_horizontal(pl.col(key).is_in(rows[key].implode()).fill_null(False) for key in rows.columns)

        return replace(bill, problems=self.problems.filter(is_among(places.filter(is_chosen)) | ~is_among(places)))

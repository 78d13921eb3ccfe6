"""What used up a subscription's limit."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from sessionlens.api.report import Report
from sessionlens.api.selection import Selection, View

if TYPE_CHECKING:
    import plotly.graph_objects as go


class LimitQuestions(Selection):
    """What used up a subscription's limit. Windows are numbered back from 1, the latest."""

    def limits(self) -> pl.DataFrame:
        """One row for each limit window, with its bounds, its peak and any lockout; the oldest first."""
        from sessionlens.analysis.limits.tables import WINDOW_COLUMNS, windows

        return windows(self.bill).select(WINDOW_COLUMNS)

    def limit_parts(self, by: str = "activity", window: int = 1) -> pl.DataFrame:
        """What one window was spent on, by `activity`, `session`, `agent` or `model`. The parts add up to its peak."""
        from sessionlens.analysis.limits.parts import breakdown

        return breakdown(self.bill, window).parts(by)

    def limit_calibration(self) -> pl.DataFrame:
        """What 1% of each limit is worth in dollars, with its spread. A limit with too few readings has no row."""
        from sessionlens.analysis.limits.tables import calibration

        return calibration(self.bill)

    def limit_report(self, window: int = 1) -> Report:
        """The report of `sessionlens limits`."""
        from sessionlens.reports.limits import limits_report

        return Report(limits_report(self.bill, window))


class LimitPlots(View):
    """The figures on that."""

    def limit(self, window: int = 1) -> go.Figure:
        """How one window filled, with its large steps labelled."""
        from sessionlens.analysis.limits.parts import breakdown
        from sessionlens.render.figures.limits import filling

        return filling(breakdown(self.bill, window)).to_plotly()

"""Before against after, or one project, person, model or version against another."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from sessionlens.api.report import Report
from sessionlens.api.selection import Selection, View

if TYPE_CHECKING:
    import plotly.graph_objects as go
    import polars as pl

    from sessionlens.analysis.bill import Bill
    from sessionlens.analysis.compare.comparison import Comparison

Day = str | date | None
Pair = Sequence[str] | None


class CompareQuestions(Selection):
    """Whether a change helped."""

    def compare(self, at: Day = None, *, by: str | None = None, between: Pair = None) -> pl.DataFrame:
        """One row for each measure: its two values, the change with its 95% interval, a verdict and its worth.

        Args:
            at: The first day after a change. The days before it are the base.
            by: Instead of `at`: `"project"`, `"person"`, `"model"`, `"version"`, `"effort"` or `"source"`.
            between: The two names to compare, the base first. The default is the two with the most sessions.
        """
        return _comparison(self.bill, at, by, between).measures

    def compare_report(self, at: Day = None, *, by: str | None = None, between: Pair = None) -> Report:
        """The same as a report, to show or to save."""
        from sessionlens.reports.compare import compare_report

        return Report(compare_report(self.bill, _comparison(self.bill, at, by, between)))


class ComparePlots(View):
    """The figure on that."""

    def compare(self, at: Day = None, *, by: str | None = None, between: Pair = None) -> go.Figure:
        """Each measure's change with its interval. The arguments are those of `logs.compare`."""
        from sessionlens.render.figures.compare import changes

        return changes(_comparison(self.bill, at, by, between)).to_plotly()


def _comparison(bill: Bill, at: Day, by: str | None, between: Pair) -> Comparison:
    from sessionlens.analysis.compare.comparison import compare
    from sessionlens.analysis.compare.sides import choose_sides

    return compare(bill, choose_sides(bill, at, by, between))

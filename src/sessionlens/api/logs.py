"""The object that `load()` returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from sessionlens.analysis.misses import by_cause, miss_table
from sessionlens.analysis.usage import usage
from sessionlens.api.compare import CompareQuestions
from sessionlens.api.context import ContextQuestions
from sessionlens.api.limits import LimitQuestions
from sessionlens.api.replay import ReplayQuestions
from sessionlens.api.report import Report
from sessionlens.api.team import TeamQuestions

if TYPE_CHECKING:
    from sessionlens.api.plots import Plots


class Logs(ContextQuestions, ReplayQuestions, CompareQuestions, TeamQuestions, LimitQuestions):
    """Priced requests with their misses. Tables are polars frames, and in a notebook the object shows its report."""

    @property
    def requests(self) -> pl.DataFrame:
        """One row for each billed API call, in order of time."""
        return self.bill.request_table

    @property
    def misses(self) -> pl.DataFrame:
        """One row for each cache miss, with its cause, evidence and remedy."""
        return miss_table(self.bill)

    @property
    def causes(self) -> pl.DataFrame:
        """The causes of misses, the costliest first."""
        return by_cause(self.bill)

    @property
    def events(self) -> pl.DataFrame:
        """What happened between requests, under the request that followed. Most events cost nothing."""
        requests = self.bill.requests.select("session_id", "thread_id", "request_id", "time")
        events = self.bill.events.select("request_id", "kind", "detail")
        return requests.join(events, on="request_id", maintain_order="left_right")

    @property
    def problems(self) -> pl.DataFrame:
        """The files and lines that could not be counted. Choosing sessions leaves out those of the others."""
        return self.bill.problems.select("path", "line", "kind", "message")

    def usage(self, by: str | Sequence[str] = "day") -> pl.DataFrame:
        """Tokens, cost, hit rate and miss cost, grouped by the keys of `sessionlens usage`. With `[]`, in total."""
        return usage(self.bill, [by] if isinstance(by, str) else by)

    def report(self) -> Report:
        """One session in depth, or an overview of many."""
        from sessionlens.reports.main import main_report

        return Report(main_report(self.bill))

    @property
    def plot(self) -> Plots:
        """The figures, as in `logs.plot.timeline()`."""
        from sessionlens.api.plots import Plots

        return Plots(self.bill)

    def __repr__(self) -> str:
        return repr(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

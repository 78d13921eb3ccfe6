"""The figures behind `logs.plot`."""

from typing import get_args

import plotly.graph_objects as go

from sessionlens.api.compare import ComparePlots
from sessionlens.api.context import ContextPlots
from sessionlens.api.limits import LimitPlots
from sessionlens.errors import UsageError
from sessionlens.render.figures import causes, cumulative, timeline, trends
from sessionlens.render.figures.ruler import Axis
from sessionlens.render.figures.trends import Split, Step


class Plots(ContextPlots, ComparePlots, LimitPlots):
    """The charts of the HTML reports. Each method returns a plotly figure, to show, restyle or save."""

    def timeline(self, axis: Axis = "request") -> go.Figure:
        """Each request's cache reads, writes and uncached input, with every miss. Of many sessions, the costliest.

        Args:
            axis: `"request"` spaces the requests evenly, and `"clock"` by their time.
        """
        _check("axis", axis, Axis)
        return timeline.timeline(self.bill, axis).to_plotly()

    def cumulative_cost(self) -> go.Figure:
        """The cost as it grew, beside the same requests with no avoidable miss and with no cache."""
        return cumulative.cumulative_cost(self.bill).to_plotly()

    def extra_cost(self) -> go.Figure:
        """What the misses of each cause cost beyond a cache hit."""
        return causes.extra_cost(self.bill).to_plotly()

    def idle_cliff(self) -> go.Figure:
        """The pause before each request against the share of the cache that it kept."""
        return causes.idle_cliff(self.bill).to_plotly()

    def cost_over_time(self, period: Step | None = None, split: Split = "model") -> go.Figure:
        """Cost as stacked bars.

        Args:
            period: `"day"` or `"week"`. By default, a span of over three months goes by week.
            split: `"model"`, `"project"`, or `"kind"` for the kind of token.
        """
        _check("period", period or "day", Step)
        _check("split", split, Split)
        return trends.cost_over_time(self.bill, period, split).to_plotly()

    def hit_rate(self, period: Step | None = None) -> go.Figure:
        """The share of input tokens that were read from the cache. `period` is that of `cost_over_time`."""
        _check("period", period or "day", Step)
        return trends.hit_rate(self.bill, period).to_plotly()


def _check(argument: str, value: str, choices: object) -> None:
    if value not in get_args(choices):
        raise UsageError(f"{argument} cannot be {value!r}. Use one of: {', '.join(get_args(choices))}.")

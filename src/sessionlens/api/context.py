"""What filled the context."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from sessionlens.api.selection import Selection, View

if TYPE_CHECKING:
    import plotly.graph_objects as go


class ContextQuestions(Selection):
    """What filled the context, what carrying it cost, and which of it bought nothing."""

    def context(self) -> pl.DataFrame:
        """The bill in disjoint parts, by kind, name, MCP server, file and program, the costliest first."""
        from sessionlens.analysis.context import context_rows

        return context_rows(self.bill)

    def costliest_items(self, count: int = 10) -> pl.DataFrame:
        """The single results, prompts and replies that cost the most to put into a conversation and carry."""
        from sessionlens.analysis.context import costliest_items

        return costliest_items(self.bill, count)

    def wasted_work(self) -> pl.DataFrame:
        """Files read again unchanged, repeated calls with the same result, and requests that only polled."""
        from sessionlens.analysis.context import wasted_work

        return wasted_work(self.bill)

    @property
    def tool_calls(self) -> pl.DataFrame:
        """One row for each answered tool call, with the size of its result and the cost of carrying that."""
        from sessionlens.analysis.context import tool_calls

        return tool_calls(self.bill)


class ContextPlots(View):
    """The figures on what filled the context."""

    def flame(self) -> go.Figure:
        """A flame graph of dollars: by kind, then by tool or part, then by file or program."""
        from sessionlens.render.figures.context import flame

        return flame(self.bill).to_plotly()

    def makeup(self) -> go.Figure:
        """What the context held at each request, in the costliest conversation."""
        from sessionlens.render.figures.context import makeup

        return makeup(self.bill).to_plotly()

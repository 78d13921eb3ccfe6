"""The figures behind `logs.plot`."""

from sessionlens.api.context import ContextPlots
from sessionlens.api.limits import LimitPlots


class Plots(ContextPlots, LimitPlots):
    """Each method returns a plotly figure."""

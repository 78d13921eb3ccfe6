"""The figures of one session."""

from sessionlens.render.figures.cumulative import cumulative_cost
from sessionlens.render.figures.timeline import timeline

__all__ = ["cumulative_cost", "timeline"]

"""Where a session's requests fall along the timeline: by their number, or by the clock."""

import math
from dataclasses import dataclass
from typing import Any, Final, Literal

import polars as pl

from sessionlens.model import FIVE_MINUTES
from sessionlens.render.figures import style
from sessionlens.render.figures.style import Spec

Axis = Literal["request", "clock"]

_MOST_BARS: Final = 400
_MOST_SEPARATE_BARS: Final = 120


def position(axis: Axis) -> pl.Expr:
    """The start of a request's stretch: half a step before its number, or the local clock in milliseconds."""
    if axis == "request":
        return pl.col("number") - 0.5
    return pl.col("time").dt.replace_time_zone(None).dt.epoch("ms").cast(pl.Float64)


@dataclass(frozen=True)
class Ruler:
    """The axis, cut into slots that each hold at most one bar."""

    axis: Axis
    start: float
    slot: float
    slots: int

    @classmethod
    def over(cls, positions: pl.Series, axis: Axis) -> "Ruler":
        start, span = min(positions), max(positions) - min(positions)
        unit = 1 if axis == "request" else 10_000
        slot = unit * max(1, math.ceil(span / unit / _MOST_BARS))
        return cls(axis, start, slot, int(span // slot) + 1)

    @property
    def end(self) -> float:
        # A few requests keep to the left, where one alone would be a wall.
        return self.start + self.slot * max(self.slots, 12)

    @property
    def slot_start(self) -> pl.Expr:
        return (pl.col("at") - self.start) // self.slot * self.slot + self.start

    @property
    def middle(self) -> pl.Expr:
        """Where a request's marker goes."""
        return pl.col("at") + 0.5 if self.axis == "request" else self.slot_start + self.slot / 2

    @property
    def bar_width(self) -> pl.Expr:
        """On the clock, a bar lasts until the next one, unless a pause lies between them."""
        if self.axis == "request":
            return pl.lit(self.slot * (0.86 if self.slots <= _MOST_SEPARATE_BARS else 1.0))
        to_next = pl.col("left").shift(-1) - pl.col("left")
        return pl.when(to_next <= FIVE_MINUTES * 1000).then(to_next).otherwise(self.slot)

    def across(self, at: float) -> float:
        return (at - self.start) / (self.end - self.start)

    def values(self, positions: pl.Series) -> list[Any]:
        """Positions as plotly takes them."""
        if self.axis == "request":
            return positions.to_list()
        return style.clock(positions.cast(pl.Int64).cast(pl.Datetime("ms")))

    def layout(self) -> Spec:
        bounds = self.values(pl.Series([self.start, self.end], dtype=pl.Float64))
        return {**(style.request_axis(self.slots) if self.axis == "request" else style.clock_axis()), "range": bounds}

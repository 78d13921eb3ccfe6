"""Labels above a chart, each tied to its point by a line and placed so that none covers another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Final

from sessionlens.render.figures import style
from sessionlens.render.figures.style import Spec

# Only the browser knows a label's size, so room is reckoned for a narrow notebook. A page that is narrower still hides
# the later of two labels that touch.
_PLOT_WIDTH: Final = 760
_LETTER_WIDTH: Final = 6.6
_ROW_HEIGHT: Final = 36
_ROWS: Final = 3
_ANCHORS: Final = {"center": 0.5, "left": 0.0, "right": 1.0}
_CLEARANCE: Final = 5


@dataclass(frozen=True)
class Flag:
    heading: str
    note: str
    x: object
    """The point, as the x axis takes it."""
    across: float
    """How far along the x axis the point is, from 0 to 1."""
    up: float
    """How far up the y axis it is, from 0 to 1."""


@dataclass(frozen=True)
class _Place:
    row: int
    pole: float
    left: float
    right: float

    def covers(self, left: float, right: float) -> bool:
        return self.left - _CLEARANCE < right and left < self.right + _CLEARANCE

    def clashes(self, other: "_Place") -> bool:
        if self.row == other.row:
            return self.covers(other.left - _CLEARANCE, other.right + _CLEARANCE)
        lower, upper = (self, other) if self.row < other.row else (other, self)
        return lower.covers(upper.pole, upper.pole)


def plant(flags: Sequence[Flag], plot_height: float) -> tuple[list[Spec], int]:
    """Annotations for the flags that fit, taken in order, and the top margin that they need, in pixels."""
    taken: list[_Place] = []
    annotations = []
    for flag in flags:
        pole, width = flag.across * _PLOT_WIDTH, max(len(flag.heading), len(flag.note)) * _LETTER_WIDTH
        for row, (anchor, share) in product(range(_ROWS), _ANCHORS.items()):
            place = _Place(row, pole, pole - width * share, pole + width * (1 - share))
            if place.left >= -_CLEARANCE and place.right <= _PLOT_WIDTH and not any(map(place.clashes, taken)):
                taken.append(place)
                annotations.append(_annotation(flag, anchor, 1 + (4 + row * _ROW_HEIGHT) / plot_height))
                break
    return annotations, 12 + max((place.row + 1 for place in taken), default=0) * _ROW_HEIGHT


def _annotation(flag: Flag, anchor: str, height: float) -> Spec:
    return {
        "text": f"<b>{style.label(flag.heading)}</b><br>{style.label(flag.note)}",
        "font": {"size": 11},
        "x": flag.x,
        "y": flag.up,
        "yref": "y domain",
        "ax": 0,
        "ay": height,
        "ayref": "y domain",
        "align": anchor,
        "xanchor": anchor,
        "yanchor": "bottom",
        "borderpad": 0,
        "arrowhead": 0,
        "arrowwidth": 1,
        "standoff": 6,
    }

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
_LETTER_WIDTH: Final = 6.0
_ROW_HEIGHT: Final = 36
_ROWS: Final = 3
_ANCHORS: Final = {"center": 0.5, "left": 0.0, "right": 1.0}
_CLEARANCE: Final = 5


def fits(text: str, share: float) -> bool:
    """Whether a text has room in that share of a plot's width."""
    return len(text) * _LETTER_WIDTH <= share * _PLOT_WIDTH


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
    anchor: str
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
    annotations, rows = [], 0
    choices = [_places(flag) for flag in flags]
    for flag in flags:
        places, *choices = choices
        if places:
            place = _least_in_the_way(places, choices)
            choices = [[other for other in others if not place.clashes(other)] for others in choices]
            annotations.append(_annotation(flag, place.anchor, 1 + (4 + place.row * _ROW_HEIGHT) / plot_height))
            rows = max(rows, place.row + 1)
    return annotations, 12 + rows * _ROW_HEIGHT


def _places(flag: Flag) -> list[_Place]:
    """Where a flag could stand if it were alone, the best place first."""
    pole, width = flag.across * _PLOT_WIDTH, max(len(flag.heading), len(flag.note)) * _LETTER_WIDTH
    places = (
        _Place(row, anchor, pole, pole - width * share, pole + width * (1 - share))
        for row, (anchor, share) in product(range(_ROWS), _ANCHORS.items())
    )
    return [place for place in places if place.left >= -_CLEARANCE and place.right <= _PLOT_WIDTH]


def _least_in_the_way(places: list[_Place], later: list[list[_Place]]) -> _Place:
    return min(places, key=lambda place: [all(map(place.clashes, others)) for others in later])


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

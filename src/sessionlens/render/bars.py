"""Bars drawn with block characters, for formats without charts."""

from itertools import pairwise
from typing import Final

from sessionlens.reports.document import Sparkline

MARK: Final = "×"
_HEIGHTS: Final = "▁▂▃▄▅▆▇█"
_EIGHTHS: Final = " ▏▎▍▌▋▊▉"


def share_bar(share: float | None, width: int) -> str:
    """A bar that fills the width at a share of one. Any share above zero leaves a trace."""
    if share is None or not share > 0:
        return ""
    whole, eighths = divmod(max(1, round(min(share, 1) * width * 8)), 8)
    return ("█" * whole + _EIGHTHS[eighths]).rstrip()


def spark(line: Sparkline, width: int) -> str:
    """At most `width` bars, each the largest of the values it stands for, or `MARK` if one of those is marked."""
    count = min(len(line.values), width)
    if not count:
        return ""
    peak = max(max(line.values), 0) or 1
    edges = [index * len(line.values) // count for index in range(count + 1)]
    return "".join(
        MARK
        if any(line.marked[start:end])
        else _HEIGHTS[round(max(0, *line.values[start:end]) / peak * (len(_HEIGHTS) - 1))]
        for start, end in pairwise(edges)
    )

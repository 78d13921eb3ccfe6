"""What every figure shares: one palette, one layout, the axes and the escaping of labels.

Traces and layouts are plain dicts in plotly's schema, which a page embeds without importing or running plotly.
To work in light and dark, a figure takes its colours from here and leaves those of text, grids and backgrounds unset.
Every string in a trace or a layout that is not a constant goes through `label` or `hover`.
"""

from __future__ import annotations

import html
import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Final, TypeAlias

import polars as pl

from sessionlens.render.plain import plain

if TYPE_CHECKING:
    import plotly.graph_objects as go

Spec: TypeAlias = dict[str, Any]
"""A trace, a layout or a part of one. Its values are lists, numbers and strings."""

# Okabe and Ito's colour-blind-safe hues, with a violet for their yellow, which is lost on white.
BLUE: Final = "#2b83c6"
SKY: Final = "#74b9e7"
ORANGE: Final = "#e69f00"
RED: Final = "#d5500a"
GREEN: Final = "#009e73"
PINK: Final = "#cc79a7"
VIOLET: Final = "#7e62d9"
GREY: Final = "#8b929c"

TOOLBAR_HEIGHT: Final = 26
"""The top margin of a figure that reaches into the corner where plotly shows its buttons."""

SERIES_COLOURS: Final = (BLUE, ORANGE, GREEN, PINK, SKY, VIOLET, RED)
"""For models, projects and other series with no colour of their own, largest first. The rest share `GREY`."""


@dataclass(frozen=True)
class Kind:
    label: str
    colour: str


TOKEN_KINDS: Final = {
    "cache_read": Kind("Cache read", SKY),
    "cache_write": Kind("Cache write", ORANGE),
    "input": Kind("Uncached input", PINK),
    "output": Kind("Output", GREEN),
    "fees": Kind("Fees", VIOLET),
}

_CAUSE_FAMILIES: Final = {
    RED: ("ttl_expired", "cache_disabled"),
    VIOLET: ("model_switch", "opusplan_toggle", "effort_change", "fast_mode"),
    GREEN: ("mcp_change", "tools_changed", "system_changed", "client_upgrade"),
    BLUE: ("resume", "history_rewritten", "reasoning_dropped"),
    GREY: ("unexplained", "compaction"),
}
CAUSE_MARKERS: Final[Mapping[str, Spec]] = {
    cause: {"color": colour, "symbol": symbol}
    for colour, causes in _CAUSE_FAMILIES.items()
    for cause, symbol in zip(causes, ("circle", "diamond", "square", "triangle-up"), strict=False)
}
"""Fifteen colours cannot be told apart, so related causes share one and differ in shape."""


@dataclass(frozen=True)
class Switch:
    """Buttons on a page that draw the figure again with another value of one argument."""

    argument: str
    labels: Mapping[str, str]
    chosen: str


@dataclass(frozen=True)
class Figure:
    """A chart. With no traces, its title says why there is nothing to draw."""

    title: str
    """The finding, in plain text."""
    traces: Sequence[Spec] = ()
    layout: Spec = field(default_factory=dict)
    subtitle: str = ""
    """How to read the chart and what it leaves out, in plain text."""
    height: int = 320
    """In pixels, without the titles."""
    switch: Switch | None = None

    def to_plotly(self) -> go.Figure:
        """The figure as a plotly object, with its titles inside it."""
        import plotly.graph_objects as go

        title, subtitle = textwrap.wrap(self.title, 80), textwrap.wrap(self.subtitle, 110)
        heading_height = 44 + 21 * len(title) + 16 * len(subtitle)
        margin = self.layout.get("margin", {})
        figure = go.Figure(list(self.traces), {**self.layout, "template": template(LIGHT)})
        return figure.update_layout(
            title={"text": "<br>".join(map(label, title)), "subtitle": {"text": "<br>".join(map(label, subtitle))}},
            height=heading_height + (self.height if self.traces else 20),
            margin={"l": 16, "r": 24, **margin, "t": heading_height + margin.get("t", 0)},
            **({} if self.traces else {"xaxis_visible": False, "yaxis_visible": False}),
        )


@dataclass(frozen=True)
class Theme:
    paper: str
    ink: str
    muted: str
    rule: str


LIGHT: Final = Theme(paper="#ffffff", ink="#1b2028", muted="#5d6673", rule="#e4e7ec")
DARK: Final = Theme(paper="#191d24", ink="#e7eaee", muted="#9ba4b1", rule="#2e343e")
FONT: Final = "-apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif"


def template(theme: Theme) -> Spec:
    """The defaults under every figure's own layout."""
    axis = {
        "automargin": True,
        "gridcolor": theme.rule,
        "linecolor": theme.rule,
        "tickcolor": theme.rule,
        "zeroline": False,
        "title": {"font": {"size": 12}, "standoff": 8},
    }
    layout = {
        "paper_bgcolor": theme.paper,
        "plot_bgcolor": theme.paper,
        "colorway": list(SERIES_COLOURS),
        "font": {"family": FONT, "size": 12, "color": theme.muted},
        "title": {
            "font": {"size": 16, "color": theme.ink, "weight": 600},
            "subtitle": {"font": {"size": 12, "color": theme.muted}},
            "x": 0,
            "xref": "container",
            "y": 1,
            "yref": "container",
            "yanchor": "top",
            "pad": {"t": 24, "l": 16},
        },
        "margin": {"l": 4, "r": 12, "t": 12, "b": 8},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 0,
            "yref": "container",
            "yanchor": "bottom",
            "traceorder": "normal",
            "xref": "container",
            "maxheight": 600,
        },
        "hoverlabel": {
            "align": "left",
            "bgcolor": theme.paper,
            "bordercolor": theme.muted,
            "font": {"family": FONT, "size": 12, "color": theme.ink},
        },
        "annotationdefaults": {"font": {"size": 12, "color": theme.ink}, "arrowcolor": theme.muted},
        "xaxis": {**axis, "showgrid": False, "showline": True, "ticks": "outside", "ticklen": 4},
        "yaxis": {**axis, "ticklabelstandoff": 6},
    }
    outlined: Spec = {"marker": {"line": {"color": theme.paper}}}
    traces = {"scatter": [outlined], "icicle": [outlined], "bar": [{**outlined, "textfont": {"color": theme.ink}}]}
    return {"layout": layout, "data": traces}


def label(text: str, longest: int | None = None) -> str:
    """Plain text as plotly must be given it, which otherwise reads tags, `$…$` as TeX and `%{…}` as a field."""
    text = plain(text)
    if longest is not None and len(text) > longest:
        text = text[: longest - 1] + "…"
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def hover(heading: str, *lines: str | None) -> str:
    """A hover label from plain text, for a trace's `hovertext`. Empty lines are left out and long ones wrapped."""
    parts = (part for line in lines if line for part in (textwrap.wrap(line, 48) if len(line) > 48 else [line]))
    return "<br>".join([f"<b>{label(heading, 48)}</b>", *map(label, parts)])


def faded(colour: str, opacity: float) -> str:
    """A colour of the palette that lets the page show through, and so suits light and dark alike."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def clock(times: pl.Series) -> list[str]:
    """Times for a date axis, as the clock in their own zone shows them. Numbers would be read in the browser's zone."""
    return times.dt.to_string("%Y-%m-%d %H:%M:%S").to_list()


def dollar_axis(peak_usd: float) -> Spec:
    """An axis from zero, with cents only where the peak is small enough to need them."""
    decimals = 0 if peak_usd >= 10 else max(2, 1 - math.floor(math.log10(peak_usd))) if peak_usd > 0 else 2
    return {"tickformat": f"$,.{decimals}f", "rangemode": "tozero", "nticks": 6}


def token_axis() -> Spec:
    return {"tickformat": "~s", "rangemode": "tozero", "nticks": 6}


def percent_axis() -> Spec:
    """For shares of one."""
    return {"tickformat": ".0%", "nticks": 6}


def clock_axis() -> Spec:
    stops = [
        ([None, 59_999], "%H:%M:%S\n%-d %b"),
        ([60_000, 86_399_999], "%H:%M\n%-d %b"),
        ([86_400_000, None], "%-d %b"),
    ]
    formats = [{"dtickrange": steps, "value": written} for steps, written in stops]
    return {"type": "date", "tickangle": 0, "tickformatstops": formats}


def request_axis(count: int) -> Spec:
    """For requests by their number, which is never a fraction."""
    return {"title": {"text": "Request"}, "tickformat": ",d", "tickangle": 0, **({"dtick": 1} if count <= 12 else {})}

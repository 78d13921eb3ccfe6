"""Where the dollars went, as a flame graph, and what a context held from request to request."""

import textwrap
from collections.abc import Iterator
from typing import Final, NamedTuple

import polars as pl

from sessionlens import units
from sessionlens.analysis import context
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context.labels import DETAIL, KIND_LABEL, KIND_LABELS, PART, short_path
from sessionlens.pricing.models import short_name
from sessionlens.reconcile.roles import IS_CONVERSATION
from sessionlens.render.figures import style
from sessionlens.render.figures.coverage import NOTHING_PRICED, unpriced_notice
from sessionlens.render.figures.style import Figure, Spec

_COLOURS: Final = {
    "prefix": style.VIOLET,
    "summary": "#a5763f",
    "skill": "#b3a3ee",
    "reminder": style.PINK,
    "prompt": style.ORANGE,
    "reply": style.SKY,
    "tool_result": style.BLUE,
    "unattributed": style.GREY,
    "output": style.TOKEN_KINDS["output"].colour,
    "miss": style.RED,
    "fees": style.TOKEN_KINDS["fees"].colour,
}
_LEVELS: Final = ("kind_label", "part", "detail")
_MOST_CHILDREN: Final = 12
_MOST_POINTS: Final = 600


class _Box(NamedTuple):
    id: str
    parent: str
    name: str
    usd: float
    colour: str
    hover: str


def flame(bill: Bill) -> Figure:
    """The bill by kind, then by tool or part, then by file or program. Each box is as wide as its dollars."""
    rows = context.context_rows(bill).filter(pl.col("cost_usd") > 0)
    if rows.is_empty():
        return Figure(NOTHING_PRICED)
    cost = float(rows["cost_usd"].sum())
    models = {model: short_name(model) for model in rows.filter(kind="output")["name"]}
    rows = rows.with_columns(pl.col("name").replace(models))
    rows = rows.select("kind", KIND_LABEL, PART, DETAIL, "tokens", "cost_usd")
    rows = rows.with_columns(short_path(pl.col("detail")))
    root = _Box("bill", "", "The bill", cost, _lighter(style.GREY, 0.6), style.hover("The bill", units.dollars(cost)))
    boxes = [root, *_boxes(rows, root, 0, cost)]
    trace = {
        "type": "icicle",
        "ids": [box.id for box in boxes],
        "parents": [box.parent for box in boxes],
        "labels": [_wrapped(box.name) for box in boxes],
        "text": [style.label(units.dollars(box.usd)) for box in boxes],
        # Plotly draws nothing if children come to more than their parent, so each level gives up a rounding error.
        "values": [box.usd * (1 - 1e-9 * box.id.count("/")) for box in boxes],
        "branchvalues": "total",
        "sort": False,
        "marker": {"colors": [box.colour for box in boxes], "line": {"width": 1}},
        "leaf": {"opacity": 1},
        "textfont": {"color": style.LIGHT.ink},
        "textinfo": "label+text",
        "textposition": "middle center",
        "hoverinfo": "text",
        "hovertext": [box.hover for box in boxes],
        "tiling": {"orientation": "v"},
        "pathbar": {"visible": False},
    }
    leader = boxes[1]
    return Figure(
        f"The largest part of the bill is {leader.name.lower()}: {units.dollars(leader.usd)}, "
        f"or {units.percent(leader.usd / cost)}",
        [trace],
        {"uniformtext": {"minsize": 10, "mode": "hide"}, "margin": {"t": style.TOOLBAR_HEIGHT}},
        "Width is dollars, for putting something in and carrying it; the split within a step is an estimate. "
        f"Click a box to zoom. {unpriced_notice(bill.requests)}",
        height=300,
    )


def _boxes(rows: pl.DataFrame, parent: _Box, depth: int, bill_usd: float) -> Iterator[_Box]:
    """The costliest parts of a box, each followed by its own. The others leave a gap at its end."""
    level = _LEVELS[depth]
    sums = rows.drop_nulls(level).group_by(level).agg(pl.col("cost_usd", "tokens").sum(), pl.col("kind").first())
    largest = sums.sort("cost_usd", level, descending=True).head(_MOST_CHILDREN)
    for at, (name, usd, tokens, kind) in enumerate(largest.iter_rows()):
        amounts = f"{units.dollars(usd)}, {units.percent(usd / bill_usd)} of the bill"
        hover = style.hover(name, amounts, f"{units.tokens(tokens)} tokens" if tokens else None)
        box = _Box(f"{parent.id}/{at}", parent.id, name, usd, _lighter(_COLOURS[kind], 0.2 + 0.2 * depth), hover)
        yield box
        if depth + 1 < len(_LEVELS):
            yield from _boxes(rows.filter(pl.col(level) == name), box, depth + 1, bill_usd)


def _wrapped(name: str) -> str:
    """A name on short lines, because a label that is wider than its box is hidden."""
    lines = textwrap.wrap(name, 13, max_lines=3, placeholder="…", break_long_words=len(name) > 30)
    return "<br>".join(map(style.label, lines))


def _lighter(colour: str, whiteness: float) -> str:
    """An opaque tint, on which dark text can be read on a light page and a dark one."""
    return "#" + bytes(round(part + (255 - part) * whiteness) for part in bytes.fromhex(colour[1:])).hex()


def makeup(bill: Bill) -> Figure:
    """The tokens of each kind in the context, request by request, in the costliest conversation."""
    conversations = bill.requests.filter(IS_CONVERSATION, pl.col("context_tokens") > 0)
    threads = conversations.group_by("thread_id").agg(pl.col("cost_usd").sum(), pl.len())
    if threads.is_empty():
        return Figure("No context to draw: no request says how large its prompt was")
    thread_id = threads.sort("cost_usd", "len", "thread_id")["thread_id"][-1]
    rows = context.makeup(bill).filter(thread_id=thread_id, role="conversation").with_row_index("number", offset=1)
    kinds = [kind for kind in KIND_LABELS if kind in rows.columns and rows[kind].sum()]
    peak = rows.sort("context_tokens", "number").row(-1, named=True)
    leader = max(kinds, key=lambda kind: peak[kind])
    points = _thinned(rows)
    remarks = [
        "Tokens in the context at each request; the split is an estimate.",
        f"This is the costliest of {threads.height:,} conversations, in session {peak['session_id'][:8]}."
        if threads.height > 1
        else "",
        f"{points.height:,} of its {rows.height:,} requests are drawn." if points.height < rows.height else "",
    ]
    return Figure(
        f"At its peak the context held {units.tokens(peak['context_tokens'])} tokens, "
        f"{units.percent(peak[leader] / peak['context_tokens'])} of them {KIND_LABELS[leader].lower()}",
        [_layer(points, kind) for kind in kinds],
        {
            "barmode": "stack",
            "showlegend": True,
            "hovermode": "x unified",
            "xaxis": {"title": {"text": "Request"}, "tickformat": ",d", **({"dtick": 1} if rows.height < 10 else {})},
            "yaxis": style.token_axis(),
        },
        " ".join(filter(None, remarks)),
    )


def _thinned(rows: pl.DataFrame) -> pl.DataFrame:
    """The largest and smallest context of each stretch of requests, which keeps every peak and drop."""
    if rows.height <= _MOST_POINTS:
        return rows
    size, stretch = pl.col("context_tokens"), pl.col("number") // -(-2 * rows.height // _MOST_POINTS)
    at = pl.int_range(pl.len())
    return rows.filter(((at == size.arg_max()) | (at == size.arg_min())).over(stretch))


def _layer(points: pl.DataFrame, kind: str) -> Spec:
    colour = _COLOURS[kind]
    area = {"type": "scatter", "mode": "lines", "stackgroup": "kinds", "line": {"width": 0, "color": colour}}
    return {
        **({**area, "fillcolor": colour} if points.height > 1 else {"type": "bar", "marker": {"color": colour}}),
        "name": KIND_LABELS[kind],
        "x": points["number"].to_list(),
        "y": points[kind].round().cast(pl.Int64).to_list(),
        "hovertemplate": "%{y:,d}",
    }

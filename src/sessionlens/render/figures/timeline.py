"""The session timeline: what each request read from the cache, wrote to it and sent uncached, with every miss."""

from itertools import cycle
from typing import Final

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.misses import HEDGED_LABEL, IS_MISS
from sessionlens.analysis.usage import usage
from sessionlens.misses.causes import CAUSES
from sessionlens.model import FIVE_MINUTES, TOKEN_COLUMNS
from sessionlens.pricing.models import short_name
from sessionlens.reconcile.roles import IS_MAIN
from sessionlens.render.figures import style
from sessionlens.render.figures import timeline_words as words
from sessionlens.render.figures.flags import Flag, fits, plant
from sessionlens.render.figures.misses import MISS_COLUMNS, marker_traces
from sessionlens.render.figures.ruler import Axis, Ruler, position
from sessionlens.render.figures.style import Figure, Spec, Switch

_LAYERS: Final = ("cache_read", "cache_write", "input")
_AXES: Final = {"request": "By request", "clock": "By clock"}
_MOST_FLAGS: Final = 8
_COSTLIEST_FLAGS: Final = 3
_MOST_PAUSES: Final = 6
_MOST_MODEL_RUNS: Final = 200
_MODEL_COLOURS: Final = (style.GREY, style.VIOLET, style.GREEN, style.RED)
_HEADROOM: Final = 1.06

# Heights in pixels, from the top. The foot holds the x axis and the legend.
_MAIN_HEIGHT: Final = 250
_MODELS_HEIGHT: Final = 24
_SUBAGENTS_HEIGHT: Final = 100
_FOOT_HEIGHT: Final = 76


def timeline(bill: Bill, axis: Axis = "request") -> Figure:
    """The timeline of one session; of the costliest, if the bill holds several."""
    sessions = usage(bill, ["session"])["session_id"]
    session = bill.local.filter(pl.col("session_id").is_in(sessions.head(1).implode()))
    requests = _measure(session, bill.events, axis)
    if not requests["size"].sum():
        return Figure("No timeline to draw: there is no request with token counts")

    ruler = Ruler.over(requests["at"], axis)
    main, subagents = requests.filter("is_main"), requests.filter(~pl.col("is_main"))
    if main.is_empty():
        main, subagents = subagents, main
    main_bars, subagent_bars = _bars(main, ruler), _bars(subagents, ruler)
    top = max(*main["size"], 1) * _HEADROOM
    annotations, top_margin = plant(_flags(main, ruler, top), _MAIN_HEIGHT)
    traces = [_carried(main_bars, ruler), *_stack(main_bars, ruler, "y"), *_stack(subagent_bars, ruler, "y3")]
    traces += [*_markers(main, ruler, "y"), *_markers(subagents, ruler, "y3")]
    traces += [*_pauses(main, ruler, top), _models(main, ruler)]

    height = _MAIN_HEIGHT + _MODELS_HEIGHT + (_SUBAGENTS_HEIGHT if subagents.height else 0)
    layout = {
        **_panels(height, top, subagents),
        "xaxis": {**ruler.layout(), "anchor": "y3" if subagents.height else "y2"},
        "annotations": annotations,
        "margin": {"t": top_margin},
        "barmode": "stack",
        "bargap": 0,
    }
    is_reduced = main_bars.height + subagent_bars.height < requests.height
    return Figure(
        words.finding(requests),
        _one_legend_entry_each(traces),
        layout,
        words.explanation(requests, len(sessions), is_reduced),
        top_margin + height + _FOOT_HEIGHT,
        Switch("axis", _AXES, axis),
    )


def _measure(session: pl.DataFrame, events: pl.DataFrame, axis: Axis) -> pl.DataFrame:
    """Each request's place and height. The layers are scaled to the context, which several passes count over again."""
    prompt = pl.sum_horizontal(f"{layer}_tokens" for layer in _LAYERS)
    size = pl.coalesce("context_tokens", prompt)
    compacted = events.lazy().filter(pl.col("kind") == "compaction").select("request_id").collect().to_series()
    return (
        session.lazy()
        .with_row_index("number", offset=1)
        .select(
            *("number", "time", "model", "agent", "role", "cost_usd", "idle_seconds", *TOKEN_COLUMNS, *MISS_COLUMNS),
            **{layer: (pl.col(f"{layer}_tokens") * (size / prompt)).fill_nan(0).fill_null(0) for layer in _LAYERS},
            at=position(axis),
            size=size,
            is_main=IS_MAIN | (pl.col("role") == "compaction"),
            is_compacted=pl.col("request_id").is_in(compacted.implode()),
        )
        .sort("at", "number")
        .collect()
    )


def _bars(requests: pl.DataFrame, ruler: Ruler) -> pl.DataFrame:
    """One request for each slot: its costliest miss, or else its largest."""
    return (
        requests.lazy()
        .with_columns(left=ruler.slot_start)
        .sort("left", IS_MISS, "excess_usd", "size", "number")
        .filter(pl.col("left").is_last_distinct())
        .with_columns(width=ruler.bar_width)
        .collect()
    )


def _stack(bars: pl.DataFrame, ruler: Ruler, panel: str) -> list[Spec]:
    if bars.is_empty():
        return []
    frame = {"type": "bar", "yaxis": panel, "x": ruler.values(bars["left"]), "offset": 0}
    frame["width"] = bars["width"].item(0) if ruler.axis == "request" else bars["width"].to_list()
    layers = [
        {
            **frame,
            "name": style.TOKEN_KINDS[layer].label,
            "legendgroup": layer,
            "y": bars[layer].round().cast(pl.Int64).to_list(),
            "marker": {"color": style.TOKEN_KINDS[layer].colour, "line": {"width": 0}},
            "hoverinfo": "skip",
        }
        for layer in _LAYERS
        if bars[layer].sum()
    ]
    # One unseen bar over the layers carries the hover label, so that the page holds each label once.
    cover = {"base": 0, "y": bars["size"].to_list(), "marker": {"opacity": 0}, "showlegend": False}
    return [*layers, {**frame, **cover, "hoverinfo": "text", "hovertext": words.hovers(bars)}]


def _carried(bars: pl.DataFrame, ruler: Ruler) -> Spec:
    """The context as it is carried through pauses and subagents' work, faintly."""
    gaps = bars.select("left", "size", width=pl.col("left").shift(-1) - pl.col("left")).filter(
        pl.col("width") > bars["width"]
    )
    return {
        "type": "bar",
        "x": ruler.values(gaps["left"]),
        "y": gaps["size"].to_list(),
        "width": gaps["width"].to_list(),
        "offset": 0,
        "base": 0,
        "marker": {"color": style.faded(style.SKY, 0.18), "line": {"width": 0}},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _markers(requests: pl.DataFrame, ruler: Ruler, panel: str) -> list[Spec]:
    def points(rows: pl.DataFrame) -> Spec:
        return {
            "x": ruler.values(rows["x"]),
            "y": rows["size"].to_list(),
            "yaxis": panel,
            "hovertext": words.hovers(rows),
        }

    # A compaction is marked even where it lost too little to be a miss.
    marked = requests.filter(IS_MISS | pl.col("is_compacted")).with_columns(x=ruler.middle)
    return marker_traces(marked.with_columns(pl.col("cause").fill_null("compaction")), points)


def _flags(main: pl.DataFrame, ruler: Ruler, top: float) -> list[Flag]:
    marked = main.filter(IS_MISS | pl.col("is_compacted")).with_columns(HEDGED_LABEL, x=ruler.middle)
    # After the costliest few, each cause is named once before any is named twice.
    ranked = marked.sort("excess_usd", "lost_tokens", descending=True, nulls_last=True)
    goes_first = (pl.row_index() < _COSTLIEST_FLAGS) | pl.col("cause").is_first_distinct()
    ranked = ranked.sort(~goes_first, maintain_order=True).head(_MOST_FLAGS)
    return [
        Flag(
            row["label"] or CAUSES["compaction"].label,
            words.flag_note(row),
            x,
            ruler.across(row["x"]),
            row["size"] / top,
        )
        for row, x in zip(ranked.iter_rows(named=True), ruler.values(ranked["x"]), strict=True)
    ]


def _pauses(main: pl.DataFrame, ruler: Ruler, top: float) -> list[Spec]:
    """Dotted lines between requests. The clock shows a pause by itself, as a gap."""
    pauses = main.filter(pl.col("idle_seconds") > FIVE_MINUTES).top_k(_MOST_PAUSES, by="idle_seconds")
    if ruler.axis == "clock" or pauses.is_empty():
        return []
    heights = (0, round(top / 2), round(top), None)
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "name": "Longest pauses",
            "x": [at for at in pauses["at"] for _ in heights],
            "y": list(heights) * pauses.height,
            "line": {"color": style.GREY, "width": 1, "dash": "dot"},
            "hoverinfo": "text",
            "hovertext": [
                style.hover(f"Idle for {units.duration(s)}") for s in pauses["idle_seconds"] for _ in heights
            ],
        }
    ]


def _models(main: pl.DataFrame, ruler: Ruler) -> Spec:
    """A ribbon under the bars, which changes colour with the model."""
    runs = (
        main.lazy()
        .filter(pl.col("role").is_in(["conversation", "turn"]))
        .select(pl.col("model").cast(pl.String).fill_null("unknown model"), "at", left=ruler.slot_start)
        .filter(pl.col("model").ne_missing(pl.col("model").shift()))
        .filter((pl.len() <= _MOST_MODEL_RUNS) | pl.col("left").is_first_distinct())
        .with_columns(length=pl.col("at").shift(-1).fill_null(ruler.start + ruler.slot * ruler.slots) - pl.col("at"))
        .collect()
    )
    hues = dict(zip(runs["model"].unique(maintain_order=True), cycle(_MODEL_COLOURS)))
    return {
        "type": "bar",
        "orientation": "h",
        "yaxis": "y2",
        "base": ruler.values(runs["at"]),
        "x": runs["length"].to_list(),
        "y": [0] * runs.height,
        "width": 1,
        "marker": {
            "color": [style.faded(hues[model], 0.26) for model in runs["model"]],
            "line": {"width": 1},
        },
        "text": [
            style.label(name) if fits(name, ruler.across(ruler.start + length)) else ""
            for name, length in zip(map(short_name, runs["model"]), runs["length"], strict=True)
        ],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"size": 11},
        "hoverinfo": "text",
        "hovertext": [style.hover(model) for model in runs["model"]],
        "showlegend": False,
    }


def _panels(height: int, top: float, subagents: pl.DataFrame) -> Spec:
    def domain(start: int, end: int) -> list[float]:
        return [1 - end / height, 1 - start / height]

    tokens = {**style.token_axis(), "fixedrange": True}
    models_end = _MAIN_HEIGHT + _MODELS_HEIGHT
    panels = {
        "yaxis": {**tokens, "domain": domain(0, _MAIN_HEIGHT), "range": [0, top], "title": {"text": "Prompt tokens"}},
        "yaxis2": {
            "domain": domain(_MAIN_HEIGHT + 2, models_end),
            "range": [-0.5, 0.5],
            "visible": False,
            "fixedrange": True,
        },
    }
    if subagents.height:
        panels["yaxis3"] = {**tokens, "domain": domain(models_end + 16, height), "nticks": 3}
        panels["yaxis3"] |= {"range": [0, max(*subagents["size"], 1) * _HEADROOM], "title": {"text": "Subagents"}}
    return panels


def _one_legend_entry_each(traces: list[Spec]) -> list[Spec]:
    """Both panels draw the same layers and causes."""
    names = [trace.get("name") for trace in traces]
    return [
        trace if names.index(names[at]) == at else {**trace, "showlegend": False} for at, trace in enumerate(traces)
    ]

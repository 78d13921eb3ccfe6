"""The session timeline: what each request read from the cache, wrote to it and sent uncached, with every miss."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any, Final

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.usage import usage
from sessionlens.misses.causes import CAUSES
from sessionlens.model import FIVE_MINUTES, MAIN_AGENT, TOKEN_COLUMNS
from sessionlens.pricing.models import short_name
from sessionlens.render.figures import style
from sessionlens.render.figures.flags import Flag, plant
from sessionlens.render.figures.misses import IS_MISS, MISS_COLUMNS, describe, marker_traces
from sessionlens.render.figures.ruler import Axis, Ruler, position
from sessionlens.render.figures.style import Figure, Spec, Switch

_LAYERS: Final = ("cache_read", "cache_write", "input")
_AXES: Final = {"request": "By request", "clock": "By clock"}
_MOST_FLAGS: Final = 8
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
        "uniformtext": {"mode": "hide", "minsize": 11},
    }
    is_reduced = main_bars.height + subagent_bars.height < requests.height
    return Figure(
        _finding(requests),
        _one_legend_entry_each(traces),
        layout,
        _explanation(requests, len(sessions), is_reduced),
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
            is_main=pl.col("agent") == MAIN_AGENT,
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
    return [*layers, {**frame, **cover, "hoverinfo": "text", "hovertext": _hovers(bars)}]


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
        return {"x": ruler.values(rows["x"]), "y": rows["size"].to_list(), "yaxis": panel, "hovertext": _hovers(rows)}

    # A compaction is marked even where it lost too little to be a miss.
    marked = requests.filter(IS_MISS | pl.col("is_compacted")).with_columns(x=ruler.middle)
    return marker_traces(marked.with_columns(pl.col("cause").fill_null("compaction")), points)


def _flags(main: pl.DataFrame, ruler: Ruler, top: float) -> list[Flag]:
    marked = main.filter(IS_MISS | pl.col("is_compacted")).with_columns(x=ruler.middle)
    # Each cause is named once before any is named twice.
    ranked = marked.sort("excess_usd", "lost_tokens", descending=True, nulls_last=True)
    ranked = ranked.sort(~pl.col("cause").is_first_distinct(), maintain_order=True).head(_MOST_FLAGS)
    return [
        Flag(CAUSES[row["cause"] or "compaction"].label, _flag_note(row), x, ruler.across(row["x"]), row["size"] / top)
        for row, x in zip(ranked.iter_rows(named=True), ruler.values(ranked["x"]), strict=True)
    ]


def _flag_note(request: Mapping[str, Any]) -> str:
    if request["cause"] in (None, "compaction"):
        return f"to {units.tokens(request['size'])}"
    usd = request["excess_usd"]
    price = f"{units.tokens(request['lost_tokens'])} lost" if usd is None else f"{units.dollars(usd)} extra"
    return f"{price}, idle {units.duration(request['idle_seconds'])}" if request["cause"] == "ttl_expired" else price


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
        "text": [style.label(short_name(model), 32) for model in runs["model"]],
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


def _hovers(requests: pl.DataFrame) -> list[str]:
    rows = requests.with_columns(pl.col("time").dt.to_string("%a %-d %b %H:%M:%S"))
    return [_hover(request) for request in rows.iter_rows(named=True)]


def _hover(request: Mapping[str, Any]) -> str:
    read, written, uncached = (units.tokens(request[f"{layer}_tokens"]) for layer in _LAYERS)
    cost = "unpriced" if request["cost_usd"] is None else units.dollars(request["cost_usd"])
    idle = request["idle_seconds"] or 0
    miss = describe(request) if request["lost_tokens"] else []
    return style.hover(
        f"Request {request['number']:,} · {cost}",
        request["time"] + (f", after {units.duration(idle)} idle" if idle > FIVE_MINUTES else ""),
        request["model"],
        None if request["is_main"] else f"Subagent: {request['agent']}",
        None if request["role"] == "conversation" else f"Role: {request['role']}",
        f"{read} read, {written} written, {uncached} uncached, {units.tokens(request['output_tokens'])} out",
        *(miss or ["Follows a compaction"] * request["is_compacted"]),
    )


def _finding(requests: pl.DataFrame) -> str:
    if (requests["role"] == "turn").all():
        return f"The largest turn sent {units.tokens(max(requests['size']))} prompt tokens"
    peak = f"The context peaked at {units.tokens(max(requests.filter(pl.col('role') != 'turn')['size']))} tokens"
    misses = requests.filter(pl.col("cause") != "compaction")
    if misses.is_empty():
        return f"{peak}, with no avoidable cache miss"
    count = units.counted(misses.height, "avoidable miss", "avoidable misses")
    if misses["excess_usd"].null_count():
        return f"{peak}; {count} lost {units.tokens(float(misses['lost_tokens'].sum()))} from the cache"
    return f"{peak}; {count} cost {units.dollars(float(misses['excess_usd'].sum()))} extra"


def _explanation(requests: pl.DataFrame, sessions: int, is_reduced: bool) -> str:
    sentences = {
        f"The costliest of {sessions:,} sessions.": sessions > 1,
        "Each bar is one request’s prompt. A miss pays again for what it could have read.": True,
        "This log sums each turn’s calls, so bars are not context sizes.": (requests["role"] == "turn").any(),
        "Where requests crowd, one stands for its neighbours; every miss is marked.": is_reduced,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)

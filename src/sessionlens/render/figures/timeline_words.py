"""What the timeline says: its titles, the notes on its flags and its hover labels."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.model import FIVE_MINUTES, TOKEN_COLUMNS
from sessionlens.render.figures import style
from sessionlens.render.figures.misses import describe


def flag_note(request: Mapping[str, Any]) -> str:
    if request["cause"] in (None, "compaction"):
        return f"to {units.tokens(request['size'])}"
    usd = request["excess_usd"]
    price = f"{units.tokens(request['lost_tokens'])} lost" if usd is None else f"{units.dollars(usd)} extra"
    return f"{price}, idle {units.duration(request['idle_seconds'])}" if request["cause"] == "ttl_expired" else price


def hovers(requests: pl.DataFrame) -> list[str]:
    rows = requests.with_columns(pl.col("time").dt.to_string("%a %-d %b %H:%M:%S"))
    return [_hover(request) for request in rows.iter_rows(named=True)]


def _hover(request: Mapping[str, Any]) -> str:
    uncached, read, written, output = (units.tokens(request[column]) for column in TOKEN_COLUMNS)
    cost = "unpriced" if request["cost_usd"] is None else units.dollars(request["cost_usd"])
    idle = request["idle_seconds"] or 0
    miss = describe(request) if request["lost_tokens"] else []
    return style.hover(
        f"Request {request['number']:,} · {cost}",
        request["time"] + (f", after {units.duration(idle)} idle" if idle > FIVE_MINUTES else ""),
        request["model"],
        None if request["is_main"] else f"Subagent: {request['agent']}",
        None if request["role"] == "conversation" else f"Role: {request['role']}",
        f"{read} read, {written} written, {uncached} uncached, {output} out",
        *(miss or ["Follows a compaction"] * request["is_compacted"]),
    )


def finding(requests: pl.DataFrame) -> str:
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


def explanation(requests: pl.DataFrame, sessions: int, is_reduced: bool) -> str:
    has_turns = (requests["role"] == "turn").any()
    sentences = {
        f"The costliest of {sessions:,} sessions.": sessions > 1,
        "Each bar is one request’s prompt.": not has_turns,
        "This log sums each turn’s calls, so a bar is not a context size.": has_turns,
        "Where they crowd, one stands for its neighbours; every miss is marked.": is_reduced,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)

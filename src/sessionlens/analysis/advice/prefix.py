"""What every request carries before the conversation begins: instructions, tool definitions and listings."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import polars as pl

from sessionlens import units
from sessionlens.analysis.advice.habits import Habits
from sessionlens.analysis.advice.tip import Tip
from sessionlens.analysis.whatif.scenario import Cut
from sessionlens.analysis.whatif.tape import IS_MAIN

_USUAL_PREFIX_TOKENS = 30_000
_LEAST_TRIM_TOKENS = 5000
_MOST_INSTRUCTION_LINES = 200
_RARELY_USED = 0.2
_PROGRAMS = {"github": "gh", "gitlab": "glab", "aws": "aws", "azure": "az", "gcloud": "gcloud", "kubernetes": "kubectl"}
"""Command-line tools that do what an MCP server of this name does."""
_IS_PREFIX = pl.col("kind") == "prefix"
_SERVER, _TOKENS = pl.col("server"), pl.col("tokens")


def heavy_prefix(habits: Habits) -> Iterator[Tip]:
    is_opening = pl.col("opens_run") & pl.col("in_sequence") & IS_MAIN & pl.col("idle_seconds").is_null()
    openings = habits.tape.filter(is_opening, "selected", pl.col("context") > _USUAL_PREFIX_TOKENS + _LEAST_TRIM_TOKENS)
    if openings.is_empty():
        return
    at_opening = _IS_PREFIX & pl.col("row").is_in(habits.tape.filter(is_opening)["row"].implode())
    size = (_TOKENS * at_opening).sum().over("row")
    # A log that goes on from an unseen history also opens large. Twice the usual size is as much as is believed.
    cut = Cut(
        pl.when(at_opening & size.is_between(_USUAL_PREFIX_TOKENS + _LEAST_TRIM_TOKENS, 3 * _USUAL_PREFIX_TOKENS)).then(
            _TOKENS * (1 - _USUAL_PREFIX_TOKENS / size)
        )
    )
    if saving := habits.saving_by(cut):
        sizes = habits.items_in(cut).group_by("row").agg(_TOKENS.sum()).select(_TOKENS.median(), pl.len())
        typical, count = sizes.row(0)
        evidence = f"Every request carries it, and in {units.counted(count, 'session')} it was {units.tokens(typical)}."
        title = f"Trim the fixed prefix to {units.tokens(_USUAL_PREFIX_TOKENS)} tokens"
        yield Tip(
            "trim-prefix", title, saving, evidence, action="Turn off the tools, plugins and skills that you do not use"
        )


def long_instructions(habits: Habits) -> Iterator[Tip]:
    lines = pl.col("lines")
    cut = Cut(pl.when(lines > _MOST_INSTRUCTION_LINES).then(_TOKENS * (1 - _MOST_INSTRUCTION_LINES / lines)))
    if saving := habits.saving_by(cut):
        worst = habits.items_in(cut).row(0, named=True)
        name = PurePosixPath((worst["file"] or "the instructions file").replace("\\", "/")).name
        evidence = (
            f"It has {worst['lines']:,} lines, {units.tokens(worst['tokens'])} tokens, which every request carries."
        )
        title = f"Cut {name} to {_MOST_INSTRUCTION_LINES} lines"
        yield Tip("shorten-instructions", title, saving, evidence, action="Move what is seldom needed to other files")


def mcp_servers(habits: Habits) -> Iterator[Tip]:
    items = habits.replayer.items.filter(_SERVER.is_not_null())
    if items.filter(_IS_PREFIX)["cost_usd"].sum() < habits.least_usd / 2:
        return
    by_session = items.group_by("server", "session_id").agg(loaded=_IS_PREFIX.any(), used=(~_IS_PREFIX).any())
    use = by_session.filter("loaded").group_by("server").agg(pl.col("used").sum(), sessions=pl.len())
    is_rare = pl.col("used") < _RARELY_USED * pl.col("sessions")
    yield from _unused(habits, use.filter(is_rare))
    yield from _tool_search(habits)
    yield from _programs(habits, use.filter(~is_rare)["server"].sort())


def _unused(habits: Habits, rare: pl.DataFrame) -> Iterator[Tip]:
    is_idle = ~(~_IS_PREFIX).any().over("session_id", "server")
    cut = Cut(pl.when(_SERVER.is_in(rare["server"].implode()) & is_idle).then(_TOKENS))
    if saving := habits.saving_by(cut):
        servers = habits.items_in(cut)["server"].unique(maintain_order=True)
        used, sessions = rare.filter(server=servers[0]).select("used", "sessions").row(0)
        named = ", ".join(servers.head(3)) + (f" and {len(servers) - 3} more" if len(servers) > 3 else "")
        evidence = (
            f"The costliest, {servers[0]}, was used in {used} of {units.counted(sessions, 'session')} that loaded it."
        )
        title = f"Turn off {units.counted(len(servers), 'MCP server')} that you seldom use"
        yield Tip("unused-mcp", title, saving, evidence, True, f"Disable {named}", {"servers": named}, "mcp")


def _tool_search(habits: Habits) -> Iterator[Tip]:
    """With tool search, a definition is loaded only when it is needed, so a session pays for a small part of them."""
    is_off = ~(pl.col("name") == "deferred tools").any().over("session_id")
    cut = Cut(pl.when(_IS_PREFIX & (pl.col("name") == "tools") & _SERVER.is_not_null() & is_off).then(_TOKENS * 0.8))
    if saving := habits.saving_by(cut):
        size = _size_in_a_thread(habits, cut)
        evidence = f"MCP tool definitions take {size} tokens of every request; this counts on needing a fifth of them."
        yield Tip("tool-search", "Turn tool search on", saving, evidence, is_free=True, topic="mcp")


def _programs(habits: Habits, servers: pl.Series) -> Iterator[Tip]:
    for server in servers:
        cut = Cut(pl.when(_IS_PREFIX & (server == _SERVER)).then(_TOKENS))
        if (program := _PROGRAMS.get(server.lower())) and (saving := habits.saving_by(cut)):
            size = _size_in_a_thread(habits, cut)
            evidence = f"Its definitions take {size} tokens of every request, and a command takes none."
            title, fields = f"Use {program} in place of the {server} server", {"server": server, "program": program}
            yield Tip("cli-for-mcp", title, saving, evidence, fields=fields, topic="cli")


def _size_in_a_thread(habits: Habits, cut: Cut) -> str:
    return units.tokens(habits.items_in(cut).select(_TOKENS.sum() / pl.col("thread_id").n_unique()).item())

"""What every request carries before the conversation begins: instructions, tool definitions and listings."""

from collections.abc import Iterator
from pathlib import PureWindowsPath

import polars as pl

from sessionlens import units
from sessionlens.analysis.advice.habits import Habits, costliest_first
from sessionlens.analysis.advice.tip import Tip
from sessionlens.analysis.whatif.cuts import cut
from sessionlens.reconcile.roles import IS_MAIN

_USUAL_PREFIX_TOKENS = 30_000
_HEAVY_TOKENS = (35_000, 90_000)
"""Above this, a first request more likely holds a history that the log does not show."""
_MOST_INSTRUCTION_LINES = 200
_RARELY_USED = 0.2
_LEAST_SESSIONS_TO_TELL = 5
_NEEDED_SHARE = 0.2
_PROGRAMS = {"github": "gh", "gitlab": "glab", "aws": "aws", "azure": "az", "gcloud": "gcloud", "kubernetes": "kubectl"}
"""Command-line tools that do what an MCP server of this name does."""
_SERVER, _TOKENS = pl.col("server"), pl.col("tokens")


def heavy_prefix(habits: Habits) -> Iterator[Tip]:
    is_cold_start = pl.col("opens_run") & pl.col("in_sequence") & pl.col("idle_seconds").is_null()
    # A thread that was later smaller began with more than its prefix.
    is_heavy = (pl.col("context") > _HEAVY_TOKENS[0]) & (pl.col("row") == pl.col("prefix_row"))
    heavy = habits.tape.select(pl.col("row").filter(is_cold_start, IS_MAIN, is_heavy))
    if heavy.is_empty():
        return
    size = _TOKENS.sum().over("row")
    openings = habits.prefix_items.filter(pl.col("row").is_in(heavy["row"].implode()))
    excess = cut(openings.filter(size.is_between(*_HEAVY_TOKENS)), _TOKENS * (1 - _USUAL_PREFIX_TOKENS / size))
    if saving := habits.saving_by(excess):
        sizes = costliest_first(excess).group_by("row").agg(_TOKENS.sum())
        typical, count = sizes.select(_TOKENS.median(), pl.len()).row(0)
        began = f"{count:,} sessions began with about" if count > 1 else "The session began with"
        evidence = f"{began} {units.tokens(typical)} tokens of instructions and tools, which every request carries."
        title = f"Trim the fixed prefix to {units.tokens(_USUAL_PREFIX_TOKENS)} tokens"
        yield Tip("trim-prefix", title, saving, evidence, action="Turn off the tools and skills that you do not use")


def long_instructions(habits: Habits) -> Iterator[Tip]:
    """A file counts only up to its newest length, since lines that have been cut cannot be saved again."""
    files, lines = habits.prefix_items.filter(pl.col("lines").is_not_null()), pl.col("lines")
    if not (files["lines"] > _MOST_INSTRUCTION_LINES).any():
        return
    # An export names no file, so its longest stands for them all.
    newest = lines.sort_by("start", lines).last().over("person", "project", "file")
    files = files.join(habits.tape.select("row", "start", "person"), on="row", maintain_order="left")
    files = files.with_columns(lines_now=newest).drop("start", "person")
    surplus = pl.min_horizontal(lines, "lines_now").cast(pl.Float64) - _MOST_INSTRUCTION_LINES
    excess = cut(files, _TOKENS * surplus / lines.clip(1))
    if saving := habits.saving_by(excess.drop("lines_now")):
        worst = costliest_first(excess).row(0, named=True)
        name = PureWindowsPath(worst["file"] or "the instructions file").name
        subject = f"In {worst['project']} it" if worst["project"] and files["project"].n_unique() > 1 else "It"
        tokens = units.tokens(worst["tokens"] * worst["lines_now"] / worst["lines"])
        evidence = f"{subject} has {worst['lines_now']:,} lines, {tokens} tokens, and every request carries it."
        title = f"Cut {name} to {_MOST_INSTRUCTION_LINES} lines"
        yield Tip("shorten-instructions", title, saving, evidence, action="Move what is seldom needed to other files")


def mcp_servers(habits: Habits) -> Iterator[Tip]:
    definitions = habits.prefix_items.filter(_SERVER.is_not_null())
    if definitions["cost_usd"].sum() < habits.least_usd / 2:
        return
    calls = habits.replayer.items.filter(_SERVER.is_not_null(), kind="tool_result")
    idle = definitions.join(calls, on=["session_id", "server"], how="anti", maintain_order="left")
    loaded, unused = (rows.group_by("server").agg(pl.col("session_id").n_unique()) for rows in (definitions, idle))
    use = loaded.join(unused, on="server").select(
        "server", sessions="session_id", used=pl.col("session_id") - pl.col("session_id_right")
    )
    rare = use.filter(pl.col("used") < _RARELY_USED * pl.col("sessions"))
    is_rare = _SERVER.is_in(rare["server"].implode())
    yield from _unused(habits, idle.filter(is_rare), rare)
    yield from _tool_search(habits, definitions)
    yield from _programs(habits, definitions.filter(~is_rare))


def _unused(habits: Habits, idle: pl.DataFrame, use: pl.DataFrame) -> Iterator[Tip]:
    excess = cut(idle, _TOKENS)
    if saving := habits.saving_by(excess):
        by_server = costliest_first(excess).group_by("server").agg(pl.col("cost_usd").sum())
        servers = by_server.sort(-pl.col("cost_usd"), "server")["server"]
        used, sessions = use.filter(server=servers[0]).select("used", "sessions").row(0)
        named = ", ".join(servers.head(3)) + (f" and {len(servers) - 3} more" if len(servers) > 3 else "")
        which = f"The costliest, {servers[0]}," if len(servers) > 1 else servers[0]
        how_often = f"used in {used} of the {sessions} sessions that loaded it" if sessions > 1 else "never called"
        title = f"Turn off {units.counted(len(servers), 'idle MCP server')}"
        is_free = sessions >= _LEAST_SESSIONS_TO_TELL
        evidence = f"{which} was {how_often}."
        yield Tip("unused-mcp", title, saving, evidence, is_free, f"Disable {named}", {"servers": named}, "mcp")


def _tool_search(habits: Habits, definitions: pl.DataFrame) -> Iterator[Tip]:
    """With tool search, a definition is loaded only when it is needed, so a session pays for a small part of them."""
    searching = habits.prefix_items.filter(name="deferred tools")
    loaded = definitions.filter(name="tools").join(searching, on="session_id", how="anti")
    excess = cut(loaded, _TOKENS * (1 - _NEEDED_SHARE))
    if saving := habits.saving_by(excess):
        evidence = (
            f"MCP tool definitions take {_size_in_a_thread(excess)} tokens of every request; this counts on needing "
            f"{units.percent(_NEEDED_SHARE)} of them."
        )
        yield Tip("tool-search", "Turn tool search on", saving, evidence, is_free=True, topic="mcp")


def _programs(habits: Habits, definitions: pl.DataFrame) -> Iterator[Tip]:
    for server in definitions["server"].unique().sort():
        program = _PROGRAMS.get(server.lower())
        if program and (saving := habits.saving_by(excess := cut(definitions.filter(server=server), _TOKENS))):
            evidence = (
                f"Its definitions take {_size_in_a_thread(excess)} tokens of every request; a command takes none."
            )
            title, fields = f"Use {program} in place of the {server} server", {"server": server, "program": program}
            yield Tip("cli-for-mcp", title, saving, evidence, fields=fields)


def _size_in_a_thread(excess: pl.DataFrame) -> str:
    return units.tokens(costliest_first(excess).select(_TOKENS.sum() / pl.col("thread_id").n_unique()).item())

"""Misses that a habit or an old client causes."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from sessionlens import units
from sessionlens.analysis.advice.habits import Habits
from sessionlens.analysis.advice.tip import Saving, Tip, in_all
from sessionlens.analysis.whatif.cache import expires
from sessionlens.analysis.whatif.scenario import Scenario
from sessionlens.misses.causes import remedy
from sessionlens.model import FIVE_MINUTES
from sessionlens.sources.playbook import CacheBug, version_key

_CAUSE = pl.col("cause")
_LEAST_PARALLEL_STARTS = 3


class _Habit(NamedTuple):
    id: str
    title: str
    causes: tuple[str, ...]
    event: str
    events: str | None = None
    least_misses: int = 1
    is_free: bool = True


_HABITS = (
    _Habit("pin-effort", "Set the effort level at the start", ("effort_change",), "effort change"),
    _Habit("pin-speed", "Choose the speed at the start", ("fast_mode",), "speed change"),
    _Habit("connect-mcp-first", "Connect MCP servers at the start", ("mcp_change",), "MCP change"),
    _Habit("avoid-restarts", "Do not restart in mid-task", ("resume", "client_upgrade"), "restart"),
    _Habit(
        "steady-prefix",
        "Find what keeps changing the prompt",
        ("tools_changed", "system_changed", "history_rewritten"),
        "change to the tools, system prompt or history",
        "changes to the tools, system prompt or history",
        least_misses=3,
    ),
    _Habit(
        "keep-reasoning",
        "Use a model that keeps its reasoning",
        ("reasoning_dropped",),
        "turn that dropped reasoning",
        "turns that dropped reasoning",
        is_free=False,
    ),
)


def saving_without(habits: Habits, is_avoided: pl.Expr) -> tuple[Saving, pl.DataFrame] | None:
    """What it saves to turn some misses into hits, and those misses."""
    misses = habits.misses.filter(is_avoided)
    if misses["excess_usd"].sum() < habits.least_usd:
        return None
    saving = habits.saving(Scenario(warmed=(pl.when(is_avoided).then("lost_tokens"),)))
    return saving and (saving, misses)


def rewrote(misses: pl.DataFrame, event: str, events: str | None = None) -> str:
    """3 restarts lost 410k cached tokens."""
    return f"{units.counted(misses.height, event, events)} lost {in_all(misses['lost_tokens'])} cached tokens."


def costly_habits(habits: Habits) -> Iterator[Tip]:
    causes = set(habits.misses["cause"])
    is_bug = _is_from(habits, habits.playbook.bugs)
    for habit in (habit for habit in _HABITS if causes.intersection(habit.causes)):
        if found := saving_without(habits, _CAUSE.is_in(habit.causes) & ~is_bug):
            saving, misses = found
            if misses.height >= habit.least_misses:
                evidence, action = rewrote(misses, habit.event, habit.events), remedy(misses["cause"][0], habits.source)
                yield Tip(habit.id, habit.title, saving, evidence, habit.is_free, action)


def old_client(habits: Habits) -> Iterator[Tip]:
    """Misses from a bug that the client in use has already fixed get no advice at all."""
    version = habits.version
    bugs = tuple(bug for bug in habits.playbook.bugs if version and bug.affects(version))
    if bugs and (found := saving_without(habits, _is_from(habits, bugs))):
        saving, misses = found
        worst = max(bugs, key=lambda bug: misses.filter(_CAUSE.is_in(bug.causes))["excess_usd"].sum())
        fixed_in = max((bug.fixed_in for bug in bugs), key=version_key)
        versions = sorted(misses["version"].unique(), key=version_key)
        seen_in = " to ".join(dict.fromkeys((versions[0], versions[-1])))
        evidence = f"In {seen_in}, {worst.summary}; {fixed_in} has fixes for that. {rewrote(misses, 'miss', 'misses')}"
        yield Tip("update-client", "Update the client", saving, evidence, is_free=True)


def _is_from(habits: Habits, bugs: tuple[CacheBug, ...]) -> pl.Expr:
    versions = habits.tape["version"].drop_nulls().unique().to_list()
    matches = (_CAUSE.is_in(bug.causes) & pl.col("version").is_in(list(filter(bug.affects, versions))) for bug in bugs)
    return pl.any_horizontal(False, *matches).fill_null(False)


def caching_off(habits: Habits) -> Iterator[Tip]:
    misses = habits.misses.filter(cause="cache_disabled")
    if misses.is_empty():
        return
    # Every such request would pay to write, but only those within the lifetime would read.
    is_uncached = pl.col("thread_id").is_in(habits.tape.filter(cause="cache_disabled")["thread_id"].implode())
    would_read = (_CAUSE == "cache_disabled") & ~expires(pl.col("lifetime_seconds"))
    warmed = pl.when(would_read).then("lost_tokens").when(is_uncached).then(0)
    is_still_off = False in habits.latest("writes", pl.col("reusable_tokens").is_not_null())
    if is_still_off and (saving := habits.saving(Scenario(warmed=(warmed,)))):
        evidence = f"{units.counted(misses.height, 'request')} neither read the cache nor wrote to it."
        yield Tip("enable-caching", "Turn caching on", saving, evidence, True, remedy("cache_disabled", habits.source))


def parallel_cold_starts(habits: Habits) -> Iterator[Tip]:
    """Like threads that begin together could share a prefix, but not from two worktrees or in the same instant."""
    starts = habits.tape.filter("in_sequence", "opens_run", "caches_on_request", pl.col("idle_seconds").is_null())
    if starts.height < _LEAST_PARALLEL_STARTS:
        return
    alike = ("person", "project", "agent", "model")
    follows_closely = pl.col("start").diff().over(alike).dt.total_seconds() <= FIVE_MINUTES
    # The best that any of them read shows how much of the prompt they have in common.
    unshared = pl.min_horizontal(pl.col("read").max().over(alike), "context") - pl.col("read")
    never_shared = pl.col("context").min().over(alike) / 2
    missed = pl.when(pl.col("read").max().over(alike) > 0).then(unshared).otherwise(never_shared)
    cold = starts.sort("start").with_columns(missed=missed).filter(follows_closely & (pl.col("missed") > 0))
    own = cold.filter("selected")
    at_stake = (own["missed"] * own["cache_write_rate"]).sum()
    if own.height + 1 < _LEAST_PARALLEL_STARTS or at_stake < habits.least_usd / 2:
        return
    warmed = pl.col("row").replace_strict(cold["row"], cold["missed"], default=None)
    if saving := habits.saving(Scenario(warmed=(warmed,))):
        evidence = (
            f"{units.counted(own.height, 'thread')} began within minutes of a like one, yet wrote "
            f"{in_all(own['missed'])} tokens of the same prefix again."
        )
        action = "Start parallel agents in one folder, each after the last has begun to reply"
        yield Tip("share-cold-starts", "Let parallel agents share a prefix", saving, evidence, True, action)

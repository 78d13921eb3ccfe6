"""Runs the rules, puts their tips in each agent's own terms, and ranks them."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import polars as pl

from sessionlens.analysis.advice import compaction, content, lifetime, misses, models, prefix
from sessionlens.analysis.advice.habits import Habits, habits_of
from sessionlens.analysis.advice.tip import Tip
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.whatif.replay import SAVING
from sessionlens.sources.playbook import Action

SHOWN = 3
"""How many pieces of advice a report shows."""
RULES: tuple[Callable[[Habits], Iterator[Tip]], ...] = (
    lifetime.cache_lifetime,
    *(misses.costly_habits, misses.old_client, misses.caching_off, misses.parallel_cold_starts),
    *(models.model_switches, models.plan_mode_toggles, models.simple_subagents),
    *(
        compaction.compaction_point,
        compaction.long_breaks,
        compaction.cold_compactions,
        compaction.needless_compactions,
    ),
    *(prefix.heavy_prefix, prefix.long_instructions, prefix.mcp_servers),
    *(content.command_output, content.pastes, content.long_reading, content.polling),
)
_LEAST_USD_FOR_A_RISK = 0.50
_SCHEMA = {
    **dict.fromkeys(("id", "source", "title"), pl.String),
    **dict.fromkeys(("saving_usd", "share_of_bill"), pl.Float64),
    **dict.fromkeys(("evidence", "action", "command", "takes_effect"), pl.String),
    **dict.fromkeys(("is_free", "is_estimate"), pl.Boolean),
}


class _Entry(NamedTuple):
    habits: Habits
    tip: Tip
    action: Action


class Advice:
    """The ranked advice for a bill, which can also say what several pieces would save together."""

    def __init__(self, entries: Sequence[_Entry], bill_usd: float) -> None:
        self._entries, self.bill_usd = entries, bill_usd
        rows = [
            (
                *(tip.id, habits.source, tip.title, tip.saving.usd, tip.saving.usd / bill_usd, tip.evidence),
                *(action.text, action.command, action.takes_effect, tip.is_free, tip.saving.scenario is None),
            )
            for habits, tip, action in entries
        ]
        self.rows = pl.DataFrame(rows, _SCHEMA, orient="row")

    def combined_usd(self, count: int) -> float:
        """The saving of the first few rows, from one replay of them all. Estimates cannot be part of it."""
        total = 0.0
        for habits in dict.fromkeys(entry.habits for entry in self._entries[:count]):
            savings = [entry.tip.saving for entry in self._entries[:count] if entry.habits is habits]
            if scenarios := [saving.scenario for saving in savings if saving.scenario]:
                replayed = habits.replayer.replay(reduce(or_, scenarios))
                total += replayed.select(SAVING.filter("selected").sum()).item()
                total -= sum(saving.overhead_usd for saving in savings)
        return total


def advice(bill: Bill) -> pl.DataFrame:
    """One row for each change worth making, in the order in which to make them. Their savings overlap."""
    return advise(bill).rows


def advise(bill: Bill) -> Advice:
    entries = [entry for habits in habits_of(bill) for entry in _entries(habits)]
    return Advice(_ranked(entries), float(bill.requests["cost_usd"].sum()))


def _entries(habits: Habits) -> list[_Entry]:
    best: dict[str, _Entry] = {}
    for tip in sorted((tip for rule in RULES for tip in rule(habits)), key=lambda tip: -tip.saving.usd):
        if not tip.is_free and tip.saving.usd < _LEAST_USD_FOR_A_RISK:
            continue
        if own := habits.playbook.action(tip.id, habits.version, tip.fields):
            action = own.filled(tip.fields)
        elif tip.action:
            action = Action(None, "at once", how=f"{tip.action.removesuffix('.')}.")
        else:
            continue
        best.setdefault(tip.topic or tip.id, _Entry(habits, tip, action))
    return list(best.values())


def _ranked(entries: list[_Entry]) -> list[_Entry]:
    """Free changes first, each group by dollars; but small free ones never push the largest saving out of a report."""
    ranked = sorted(entries, key=lambda entry: (not entry.tip.is_free, -entry.tip.saving.usd))
    largest = max(range(len(ranked)), key=lambda at: ranked[at].tip.saving.usd, default=0)
    if largest >= SHOWN:
        ranked.insert(SHOWN - 1, ranked.pop(largest))
    return ranked

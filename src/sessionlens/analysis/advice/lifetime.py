"""The cache lifetime that suits the user's own pauses."""

from collections.abc import Iterator

import polars as pl

from sessionlens import units
from sessionlens.analysis.advice.habits import Habits
from sessionlens.analysis.advice.tip import Tip
from sessionlens.analysis.whatif.scenario import LIFETIMES, Scenario
from sessionlens.model import FIVE_MINUTES, ONE_HOUR
from sessionlens.reconcile.roles import IS_MAIN

_LEAST_TURNS_TO_SHORTEN = 20
"""One long pause undoes the saving of many short ones, so a few prompts are too little to go on."""


def cache_lifetime(habits: Habits) -> Iterator[Tip]:
    for is_main in (True, False):
        theirs = (is_main == IS_MAIN) & pl.col("in_sequence") & pl.col("caches_on_request")
        in_use = set(habits.latest("write_lifetime", theirs))
        for name, seconds in LIFETIMES.items():
            if in_use - {seconds} and (tip := _tip(habits, theirs, is_main, name)):
                yield tip


def _tip(habits: Habits, theirs: pl.Expr, is_main: bool, name: str) -> Tip | None:
    seconds = LIFETIMES[name]
    count = int(habits.total(theirs & pl.col("idle_seconds").is_between(FIVE_MINUTES, ONE_HOUR, "right")))
    pauses = f"{units.counted(count, 'pause')} of 5 to 60 min"
    if seconds == ONE_HOUR:
        has_grounds, length = count > 0, "one-hour"
        evidence = f"{pauses} cost more in rewrites than the dearer one-hour writes would."
    else:
        turns = habits.tape.select((theirs & pl.col("opens_turn")).sum()).item()
        has_grounds, length = not is_main or turns >= _LEAST_TURNS_TO_SHORTEN, "five-minute"
        evidence = f"With {pauses if count else 'no pause of 5 to 60 min'}, the dearer one-hour writes did not pay."
    scenario = Scenario(ttl=seconds) if is_main else Scenario(subagent_ttl=seconds)
    if not (has_grounds and (saving := habits.saving(scenario))):
        return None
    advice_id = "cache-lifetime" if is_main else "subagent-cache-lifetime"
    title = f"Use the {length} cache" if is_main else f"Give subagents the {length} cache"
    return Tip(advice_id, title, saving, evidence, is_free=True, fields={"ttl": name}, topic=advice_id)

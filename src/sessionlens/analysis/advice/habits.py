"""How one agent was used: what the rules look at, and how they put a price on a change."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

import polars as pl

from sessionlens.analysis.advice.tip import Saving
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context import polling_requests
from sessionlens.analysis.whatif.replay import IS_ADDED, SAVING, Replayer, in_whole
from sessionlens.analysis.whatif.scenario import Scenario
from sessionlens.analysis.whatif.tape import tape_of
from sessionlens.sources import SOURCES
from sessionlens.sources.playbook import Playbook, version_key

LEAST_SAVING_USD = 0.10
LEAST_SAVING_SHARE = 0.02
"""Of what was spent on that agent, or of half the bill if that is more."""
_RECENT_SPAN = timedelta(days=7)
_RECENT_SESSIONS = 10
_MOST_RECENT_REQUESTS = 2000
"""Enough to show a habit, and few enough that a report on one session stays quick."""


class Habits:
    """One agent's selected requests, beside its user's recent ones, which show whether a change is still needed."""

    def __init__(self, source: str, replayer: Replayer, bill: Bill) -> None:
        self.source, self.replayer, self.bill = source, replayer, bill
        self.playbook = SOURCES[source].playbook if source in SOURCES else Playbook()
        self.tape = replayer.tape
        spend = max(self.total("actual_usd"), float(bill.requests["cost_usd"].sum()) / 2)
        self.least_usd = max(LEAST_SAVING_USD, LEAST_SAVING_SHARE * spend)

    def total(self, value: pl.Expr | str) -> float:
        """A sum over the selected requests."""
        column = pl.col(value) if isinstance(value, str) else value
        return float(self.tape.select(column.filter("selected").sum()).item())

    def latest(self, column: str, condition: pl.Expr | bool = True) -> list[str | int]:
        """The newest value of a column, for each person who has one."""
        known = self.tape.select("person", "start", pl.when(condition).then(column)).drop_nulls(column)
        return known.group_by("person").agg(pl.col(column).get(pl.col("start").arg_max()))[column].to_list()

    @cached_property
    def version(self) -> str | None:
        """The client version now in use; in a team, the oldest such."""
        return min(map(str, self.latest("version")), key=version_key, default=None)

    @cached_property
    def prefix_items(self) -> pl.DataFrame:
        return self.replayer.items.filter(kind="prefix")

    @cached_property
    def misses(self) -> pl.DataFrame:
        return self.tape.filter("selected", pl.col("cause").is_not_null())

    def saving(self, scenario: Scenario, overhead_usd: float = 0.0) -> Saving | None:
        """What a replay saves, if that is worth saying and would still be saved on the recent sessions."""
        replayed = self.replayer.replay(scenario)
        saving = self.estimate(SAVING, replayed, overhead_usd)
        added = replayed.select((IS_ADDED & pl.col("selected")).sum()).item() if scenario.resets_context else 0
        return saving and Saving(saving.usd, scenario, overhead_usd, added)

    def estimate(self, usd: pl.Expr, rows: pl.DataFrame | None = None, overhead_usd: float = 0.0) -> Saving | None:
        """The same test, for a saving that is given request by request."""
        amounts = (self.tape if rows is None else rows).select("selected", "is_recent", usd=usd)
        selected, recent = (float(amounts["usd"].filter(amounts[flag]).sum()) for flag in ("selected", "is_recent"))
        net = selected - overhead_usd
        return Saving(net) if net >= self.least_usd and recent > 1e-9 else None

    def saving_by(self, cut: pl.DataFrame, overhead_usd: float = 0.0) -> Saving | None:
        """What leaving content out saves. What that content cost is near enough to spare most replays."""
        at_stake = (cut["in_the_end"] / cut["tokens"] * cut["cost_usd"]).sum()
        return self.saving(Scenario(cuts=(cut,)), overhead_usd) if at_stake >= self.least_usd / 2 else None


def costliest_first(cut: pl.DataFrame) -> pl.DataFrame:
    """The selected items of a cut; or all of them, where a selection carries only what was added before it."""
    items = cut.sort("cost_usd", descending=True, nulls_last=True, maintain_order=True)
    return items.filter("selected") if items["selected"].any() else items


def habits_of(bill: Bill) -> Iterator[Habits]:
    """One for each agent on which enough was spent for a saving to matter."""
    if bill.requests["cost_usd"].sum() < LEAST_SAVING_USD:
        return
    is_recent = pl.col("session_id").is_in(_recent_sessions(bill).implode())
    is_narrower = bill.marked.select((is_recent & ~pl.col("selected")).any()).item()
    wide = replace(bill, condition=bill.is_selected | is_recent) if is_narrower else bill
    sessions = in_whole(wide)
    is_poll = pl.col("request_id").is_in(polling_requests(wide).implode())
    spend = bill.requests.group_by("source").agg(pl.col("cost_usd").sum())
    for source in spend.filter(pl.col("cost_usd") >= LEAST_SAVING_USD)["source"].sort():
        tape = tape_of(bill, wide.in_whole_sessions & (bill.marked["source"] == source))
        yield Habits(source, Replayer(tape.with_columns(is_recent=is_recent, is_poll=is_poll), sessions), bill)


def _recent_sessions(bill: Bill) -> pl.Series:
    """Each person's last sessions with each agent, in the selected projects: ten, or more within the last week."""
    owner = ("source", "person")
    time = pl.col("time")
    sessions = bill.everything.group_by("session_id", *owner).agg(time.max(), pl.col("project").first(), pl.len())
    if bill.condition is not None:
        scope = bill.requests.select(*owner, "project").unique()
        sessions = sessions.join(scope, on=scope.columns, how="semi", nulls_equal=True)
    in_last_week = (time >= time.max() - _RECENT_SPAN) & (pl.col("len").cum_sum() <= _MOST_RECENT_REQUESTS)
    is_recent = in_last_week | (time.cum_count() <= _RECENT_SESSIONS)
    return sessions.sort("time", "session_id", descending=True).filter(is_recent.over(owner))["session_id"]

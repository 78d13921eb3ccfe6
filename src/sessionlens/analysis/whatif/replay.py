"""Runs scenarios over one set of requests."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.context import item_costs
from sessionlens.analysis.whatif import cache, cuts
from sessionlens.analysis.whatif.models import ModelMoves
from sessionlens.analysis.whatif.resets import ADDED_ROLE, Rebuild, measure_rebuild, with_resets
from sessionlens.analysis.whatif.scenario import Scenario
from sessionlens.analysis.whatif.tape import with_counts
from sessionlens.model import TOKEN_COLUMNS
from sessionlens.pricing.columns import RATE_COLUMNS, with_costs, with_rates

SAVING = pl.col("actual_usd") - pl.col("replayed_usd")
IS_ADDED = pl.col("role") == ADDED_ROLE
IS_CHANGED = (SAVING.abs() > 1e-9) & ~IS_ADDED
_CUTTABLE_KINDS = ("prefix", "prompt", "tool_result")
_PRICED_BY = (*TOKEN_COLUMNS, "cache_write_1h_tokens", "web_searches", "charged_usd", *RATE_COLUMNS)
_RATED_BY = ("model", "tier", "provider", "us_only", "start", "context_tokens")


class Outcome(NamedTuple):
    """One replay, summed over the selected requests. Dollars are None where none of them is priced."""

    actual_usd: float | None
    replayed_usd: float | None
    changed_requests: int
    added_compactions: int
    unpriced_requests: int


def in_whole(bill: Bill) -> Bill:
    """The whole sessions that a selection touches. Where those are the selection, it is returned with its profile."""
    return bill if bill.is_whole else replace(bill, condition=pl.lit(bill.in_whole_sessions))


class Replayer:
    """Holds a tape, and what is measured on it once for all scenarios."""

    def __init__(self, tape: pl.DataFrame, sessions: Bill) -> None:
        """`sessions` holds at least the tape's requests. It is profiled only if items are asked for."""
        self.tape, self.prices, self._sessions = tape, sessions.prices, sessions

    @cached_property
    def rebuild(self) -> Rebuild:
        return measure_rebuild(self.tape)

    @cached_property
    def items(self) -> pl.DataFrame:
        """The items that a change could leave out of the tape's contexts, each carried from `row` up to `end_row`."""
        row = pl.col("row")

        def next_row(starts: pl.Expr) -> pl.Expr:
            return pl.when(starts).then(row).shift(-1).backward_fill().fill_null(pl.len())

        places = self.tape.select(
            *("selected", "project", "session_id", "thread_id", "agent"),
            run_end=next_row(pl.col("opens_run")),
            turn_end=next_row(pl.col("opens_run") | pl.col("opens_turn")),
        )
        end = pl.min_horizontal(row + pl.col("requests_carried"), "run_end").cast(pl.UInt32)
        items = item_costs(self._sessions, self.tape["place"], _CUTTABLE_KINDS)
        return (
            items.hstack(places[items["row"]])
            .with_columns(end_row=end, next_turn_row=pl.min_horizontal("turn_end", end).cast(pl.UInt32))
            .with_row_index("item")
        )

    def replay(self, scenario: Scenario) -> pl.DataFrame:
        """The tape's flags and counts under a scenario, with `actual_usd` and `replayed_usd`, null if unpriced."""
        tape = self.tape
        if scenario.pin_model or scenario.subagent_model:
            tape = self._model_moves.apply(tape, scenario)
        if scenario.warmed:
            tape = cache.with_warmed(tape, scenario.warmed)
        if scenario.ttl or scenario.subagent_ttl:
            tape = cache.with_lifetimes(tape, scenario)
        tape = self._with_less_context(tape, scenario)
        if scenario.no_cache:
            tape = cache.without_cache(tape)
        tape = with_counts(tape)
        if scenario.skipped:
            tape = cache.without_requests(tape, scenario.skipped)
        # Pricing copies a tape that has added rows, so it gets only the columns that it needs.
        cost = with_costs(self._with_new_rates(tape)[_PRICED_BY])["cost_usd"]
        replayed = pl.coalesce(pl.lit(cost) * pl.col("charge_factor"), "actual_usd")
        kept = (pl.selectors.boolean(), "role", *TOKEN_COLUMNS, "actual_usd")
        return tape.lazy().select(*kept, replayed_usd=replayed).collect()

    def outcome(self, scenario: Scenario) -> Outcome:
        selected, is_priced = pl.col("selected"), pl.col("actual_usd").is_not_null()
        totals = self.replay(scenario).select(
            pl.when((selected & is_priced).any()).then(pl.col("actual_usd", "replayed_usd").filter(selected).sum()),
            changed=(selected & IS_CHANGED).sum(),
            added=(selected & IS_ADDED).sum(),
            unpriced=(selected & ~is_priced & ~IS_ADDED).sum(),
        )
        return Outcome(*totals.row(0))

    def _with_less_context(self, tape: pl.DataFrame, scenario: Scenario) -> pl.DataFrame:
        cap = [cuts.capped(self.items, pl.col("kind") == "tool_result", size)] if (size := scenario.cap_output) else []
        if all_cuts := [*scenario.cuts, *cap]:
            tape = cuts.with_cuts(tape, all_cuts)
        if scenario.trim_prefix:
            tape = cuts.with_trimmed_prefix(tape, scenario.trim_prefix)
        return with_resets(tape, scenario, self.rebuild) if scenario.resets_context else tape

    @cached_property
    def _model_moves(self) -> ModelMoves:
        return ModelMoves(self.tape, self.prices)

    def _with_new_rates(self, tape: pl.DataFrame) -> pl.DataFrame:
        """Most requests keep their rates, and looking all of them up again would double the time of a replay."""
        rows = tape["needs_rates"].arg_true()
        if rows.is_empty():
            return tape
        found = with_rates(tape[_RATED_BY][rows], self.prices)
        return tape.with_columns(tape[name].scatter(rows, found[name]) for name in RATE_COLUMNS)

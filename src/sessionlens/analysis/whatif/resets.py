"""The same work with its context compacted or cleared at other moments."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from sessionlens import units
from sessionlens.analysis.rows import once
from sessionlens.analysis.whatif.scenario import LEAST_GAIN_TOKENS, Scenario
from sessionlens.analysis.whatif.tape import PREFIX, without
from sessionlens.reconcile.roles import IS_MAIN

ADDED_ROLE = "added summary"
_REREADING_REQUESTS = 10
_IS_FRESH = pl.col("opens_run") | pl.col("compacted")
_GROWTH = pl.when(~_IS_FRESH).then(pl.col("context").diff().clip(0))
_FOLLOWS_PAUSE = pl.col("clears") | pl.col("pauses")
_RESET_SCHEMA = {"row": pl.UInt32, "dropped": pl.Float64, "summarised": pl.Float64, "is_warm": pl.Boolean}


class Rebuild(NamedTuple):
    """What a compaction takes, in tokens. The defaults are rounded from public logs (docs/whatif.md)."""

    summary_tokens: float = 4000
    """The output of the call that writes the summary."""
    kept_tokens: float = 16_000
    """What the next request holds beyond the fixed prefix: the summary, and the files that the client restores."""
    reread_tokens: float = 4000
    """How much faster than usual the context then grows."""
    measured_on: int = 0
    """The number of real compactions behind the last two."""

    def assumption(self, scenario: Scenario) -> str:
        basis = f"your {units.counted(self.measured_on, 'real compaction')}" if self.measured_on else "public logs"
        reread = f"{units.tokens(self.reread_tokens)} tokens are" if self.reread_tokens else "nothing is"
        if not (scenario.compact_at or scenario.compact_before):
            return f"Going by {basis}, {reread} read again after a fresh start."
        return (
            f"Going by {basis}, a rebuilt context holds {units.tokens(self.kept_tokens)} tokens beyond the prefix, and "
            f"{reread} read again. Writing a summary is put at {units.tokens(self.summary_tokens)} tokens."
        )


def measure_rebuild(tape: pl.DataFrame) -> Rebuild:
    """Medians over the real compactions. Re-reading is the next ten requests' growth above their thread's mean."""
    if not tape["compacted"].any():
        return Rebuild()
    is_real = pl.col("compacted") & pl.col("in_sequence") & ~pl.col("opens_run")
    # A thread that was never smaller began with a history, and so does not show its prefix.
    kept = (pl.col("context") - PREFIX).filter(is_real & (pl.col("row") != pl.col("prefix_row")))
    later = pl.col("context", "stretch")
    ahead = tape.select(
        "run", "context", is_real.alias("is_real"), growth=_GROWTH, stretch=_IS_FRESH.cum_sum()
    ).with_columns(later.shift(-_REREADING_REQUESTS).name.suffix("_later"), usual=pl.col("growth").mean().over("run"))
    extra = pl.col("context_later") - pl.col("context") - _REREADING_REQUESTS * pl.col("usual")
    measured = {
        **tape.select(
            summary_tokens=pl.col("output_tokens")
            .filter(pl.col("role") == "compaction", ~pl.col("output_is_partial"))
            .median(),
            kept_tokens=kept.median(),
            measured_on=kept.len(),
        ).row(0, named=True),
        "reread_tokens": ahead.filter("is_real", pl.col("stretch") == pl.col("stretch_later"))
        .select(extra.median().clip(0))
        .item(),
    }
    return Rebuild(**{name: value for name, value in measured.items() if value is not None})


def with_resets(tape: pl.DataFrame, scenario: Scenario, rebuild: Rebuild) -> pl.DataFrame:
    """Shrink the contexts, and add a row for each summary call."""
    pause = once(tape, pl.when(IS_MAIN & pl.col("opens_turn")).then("idle_seconds"))
    limit = scenario.compact_at or float("inf")
    steps = tape.select(
        "row",
        "context",
        prefix=PREFIX,
        growth=_GROWTH.fill_null(0),
        stretch=_IS_FRESH.cum_sum(),
        clears=(pause > pl.lit(scenario.clear_after, pl.Int64)).fill_null(False),
        pauses=(pause > pl.lit(scenario.compact_before, pl.Int64)).fill_null(False),
        is_fresh=_IS_FRESH,
    ).filter(_FOLLOWS_PAUSE | (pl.col("context") > limit), ~pl.col("is_fresh"))
    resets = pl.DataFrame(list(_resets(steps, limit, rebuild)), _RESET_SCHEMA, orient="row")
    if resets.is_empty():
        return tape

    def by_row(column: str) -> pl.Series:
        return pl.repeat(None, tape.height, dtype=pl.Float64, eager=True).scatter(resets["row"], resets[column])

    is_reset = by_row("dropped").is_not_null()
    since_reset = pl.coalesce(by_row("dropped"), pl.when(_IS_FRESH).then(0.0)).forward_fill()
    dropped = once(tape, pl.min_horizontal(since_reset, (pl.col("context") - PREFIX).clip(0)))
    shrunk = without(tape, dropped, dropped)
    rebuilt = shrunk.with_columns(read=pl.when(is_reset).then(pl.min_horizontal("read", PREFIX)).otherwise("read"))
    return pl.concat(
        [rebuilt, _summary_calls(tape, resets.drop_nulls("summarised"), rebuild)],
        how="vertical_relaxed",
    )


def _resets(steps: pl.DataFrame, limit: float, rebuild: Rebuild) -> Iterator[tuple[int, float, float | None, bool]]:
    """Rows of `_RESET_SCHEMA`. Each reset depends on the one before it, so this cannot be done in columns."""
    dropped, last_stretch = 0.0, None
    # Most rows are passed over, so the rest of a row is fetched only when it is needed.
    details = steps.select("row", "prefix", "growth", "clears", "pauses")
    cues = zip(*map(pl.Series.to_list, steps.select("stretch", "context", _FOLLOWS_PAUSE)), strict=True)
    for at, (stretch, context, follows_pause) in enumerate(cues):
        if stretch != last_stretch:
            dropped, last_stretch = 0.0, stretch
        replayed = context - dropped
        if not (follows_pause or replayed > limit):
            continue
        row, prefix, growth, clears, pauses = details.row(at)
        cleared = prefix + rebuild.reread_tokens
        compacted = cleared + rebuild.kept_tokens
        if clears and replayed > cleared + growth:
            dropped = context - cleared - growth
            yield row, dropped, None, False
        elif pauses and replayed - growth - compacted >= LEAST_GAIN_TOKENS:
            dropped = context - compacted - growth
            yield row, dropped, replayed - growth, True
        elif replayed > limit and replayed - compacted >= LEAST_GAIN_TOKENS:
            dropped = context - compacted
            yield row, dropped, replayed, False


def _summary_calls(tape: pl.DataFrame, resets: pl.DataFrame, rebuild: Rebuild) -> pl.DataFrame:
    """Each is billed like the request that it precedes: on a cold cache, it pays for the whole history."""
    size = pl.lit(resets["summarised"])
    calls = tape.with_columns(prefix=PREFIX)[resets["row"]]
    read = pl.max_horizontal(size - (pl.col("context") - pl.col("read")), pl.min_horizontal("read", "prefix"))
    return calls.with_columns(
        context=size,
        read=pl.when(resets["is_warm"]).then(size).otherwise(read),
        output_tokens=rebuild.summary_tokens / pl.col("scale"),
        actual_usd=pl.col("actual_usd") * 0,
        role=pl.lit(ADDED_ROLE),
        **dict.fromkeys(("share_1h", "reread", "later_unread", "web_searches"), pl.lit(0)),
    ).drop("prefix")

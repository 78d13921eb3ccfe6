"""When the conversation is compacted or cleared."""

from collections.abc import Iterator

import polars as pl

from sessionlens import units
from sessionlens.analysis.advice.habits import Habits
from sessionlens.analysis.advice.tip import Tip
from sessionlens.analysis.whatif.cache import expires
from sessionlens.analysis.whatif.ranking import COMPACTION_POINTS
from sessionlens.analysis.whatif.scenario import Scenario
from sessionlens.analysis.whatif.tape import PREFIX
from sessionlens.model import ONE_HOUR
from sessionlens.reconcile.roles import IS_MAIN

_NEARLY_AS_GOOD = 0.75
"""Each compaction risks losing something, so a later point is preferred if it keeps this share of the best saving."""
_LEAST_PEAK_OVER_POINT = 1.25
_OVERNIGHT = 8 * ONE_HOUR
_LEAST_REPEATS = 3
_NOTES_TOKENS = 2000
_ROOMY_TOKENS = 100_000
"""Below this, a compaction was not asked for because the context was full."""
_BEFORE = pl.col("previous_context_tokens")
_HOUR_PREMIUM = pl.col("share_1h") * (pl.col("cache_write_1h_rate") - pl.col("cache_write_rate"))
_WRITE_RATE = pl.when("writes").then(pl.col("cache_write_rate") + _HOUR_PREMIUM).otherwise("input_rate")


def compaction_point(habits: Habits) -> Iterator[Tip]:
    contexts = habits.tape.select(pl.col("context").filter("selected", "in_sequence")).to_series()
    peak = contexts.to_frame().max().item() or 0
    best, chosen = 0.0, None
    for point in (point for point in COMPACTION_POINTS if point * _LEAST_PEAK_OVER_POINT < peak):
        found = habits.saving(Scenario(compact_at=point))
        if found and found.usd >= _NEARLY_AS_GOOD * best:
            best, chosen = max(best, found.usd), (point, found)
        elif chosen:
            break
    if not chosen:
        return
    point, saving = chosen
    expiries = habits.misses.filter(pl.col("context") > point, cause="ttl_expired").height
    dearer = f", which also made {units.counted(expiries, 'cache expiry', 'cache expiries')} dearer" if expiries else ""
    evidence = (
        f"{units.counted(int((contexts > point).sum()), 'request')} carried more, up to {units.tokens(peak)}{dearer}. "
        f"The saving is net of {units.counted(saving.added_compactions, 'more compaction')}."
    )
    margin = habits.playbook.compaction_margin_tokens
    fields = {"setting": point + margin, "margin": units.tokens(margin)}
    action = f"Compact when the context passes {units.tokens(point)} tokens"
    yield Tip("compact-earlier", f"Compact at {units.tokens(point)} tokens", saving, evidence, False, action, fields)


def long_breaks(habits: Habits) -> Iterator[Tip]:
    breaks = habits.tape.filter(
        "selected", "opens_turn", IS_MAIN, pl.col("idle_seconds") > ONE_HOUR, ~pl.col("compacted")
    )

    def evidence(pauses: pl.DataFrame, length: str) -> str:
        sizes = pauses["previous_context_tokens"].to_frame().max().item()
        up_to = "up to " if pauses.height > 1 else ""
        return (
            f"After {units.counted(pauses.height, 'break')} of over {length} you carried on with "
            f"{up_to}{units.tokens(sizes)} tokens of context."
        )

    if breaks.height and (saving := habits.saving(Scenario(compact_before=ONE_HOUR))):
        title, action = "Compact before a long break", "Compact while the cache is still warm"
        yield Tip("compact-before-breaks", title, saving, evidence(breaks, "an hour"), action=action, topic="breaks")
    nights = breaks.filter(pl.col("idle_seconds") > _OVERNIGHT)
    if nights.height and (saving := habits.saving(Scenario(clear_after=_OVERNIGHT))):
        title, action = "Start each day's task in a new session", "Start a new session"
        yield Tip("one-task-per-session", title, saving, evidence(nights, "8 hours"), action=action, topic="breaks")


def cold_compactions(habits: Habits) -> Iterator[Tip]:
    """A summary call on an expired cache pays for the whole history. Most clients do not log that call.

    The log does not time a compaction. But if the next request read anything after a pause that the cache could not
    survive, the summary call had probably just warmed it.
    """
    is_logged = pl.col("role") == "compaction"
    # A best-effort cache often outlives its nominal lifetime.
    was_cold = expires(pl.when("caches_on_request").then("lifetime_seconds").otherwise(ONE_HOUR))
    logged = is_logged & (pl.col("cause") == "ttl_expired")
    logs_them = pl.col("session_id").is_in(pl.col("session_id").filter(is_logged).implode())
    unlogged = pl.col("compacted") & was_cold & (pl.col("read") > 0) & ~logs_them
    premium = _BEFORE * (pl.col("input_rate") - pl.col("cache_read_rate"))
    if saving := habits.estimate(pl.when(logged).then("excess_usd").when(unlogged).then(premium)):
        count = units.counted(int(habits.total(logged | unlogged)), "compaction")
        paid = f"paid in full for {units.tokens(habits.total(_BEFORE * (logged | unlogged)))} tokens"
        evidence = (
            f"{count} probably ran on an expired cache and {paid}, unlogged and so on top of the bill."
            if habits.total(unlogged)
            else f"{count} ran on an expired cache and {paid}."
        )
        yield Tip("compact-while-warm", "Compact before a break, not after it", saving, evidence, is_free=True)


def needless_compactions(habits: Habits) -> Iterator[Tip]:
    if not habits.tape["compacted"].any():
        return
    rebuild, compacted = habits.replayer.rebuild, pl.col("compacted") & pl.col("in_sequence")
    restored = pl.col("context") - PREFIX + rebuild.reread_tokens

    is_repeat = compacted & (compacted.sum().over("run") >= _LEAST_REPEATS)
    if saving := habits.estimate(is_repeat * (restored - _NOTES_TOKENS).clip(0) * _WRITE_RATE):
        size = units.tokens(rebuild.kept_tokens + rebuild.reread_tokens)
        evidence = (
            f"{units.counted(int(habits.total(is_repeat)), 'compaction')} each brought back about {size} tokens, "
            f"where notes would take {units.tokens(_NOTES_TOKENS)}."
        )
        yield Tip("state-in-files", "Keep state in a file, and compact less", saving, evidence)

    by_hand = habits.bill.events.filter(kind="compaction", detail="manual")["request_id"]
    is_early = compacted & pl.col("request_id").is_in(by_hand.implode()) & (_BEFORE < _ROOMY_TOKENS)
    summary_call = _BEFORE * pl.col("cache_read_rate") + rebuild.summary_tokens * pl.col("output_rate")
    if saving := habits.estimate(is_early * (summary_call + restored * _WRITE_RATE)):
        evidence = (
            f"You ran {units.counted(int(habits.total(is_early)), 'compaction')} with room to spare. If that was to "
            "drop a dead end, a rewind does so with no summary call and no rebuild."
        )
        yield Tip("rewind", "Rewind out of a dead end", saving, evidence)

"""One scenario, or a useful range of each, as a table."""

from collections.abc import Iterator

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.usage import share
from sessionlens.analysis.whatif.models import resolve_model
from sessionlens.analysis.whatif.replay import SAVING, Outcome, Replayer, in_whole
from sessionlens.analysis.whatif.scenario import LIFETIMES, Scenario
from sessionlens.analysis.whatif.tape import tape_of
from sessionlens.model import ONE_HOUR
from sessionlens.reconcile.roles import IS_MAIN
from sessionlens.sources import SOURCES

COMPACTION_POINTS = (100_000, 150_000, 200_000, 400_000)
_SCHEMA = {
    **dict.fromkeys(("scenario", "description"), pl.String),
    **dict.fromkeys(Outcome._fields[:2], pl.Float64),
    **dict.fromkeys(Outcome._fields[2:], pl.Int64),
    "is_free": pl.Boolean,
    "assumptions": pl.String,
}


def whatif(bill: Bill, scenario: Scenario | None = None) -> pl.DataFrame:
    """One row for a scenario. With none, one for each of a range that changes anything, the largest saving first.

    `assumptions` holds one a line.
    """
    rows = []
    if not bill.requests.is_empty():
        replayer = Replayer(tape_of(bill, bill.in_whole_sessions), in_whole(bill))
        scenarios = [scenario] if scenario else _range(replayer.tape, bill)
        # Two agents may use the same model.
        for each in {each.options: each for each in scenarios}.values():
            outcome = replayer.outcome(each)
            if scenario or outcome.changed_requests:
                assumptions = each.assumptions + ([replayer.rebuild.assumption(each)] if each.resets_context else [])
                rows.append((each.options, each.description, *outcome, each.is_free, "\n".join(assumptions)))
    return (
        pl.DataFrame(rows, _SCHEMA, orient="row")
        .insert_column(4, SAVING.round(10).alias("saving_usd") + 0.0)
        .insert_column(5, share(pl.col("saving_usd"), pl.col("actual_usd")).alias("share_of_bill"))
        .sort("saving_usd", descending=True, nulls_last=True, maintain_order=True)
    )


def _range(tape: pl.DataFrame, bill: Bill) -> Iterator[Scenario]:
    """Those that may change something. Each costs a replay, so the plainly idle ones are left out."""
    without_setting = [name for name, source in SOURCES.items() if "cache-lifetime" not in source.playbook.actions]
    has_choice = pl.col("caches_on_request") & ~pl.col("source").is_in(without_setting)
    has = tape.select(
        main_lifetime=(IS_MAIN & has_choice).any(),
        subagent_lifetime=(~IS_MAIN & has_choice).any(),
        subagents=(~IS_MAIN).any(),
        pause=(pl.col("idle_seconds") > ONE_HOUR).any(),
        peak=pl.col("context_tokens").max().fill_null(0),
    ).row(0, named=True)
    for lifetime in LIFETIMES.values():
        if has["main_lifetime"]:
            yield Scenario(ttl=lifetime)
        if has["subagent_lifetime"]:
            yield Scenario(subagent_ttl=lifetime)
    for usual, cheaper in _models(tape, bill):
        yield from (Scenario(pin_model=model) for model in [usual, *cheaper[:1]] if model)
        if has["subagents"]:
            yield from (Scenario(subagent_model=model) for model in cheaper)
    yield from (Scenario(compact_at=point) for point in COMPACTION_POINTS if point < has["peak"])
    if has["pause"]:
        yield from (Scenario(compact_before=ONE_HOUR), Scenario(clear_after=ONE_HOUR))
    if has["peak"]:
        yield from (Scenario(trim_prefix=tokens) for tokens in (2000, 5000))
        yield from (Scenario(cap_output=tokens) for tokens in (2000, 5000))
    yield Scenario(no_cache=True)


def _models(tape: pl.DataFrame, bill: Bill) -> Iterator[tuple[str | None, list[str]]]:
    """For each agent: the model that its main threads spent most on, and the smaller ones that it declares."""
    spend = tape.filter(IS_MAIN, "selected").group_by("source", "model").agg(pl.col("actual_usd").sum()).drop_nulls()
    usual = spend.sort("actual_usd", "model").unique("source", keep="last").sort("source")
    for source, model, _ in usual.iter_rows():
        families = SOURCES[source].playbook.cheaper_models if source in SOURCES else ()
        yield resolve_model(model, bill), [name for family in families if (name := resolve_model(family, bill))]

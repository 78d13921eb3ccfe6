"""Which model does the work, and when it is changed."""

import math
from collections.abc import Iterator

import polars as pl

from sessionlens import units
from sessionlens.analysis.advice.habits import Habits
from sessionlens.analysis.advice.misses import rewrote, saving_without
from sessionlens.analysis.advice.tip import Tip
from sessionlens.analysis.rows import once
from sessionlens.analysis.whatif.models import resolve_model
from sessionlens.analysis.whatif.replay import SAVING
from sessionlens.analysis.whatif.scenario import Scenario
from sessionlens.misses.causes import remedy
from sessionlens.pricing.models import short_name
from sessionlens.pricing.rates import TABLE_DATE
from sessionlens.reconcile.roles import IS_MAIN

_NEEDS_JUDGEMENT = r"(?i)review|plan|secur|architect|audit|verif|guardian|^subagent$"
"""The last is the name of a subagent whose type is not logged."""
_LEAST_RUNS = 3
_MUCH_DEARER = 1.5
_IS_SWITCH = pl.col("cause") == "model_switch"
_IS_TOGGLE = pl.col("cause") == "opusplan_toggle"


def model_switches(habits: Habits) -> Iterator[Tip]:
    if found := saving_without(habits, _IS_SWITCH):
        saving, misses = found
        evidence = rewrote(misses, "model switch", "model switches")
        if requests := _break_even(habits):
            evidence += f" Moving to the cheaper model paid off only after {units.counted(requests, 'request')}."
        yield Tip(
            "pin-model", "Choose the model at the start", saving, evidence, True, remedy("model_switch", habits.source)
        )


def _break_even(habits: Habits) -> int | None:
    """For the median switch to a cheaper model, the requests of that size that it takes to earn its miss back."""

    def per_request(lag: int) -> pl.Expr:
        reading = pl.col("context").shift(lag) * pl.col("cache_read_rate").shift(lag)
        return reading + pl.col("output_tokens").mean() * pl.col("output_rate").shift(lag)

    gain = per_request(1) - per_request(0)
    is_step_down = _IS_SWITCH & pl.col("selected") & ~pl.col("opens_run") & (gain > 0)
    requests = habits.tape.select((pl.col("excess_usd") / gain).filter(is_step_down).median()).item()
    return math.ceil(requests) if requests else None


def plan_mode_toggles(habits: Habits) -> Iterator[Tip]:
    if "opusplan_toggle" not in habits.misses["cause"]:
        return
    toggling = once(habits.tape, IS_MAIN & _IS_TOGGLE.any().over("thread_id"))
    dearest = (
        habits.tape.select("model", "output_rate", "start").filter(toggling).sort("output_rate", "start")["model"][-1]
    )
    if not (planner := resolve_model(dearest, habits.bill)):
        return
    scenario = Scenario(pin_model=planner)
    pinned = habits.replayer.replay(scenario).filter(toggling)
    toggles = rewrote(habits.misses.filter(_IS_TOGGLE), "plan-mode toggle")
    if saving := habits.estimate(SAVING, pinned):
        # The scenario moves every main thread, so it stands for this change only where they all toggle.
        if not habits.total(IS_MAIN & ~toggling):
            saving = saving._replace(scenario=scenario)
        # One model also ends these threads' other switches, so the saving includes those, and may cover their tip.
        switches = habits.tape.filter(toggling & _IS_SWITCH, "selected")
        also = f" {rewrote(switches, 'other switch', 'other switches')}" if switches.height else ""
        evidence = f"{toggles}{also} That cost more than the cheaper model saved."
        topic = "pin-model" if switches.height == habits.total(_IS_SWITCH) else None
        title = f"Use {short_name(planner)} throughout"
        yield Tip("drop-opusplan", title, saving, evidence, is_free=True, fields={"model": planner}, topic=topic)
    elif found := saving_without(habits, _IS_TOGGLE):
        gain = -pinned.select(SAVING.filter("selected").sum()).item()
        verdict = f" Two models still saved {units.dollars(gain)} on {short_name(planner)} alone." if gain > 0 else ""
        yield Tip("plan-early", "Plan once, while the context is small", found[0], toggles + verdict, is_free=True)


def simple_subagents(habits: Habits) -> Iterator[Tip]:
    """A type of subagent is simple if it calls tools, never edits a file, and is not named for its judgement."""
    runs = habits.tape.filter("selected", "in_sequence", ~IS_MAIN)
    if runs["actual_usd"].sum() < habits.least_usd or not habits.playbook.editing_tools:
        return
    calls = habits.replayer.items.filter(~IS_MAIN, kind="tool_result")
    edits = calls.group_by("agent").agg(edits=pl.col("name").is_in(habits.playbook.editing_tools).any())
    simple = runs.filter(
        pl.col("agent").is_in(edits.filter(~pl.col("edits"))["agent"].implode()),
        ~pl.col("agent").str.contains(_NEEDS_JUDGEMENT),
        pl.col("thread_id").n_unique().over("agent") >= _LEAST_RUNS,
    )
    for model in filter(None, (resolve_model(family, habits.bill) for family in habits.playbook.cheaper_models)):
        rates = habits.bill.prices.rates(model, TABLE_DATE)
        dearer = simple.filter(pl.col("output_rate") * 1e6 > _MUCH_DEARER * (rates.output if rates else math.inf))
        spend = dearer.group_by("agent").agg(pl.col("actual_usd").sum()).sort(-pl.col("actual_usd"), "agent")
        types = tuple(spend["agent"].head(3))
        if types and (saving := habits.saving(Scenario(subagent_model=model, subagent_types=types))):
            theirs = dearer.filter(pl.col("agent").is_in(types))
            evidence = (
                f"{units.counted(theirs['thread_id'].n_unique(), 'run')} of {', '.join(types)} edited no file, yet ran "
                f"on {short_name(theirs['model'].mode().sort()[0])}."
            )
            fields = {"model": model, "agent": types[0] if len(types) == 1 else "<type>"}
            yield Tip("subagent-model", f"Run simple subagents on {short_name(model)}", saving, evidence, fields=fields)
            return

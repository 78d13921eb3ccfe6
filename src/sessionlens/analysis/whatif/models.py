"""The same requests on another model."""

from functools import cache, partial
from typing import NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.whatif.scenario import Scenario
from sessionlens.model import MAIN_AGENT
from sessionlens.pricing.models import short_name
from sessionlens.pricing.rates import PriceList
from sessionlens.sources.playbook import version_key

_SWITCH_CAUSES = ("model_switch", "opusplan_toggle")
_MOVES_SCHEMA = {
    **dict.fromkeys(("model", "tier", "provider"), pl.String),
    **dict.fromkeys(("scale", "previous_scale"), pl.Float64),
    **dict.fromkeys(("was_switch", "switches_model", "is_moved"), pl.Boolean),
}


def resolve_model(text: str, bill: Bill) -> str | None:
    """The priced model that some text names. A family stands for its newest member in the logs, or else anywhere."""
    prices, text = bill.prices, text.strip().lower()
    priced = {price.model for price in prices.prices}
    if (name := prices.spelling(text).name) in priced:
        return name
    if exact := [name for name in priced if short_name(name).lower() == text]:
        return exact[0]
    family = sorted(name for name in priced if text.isalpha() and text in name.split("-"))
    logged = {prices.spelling(model).name for model in bill.everything["model"].drop_nulls().unique()}
    return max(family, key=lambda name: (name in logged, version_key(name)), default=None)


class _Case(NamedTuple):
    """What decides which model a request moves to."""

    model: str | None
    previous_model: str | None
    tier: str
    agent: str
    role: str
    follows_other_thread: bool | None


class _Move(NamedTuple):
    old_name: str | None
    name: str | None
    model: str | None
    tier: str
    provider: str | None = None
    scale: float = 1.0


class ModelMoves:
    """Moves requests to other models. It works case by case, of which a tape has few."""

    def __init__(self, tape: pl.DataFrame, prices: PriceList) -> None:
        cases = tape.select(_Case._fields)
        distinct = cases.unique().with_row_index("case")
        self._case = cases.join(distinct, on=_Case._fields, how="left", nulls_equal=True, maintain_order="left")["case"]
        self._cases = [_Case(*row[1:]) for row in distinct.iter_rows()]
        self._move = cache(partial(_move, prices))

    def apply(self, tape: pl.DataFrame, scenario: Scenario) -> pl.DataFrame:
        """A request that now follows its own model regains what a switch lost. A fork that no longer does, misses."""
        moves = pl.DataFrame([self._row(case, scenario) for case in self._cases], _MOVES_SCHEMA, orient="row")[
            self._case
        ]
        was_switch, is_switch = pl.lit(moves["was_switch"]), pl.lit(moves["switches_model"])
        context = pl.col("context") * moves["scale"]
        # `reusable_tokens` may have been cut to a context that another tokenizer counted.
        left = pl.when(pl.col("reusable_tokens") < pl.col("context")).then("reusable_tokens")
        reusable = pl.min_horizontal(left.otherwise("previous_context_tokens") * moves["previous_scale"], context)
        is_healed = pl.col("cause").is_in(_SWITCH_CAUSES) & was_switch & ~is_switch & ~pl.col("was_rebuilt")
        return tape.with_columns(
            *moves.select("model", "tier", "scale", "switches_model"),
            read=pl.when(is_healed)
            .then(reusable)
            .when(is_switch & ~was_switch)
            .then(0.0)
            .otherwise(pl.col("read") * moves["scale"]),
            context=context,
            reusable_tokens=reusable,
            # Each model has its own system prompt, so the switch explains any change there.
            prefix_changed=pl.col("prefix_changed") & ~was_switch,
            provider=pl.coalesce("provider", moves["provider"]),
            needs_rates=pl.col("needs_rates") | moves["is_moved"],
        )

    def _row(self, case: _Case, scenario: Scenario) -> tuple[object, ...]:
        """A row of `_MOVES_SCHEMA`."""
        is_chosen = not scenario.subagent_types or case.agent in scenario.subagent_types
        target = scenario.subagent_model if is_chosen else None
        if case.role == "advisor":
            target = None
        elif case.agent == MAIN_AGENT or case.role == "compaction":
            target = scenario.pin_model
        now = self._move(case.model, target, case.tier)
        before = self._move(case.previous_model, scenario.pin_model if case.follows_other_thread else target, case.tier)
        are_known = bool(now.name and before.name)
        switches = (are_known and now.old_name != before.old_name, are_known and now.name != before.name)
        return now.model, now.tier, now.provider, now.scale, before.scale, *switches, now.name != now.old_name


def _move(prices: PriceList, model: str | None, target: str | None, tier: str) -> _Move:
    if model is None:
        return _Move(None, None, None, tier)
    name, provider, is_fast = prices.spelling(model)
    old, new = prices.traits(model), prices.traits(target)
    # A model that only the user's settings price has no known maker, and may stand in for any.
    if target is None or target == name or new.maker not in (None, old.maker):
        return _Move(name, name, model, tier, provider)
    tier = "fast" if is_fast else tier
    has_tier = any(price.model == target and price.tier == tier for price in prices.prices)
    scale = new.tokens_per_text / old.tokens_per_text if new.maker else 1.0
    return _Move(name, target, target, tier if has_tier else "standard", provider, scale)

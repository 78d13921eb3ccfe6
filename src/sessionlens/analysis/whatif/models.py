"""The same requests on another model."""

from typing import NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.whatif.scenario import Scenario
from sessionlens.analysis.whatif.tape import IS_MAIN
from sessionlens.pricing.models import short_name
from sessionlens.pricing.rates import PriceList
from sessionlens.sources.playbook import version_key

SWITCH_CAUSES = ("model_switch", "opusplan_toggle")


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


def with_models(tape: pl.DataFrame, scenario: Scenario, prices: PriceList) -> pl.DataFrame:
    """Move requests to their new models. One that then follows its own model regains what a switch lost."""
    on_main_model = IS_MAIN | (pl.col("role") == "compaction")
    is_chosen = pl.col("agent").is_in(scenario.subagent_types) if scenario.subagent_types else pl.lit(True)

    def target(is_main: pl.Expr) -> pl.Expr:
        main, subagent = pl.lit(scenario.pin_model, pl.String), pl.lit(scenario.subagent_model, pl.String)
        return pl.when(pl.col("role") == "advisor").then(None).when(is_main).then(main).when(is_chosen).then(subagent)

    now = _moves(tape.select("model", target(on_main_model).alias("target"), "tier"), prices)
    follows_main = on_main_model | pl.col("follows_other_thread")
    before = _moves(tape.select(model="previous_model", target=target(follows_main), tier="tier"), prices)
    was_switch = (now["old_name"] != before["old_name"]).fill_null(False)
    is_switch = (now["name"] != before["name"]).fill_null(False)
    context = pl.col("context") * now["scale"]
    # `reusable_tokens` may have been cut to a context that another tokenizer counted.
    left = pl.when(pl.col("reusable_tokens") < pl.col("context")).then("reusable_tokens")
    reusable = pl.min_horizontal(left.otherwise("previous_context_tokens") * before["scale"], context)
    is_healed = pl.col("cause").is_in(SWITCH_CAUSES) & was_switch & ~is_switch & ~pl.col("was_rebuilt")
    return tape.with_columns(
        read=pl.when(is_healed)
        .then(reusable)
        .when(is_switch & ~was_switch)
        .then(0.0)
        .otherwise(pl.col("read") * now["scale"]),
        context=context,
        scale=now["scale"],
        reusable_tokens=reusable,
        # Each model has its own system prompt, so the switch explains any change there.
        prefix_changed=pl.col("prefix_changed") & ~was_switch,
        switches_model=is_switch,
        model=now["new_model"],
        tier=now["new_tier"],
        provider=pl.coalesce("provider", now["provider"]),
    )


class _Move(NamedTuple):
    old_name: str | None
    name: str | None
    new_model: str | None
    new_tier: str
    provider: str | None
    scale: float


def _moves(cases: pl.DataFrame, prices: PriceList) -> pl.DataFrame:
    """The `_Move` for each row of model, target and tier."""
    distinct = cases.unique()
    schema = dict.fromkeys(_Move._fields, pl.String) | {"scale": pl.Float64}
    moves = pl.DataFrame([_move(*case, prices=prices) for case in distinct.iter_rows()], schema, orient="row")
    return cases.join(distinct.hstack(moves), on=cases.columns, how="left", nulls_equal=True, maintain_order="left")


def _move(model: str | None, target: str | None, tier: str, *, prices: PriceList) -> _Move:
    if model is None:
        return _Move(None, None, None, tier, None, 1.0)
    name, provider, is_fast = prices.spelling(model)
    old, new = prices.traits(model), prices.traits(target)
    # A model that only the user's settings price has no known maker, and may stand in for any.
    if target is None or target == name or new.maker not in (None, old.maker):
        return _Move(name, name, model, tier, provider, 1.0)
    tier = "fast" if is_fast else tier
    has_tier = any(price.model == target and price.tier == tier for price in prices.prices)
    scale = new.tokens_per_text / old.tokens_per_text if new.maker else 1.0
    return _Move(name, target, target, tier if has_tier else "standard", provider, scale)

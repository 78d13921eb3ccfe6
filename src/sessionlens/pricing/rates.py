"""The rates in force for one request, from the bundled table and the user's settings. Plain Python."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sessionlens import places
from sessionlens.errors import UsageError
from sessionlens.pricing.models import PROVIDERS, Spelling, Traits, parse_model, traits_of

if TYPE_CHECKING:
    from sessionlens.settings import OwnPrice, Settings

TABLE_DATE = "2027-01-02"
"""The day on which the bundled prices were last checked."""
WEB_SEARCH_USD = 0.01


class Rates(NamedTuple):
    """USD per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


class Price(NamedTuple):
    """One row of the table. Days are ISO dates; `valid_until` is exclusive, and an empty bound is open."""

    model: str
    tier: str
    prompt_tokens_above: int
    valid_from: str
    valid_until: str
    rates: Rates
    confidence: str

    def holds_on(self, day: str) -> bool:
        return self.valid_from <= day and (not self.valid_until or day < self.valid_until)


class PriceList:
    """The bundled prices with the user's own prices, aliases and multipliers on top."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._aliases = {logged.lower(): name for logged, name in settings.aliases.items()} if settings else {}
        self._multipliers: dict[str | None, float] = {}
        self._by_model = _bundled()
        if settings:
            if unknown := settings.multipliers.keys() - PROVIDERS:
                raise UsageError(
                    f"In {places.settings_file()}, `multipliers` names {min(unknown)!r}. "
                    f"The providers are {', '.join(PROVIDERS)}."
                )
            self._multipliers.update(settings.multipliers.items())
            for logged, own in settings.prices.items():
                name, _, is_fast = parse_model(logged)
                price = _own(name, "fast" if is_fast else "standard", own)
                self._by_model[name] = [price, *(row for row in self._by_model.get(name, ()) if row.tier != price.tier)]

    @property
    def prices(self) -> list[Price]:
        return [price for prices in self._by_model.values() for price in prices]

    @property
    def is_adjusted(self) -> bool:
        """Whether the settings make any dollar figure differ from the list price."""
        return bool(self._multipliers) or any(price.confidence == "own" for price in self.prices)

    def spelling(self, logged: str) -> Spelling:
        """What a logged model id means, after the user's aliases."""
        plain = parse_model(logged)
        alias = self._aliases.get(logged.lower()) or self._aliases.get(plain.name)
        if not alias:
            return plain
        aliased = parse_model(alias)
        return Spelling(aliased.name, aliased.provider or plain.provider, aliased.is_fast or plain.is_fast)

    def traits(self, logged: str | None) -> Traits:
        return traits_of(self.spelling(logged).name) if logged else Traits()

    def rates(
        self,
        logged: str | None,
        day: str,
        prompt_tokens: int = 0,
        tier: str = "standard",
        provider: str | None = None,
        us_only: bool = False,
    ) -> Rates | None:
        """The rates of a request on a UTC day, or None where none are known. One row prices the whole request."""
        if not logged:
            return None
        model = self.spelling(logged)
        tier = "fast" if model.is_fast else tier
        fitting = [
            price
            for price in self._by_model.get(model.name, ())
            if price.tier == tier and price.holds_on(day) and price.prompt_tokens_above < max(prompt_tokens, 1)
        ]
        if not fitting:
            return None
        price = max(fitting, key=lambda price: price.prompt_tokens_above)
        traits = traits_of(model.name)
        factor = self._multipliers.get(provider or model.provider or traits.maker, 1.0)
        factor *= traits.us_multiplier if us_only else 1.0
        return Rates(*(rate * factor for rate in price.rates))


def _bundled() -> dict[str, list[Price]]:
    by_model: dict[str, list[Price]] = {}
    with Path(__file__).with_name("prices.csv").open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table):
            # Where writes carry no charge of their own, they cost the input rate.
            write = row["cache_write"] or row["input"]
            rates = row["input"], row["output"], row["cache_read"], write, row["cache_write_1h"] or write
            by_model.setdefault(row["model"], []).append(
                Price(
                    row["model"],
                    row["tier"],
                    int(row["prompt_tokens_above"]),
                    row["valid_from"],
                    row["valid_until"],
                    Rates(*map(float, rates)),
                    row["confidence"],
                )
            )
    return by_model


def _own(model: str, tier: str, own: OwnPrice) -> Price:
    read = own.input if own.cache_read is None else own.cache_read
    write = own.input if own.cache_write is None else own.cache_write
    write_1h = write if own.cache_write_1h is None else own.cache_write_1h
    return Price(model, tier, 0, "", "", Rates(own.input, own.output, read, write, write_1h), "own")

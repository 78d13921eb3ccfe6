"""The rates in force on a day."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from sessionlens import places
from sessionlens.pricing.rates import TABLE_DATE, WEB_SEARCH_USD, PriceList, Rates
from sessionlens.reports.document import Block, Column, Document, Notes, Paragraph, Step, Steps, Table

_RATE_LABELS = ("Input", "Output", "Read", "Write", "Write 1h")
_SCHEMA = {
    "model": pl.String,
    "tier": pl.String,
    "prompt_tokens_above": pl.Int64,
    **dict.fromkeys(Rates._fields, pl.Float64),
    **dict.fromkeys(("valid_from", "valid_until", "confidence"), pl.String),
}


def prices_report(prices: PriceList, day: date, models: Sequence[str]) -> Document:
    wanted = [part for model in models for part in (model.lower(), prices.spelling(model).name)]
    rows = pl.DataFrame(
        [
            (
                *(price.model, price.tier, price.prompt_tokens_above),
                *(round(rate, 9) for rate in rates),
                *(price.valid_from or None, price.valid_until or None, price.confidence),
            )
            for price in prices.prices
            if price.holds_on(str(day)) and (not wanted or any(part in price.model for part in wanted))
            if (rates := prices.rates(price.model, str(day), price.prompt_tokens_above + 1, price.tier))
        ],
        schema=_SCHEMA,
        orient="row",
    )
    above = pl.format(" >{}k", pl.col("prompt_tokens_above") // 1000)
    shown = rows.with_columns(
        pl.col("tier") + pl.when(pl.col("prompt_tokens_above") > 0).then(above).otherwise(pl.lit(""))
    )
    columns = [
        Column("model", "Model"),
        Column("tier", "Tier", "text"),
        *(Column(name, label, "rate") for name, label in zip(Rates._fields, _RATE_LABELS, strict=True)),
        Column("confidence", "Source", optional=True),
    ]
    unknown = models[0] if models and rows.is_empty() else "my-model"
    where = f"In {places.settings_file()}, in USD per million tokens:"
    blocks: list[Block] = [
        Table(None, shown, columns) if rows.height else Paragraph("No price is known for that model on that day."),
        Steps(
            "For a model that is not listed",
            [
                Step("Give it a price.", where, price_setting(unknown)),
                Step("Or say which listed model it is:", "", f'[aliases]\n"{unknown}" = "a listed model"'),
            ],
        ),
        Notes(
            [
                "A tier such as >200k prices the whole of a request whose prompt is longer than that.",
                f"A web search costs ${WEB_SEARCH_USD}. The bundled prices were checked on {TABLE_DATE}.",
            ]
        ),
    ]
    return Document(f"Prices on {day}", blocks, rows, "USD per million tokens")


def price_setting(model: str) -> str:
    """The settings lines that give a model a price, for the user to fill in."""
    return "\n".join([f'[prices."{model}"]', *(f"{name} = ..." for name in Rates._fields[:4])])

"""Hides the last digits of floats, which follow the order in which parallel sums happen to end."""

from collections.abc import Callable
from typing import Any

import polars as pl

_DIGITS = 13
"""Enough for a million dollars to a millionth."""
_DECIMALS = 9
_TIE_BREAK = 3.1e-12
"""Costs are short decimals, so many lie exactly halfway, where the order of a sum would decide how they round."""


def trimmed(values: pl.Expr, digits: int = _DIGITS) -> pl.Expr:
    """1.268625 for 1.2686250000000001. An amount keeps its precision, however small it is."""
    return values.round_sig_figs(digits)


def steady(values: pl.Expr, digits: int = _DIGITS) -> pl.Expr:
    """The same on every run, also for a difference of sums, whose noise is that of the sums and not its own."""
    return trimmed(values + _TIE_BREAK, digits).round(_DECIMALS) + 0.0  # −0 becomes 0


def sort_key(usd: pl.Expr) -> pl.Expr:
    """Amounts that differ only by noise tie, so that the next key decides their order."""
    return (usd + _TIE_BREAK).round(6)


def throughout(value: Any, rule: Callable[[pl.Expr], pl.Expr]) -> Any:
    """A report's summary with one of these rules applied to every float, in its frames and its parts too."""
    match value:
        case pl.DataFrame():
            return value.with_columns(rule(pl.selectors.float()))
        case dict():
            return {key: throughout(part, rule) for key, part in value.items()}
        case float():
            return pl.select(rule(pl.lit(value, pl.Float64))).item()
    return value

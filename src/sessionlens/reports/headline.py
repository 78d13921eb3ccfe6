"""The answer that a report on a bill opens with: what it cost, what misses added, and how well the cache did."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.reports.common import price_basis
from sessionlens.reports.document import Headline, Metric
from sessionlens.reports.limit_words import limit_share


def headline(bill: Bill, total: Mapping[str, Any]) -> Headline:
    """`total` is that of `analysis.usage.totals`."""
    cost, unpriced, extra = total["cost_usd"], total["unpriced_requests"], total["avoidable_usd"]
    saved = None if cost is None else total["no_cache_usd"] - cost
    count, peak = bill.requests.select((pl.col("cause") != "compaction").sum(), pl.col("context_tokens").max()).row(0)
    misses = units.counted(count, "cache miss", "cache misses")
    of_bill = f"{units.percent(extra / cost)} of the bill" if cost and extra is not None else ""
    rebuilds = total["excess_usd"] - extra if extra is not None else 0
    compactions = f" Compactions add {units.dollars(rebuilds)}." if rebuilds >= units.HALF_A_CENT else ""
    basis, of_limit = price_basis(bill), _of_limit(bill, cost, extra)

    sentences = [_money(cost, unpriced, saved, basis)]
    if count:
        dearer = f" cost {units.dollars(extra)} extra, {of_bill}" if extra and of_bill else ""
        sentences.append(f"{misses}{dearer}.{compactions}")
    elif peak is not None:
        sentences.append(f"No avoidable cache misses.{compactions}" if total["misses"] else "No cache misses.")
    sentences += filter(None, (of_limit, _gauges(total, peak)))

    metrics = [
        Metric(
            "Cost",
            units.dollars(cost),
            f"leaves out {units.counted(unpriced, 'unpriced request')}" if unpriced else basis,
        ),
        Metric(misses, units.dollars(extra), f"{of_bill}.{compactions}" if of_bill and compactions else of_bill),
        Metric(
            f"Caching {'added' if saved and saved < 0 else 'saved'}",
            units.dollars(saved and abs(saved)),
            "against no cache",
        ),
        Metric("Hit rate", units.percent(total["hit_rate"]), "of input was read from the cache"),
        Metric("Read:write", units.ratio(total["read_write_ratio"]), "of cached tokens"),
        Metric("Peak context", units.tokens(peak), "tokens"),
    ]
    return Headline(sentences, metrics, captions=[of_limit] if of_limit else [])


def _money(cost: float | None, unpriced: int, saved: float | None, basis: str) -> str:
    if cost is None:
        return f"No price is known for {'this request' if unpriced == 1 else f'these {unpriced:,} requests'}."
    money = f"{'At least ' if unpriced else ''}{units.dollars(cost)} {basis}."
    if saved and abs(saved) >= units.HALF_A_CENT:
        money += f" Caching {'saved' if saved > 0 else 'added'} {units.dollars(abs(saved))}."
    return money


def _of_limit(bill: Bill, cost: float | None, extra: float | None) -> str | None:
    phrase = limit_share(bill)
    whole, missed = phrase(cost, None), phrase(extra, None)
    return whole and f"In all that is {whole}" + (f", and the misses are {missed}." if missed else ".")


def _gauges(total: Mapping[str, Any], peak: int | None) -> str:
    gauges = {
        "Hit rate": total["hit_rate"] is not None and f"{units.percent(total['hit_rate'])} of input",
        "read:write": total["read_write_ratio"] is not None and units.ratio(total["read_write_ratio"]),
        "peak context": peak is not None and units.tokens(peak),
    }
    return " · ".join(f"{label} {value}" for label, value in gauges.items() if value)

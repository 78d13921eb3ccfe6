"""What the week cost, how that changed, and where it went."""

from collections.abc import Sequence
from typing import Final

import polars as pl

from sessionlens import units
from sessionlens.analysis.noise import sort_key
from sessionlens.analysis.team.review import Findings
from sessionlens.model import MAIN_AGENT
from sessionlens.pricing.columns import short_models
from sessionlens.reports import common
from sessionlens.reports.document import Block, Chart, Column, Headline, Metric, Paragraph, Sparkline, Table
from sessionlens.reports.wording import more_note
from sessionlens.sources import SOURCES

PART_LABELS: Final = {
    "requests": ("More requests", "Fewer requests"),
    "context": ("Larger contexts", "Smaller contexts"),
    "model_mix": ("Dearer model mix", "Cheaper model mix"),
    "misses": ("More cache misses", "Fewer cache misses"),
    "rest": ("The rest", "The rest"),
    "coverage": ("Gaps in the records", "Gaps in the records"),
}
"""For a rise and for a fall."""
_MOST_PEOPLE, _MOST_ROWS = 30, 8


def headline(found: Findings) -> Headline:
    now = found.this_week
    cost, extra = now["cost_usd"], now["avoidable_usd"]
    people = units.counted(now["people"], "person", "people")
    if cost is None:
        return Headline([f"No price is known for this week's {units.counted(now['requests'], 'request')}."])
    if not cost and now["unpriced_requests"]:
        unpriced = units.counted(now["unpriced_requests"], "request")
        return Headline([f"No price is known for {unpriced} this week. The others were not charged."])
    least = "At least " if now["unpriced_requests"] or not now["is_complete"] else ""
    change = _against_last_week(found)
    sentences = [f"{least}{units.dollars(cost)} by {people}. {change}", _billing(found)]
    extra_share = f"{units.percent(extra / cost)} of the bill" if extra and cost else ""
    if extra_share:
        sentences.append(f"Avoidable cache misses cost {units.dollars(extra)} extra, {extra_share}.")
    billing = {
        "metered_usd": ("Metered", "cash"),
        "subscription_usd": ("On subscriptions", "value, not cash"),
        "unknown_billing_usd": ("Billing unknown", "the logs do not say"),
    }
    metrics = [
        Metric(
            "Cost, at least" if least else "Cost",
            units.dollars(cost),
            f"{people}, {units.counted(now['requests'], 'request')}",
        ),
        Metric(
            "Change",
            units.signed_dollars(_matched_change(found)) if found.matched_previous_usd else units.UNKNOWN,
            "on the week before",
        ),
        *(Metric(label, units.dollars(now[column]), note) for column, (label, note) in billing.items() if now[column]),
        Metric("Cache misses", units.dollars(extra), extra_share),
    ]
    return Headline(sentences, metrics, captions=[change])


def _matched_change(found: Findings) -> float:
    return sum(found.change.values()) - found.change["coverage"]


def _has_gaps(found: Findings) -> bool:
    return abs(found.change["coverage"]) >= units.HALF_A_CENT


def _against_last_week(found: Findings) -> str:
    before, change = found.matched_previous_usd, _matched_change(found)
    if not before:
        return "The records of the week before give nothing to compare with."
    if abs(change) < units.HALF_A_CENT:
        where = "On the days that both weeks' records cover, that" if _has_gaps(found) else "That"
        return f"{where} is the same as the week before."
    size = f"{units.dollars(abs(change))}, or {units.percent(abs(change) / before)}"
    if _has_gaps(found):
        return (
            f"On the days that both weeks' records cover, it {'rose' if change > 0 else 'fell'} by {size}, "
            f"from {units.dollars(before)} to {units.dollars(before + change)}."
        )
    direction = "more" if change > 0 else "less"
    return f"That is {size}, {direction} than the {units.dollars(before)} of the week before."


def _billing(found: Findings) -> str:
    kinds = {
        "metered_usd": "metered",
        "subscription_usd": "on subscriptions (value, not cash)",
        "unknown_billing_usd": "where the logs do not say how it is billed",
    }
    now = found.this_week
    parts = [f"{units.dollars(now[column])} {words}" for column, words in kinds.items() if now[column]]
    return f"{'; '.join(parts) or 'Nothing was charged'}."


def trend_blocks(found: Findings) -> list[Block]:
    weeks = found.trend.filter(pl.col("cost_usd").is_not_null().cum_max())
    if weeks.height < 2 or not weeks["cost_usd"].sum():
        return []
    costs = weeks["cost_usd"]
    lowest, highest = weeks.select(low=costs.min(), high=costs.max()).row(0)
    legend = f"{units.dollars(lowest)} to {units.dollars(highest)} a week"
    if gaps := (~weeks["is_complete"]).sum():
        legend += f"; {gaps} with gaps"
    return [
        Sparkline(f"{weeks.height} weeks", costs.fill_null(0).to_list(), legend=legend),
        Chart("team.weekly_spend", {"trend": found.trend}),
    ]


def change_blocks(found: Findings) -> list[Block]:
    if not found.matched_previous_usd:
        return []
    parts = {part: usd for part, usd in found.change.items() if part != "coverage" or _has_gaps(found)}
    labelled = {PART_LABELS[part][usd <= -units.HALF_A_CENT]: usd for part, usd in parts.items()}
    rows = pl.DataFrame({"part": list(labelled), "usd": list(labelled.values())})
    note = "The rest is the length of output, fees and the cache's lifetime."
    if _has_gaps(found):
        note += " Gaps are days that one of the two weeks lacks: no saving, and no growth."
    columns = [Column("part", "Part"), Column("usd", "Change", "dollars")]
    total = {"part": f"{found.last_week['week']} to {found.this_week['week']}", "usd": sum(found.change.values())}
    return [
        Table("What changed", rows.with_columns(pl.col("usd").round(2)), columns, total, note),
        Chart("team.weekly_change", {"parts": labelled}),
    ]


def breakdown_blocks(found: Findings) -> list[Block]:
    by = found.by
    titles = {name: source.title for name, source in SOURCES.items()}
    return [
        _people(found),
        *_spread(found),
        *_breakdown(found, by["project"], "project", "Project", plain=[None]),
        *_breakdown(found, by["model"].with_columns(short_models(by["model"]["model"])), "model", "Model"),
        *_breakdown(found, by["agent"], "agent", "Agent", plain=[MAIN_AGENT]),
        *(
            _breakdown(found, by["source"].with_columns(pl.col("source").replace(titles)), "source", "Client")
            if by["source"].height > 1
            else []
        ),
    ]


def _people(found: Findings) -> Block:
    """In order of name, because it is no ranking. A large team's table has those whose cost moved most."""
    people = found.by["person"]
    if people.height <= _MOST_PEOPLE:
        return Table("By person", people, _columns(found, "person", "Person"))
    moved = (
        people.sort(-sort_key(pl.col("change_usd").abs()), "person", nulls_last=True).head(_MOST_ROWS).sort("person")
    )
    note = f"The {moved.height} whose cost moved most. {more_note(people, moved.height)}"
    return Table("By person", moved, _columns(found, "person", "Person"), note=note)


def _breakdown(
    found: Findings, rows: pl.DataFrame, key: str, label: str, plain: Sequence[str | None] = ()
) -> list[Block]:
    """Without rows of which nothing is known. A table of only the `plain` names would repeat the headline."""
    rows = rows.filter((pl.col("requests") > 0) | pl.col("change_usd").is_not_null())
    if set(rows[key]) <= set(plain):
        return []
    shown = rows.head(_MOST_ROWS).with_columns(pl.col(key).fill_null("(none)"))
    return [Table(f"By {label.lower()}", shown, _columns(found, key, label), note=more_note(rows, _MOST_ROWS))]


def _columns(found: Findings, key: str, label: str) -> list[Column]:
    billing = {"subscription_usd": "Subscribed", "metered_usd": "Metered"}
    return [
        Column(key, label),
        common.COST,
        *([Column("change_usd", "Change", "dollars")] if found.matched_previous_usd else []),
        Column("cost_per_active_day_usd", "Per day", "dollars"),
        Column("hit_rate", "Hit", "percent"),
        Column("avoidable_usd", "Misses", "dollars"),
        *(Column(name, label, "dollars", optional=True) for name, label in billing.items() if found.this_week[name]),
    ]


def _spread(found: Findings) -> list[Block]:
    if not (spread := found.spread) or not spread.mean_usd:
        return []
    text = f"An active day cost {units.dollars(spread.mean_usd)} on average"
    if spread.people > 1:
        text += (
            f", and from {units.dollars(spread.lowest_usd)} to {units.dollars(spread.highest_usd)} by person (median "
            f"{units.dollars(spread.median_usd)}, 90th percentile {units.dollars(spread.ninetieth_percentile_usd)})"
        )
    used = found.by["source"]["source"]
    published = [source.typical_spend for name, source in SOURCES.items() if source.typical_spend and name in used]
    caution = ["That is context, not a target: cost follows the work."] if published else []
    return [Paragraph(" ".join([f"{text}.", *published, *caution]))]

"""Did our change help? Two sides of a bill, and which of their differences are more than chance."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.compare.comparison import FEWEST_SESSIONS, IS_CLEAR, Comparison
from sessionlens.analysis.compare.measures import MEASURES
from sessionlens.analysis.compare.resampling import CONFIDENCE
from sessionlens.reports import common
from sessionlens.reports.document import Block, Chart, Column, Document, Headline, Table

Row = Mapping[str, Any]

_SUFFIXES = {"hit_rate": " of input", "fixed_prefix": " tokens", "miss_cost": " a request"}
_SHORT_VERDICTS = {"no clear difference": "unclear", "too few sessions": "too few"}


def compare_report(bill: Bill, comparison: Comparison) -> Document:
    sides, totals, measures, whole_bill = comparison
    title = f"Before and after {common.day(sides.at)}" if sides.at else f"{sides.other.name} against {sides.base.name}"
    blocks: list[Block]
    if bill.requests.is_empty():
        blocks = [common.no_data(bill)]
    elif totals["requests"].min() == 0:
        empty = "before" if totals["requests"][0] == 0 else "on or after"
        blocks = [Headline([f"No data {empty} that day, so there is nothing to compare. Choose another day."])]
    else:
        blocks = [
            Headline(_findings(comparison)),
            Chart("compare.changes", {"comparison": comparison}),
            _measure_table(comparison),
            _worth_table(comparison),
            _side_table(comparison),
            common.notes(bill, *_notes(bill)),
        ]
    summary = {
        "at": sides.at,
        "by": sides.by,
        "confidence": CONFIDENCE,
        "whole_bill_usd": whole_bill,
        "sides": totals,
        "measures": measures,
    }
    subtitle = f"{common.span(bill)} · dollars {common.price_basis(bill)}" if bill.requests.height else ""
    return Document(title, blocks, measures, subtitle, summary)


def _notes(bill: Bill) -> list[str]:
    notes = ["A difference shows what changed, not why: the work itself may have changed too."]
    if (bill.requests["role"] == "turn").any():
        notes.append("Where rows are whole turns, one person's day counts as a session.")
    return notes


def written(value: float | None, row: Row, signed: bool = False) -> str:
    """A measure's value, or a change in it, with the digits that it takes to tell the two sides apart."""
    if value is None:
        return units.UNKNOWN
    size = abs(value)
    if row["unit"] == "dollars":
        scale = max(row["base"] or 0, row["other"] or 0)
        text = f"${size:,.{2 if scale >= 1 or scale == 0 else 3 if scale >= 0.05 else 4}f}"
    elif row["unit"] == "share":
        text = f"{100 * size:.1f} pt" if signed else f"{size:.1%}"
    else:
        text = f"{size:,.0f}"
    return _sign(value) + text if signed else text


def signed_percent(share: float | None) -> str:
    return units.UNKNOWN if share is None else _sign(share) + units.percent(abs(share))


def _sign(value: float) -> str:
    return "−" if value < 0 else "+" if value > 0 else ""


def _findings(comparison: Comparison) -> list[str]:
    measures = comparison.measures
    if measures["low"].is_null().all():
        base, other = comparison.totals["sessions"]
        return [
            f"Too few sessions to tell: {base:,} against {other:,}. It takes {FEWEST_SESSIONS} on each side to tell "
            "a difference from chance, so the figures below only describe these sessions."
        ]
    clear = measures.filter(IS_CLEAR).sort(pl.col("worth_usd").abs(), descending=True, nulls_last=True)
    if clear.is_empty():
        return ["No clear difference: chance alone could give changes of this size."]
    sentences = [_finding(row, comparison) for row in clear.iter_rows(named=True)]
    if unclear := measures.filter(pl.col("verdict") == "no clear difference")["measure"].to_list():
        *others, last = (MEASURES[name].label.lower() for name in unclear)
        sentences.append(f"No clear difference in {', '.join(others)}{' or ' if others else ''}{last}.")
    return sentences


def _finding(row: Row, comparison: Comparison) -> str:
    name, sides = row["measure"], comparison.sides
    label, suffix = MEASURES[name].label, _SUFFIXES.get(name, "")
    base, other = written(row["base"], row), written(row["other"], row)
    if sides.at:
        fact = f"{label} {'fell' if row['verdict'] == 'lower' else 'rose'} from {base} to {other}{suffix}"
    else:
        fact = f"{label} is {row['verdict']} for {sides.other.name}, {other} against {base}{suffix}"
    if name == "hit_rate":
        verdicts = dict(comparison.measures.select("measure", "verdict").iter_rows())
        follows_prefix = verdicts["fixed_prefix"] == row["verdict"] == "lower"
        return f"{fact}. The smaller prefix plays a part in that, at no cost." if follows_prefix else f"{fact}."
    if row["share_of_bill"] is None:
        return f"{fact}."
    return f"{fact}, worth {units.percent(abs(row['share_of_bill']))} of the whole bill."


def _measure_table(comparison: Comparison) -> Table:
    def interval(row: Row) -> str:
        low, high = (written(row[end], row, signed=True) for end in ("low", "high"))
        return high if low == high else f"{low.removesuffix(' pt')} to {high}"

    rows = [
        {
            "measure": MEASURES[row["measure"]].label,
            "base": written(row["base"], row),
            "other": written(row["other"], row),
            "interval": interval(row),
            "verdict": _SHORT_VERDICTS.get(row["verdict"], row["verdict"]),
        }
        for row in comparison.measures.iter_rows(named=True)
    ]
    # "count" sets these ready-made cells flush right.
    columns = [
        Column("measure", "Measure"),
        *(
            Column(side, _heading(name), "count")
            for side, name in zip(("base", "other"), comparison.totals["side"], strict=True)
        ),
        Column("interval", f"Change, {CONFIDENCE:.0%} sure", "count"),
        Column("verdict", "Verdict"),
    ]
    note = (
        "Hit rate is the share of input read from the cache. The prefix is in tokens, and miss cost is per request. "
        "The intervals come from resampling whole sessions, and hold all at once."
    )
    return Table(None, pl.DataFrame(rows), columns, note=note)


def _heading(name: str) -> str:
    return name if len(name) <= 12 else f"{name[:5]}…{name[-6:]}"


def _worth_table(comparison: Comparison) -> Table:
    rows = [
        {
            "measure": MEASURES[row["measure"]].label,
            "change": written(row["change"], row, signed=True),
            "of_base": signed_percent(row["share_of_base"]),
            "worth": units.signed_dollars(row["worth_usd"]),
            "of_bill": signed_percent(row["share_of_bill"]),
        }
        for row in comparison.measures.iter_rows(named=True)
    ]
    columns = [
        Column("measure", "Measure"),
        Column("change", "Change", "count"),
        Column("of_base", "Of its base", "percent"),
        Column("worth", "Worth", "dollars"),
        Column("of_bill", "Of the whole bill", "percent"),
    ]
    base = "the earlier requests" if comparison.sides.at else f"the requests of {comparison.sides.base.name}"
    note = (
        f"Worth is what that change alone would have done to the cost of {base}. The whole bill in their time, "
        f"with no filter, was {units.dollars(comparison.whole_bill_usd)}. "
        "Hit rate is priced by the input that went unread. The rows overlap: do not add them up."
    )
    return Table("What each change is worth", pl.DataFrame(rows), columns, note=note)


def _side_table(comparison: Comparison) -> Table:
    columns = [
        Column("side", "Side"),
        Column("first_day", "From"),
        Column("last_day", "To"),
        Column("sessions", "Sessions", "count"),
        common.REQUESTS,
        common.COST,
    ]
    return Table("What was compared", comparison.totals, columns)

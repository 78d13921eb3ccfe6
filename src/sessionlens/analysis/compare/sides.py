"""Which requests are held against which."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Final, NamedTuple

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.period import Period, parse_day
from sessionlens.errors import UsageError
from sessionlens.pricing.models import short_name

SIDE_KEYS: Final = ("project", "person", "model", "version", "effort", "source")


class Side(NamedTuple):
    name: str
    condition: pl.Expr


class Sides(NamedTuple):
    """The base, and what is held against it. No request is on both."""

    base: Side
    other: Side
    by: str | None = None
    at: date | None = None


def choose_sides(bill: Bill, at: str | date | None, by: str | None, between: Sequence[str] | None) -> Sides:
    if at is not None and by is None and not between:
        return _periods(bill, parse_day(at, bill.timezone))
    if by is not None and at is None:
        return _groups(bill, by.lower(), between)
    raise UsageError(
        "Say what to compare: either --at DAY, the first day after a change, "
        "or --by KEY with two names, as in --by project --between shop api."
    )


def _periods(bill: Bill, at: date) -> Sides:
    if at == date.min:
        raise UsageError(f"There is no day before {at}. Give the first day after the change.")
    before, after = Period(until=at - timedelta(days=1)), Period(since=at)
    return Sides(Side("Before", before.condition(bill.timezone)), Side("After", after.condition(bill.timezone)), at=at)


def _groups(bill: Bill, by: str, between: Sequence[str] | None) -> Sides:
    if by not in SIDE_KEYS:
        raise UsageError(f"{by!r} cannot be compared. Use one of: {', '.join(SIDE_KEYS)}.")
    values = bill.requests[by].drop_nulls().unique()
    label = pl.col(by).replace({model: short_name(model) for model in values}) if by == "model" else pl.col(by)
    groups = (
        bill.requests.filter(pl.col(by).is_not_null())
        .group_by(name=label)
        .agg(sessions=pl.col("session_id").n_unique(), first_time=pl.col("time").min())
        .sort("sessions", "name", descending=[True, False])
    )
    if groups.height < 2:
        found = f"only {groups['name'][0]}" if groups.height else "none"
        raise UsageError(f"Comparing by {by} takes two, and these requests have {found}. Add logs or drop a filter.")
    if not between:
        names = groups.head(2).sort("first_time", "name")["name"].to_list()
    elif isinstance(between, str) or len(between) != 2:
        raise UsageError("Give exactly two names to compare, the base first.")
    else:
        names = [_named(wanted, groups["name"].to_list(), by) for wanted in between]
    if names[0] == names[1]:
        raise UsageError(f"Both sides are {names[0]}. Give two different names.")
    base, other = (Side(name, label == name) for name in names)
    return Sides(base, other, by=by)


def _named(wanted: str, names: list[str], by: str) -> str:
    """The one name that is meant: as written, in another letter case, or in part."""
    if wanted in names:
        return wanted
    text = (short_name(wanted) if by == "model" else wanted).lower()
    fitting = [name for name in names if name.lower() == text] or [name for name in names if text in name.lower()]
    if len(fitting) != 1:
        problem = f"More than one {by} fits {wanted!r}" if fitting else f"No request has the {by} {wanted!r}"
        raise UsageError(f"{problem}. Use one of: {', '.join((fitting or names)[:12])}.")
    return fitting[0]

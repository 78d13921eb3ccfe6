"""The team's spend: week by week, by any key, and per active day."""

from typing import NamedTuple

import polars as pl

from sessionlens.analysis.noise import sort_key
from sessionlens.analysis.team.weeks import Calendar, Week
from sessionlens.analysis.usage import known_sum, share, week_label, week_start
from sessionlens.misses.causes import remedy

_BILLING_COLUMNS = {"metered": "metered_usd", "subscription": "subscription_usd", "unknown": "unknown_billing_usd"}
SPEND = (
    pl.col("requests", "unpriced_requests").sum(),
    known_sum("cost_usd"),
    *(
        pl.col("cost_usd").filter(pl.col("billing") == billing).sum().alias(column)
        for billing, column in _BILLING_COLUMNS.items()
    ),
    known_sum("avoidable_usd"),
    share(pl.col("cache_read_tokens").sum(), pl.col("prompt_tokens").sum()).alias("hit_rate"),
    pl.col("person").n_unique().cast(pl.Int64).alias("people"),
    pl.struct("person", "day").n_unique().cast(pl.Int64).alias("active_days"),
)
"""An active day is a day on which one person made a request."""
PER_ACTIVE_DAY = share(pl.col("cost_usd"), pl.col("active_days")).alias("cost_per_active_day_usd")
PEOPLE = pl.col("person").unique().sort().alias("people")


def trend(days: pl.DataFrame, covered: pl.DataFrame, calendar: Calendar, has_holes: bool) -> pl.DataFrame:
    """One row for each week. Its cost is null where the records cannot say, and zero where they show none.

    With `has_holes`, the last week lacks a person or a file of which `covered` knows nothing.
    """
    start = week_start(pl.col("day"), calendar.first_weekday).alias("week_start")
    weeks = pl.date_range(calendar.first_day, calendar.week.first, "1w", eager=True).alias("week_start").to_frame()
    is_whole = (
        covered.group_by(start, "person")
        .agg(is_complete=pl.col("is_covered").sum() == 7)
        .group_by("week_start")
        .agg(pl.col("is_complete").all())
    )
    is_quiet = pl.col("is_complete") & (pl.col("requests") == 0)
    return (
        weeks.join(days.group_by(start).agg(SPEND), on="week_start", how="left", maintain_order="left")
        .join(is_whole, on="week_start", how="left", maintain_order="left")
        .with_columns(
            pl.col("requests", "unpriced_requests", "people", "active_days").fill_null(0),
            pl.col("is_complete").fill_null(False) & ~((pl.col("week_start") == calendar.week.first) & has_holes),
        )
        .with_columns(pl.when(is_quiet).then(0.0).otherwise(pl.col("^.*_usd$")).name.keep())
        .select(week_label(pl.col("week_start")).alias("week"), pl.all(), PER_ACTIVE_DAY)
    )


def breakdown(days: pl.DataFrame, week: Week, key: str) -> pl.DataFrame:
    """The week by one key, the costliest first. `change_usd` counts only the days that are matched in both weeks."""
    now = days.filter(week.holds_day).group_by(key).agg(SPEND).with_columns(PER_ACTIVE_DAY)
    cost = pl.col("cost_usd")
    signed = pl.when("is_matched").then(pl.when(week.holds_day).then(cost).otherwise(-cost))
    both = (
        days.filter(week.holds_day | week.earlier().holds_day)
        .with_columns(previous_cost_usd=pl.when(~week.holds_day).then(cost), change_usd=signed)
        .group_by(key)
        .agg(known_sum("previous_cost_usd"), known_sum("change_usd"))
    )
    rows = now.join(both, on=key, how="full", coalesce=True, nulls_equal=True)
    # What went unused this week cost nothing, if the records can show that.
    is_unused = pl.col("requests").is_null() & pl.col("change_usd").is_not_null()
    rows = rows.with_columns(
        pl.col("requests", "unpriced_requests", "people", "active_days").fill_null(0),
        cost_usd=pl.when(is_unused).then(0.0).otherwise(cost),
    )
    return rows.sort(sort_key(cost), key, descending=[True, False], nulls_last=True)


class Spread(NamedTuple):
    """People's cost per active day."""

    people: int
    mean_usd: float
    lowest_usd: float
    median_usd: float
    ninetieth_percentile_usd: float
    highest_usd: float


def spread(by_person: pl.DataFrame) -> Spread | None:
    active = by_person.drop_nulls("cost_per_active_day_usd")
    if active.is_empty():
        return None
    daily = pl.col("cost_per_active_day_usd")
    return Spread(
        *active.select(
            people=pl.len(),
            mean=pl.col("cost_usd").sum() / pl.col("active_days").sum(),
            lowest=daily.min(),
            median=daily.median(),
            ninetieth=daily.quantile(0.9, "linear"),
            highest=daily.max(),
        ).row(0)
    )


def causes(misses: pl.DataFrame, week: Week, has_week_before: bool) -> pl.DataFrame:
    """The causes of the week's avoidable misses, the costliest first, with the remedy for the agent most affected."""
    usd = pl.col("avoidable_usd")
    before = misses.filter(week.earlier().holds_day).group_by("cause").agg(previous_usd=usd.sum())
    rows = (
        misses.filter(week.holds_day)
        .with_columns(source_usd=sort_key(usd.sum().over("cause", "source")))
        .group_by("cause")
        .agg(
            pl.col("misses").sum(),
            known_sum("avoidable_usd"),
            PEOPLE,
            pl.col("source").sort_by("source_usd", "source").last(),
        )
        .join(before, on="cause", how="left")
        .with_columns(pl.coalesce("previous_usd", 0.0 if has_week_before else None))
        .sort(sort_key(usd), "cause", descending=[True, False], nulls_last=True)
    )
    remedies = [remedy(*pair) for pair in rows.select("cause", "source").iter_rows()]
    return rows.drop("source").with_columns(remedy=pl.Series(remedies, dtype=pl.String))


def unpriced(days: pl.DataFrame) -> pl.DataFrame:
    """The models of the requests that have no price."""
    rows = days.filter(pl.col("unpriced_requests") > 0).group_by("model", "tier")
    return rows.agg(requests=pl.col("unpriced_requests").sum(), people=PEOPLE).sort("model", "tier")

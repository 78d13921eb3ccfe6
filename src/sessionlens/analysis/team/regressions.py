"""What got worse this week than in the weeks before it, and sessions far from the usual.

A week of a small team is noisy. So a finding must be well beyond the worst recent week, rest on several cases, and
cost a part of the bill that is worth a minute of the meeting.
"""

import polars as pl

from sessionlens.analysis.noise import sort_key
from sessionlens.analysis.team.change import SINGLE_CALLS
from sessionlens.analysis.team.digest import Digest
from sessionlens.analysis.team.spend import PEOPLE
from sessionlens.analysis.team.weeks import Calendar
from sessionlens.analysis.usage import week_start

_WORSE_BY = 1.5
_MOSTLY = 0.8
_FEWEST_MISSES = 5
_LEAST_SHARE_OF_BILL = 0.01
_PREFIX_GROWTH, _LEAST_PREFIX_TOKENS, _FEWEST_STARTS = 1.15, 2000, 3
_FEWEST_SESSIONS, _OUTLIER_TIMES_MEDIAN = 8, 3
_COLUMNS = ("kind", "name", "source", "cause", "usual", "now", "extra_usd", "people")


def regressions(digest: Digest, calendar: Calendar) -> pl.DataFrame:
    """The costliest first. `usual` and `now` are tokens for a `prefix`, else miss cost as a share of other cost."""
    first_day = week_start(pl.col("day"), calendar.first_weekday).alias("day")
    is_recent = calendar.baseline_holds_day | calendar.week.holds_day
    days = digest.days.filter(is_recent, pl.col("stratum") == SINGLE_CALLS).with_columns(first_day)
    misses = digest.misses.filter(is_recent).with_columns(first_day)
    versions = _versions(days, misses, calendar)
    found = [versions, _unexplained(_causes(days, misses, calendar), versions), _prefixes(digest.sessions, calendar)]
    bill = digest.days.filter(calendar.week.holds_day)["cost_usd"].sum()
    return (
        pl.concat((rows.select(_COLUMNS) for rows in found), how="vertical_relaxed")
        .filter(pl.col("extra_usd") >= _LEAST_SHARE_OF_BILL * float(bill))
        .sort(-sort_key(pl.col("extra_usd")), "kind", "name")
    )


def _rates(days: pl.DataFrame, misses: pl.DataFrame, base_keys: list[str], keys: list[str]) -> pl.DataFrame:
    """For each week, what misses cost as a share of what the same requests cost besides."""
    base = days.group_by("day", *base_keys).agg(base_usd=(pl.col("cost_usd") - pl.col("avoidable_usd")).sum())
    lost = misses.group_by("day", *keys).agg(pl.col("misses", "avoidable_usd").sum(), PEOPLE)
    return lost.join(base.filter(pl.col("base_usd") > 0), on=["day", *base_keys]).with_columns(
        rate=pl.col("avoidable_usd") / pl.col("base_usd")
    )


def _worse(rates: pl.DataFrame, earlier: pl.DataFrame, keys: list[str], calendar: Calendar) -> pl.DataFrame:
    """This week's rates that are well above every earlier one with the same keys."""
    worst = earlier.filter(calendar.baseline_holds_day).group_by(keys).agg(usual=pl.col("rate").max())
    return (
        rates.filter(calendar.week.holds_day, pl.col("misses") >= _FEWEST_MISSES)
        .join(worst, on=keys, how="left")
        .with_columns(pl.col("usual").fill_null(0), now="rate")
        .filter(pl.col("now") > _WORSE_BY * pl.col("usual"))
        .with_columns(extra_usd=(pl.col("now") - pl.col("usual")) * pl.col("base_usd"))
    )


def _with_a_past(rows: pl.DataFrame, days: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    """An agent that is new to the team has nothing to be worse than."""
    return rows.join(days.filter(calendar.baseline_holds_day), on="source", how="semi")


def _causes(days: pl.DataFrame, misses: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    rates = _rates(days, _with_a_past(misses, days, calendar), ["source"], ["source", "cause"])
    return _worse(rates, rates, ["source", "cause"], calendar).with_columns(kind=pl.lit("cause"), name="cause")


def _versions(days: pl.DataFrame, misses: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    """Only a version that spread this week can be what changed. The upgrade itself, and breaks, are not its fault."""
    its_own = _with_a_past(misses, days, calendar).filter(~pl.col("cause").is_in(["client_upgrade", "ttl_expired"]))
    keys = ["source", "version"]
    usage = days.group_by("day", *keys).agg(pl.col("requests").sum())
    shares = usage.with_columns(share=pl.col("requests") / pl.col("requests").sum().over("day", "source"))
    share = pl.col("share")
    has_spread = share.filter(calendar.week.holds_day).sum() > _WORSE_BY * share.filter(
        calendar.baseline_holds_day
    ).max().fill_null(0)
    spreading = shares.group_by(keys).agg(has_spread=has_spread).filter("has_spread")
    rates = _rates(days, its_own, keys, keys).join(spreading, on=keys, how="semi")
    earlier = _rates(days, its_own, ["source"], ["source"])
    by_cause = (
        its_own.filter(calendar.week.holds_day).group_by(*keys, "cause").agg(cause_usd=pl.col("avoidable_usd").sum())
    )
    costliest = by_cause.sort(sort_key(pl.col("cause_usd")), "cause").unique(keys, keep="last")
    worse = _worse(rates, earlier, ["source"], calendar).join(costliest, on=keys)
    return worse.with_columns(kind=pl.lit("version"), name="version")


def _unexplained(causes: pl.DataFrame, versions: pl.DataFrame) -> pl.DataFrame:
    """Without the causes whose rise is that of a version, which names them: the same dollars are shown once."""
    explained = versions.group_by("source", "cause").agg(pl.col("cause_usd").sum())
    joined = causes.join(explained, on=["source", "cause"], how="left")
    return joined.filter(pl.col("cause_usd").fill_null(0) < _MOSTLY * pl.col("extra_usd"))


def _prefixes(sessions: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    """The median opening context, compared model by model, since tokenisers differ."""
    keys = ["project", "source", "opening_model"]
    weekly = (
        sessions.drop_nulls(["project", "opening_tokens"])
        .group_by("day", *keys)
        .agg(
            pl.col("usd_per_prefix_token").sum(),
            PEOPLE,
            now=pl.col("opening_tokens").median(),
            starts=pl.len(),
        )
        .filter(pl.col("starts") >= _FEWEST_STARTS)
    )
    # Against the latest week alone: a prefix that grows back after a cut has regressed.
    latest = weekly.filter(calendar.baseline_holds_day).group_by(keys).agg(usual=pl.col("now").sort_by("day").last())
    growth = pl.col("now") - pl.col("usual")
    return (
        weekly.filter(calendar.week.holds_day)
        .join(latest, on=keys)
        .filter(pl.col("now") >= _PREFIX_GROWTH * pl.col("usual"), growth >= _LEAST_PREFIX_TOKENS)
        .with_columns(extra_usd=growth * pl.col("usd_per_prefix_token"))
        .sort("starts", "opening_model")
        .group_by("source", name="project")
        .agg(
            pl.col("usual", "now").last(),
            pl.col("extra_usd").sum(),
            pl.col("people").list.explode().unique().sort(),
        )
        .with_columns(kind=pl.lit("prefix"), cause=pl.lit(None, pl.String))
    )


def outliers(sessions: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    """The week's sessions beyond Tukey's outer fence for the cost of recent ones, the costliest first."""
    cost = pl.col("cost_usd")
    fence = cost.quantile(0.75, "linear") + 3 * (cost.quantile(0.75, "linear") - cost.quantile(0.25, "linear"))
    return (
        sessions.filter(cost > 0)
        .with_columns(times_median=cost / cost.median())
        .filter(
            calendar.week.holds_day,
            cost > fence,
            pl.col("times_median") >= _OUTLIER_TIMES_MEDIAN,
            pl.len() >= _FEWEST_SESSIONS,
        )
        .select(
            *("session_id", "person", "source", "project", "requests", "peak_context_tokens"),
            *("cost_usd", "avoidable_usd", "times_median"),
        )
        .sort("cost_usd", "session_id", descending=[True, False])
    )

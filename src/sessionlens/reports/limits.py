"""What used up a subscription's limit: one window explained, then the others."""

from collections.abc import Iterator
from datetime import datetime

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.analysis.limits.parts import OTHER_WORK, PART_KEYS, POLLING, Breakdown, breakdown
from sessionlens.analysis.limits.survey import survey
from sessionlens.analysis.limits.tables import WINDOW_COLUMNS, Window, calibration, windows
from sessionlens.analysis.limits.windows import FULL
from sessionlens.misses.causes import CAUSES
from sessionlens.model import MAIN_AGENT
from sessionlens.pricing.columns import short_models
from sessionlens.reports import common
from sessionlens.reports.common import COST, REQUESTS
from sessionlens.reports.document import Block, Chart, Column, Document, Headline, Metric, Paragraph, Table
from sessionlens.reports.limit_words import limit_name, points
from sessionlens.sources import SOURCES

_PARTS_SHOWN = 4
_WINDOWS_SHOWN = 6
_WORTH_A_MENTION = 0.02
_ACTIVITIES = {
    POLLING: "Polling",
    OTHER_WORK: "Other work",
    **{name: f"Cache miss: {cause.label}" for name, cause in CAUSES.items()},
}
_KINDS = {"filtered_out": "Outside the filters", "unexplained": "Unexplained use (no log here)"}
_NO_READINGS = " ".join(
    filter(None, ["These logs hold no limit readings.", *(source.limit_readings for source in SOURCES.values())])
)


def limits_report(bill: Bill, number: int = 1, by: str | None = None) -> Document:
    """With `by`, the report's rows are that window's parts, and otherwise the windows."""
    spent, listed = breakdown(bill, number), windows(bill)
    rows = spent.parts(by) if by else listed.select(WINDOW_COLUMNS)
    window = spent.window
    if window is None and spent.requests.is_empty():
        return Document("Limits", [common.no_data(bill)], rows)
    blocks: list[Block] = [
        _headline(spent),
        *map(Paragraph, _cautions(spent)),
        Chart("limits.filling", {"spent": spent}),
        *(table for key in ([by] if by else PART_KEYS) for table in _parts(spent, key, in_full=bool(by))),
        *_windows(listed, number),
        *_calibration(spent.selection, window),
        common.notes(spent.selection, *_remarks(spent)),
    ]
    if window is None:
        first, last = spent.requests["time"][0], spent.requests["time"][-1]
        return Document("The latest five hours of use", blocks, rows, _span(first, last, bill))
    subtitle = _span(window["opens_at"], window["resets_at"] or window["last_reading_at"], bill)
    return Document(f"{limit_name(window)} limit", blocks, rows, subtitle + " (estimated)" * window["is_estimated"])


def _span(first: datetime, last: datetime, bill: Bill) -> str:
    return f"{first:%a} {common.day(first)}, {first:%H:%M} to {_clock(last, first)} {bill.timezone}"


def _clock(time: datetime, since: datetime) -> str:
    """A time, with its day unless that is the day of `since`."""
    return f"{time:%H:%M}" if time.date() == since.date() else f"{time:%H:%M} on {time:%a} {time.day} {time:%b}"


def _headline(spent: Breakdown) -> Headline:
    window = spent.window
    if window is None:
        return Headline([_NO_READINGS, *_culprits(spent)])
    locked_out_at, peak = window["locked_out_at"], window["peak_used_percent"]
    basis = "by a nearby window's readings" if window["rate_is_borrowed"] else "by your own readings"
    metrics = [
        Metric("Peak", units.UNKNOWN if peak is None else points(peak), "of the limit"),
        Metric("Locked out", _clock(locked_out_at, window["opens_at"]) if locked_out_at else "no"),
        Metric("Logged usage", units.dollars(window["cost_usd"]), common.price_basis(spent.selection)),
        Metric("1% of this window", units.dollars(window["usd_per_percent"]), basis),
    ]
    sentences = [_outcome(window), *_culprits(spent)]
    return Headline(sentences, metrics, captions=sentences)


def _outcome(window: Window) -> str:
    opens_at, resets_at = window["opens_at"], window["resets_at"]
    if locked_out_at := window["locked_out_at"]:
        wait = resets_at and f", {units.duration(resets_at.timestamp() - locked_out_at.timestamp())} before the reset"
        return f"Locked out at {_clock(locked_out_at, opens_at)}{wait or ''}."
    if window["full_at"]:
        return f"The limit was used up at {_clock(window['full_at'], opens_at)}, but later prompts were answered."
    used, read_at = points(window["peak_used_percent"]), _clock(window["last_reading_at"], opens_at)
    return f"{used} of the limit was used, as last read at {read_at}."


def _culprits(spent: Breakdown) -> Iterator[str]:
    """The avoidable things that took a noticeable share, and what no request accounts for."""
    shares = spent.activities.sort("share_of_usage", descending=True, nulls_last=True)
    misses = shares.filter(pl.col("activity") == pl.col("cause"))
    found = {"polling": shares.filter(activity=POLLING)["share_of_usage"].sum()}
    if misses.height:
        cause, time = misses.select("cause", "time").row(0)
        largest = f"{CAUSES[cause].label} at {_clock(time, spent.window['opens_at'] if spent.window else time)}"
        name = f"one cache miss ({largest})" if misses.height == 1 else f"{misses.height:,} cache misses"
        found[name] = misses["share_of_usage"].sum()
    explained = spent.explained_percent
    scale, whole = (1.0, "the logged usage") if explained is None else (explained / FULL, "this window")
    hedge = "" if explained is None else "up to " if spent.is_ceiling else "about "
    ranked = sorted(((float(part) * scale, name) for name, part in found.items()), reverse=True)
    clauses = [f"{name} took {hedge}{units.percent(part)}" for part, name in ranked if part >= _WORTH_A_MENTION]
    if clauses:
        sentence = "; ".join([f"{clauses[0]} of {whole}", *clauses[1:]])
        yield f"{sentence[0].upper()}{sentence[1:]}."
    if unexplained := spent.window and spent.window["unexplained_percent"]:
        yield (
            f"{'About' if explained is not None else 'At least'} {points(unexplained)} of the limit is unexplained: "
            "no request here accounts for it. It may have gone to another machine or the web app."
        )


def _cautions(spent: Breakdown) -> Iterator[str]:
    if spent.window is None or spent.requests.is_empty():
        return
    if spent.explained_percent is None:
        yield "There are too few readings to tell what 1% of this limit is worth, so shares are of the logged usage."
    if spent.is_ceiling:
        yield (
            "Only one session was read, so its figures are upper bounds: another may have used the limit beside it. "
            "To read the others too, give its id in place of its file."
        )


def _parts(spent: Breakdown, by: str, in_full: bool) -> list[Block]:
    parts = spent.parts(by)
    logged = parts.filter(kind="logged")
    if not in_full and by != "session" and logged.height < 2:
        return []
    parts = parts.with_columns(
        label=pl.coalesce(pl.col("kind").replace_strict(_KINDS, default=None), _labels(spent.bill, parts, by)),
        share_of_limit=pl.col("used_percent") / FULL,
    )
    is_calibrated = spent.explained_percent is not None
    if not is_calibrated:
        parts = parts.filter(pl.col("kind") != "unexplained")
    hidden = 0 if in_full or logged.height <= _PARTS_SHOWN + 1 else logged.height - _PARTS_SHOWN
    if hidden:
        amounts = pl.col("requests", "cost_usd", "share_of_usage", "share_of_limit")
        rest = parts.slice(_PARTS_SHOWN, hidden).select(amounts.sum(), label=pl.lit(f"{hidden:,} more"))
        parts = pl.concat([parts.head(_PARTS_SHOWN), rest, parts.slice(logged.height)], how="diagonal")
    columns = [
        Column("label", by.title()),
        REQUESTS,
        COST,
        Column("share_of_limit", "Of the limit", "share")
        if is_calibrated
        else Column("share_of_usage", "Of logged usage", "share"),
    ]
    return [Table(None, parts, columns)] if parts.height else []


def _labels(bill: Bill, parts: pl.DataFrame, by: str) -> pl.Series:
    names = parts["name"]
    if by == "session":
        projects = bill.requests.group_by("session_id").agg(pl.col("project").first())
        about = (
            names.to_frame("session_id")
            .join(projects, on="session_id", how="left", maintain_order="left")
            .join(
                bill.sessions.select("session_id", "title").collect(),
                on="session_id",
                how="left",
                maintain_order="left",
            )
        )
        label = pl.concat_str(
            common.short_session_ids(bill), pl.coalesce("title", "project"), separator=" ", ignore_nulls=True
        )
        return about.select(label).to_series()
    if by == "model":
        return short_models(names).fill_null("(none)")
    return names.replace(_ACTIVITIES if by == "activity" else {MAIN_AGENT: "Main threads"})


def _windows(listed: pl.DataFrame, chosen: int) -> list[Block]:
    if listed.height < 2:
        return []
    lockouts = listed.filter("locked_out")["window"].tail(_WINDOWS_SHOWN // 2).to_list()
    shown = listed.filter((pl.col("window") <= _WINDOWS_SHOWN) | pl.col("window").is_in([chosen, *lockouts])).reverse()
    shown = shown.with_columns(
        limit=pl.Series([limit_name(row) + " ~" * row["is_estimated"] for row in shown.to_dicts()]),
        peak=pl.col("peak_used_percent") / FULL,
        # A time column drops the day where all its own rows share one, which beside the others reads as a mistake.
        **{name: pl.col(name).dt.strftime("%d %b %H:%M") for name in ("opens_at", "resets_at", "locked_out_at")},
    )
    columns = [
        Column("window", "N", "count"),
        Column("limit", "Limit"),
        Column("opens_at", "Opens", optional=True),
        Column("resets_at", "Resets"),
        Column("peak", "Peak", "percent"),
        Column("locked_out_at", "Locked out"),
        Column("cost_usd", "Cost", "dollars", optional=True),
    ]
    note = "--window N explains another."
    if lockouts and chosen not in lockouts:
        note = f"--window {min(lockouts)} explains the latest lockout."
    if listed.height > shown.height:
        note += f" --format csv lists all {listed.height:,}."
    if shown["is_estimated"].any():
        note += " ~ marks estimated bounds."
    return [Table("Windows", shown, columns, note=note)]


def _calibration(bill: Bill, window: Window | None) -> list[Block]:
    rows = calibration(bill)
    if rows.is_empty():
        return []
    rows = rows.with_columns(
        limit=pl.Series(map(limit_name, rows.to_dicts())), whole_usd=pl.col("usd_per_percent") * FULL
    )
    columns = [
        Column("limit", "Limit"),
        Column("usd_per_percent", "1%", "dollars"),
        Column("low_usd_per_percent", "Low", "dollars"),
        Column("high_usd_per_percent", "High", "dollars"),
        Column("whole_usd", "100%", "dollars"),
        Column("measured_percent", "Points measured", "count"),
    ]
    note = "Estimated from your own readings. Most stretches of five points lay between Low and High."
    own = window["usd_per_percent"] if window else None
    if window and window["rate_is_borrowed"]:
        note += f" The window above has too few, and takes 1% to be {units.dollars(own)}, as in the nearest one."
    elif own and units.dollars(own) not in map(units.dollars, rows["usd_per_percent"]):
        note += f" These pool several windows; in the one explained above, 1% was {units.dollars(own)}."
    if rows["is_floor"].any():
        note += " Where one session alone was read, these are lower bounds."
    return [Table("What a limit is worth", rows, columns, note=note)]


def _remarks(spent: Breakdown) -> Iterator[str]:
    window = spent.window
    if window and (later := window["requests"] - spent.requests.height):
        after = "the limit was used up" if window["full_at"] else "the last reading"
        yield f"The parts leave out {units.counted(later, 'request')} made after {after}."
    if spent.activities.select((pl.col("activity") == pl.col("cause")).any()).item():
        yield "A cache miss counts the extra that it cost. The rest of its request is in another row."
    if spent.requests["cost_usd"].null_count():
        yield "A request with no known price gets its share by its tokens."
    if undated := survey(spent.bill).undated_readings:
        yield f"No window holds the {units.counted(undated, 'reading')} with no reset time."

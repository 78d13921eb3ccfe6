"""What the review could not see: missing, stale and partial exports, unread files and unpriced models."""

from collections.abc import Mapping
from datetime import time
from pathlib import PurePath
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from sessionlens import units
from sessionlens.analysis.team.coverage import IS_HOLE, IS_UNREAD, UNNAMED
from sessionlens.analysis.team.review import Findings
from sessionlens.analysis.team.weeks import DAY
from sessionlens.reports import common
from sessionlens.reports.document import Block, Column, Paragraph, Table
from sessionlens.reports.wording import listed, models_listed, more_note, source_title

_MOST_ROWS = 30


def warnings(found: Findings) -> list[Block]:
    """Under the headline, whatever makes its figure too low."""
    gaps = []
    if found.calendar.days_over < 7:
        gaps.append(f"The week is in progress: {found.calendar.days_over} of its 7 days are over.")
    if people := found.coverage.filter(IS_HOLE)["person"].to_list():
        gaps.append(f"The records of {listed(people)} do not cover the whole week.")
    if unread := found.problems.filter(IS_UNREAD).height:
        gaps.append(f"{units.counted(unread, 'file')} could not be read.")
    if unpriced := found.this_week["unpriced_requests"]:
        gaps.append(f"Dollars leave out {units.counted(unpriced, 'request')} with no known price.")
    return [Paragraph(" ".join(gaps), is_warning=True)] if gaps else []


def coverage_blocks(found: Findings) -> list[Block]:
    people = found.coverage
    whole = people.filter(~IS_HOLE)
    sentences = [
        f"The records cover the week for {whole.height:,} of {units.counted(people.height, 'person', 'people')}."
    ]
    for names, sentence in (
        (whole.filter(status="quiet"), "{} made no requests."),
        (whole.filter(pl.col("previous_covered_days") < 7), "The week before is not fully covered for {}."),
        (people.filter("is_filtered"), "The exports of {} leave out some projects, models or agents."),
        (people.filter(person=UNNAMED), "Files that name nobody count as {}; an export would give them a name."),
    ):
        if names.height:
            sentences.append(sentence.format(listed(names["person"].to_list())))
    if damaged := found.problems.filter(kind="damaged").height:
        sentences.append(f"{units.counted(damaged, 'damaged line')} could not be counted.")
    if found.unpriced.height:
        sentences.append(
            f"This week or the one before, no price is known for {models_listed(found.unpriced)}; "
            "`sessionlens prices` shows how to add one."
        )
    return [Paragraph(" ".join(sentences), "Coverage"), *_holes(found), *_unread(found)]


def _holes(found: Findings) -> list[Block]:
    holes = found.coverage.filter(IS_HOLE)
    if holes.is_empty():
        return []
    rows = holes.head(_MOST_ROWS)
    reasons = pl.Series([_reason(row, found) for row in rows.iter_rows(named=True)])
    columns = [Column("person", "Person"), Column("status", "Records"), Column("reason", "Why", "text")]
    return [Table(None, rows.with_columns(reason=reasons), columns, note=more_note(holes, _MOST_ROWS))]


def _reason(row: Mapping[str, Any], found: Findings) -> str:
    if row["records_until"] is None:
        return "no readable file"
    if row["status"] == "missing":
        return "no file covers this week"
    end = row["records_until"].astimezone(ZoneInfo(found.calendar.timezone))
    origin = f" from {source_title(row['origin'])}" if row["origin"] else ""
    last_day, hour = (end - DAY, "") if end.time() == time.min else (end, f", {end:%H:%M}")
    ending = f"nothing{origin} after {last_day:%a} {common.day(last_day)}{hour}"
    if row["status"] == "stale":
        return ending
    days = f"{row['covered_days']} of 7 days"
    return f"{days}; {ending}" if end.date() <= found.calendar.week.last else days


def _unread(found: Findings) -> list[Block]:
    """By name alone: the review is for sharing, and the folder is the reader's own."""
    files = found.problems.filter(IS_UNREAD)
    if files.is_empty():
        return []
    rows = files.head(_MOST_ROWS)
    rows = rows.with_columns(
        file=pl.Series([PurePath(path).name for path in rows["path"]]), why="it " + pl.col("message")
    )
    columns = [Column("file", "Unread file", "text"), Column("why", "Why", "text")]
    return [Table(None, rows, columns, note=more_note(files, _MOST_ROWS))]

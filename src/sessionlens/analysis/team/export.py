"""What one person's export holds, and the time that it answers for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from zlib import crc32

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.team import privacy
from sessionlens.analysis.team.weeks import DAY, Week, local_day, midnight
from sessionlens.errors import UsageError
from sessionlens.ledger.export import About
from sessionlens.sources import SOURCES

_NAME = re.compile(r"\w[\w .'-]{0,63}")
IS_DOWNLOADED = pl.col("source").is_in([name for name, source in SOURCES.items() if source.is_tabular])
"""The row is from a vendor's table, which ends where it was downloaded. An agent's own logs are always current."""


@dataclass(frozen=True)
class Export:
    about: About
    frames: dict[str, pl.DataFrame]
    withheld_projects: dict[str | None, int]
    """The requests that the settings kept out, by project. The file does not say."""
    timezone: str

    @property
    def days(self) -> tuple[datetime, datetime]:
        """The first and last moments that it answers for."""
        return self.about.start, max(self.about.start, self.about.end - timedelta(microseconds=1))

    @property
    def file_name(self) -> str:
        """Two machines never overwrite each other's files, and an export of the same requests replaces its twin."""
        owner = re.sub(r"\W+", "-", f"{self.about.person} {self.about.machine or ''}".lower()).strip("-")
        first, last = (local_day(moment, self.timezone) for moment in self.days)
        fingerprint = crc32("".join(self.frames["requests"]["request_id"].sort()).encode())
        return f"{owner}_{first}_{last}_{fingerprint:08x}.parquet"


def export_of(bill: Bill, person: str | None, machine: str | None, now: datetime) -> Export:
    """The selected requests as one person's. Raises `UsageError` for a bad name, or requests of several people."""
    person = person or bill.settings.person
    if not person:
        raise UsageError("Say whose export this is: add --as NAME, or set `person` in the settings.")
    for name in filter(None, (person, machine)):
        if not _NAME.fullmatch(name):
            raise UsageError(f"{name!r} cannot name an export. Use a short name such as ana, not an e-mail address.")
    _refuse_several_people(bill.requests, own_names=(person, bill.settings.person))

    is_allowed = _project_is_allowed(bill)
    kept = bill.requests.filter(is_allowed)
    ids = kept.select("request_id")
    frames = {
        "requests": privacy.shareable_requests(kept).with_columns(person=pl.lit(person)),
        # In the requests' order, since that of the files may differ from run to run.
        "events": privacy.shareable_events(ids.join(bill.events, on="request_id", maintain_order="left_right")),
        "items": privacy.shareable_items(ids.lazy().join(bill.items, on="request_id", maintain_order="left_right")),
    }
    in_period = bill.everything.select(bill.period.condition(bill.timezone).sum()).item()
    is_filtered = kept.height < in_period or any(about.is_filtered for about in bill.exports)
    withheld = bill.requests.filter(~is_allowed)["project"].value_counts().sort("project")
    about = About(person, *_answers_for(bill, now), now, kept.select(pl.col("time").max()).item(), machine, is_filtered)
    return Export(about, frames, dict(withheld.iter_rows()), bill.timezone)


def _refuse_several_people(requests: pl.DataFrame, own_names: Sequence[str | None]) -> None:
    """One other name is the same person under another, such as an address in a vendor's table, unless it exported."""
    is_other = ~pl.col("person").str.to_lowercase().is_in([name.lower() for name in own_names if name])
    others = requests.filter(is_other)
    if others["person"].n_unique() > 1 or (others["is_export"].any() and others.height < requests.height):
        raise UsageError(
            f"The input holds the requests of {requests['person'].n_unique()} people, and an export is one person's. "
            "Give only your own logs. A file of several people can go into the review's folder as it is."
        )


def _project_is_allowed(bill: Bill) -> pl.Expr:
    lists, project = bill.settings.export, pl.col("project").str.to_lowercase()
    excluded = [name.lower() for name in lists.exclude_projects]
    # A repository that is no longer on the disk goes by the name of any that held it, so its folder is checked too.
    folder = pl.format("/{}/", pl.col("folder").str.to_lowercase())
    is_inside = (folder.str.contains(f"/{name}/", literal=True) for name in excluded)
    is_allowed = ~pl.any_horizontal(project.is_in(excluded), *is_inside).fill_null(False)
    if lists.only_projects:
        is_allowed &= project.is_in([name.lower() for name in lists.only_projects]).fill_null(False)
    return is_allowed


def _answers_for(bill: Bill, now: datetime) -> tuple[datetime, datetime]:
    """The period asked for, less what the records cannot show: the weeks before them, and the future."""
    zone, times = bill.timezone, bill.everything["time"]
    first_day = Week.holding(local_day(times[0], zone), bill.settings.week_start).first
    end = now
    if bill.everything.select((pl.col("is_export") | IS_DOWNLOADED).all()).item():
        ends = [about.end for about in bill.exports]
        end = min(now, max(ends, default=midnight(local_day(times[-1], zone) + DAY, zone)))
    if bill.period.until and bill.period.until < local_day(end, zone):
        end = midnight(bill.period.until + DAY, zone)
    start = midnight(min(max(first_day, bill.period.since or first_day), local_day(end, zone) + DAY), zone)
    return min(start, end), end

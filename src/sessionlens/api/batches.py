"""A team's files in batches that can be reconciled apart, so that memory does not grow with the team."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import polars as pl

from sessionlens.api.finding import EXPORT, Finder, unreadable
from sessionlens.api.gathering import Gatherer
from sessionlens.api.parsing import Progress
from sessionlens.errors import UnreadableError
from sessionlens.ledger.entries import file_id
from sessionlens.ledger.export import About, ExportFile
from sessionlens.ledger.tables import Tables

BATCH_REQUESTS = 250_000


@dataclass
class _Share:
    """Files that must be read together: one person's exports, or all the logs."""

    paths: list[str] = field(default_factory=list)
    rows: int = 0
    id_hashes: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.UInt64))

    def add(self, request_ids: pl.Series) -> None:
        self.rows += len(request_ids)
        self.id_hashes = pl.concat([self.id_hashes, request_ids.hash()]).unique()


class Batches:
    """The files under some paths. All the records of one request are in one batch, even under two people's names."""

    def __init__(self, paths: Sequence[Path], start: datetime, end: datetime, progress: Progress | None) -> None:
        """Exports are read only for their requests between two moments."""
        finder = Finder()
        found = list(finder.named(paths))
        self.problems = finder.problems
        self.exports: list[About] = []
        self._start = start
        self._progress = progress
        logs = [Path(file.path) for file, kind in found if kind != EXPORT]
        self._logs = Gatherer(with_items=True, progress=progress).from_paths(logs)
        of_logs = _Share()
        of_logs.add(self._logs.requests.select("request_id").collect().to_series())
        self.is_empty = not of_logs.rows

        by_person: dict[str, _Share] = {}
        for path in (file.path for file, kind in found if kind == EXPORT):
            if export := self._opened(path):
                about = export.about
                self.exports.append(about)
                self.is_empty = False
                if about.last_request and about.last_request >= start and about.start < end:
                    share = by_person.setdefault(about.person.lower(), _Share())
                    share.paths.append(path)
                    share.add(export.request_ids())
        self._batches = _packed(_linked([of_logs, *(by_person[person] for person in sorted(by_person))]))

    def __iter__(self) -> Iterator[Tables]:
        """The first batch holds the logs. There is always one, though it may be empty."""
        for number, paths in enumerate(self._batches):
            parts = [export.tables(file_id(path)) for path in paths if (export := self._opened(path))]
            parts = [part._replace(requests=part.requests.filter(pl.col("time") >= self._start)) for part in parts]
            yield Tables.concat(parts if number else [self._logs, *parts])
            if self._progress:
                self._progress(number + 1, len(self._batches))

    def _opened(self, path: str) -> ExportFile | None:
        try:
            return ExportFile.open(Path(path))
        except (OSError, UnreadableError) as error:
            self.problems.append(unreadable(path, error))
            return None


def _linked(shares: list[_Share]) -> list[list[_Share]]:
    """Group the shares that have a request in common, in the order of each group's first."""
    hashes = pl.concat([share.id_hashes for share in shares]).sort()
    repeated = hashes.filter(hashes == hashes.shift())
    groups = {number: {number} for number in range(len(shares))}
    if len(repeated):
        owned = pl.concat(
            pl.LazyFrame({"hash": share.id_hashes}).with_columns(owner=number) for number, share in enumerate(shares)
        )
        contested = owned.join(pl.LazyFrame({"hash": repeated}), on="hash", how="semi")
        for owners in (
            contested.group_by("hash").agg(pl.col("owner").sort()).select("owner").unique().collect()["owner"]
        ):
            merged = set().union(*(groups[owner] for owner in owners))
            groups.update(dict.fromkeys(merged, merged))
    return [[shares[member] for member in group] for number, group in groups.items() if number == min(group)]


def _packed(groups: list[list[_Share]]) -> list[list[str]]:
    batches: list[list[str]] = [[]]
    filled = 0
    for group in groups:
        rows = sum(share.rows for share in group)
        if filled and filled + rows > BATCH_REQUESTS:
            batches.append([])
            filled = 0
        batches[-1] += (path for share in group for path in share.paths)
        filled += rows
    return batches

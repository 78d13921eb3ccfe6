"""One turn under two ids, because a spreadsheet rounded its time or someone retyped its model."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator

import polars as pl
from msgspec import Struct

from sessionlens.model import TOKEN_COLUMNS

_STEP = pl.col("time_step_seconds").fill_null(0)
_HALF_A_CENT = 0.00501


class _Turn(Struct, gc=False, eq=False):
    """The finest record under one id."""

    request_id: str
    step: float
    seconds: float
    likeness: int
    """The same for twins."""
    counts: int | None
    usd_alone: float | None
    """Its cost, where it has no count of tokens to be known by."""
    person: str | None
    is_export: bool
    is_copy: bool
    sheets: list[int]
    """The tables that hold it. Two rows of one table are two turns."""

    def may_be(self, other: "_Turn") -> bool:
        usd, their_usd = self.usd_alone, other.usd_alone
        return (
            # An export has the name that its writer chose, and a vendor's table an address.
            (self.is_export != other.is_export or _agree(self.person, other.person))
            and _agree(self.counts, other.counts)
            and (usd is None or their_usd is None or abs(usd - their_usd) < _HALF_A_CENT)
            and set(self.sheets).isdisjoint(other.sheets)
        )


def poorer_twins(turns: pl.LazyFrame, fingerprints: Callable[[pl.DataFrame], pl.Series]) -> pl.Series:
    """The rows of the poorer of each pair: the one that is marked as a copy, or else the rougher."""
    kept: list[_Turn] = []
    poorer: set[str] = set()
    for _, same_step in _candidates(turns, fingerprints).group_by("step", maintain_order=True):
        rough = [_Turn(*row) for row in same_step.iter_rows()]
        for turn, finer in _pairs(rough, kept) if kept else ():
            turn.sheets = finer.sheets = turn.sheets + finer.sheets
            poorer.add(finer.request_id if finer.is_copy and not turn.is_copy else turn.request_id)
        kept = sorted((turn for turn in kept + rough if turn.request_id not in poorer), key=lambda turn: turn.seconds)
    is_poorer = pl.col("request_id").is_in(pl.Series(list(poorer), dtype=pl.String).implode())
    return turns.filter(is_poorer).select("row").collect().to_series()


def _candidates(turns: pl.LazyFrame, fingerprints: Callable[[pl.DataFrame], pl.Series]) -> pl.DataFrame:
    """The columns of `_Turn`, by step and then by time, for the turns that have their like at another step."""
    model, counts = pl.col("model"), pl.col(TOKEN_COLUMNS)
    spellings = turns.select(model, step=_STEP).unique()
    spellings = spellings.with_columns(name=model.str.to_lowercase().str.replace_all("[^a-z0-9]", ""))
    spellings = spellings.filter(pl.col("step").n_unique().over("name") > 1).unique("model").drop("step")
    rows = turns.join(spellings, on="model", nulls_equal=True).select(
        *("request_id", "time", "model", "name", "reported_usd", "is_export", "is_copy"),
        person=pl.col("person").str.to_lowercase(),
        step=_STEP,
        counts=pl.when(pl.all_horizontal(counts.is_not_null())).then(pl.struct(counts).hash()),
        # The ledger keeps a file's exact rows when a spreadsheet saves over it. An export was matched as it was made.
        sheets=pl.struct("file_id", pl.when(~pl.col("is_export")).then(_STEP)).hash(),
    )
    found = rows.collect()
    return (
        found.with_columns(fingerprint=fingerprints(found))
        .with_columns(likeness=pl.struct("name", "fingerprint").hash())
        .filter(pl.col("step").min().over("likeness") < pl.col("step").max().over("likeness"))
        .sort("step", "time", "is_export", "request_id", "person")
        .group_by("request_id", maintain_order=True)
        .agg(pl.exclude("sheets", "is_copy").first(), pl.col("is_copy").all(), "sheets")
        .with_columns(
            seconds=pl.col("time").dt.epoch("ms") / 1000,
            usd_alone=pl.when(pl.col("fingerprint").is_null()).then("reported_usd"),
        )
        .select(_Turn.__struct_fields__)
    )


def _pairs(rough: list[_Turn], finer: list[_Turn]) -> Iterator[tuple[_Turn, _Turn]]:
    """Each rough turn with the earliest finer one that fits and is still free. That is no join, hence the loop."""
    free: defaultdict[int, deque[_Turn]] = defaultdict(deque)
    for turn in finer:
        free[turn.likeness].append(turn)
    for turn in rough:
        alike = free[turn.likeness]
        while alike and alike[0].seconds < turn.seconds - turn.step:
            alike.popleft()
        for other in alike:
            if other.seconds > turn.seconds + turn.step:
                break
            if turn.may_be(other):
                alike.remove(other)
                yield turn, other
                break


def _agree(one: object, other: object) -> bool:
    return one is None or other is None or one == other

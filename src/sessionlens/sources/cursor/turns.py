"""From an export's cells to requests, one for each turn."""

import re
from collections.abc import Callable
from functools import reduce
from operator import add
from pathlib import Path
from typing import get_args
from unicodedata import normalize

import polars as pl

from sessionlens.model import TOKEN_COLUMNS, Billing
from sessionlens.sources.cursor.header import COUNT_FIELDS
from sessionlens.sources.cursor.identity import REQUEST_ID, model_digest, with_keys
from sessionlens.sources.cursor.numbers import counts, dollars
from sessionlens.sources.cursor.sheet import Sheet
from sessionlens.sources.cursor.times import CURSORS_OWN, times
from sessionlens.sources.source import Facts

SESSION_ID = "cursor"
"""An export names no conversations, so all its rows share this one."""

_BILLING = pl.Enum(get_args(Billing))
_NOT_CHARGED = re.compile(r"\bnot? ?charge|^free\b")
_EFFORT = re.compile(r"-(extra-high|xhigh|high|medium|low|minimal)(?=-|$)")
_CURSORS_SPELLING = re.compile(r"[a-z0-9._-]*")


def read(path: Path, with_items: bool) -> Facts:
    sheet = Sheet(path)
    cells = sheet.cells
    if "kind" not in cells and "cost_to_you" not in cells:
        sheet.note("has no Kind column, so rows that were not charged may count at their Cost")
    if 0 < sum(field in cells for field in TOKEN_COLUMNS) < len(TOKEN_COLUMNS):
        sheet.note("lacks some of Cursor's four token columns, so those counts are unknown")
    as_cursor_writes = cells.lazy().select(
        pl.col("date").str.to_datetime(CURSORS_OWN, time_unit="us", strict=False, cache=False),
        *(pl.col(field).cast(pl.Int64, strict=False) for field in COUNT_FIELDS if field in cells),
    )
    plain = as_cursor_writes.collect(engine="streaming")  # which shares one column's work among the cores
    time, has_exact_times, step_seconds = times(sheet, plain["date"])
    tokens, money = _tokens(sheet, plain), _money(sheet)
    # An export has its newest row first. It is turned round while its columns are still narrow.
    rows = sheet.without_rejected(cells.select("line", *sheet.distinct, time=time, **tokens)).reverse()
    rows = rows.with_columns(
        model_digest=_each(sheet, "model", model_digest, pl.UInt32()),
        person=_each(sheet, "user", _person, pl.String()),
    )
    requests = with_keys(rows, has_exact_times).select(
        *("time", "person", *TOKEN_COLUMNS),
        request_id=REQUEST_ID,
        model=_each(sheet, "model", lambda cell: cell.strip() or None, pl.String()),
        effort=_each(sheet, "model", _effort, pl.String()),
        **money,
        session_id=pl.lit(SESSION_ID),
        thread_id=pl.lit(SESSION_ID),
        start="time",
        role=pl.lit("turn"),
        opens_turn=True,
        time_step_seconds=_each(sheet, "model", _retyped_step, pl.Float64()) if step_seconds is None else step_seconds,
    )
    # A later export may put a figure where an earlier one says `Included`.
    return Facts(request_frame=requests.with_columns(is_copy=pl.col("charged_usd").is_null()), problems=sheet.problems)


def _tokens(sheet: Sheet, plain: pl.DataFrame) -> dict[str, pl.Series]:
    unknown = pl.repeat(None, plain.height, dtype=pl.Int64, eager=True)
    parts = {field: counts(sheet, field, plain[field]) if field in plain else unknown for field in TOKEN_COLUMNS}
    total = reduce(add, parts.values())
    if "total_tokens" in plain:
        # The stated total is needed only where a part is unknown, so elsewhere its spelling cannot cost a row.
        stated = counts(sheet, "total_tokens", plain["total_tokens"], is_needed=total.is_null())
        differing = sheet.without_rejected(sheet.cells.select("line").filter(stated != total))["line"]
        if len(differing):
            others = f", as do {len(differing) - 1:,} more" if len(differing) > 1 else ""
            sheet.note(f"has counts that do not add up to its total{others}; the counts were used", differing[0])
        total = total.fill_null(stated)
    return {**parts, "total_tokens": total}


def _money(sheet: Sheet) -> dict[str, pl.Expr]:
    cost, cost_to_you = (
        _each(sheet, field, dollars(sheet, field).get if field in sheet.cells else float, pl.Float64())
        for field in ("cost", "cost_to_you")
    )
    is_free = _each(sheet, "kind", _is_free, pl.Boolean()) | _each(sheet, "cost", _is_free, pl.Boolean())
    subscription, metered, unknown = (pl.lit(name, _BILLING) for name in ("subscription", "metered", "unknown"))
    # The oldest layout has no Kind: a turn that the plan covered has a cost, and none to you.
    by_cost = pl.when(cost_to_you > 0).then(metered).when(cost_to_you == 0).then(subscription)
    billing = (_each(sheet, field, _billing, _BILLING) for field in ("kind", "cost_to_you", "cost"))
    return {
        "reported_usd": cost,
        "charged_usd": pl.when(is_free).then(0.0).when(cost_to_you > 0).then(cost_to_you).otherwise(cost),
        "billing": pl.coalesce(pl.when(is_free).then(unknown), *billing, by_cost, unknown).cast(pl.String),
    }


def _each(sheet: Sheet, field: str, meaning: Callable[[str], object], dtype: pl.DataType) -> pl.Expr:
    """What each cell of a column means, worked out once for each of its few distinct values."""
    distinct = sheet.distinct.get(field, pl.Series())
    meanings = [meaning(cell) for cell in distinct]
    if all(value is None for value in meanings):
        return pl.lit(None, dtype)
    codes = distinct.to_physical()
    by_code = pl.repeat(None, max(codes) + 1, dtype=dtype, eager=True).scatter(codes, pl.Series(meanings, dtype=dtype))
    return pl.lit(by_code).gather(pl.col(field).to_physical())


def _person(cell: str) -> str | None:
    return None if cell.strip().lower() in ("", "you") else normalize("NFC", cell.strip())


def _retyped_step(model: str) -> float | None:
    """A name with spaces in it gives another id than Cursor's own, so its row is matched as a rounded one is."""
    return None if _CURSORS_SPELLING.fullmatch(model.strip().lower()) else 0.001


def _effort(model: str) -> str | None:
    level = _EFFORT.search(model.strip().lower())
    return level[1].replace("extra-", "x") if level else None


def _is_free(cell: str) -> bool:
    return bool(_NOT_CHARGED.search(_words(cell)))


def _billing(cell: str) -> Billing | None:
    words = _words(cell)
    if words.startswith("included"):
        return "subscription"
    return "metered" if words.startswith(("on demand", "usage based", "user api key")) else None


def _words(cell: str) -> str:
    if cell.replace(".", "").isdecimal():
        return ""  # as for nearly every cell under Cost
    return " ".join(re.findall(r"[a-z]+", normalize("NFKC", cell).lower()))

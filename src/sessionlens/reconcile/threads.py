"""What a thread had done by each of its requests."""

import polars as pl

from sessionlens.model import FIVE_MINUTES, ONE_HOUR

WRITE_LIFETIME = (
    pl.when(pl.col("cache_write_tokens") > 0)
    .then(pl.when(pl.col("cache_write_1h_tokens") > 0).then(ONE_HOUR).otherwise(FIVE_MINUTES))
    .cast(pl.Int32)
)
"""How long a request's writes keep the prompt, in seconds; null if it wrote nothing."""

_READ, _THREAD = pl.col("cache_read_tokens"), pl.col("thread")
_IS_FIRST = pl.col("row") == _THREAD
_NONE_YET = -1


def so_far(rows: pl.DataFrame) -> pl.DataFrame:
    """Row for row: the row before it in its thread, and the thread's latest lifetime, turn and floor.

    `rows` are numbered by `row`, their `thread` is its first row, and `cached` is what each left in the cache.
    With each thread's rows side by side, plain expressions take the place of most windows, which are slower.
    """
    by_thread = rows.select(
        *("row", "thread", _READ),
        lifetime=WRITE_LIFETIME,
        turn_tokens=pl.when("opens_turn").then("context_tokens"),
        is_floor=(_READ > 0) & (pl.col("cached").gather(_THREAD) > _READ),
    ).sort("thread", maintain_order=True)
    floors = by_thread.with_row_index("place").filter("is_floor").select("place", _READ.cum_min().over("thread"))
    floor = pl.repeat(None, rows.height, dtype=pl.Int64, eager=True).scatter(*floors)
    found = by_thread.select(
        last_in_thread=_previous(pl.col("row")),
        lifetime=_latest(pl.col("lifetime")),
        turn_tokens=_latest(pl.col("turn_tokens")),
        floor_tokens=_previous(_latest(pl.lit(floor))),
        repeats_a_read=~_READ.is_first_distinct().over("thread"),
    )
    return found[by_thread["row"].clone().scatter(by_thread["row"], rows["row"])]


def _previous(value: pl.Expr) -> pl.Expr:
    return pl.when(~_IS_FIRST).then(value.shift())


def _latest(value: pl.Expr) -> pl.Expr:
    carried = pl.when(_IS_FIRST).then(value.fill_null(_NONE_YET)).otherwise(value).forward_fill()
    return pl.when(carried != _NONE_YET).then(carried)

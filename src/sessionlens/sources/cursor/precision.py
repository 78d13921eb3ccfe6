"""What a spreadsheet has rounded off the times. A turn's id rests on its second, so another export's may differ."""

import polars as pl

from sessionlens.sources.cursor.sheet import Sheet

_SECOND_MS, _MINUTE_MS, _HOUR_MS, DAY_MS = 1000, 60_000, 3_600_000, 86_400_000
_LOSSES = {
    _HOUR_MS: "dates without their time of day",
    _MINUTE_MS: "times without their minutes",
    _SECOND_MS: "times without their seconds",
    1: "times without their milliseconds",
}
"""What is gone when times move in steps longer than this."""
_TOO_MANY_FOR_CHANCE = 3


def rounding(sheet: Sheet, dates: pl.DataFrame) -> float | None:
    """The longest step of the times in seconds, with a note of what was lost. None if nothing was.

    `dates` holds each readable date's `time` and the parts that it is spelled in.
    """
    steps = dates.select(pl.max_horizontal(_written_step_ms(), _shared_step_ms())).to_series()
    for limit, loss in _LOSSES.items():
        if (is_lost := steps > limit).any():
            some = "" if is_lost.all() else "some "
            sheet.note(f"has {some}{loss}, so rows that another export also holds are matched by their token counts")
            return float(max(steps)) / _SECOND_MS
    return None


def _written_step_ms() -> pl.Expr:
    """The worth of the last digit. Trailing zeros may be dropped, so the column's longest fraction speaks for all."""

    def finest(fraction: pl.Expr) -> pl.Expr:
        return pl.lit(10.0).pow(fraction.str.len_bytes().max().fill_null(0))

    return (
        pl.when(pl.col("number").is_not_null())
        .then(pl.col("unit_ms") / finest(pl.col("number").str.extract(r"\.(\d+)")))
        .when(pl.col("hour").is_null())
        .then(DAY_MS)
        .when(pl.col("seconds").is_null())
        .then(_MINUTE_MS)
        .when(pl.col("fraction").is_null())
        .then(_SECOND_MS)
        .otherwise(_SECOND_MS / finest(pl.col("fraction")))
    )


def _shared_step_ms() -> pl.Expr:
    """The largest unit that all the times are whole in: a longer format pads a rounded time with zeros."""
    moment = pl.col("time").dt.epoch("ms")
    is_telling = moment.n_unique() >= _TOO_MANY_FOR_CHANCE
    return pl.max_horizontal(
        pl.when((moment % unit == 0).all() & (is_telling | (unit == _SECOND_MS))).then(unit)
        for unit in (_SECOND_MS, _MINUTE_MS, _HOUR_MS, DAY_MS)
    )

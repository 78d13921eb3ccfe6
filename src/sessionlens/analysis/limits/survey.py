"""Every window in the logs. A limit belongs to the account, so this looks past any filter; filters come after."""

import weakref
from functools import cached_property

import polars as pl

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.limits.calibration import window_rates
from sessionlens.analysis.limits.membership import MAY_USE_LIMIT, members_of
from sessionlens.analysis.limits.steps import steps_of, with_samples, with_unexplained
from sessionlens.analysis.limits.windows import FULL, in_windows, windows_of


class Survey:
    """The tables of one set of loaded logs, each worked out when it is first needed."""

    def __init__(self, readings: pl.LazyFrame, requests: pl.DataFrame) -> None:
        self._logged = readings.collect()
        self._requests = requests

    def shows_rises(self, source: str) -> bool:
        """Whether any of a source's readings is short of a full limit. Only those can calibrate it."""
        return bool(self._logged.select(((pl.col("source") == source) & (pl.col("used_percent") < FULL)).any()).item())

    @property
    def undated_readings(self) -> int:
        """How many percentages name no reset, and so belong to no window."""
        return self._logged.filter(pl.col("resets_at").is_null(), ~pl.col("rejected")).height

    @cached_property
    def readings(self) -> pl.DataFrame:
        return in_windows(self._logged, self._requests)

    @cached_property
    def windows(self) -> pl.DataFrame:
        return windows_of(self.readings)

    @cached_property
    def members(self) -> pl.DataFrame:
        return members_of(self.windows, self.readings, self._requests)

    @cached_property
    def steps(self) -> pl.DataFrame:
        steps = with_samples(steps_of(self.windows, self.readings, self.members))
        return with_unexplained(steps.join(window_rates(self.windows, steps), on="window_id", maintain_order="left"))

    @cached_property
    def lone_sources(self) -> list[str]:
        """Sources of which one session was read. Use by any session beside it cannot be told from its own."""
        sessions = self._requests.lazy().filter(MAY_USE_LIMIT).group_by("source").agg(pl.col("session_id").n_unique())
        return sessions.filter(pl.col("session_id") == 1).collect()["source"].to_list()


_surveys: dict[int, Survey] = {}


def survey(bill: Bill) -> Survey:
    """The survey that all selections from the same logs share: a page of many sessions asks once for each."""
    key = id(bill.everything)
    if key not in _surveys:
        # A clone costs nothing, and lets the original be freed.
        _surveys[key] = Survey(bill.readings, bill.everything.clone())
        weakref.finalize(bill.everything, _surveys.pop, key)
    return _surveys[key]

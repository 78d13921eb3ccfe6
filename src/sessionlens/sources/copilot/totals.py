"""The totals that the CLI logs as it exits. In versions that log no calls, they are all that the events show."""

from collections.abc import Iterator

from sessionlens.sources.copilot.calls import Usage
from sessionlens.sources.copilot.records import CallUsage, ModelTotal
from sessionlens.sources.playbook import version_key

_FIRST_CUMULATIVE_VERSION = (1, 0, 80)
_Counters = tuple[int, ...]
"""Calls; prompt, output, read and written tokens; and nano-credits."""


class Totals:
    """Follows one file from exit to exit. Earlier versions restart their totals with each run; later ones go on."""

    def __init__(self) -> None:
        self.start: float | None = None
        """When the first event since the last exit was logged."""
        self.replies = 0
        self.has_calls = False
        self._earlier: dict[str, _Counters] = {}

    def at_exit(self, by_model: dict[str, ModelTotal], version: str | None) -> list[tuple[str, Usage]]:
        """What each model used since the last exit, unless its calls were logged one by one."""
        now = {model: _counters(total) for model, total in by_model.items()}
        earlier = self._earlier if self._goes_on(now, version) else {}
        used = [] if self.has_calls else list(_growth(earlier, now))
        self.start, self.replies, self.has_calls, self._earlier = None, 0, False, now or self._earlier
        return used

    def _goes_on(self, now: dict[str, _Counters], version: str | None) -> bool:
        for model, earlier in self._earlier.items():
            if model not in now or any(new < old for new, old in zip(now[model], earlier, strict=True)):
                return False
        if now == self._earlier or version_key(version or "") >= _FIRST_CUMULATIVE_VERSION:
            return True
        # The version is that of the first run, so the number of replies has to tell.
        calls, calls_before = (sum(counters[0] for counters in each.values()) for each in (now, self._earlier))
        return self.replies > 0 and abs(calls - calls_before - self.replies) < abs(calls - self.replies)


def _counters(total: ModelTotal) -> _Counters:
    used = (total.usage or CallUsage()).counts
    calls = total.requests.count if total.requests else 0
    return tuple(int(n or 0) for n in (calls, used.prompt, used.output, used.read, used.written, total.total_nano_aiu))


def _growth(earlier: dict[str, _Counters], now: dict[str, _Counters]) -> Iterator[tuple[str, Usage]]:
    for model, counters in now.items():
        before = earlier.get(model, (0,) * len(counters))
        _, *used = (new - old for new, old in zip(counters, before, strict=True))
        if any(used):
            yield model, Usage(*used)

"""From options as a user writes them to a scenario."""

import re
from datetime import timedelta

from sessionlens.analysis.bill import Bill
from sessionlens.analysis.whatif.models import resolve_model
from sessionlens.analysis.whatif.scenario import DURATION_UNITS, LIFETIMES, Scenario
from sessionlens.errors import UsageError

Tokens = int | str | None
Duration = timedelta | str | None

_NUMBER = r"(\d{1,9}(?:\.\d+)?)\s*"
_SIZE = re.compile(_NUMBER + "([km]?)")
_DURATION = re.compile(_NUMBER + "(s|sec|m|min|h|d)")
_SIZE_UNITS = {"": 1, "k": 1000, "m": 1_000_000}


def scenario_of(
    bill: Bill,
    *,
    ttl: str | None = None,
    subagent_ttl: str | None = None,
    pin_model: str | None = None,
    subagent_model: str | None = None,
    compact_at: Tokens = None,
    compact_before: Duration = None,
    clear_after: Duration = None,
    trim_prefix: Tokens = None,
    cap_output: Tokens = None,
    no_cache: bool = False,
) -> Scenario | None:
    """None where no option is given."""
    if no_cache and (ttl or subagent_ttl):
        raise UsageError("With --no-cache there is no cache to have a lifetime. Leave out one or the other.")
    scenario = Scenario(
        ttl=_lifetime("--ttl", ttl),
        subagent_ttl=_lifetime("--subagent-ttl", subagent_ttl),
        pin_model=_model("--pin-model", pin_model, bill),
        subagent_model=_model("--subagent-model", subagent_model, bill),
        compact_at=_tokens("--compact-at", compact_at),
        compact_before=_seconds("--compact-before", compact_before),
        clear_after=_seconds("--clear-after", clear_after),
        trim_prefix=_tokens("--trim-prefix", trim_prefix),
        cap_output=_tokens("--cap-output", cap_output),
        no_cache=no_cache,
    )
    return scenario if scenario.options else None


def _lifetime(option: str, given: str | None) -> int | None:
    if given is None:
        return None
    if seconds := LIFETIMES.get(str(given).strip().lower()):
        return seconds
    raise UsageError(f"{option} is 5m or 1h, not {given!r}.")


def _model(option: str, given: str | None, bill: Bill) -> str | None:
    if given is None:
        return None
    if model := resolve_model(given, bill):
        return model
    raise UsageError(f"{option}: no price is known for {given!r}. `sessionlens prices` lists the models.")


def _tokens(option: str, given: Tokens) -> int | None:
    if given is None:
        return None
    size = _SIZE.fullmatch(str(given).strip().lower().replace(",", "").replace("_", ""))
    if size and (tokens := round(float(size[1]) * _SIZE_UNITS[size[2]])):
        return tokens
    raise UsageError(f"{option} takes a number of tokens above zero, such as 150k or 2500, not {given!r}.")


def _seconds(option: str, given: Duration) -> int | None:
    if given is None:
        return None
    text = f"{given.total_seconds()}s" if isinstance(given, timedelta) else str(given)
    span = _DURATION.fullmatch(text.strip().lower())
    if span and (seconds := round(float(span[1]) * DURATION_UNITS[span[2][0]])):
        return seconds
    raise UsageError(f"{option} takes a duration above zero, such as 30m, 2h or 1d, not {text!r}.")

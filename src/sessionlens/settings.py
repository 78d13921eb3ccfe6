"""The user's settings, read from one TOML file."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from sessionlens import places
from sessionlens.errors import UsageError

Amount = Annotated[float, Meta(ge=0, le=1e9)]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, so that no setting is silently ignored."""


class OwnPrice(Section, frozen=True):
    """USD per million tokens. A cache rate that is left out equals the rate before it: input, then `cache_write`."""

    input: Amount
    output: Amount
    cache_read: Amount | None = None
    cache_write: Amount | None = None
    cache_write_1h: Amount | None = None


class Budget(Section, frozen=True):
    """A cap on spend for the whole team, or for one person or project."""

    usd: Amount
    period: Literal["week", "month"] = "week"
    person: str | None = None
    project: str | None = None


class Export(Section, frozen=True):
    """Which projects an export may hold."""

    only_projects: tuple[str, ...] = ()
    exclude_projects: tuple[str, ...] = ()


class Settings(Section, frozen=True):
    """Every setting, with its default. docs/settings.md describes them."""

    timezone: str | None = None
    week_start: Weekday = "monday"
    person: str | None = None
    team: tuple[str, ...] = ()
    people: dict[str, str] = {}
    folders: tuple[str, ...] = ()
    ledger: bool = True
    billing: dict[str, Literal["subscription", "metered"]] = {}
    aliases: dict[str, str] = {}
    prices: dict[str, OwnPrice] = {}
    multipliers: dict[str, Amount] = {}
    budgets: tuple[Budget, ...] = ()
    export: Export = Export()


def read_settings() -> Settings:
    """The settings in force; the defaults where there is no file."""
    path = places.settings_file()
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Settings)
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise UsageError(f"The settings in {path} cannot be used: {error}. Correct or remove that setting.") from error

"""The values that may stand in an export's columns. A name is whatever a log says it is, so none is taken on trust."""

import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from sessionlens.ledger.export import ALLOWED_COLUMNS

WITHHELD = "(withheld)"
# The top-level domain must be letters, or a model such as claude-opus-4@20250514 would pass for an address.
EMAIL = re.compile(r"[\w.+%-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
_PATH_OR_URL = re.compile(r"""[^\s"]*(?:[^\s"]/|/[^\s"/]+/|\\)[^\s"]*""")
_PRIVATE_PLACE = re.compile(r"^(?:[~./\\]|[A-Za-z]:[/\\]|projects/|accounts/|\w+://).*[/\\]|^.*\\")
_CLOUD_ACCOUNT = re.compile(r"(?<=:)\d{12}(?=:)")
_HOME_FOLDER = r"(?i)/(?:home|users)/[^/]+$|^/root$"
_TOOL_NAME = r"^[\w.:-]{1,128}$"
_MODELS = ("model", "previous_model")
_NAMES = ("project", "agent", "mcp", "effort", "version", "tier", "provider")
_NAMES_BEFORE = ("previous_effort", "previous_version", "previous_tier")


def shareable_requests(requests: pl.DataFrame) -> pl.DataFrame:
    folder = pl.col("folder")
    is_home = folder.str.contains(_HOME_FOLDER) | (folder == Path.home().as_posix())
    is_user_name = (is_home & folder.str.ends_with("/" + pl.col("project"))).fill_null(False)
    rows = requests.with_columns(project=pl.when(~is_user_name).then("project"))
    return rows.select(ALLOWED_COLUMNS["requests"]).with_columns(
        *(_mapped(rows[column], _model) for column in _MODELS),
        *(_mapped(rows[column], _name) for column in (*_NAMES, *_NAMES_BEFORE)),
    )


def shareable_events(events: pl.DataFrame) -> pl.DataFrame:
    return events.select(ALLOWED_COLUMNS["events"]).with_columns(_mapped(events["detail"], _name))


def shareable_items(items: pl.LazyFrame) -> pl.DataFrame:
    """Tools and MCP servers keep their names. Skills, hooks and notes, which anyone may name anything, do not."""
    kind, name = pl.col("kind"), pl.col("name")
    note = pl.when(name.str.ends_with("hook")).then(pl.lit("hook")).otherwise(pl.lit("client notes"))
    # A model that garbles a call can put its arguments into the tool's name.
    is_garbled = kind.is_in(["reply", "tool_result"]) & ~name.str.contains(_TOOL_NAME)
    safe_name = pl.coalesce(
        pl.when(kind == "skill").then(kind),
        pl.when(kind == "reminder").then(note),
        pl.when(is_garbled).then(pl.lit("unknown tool")),
        name,
    )
    rows = (
        items.select(ALLOWED_COLUMNS["items"])
        .with_columns(name=safe_name, server=pl.when(~is_garbled).then("server"))
        .collect()
    )
    return rows.with_columns(_mapped(rows[column], _name) for column in ("name", "server"))


def _name(text: str) -> str:
    return _PATH_OR_URL.sub(WITHHELD, EMAIL.sub(WITHHELD, text))


def _model(logged: str) -> str:
    """A model's id without the account, cloud project or folder that some ids begin with."""
    return EMAIL.sub(WITHHELD, _CLOUD_ACCOUNT.sub("", _PRIVATE_PLACE.sub("", logged)))


def _mapped(values: pl.Series, clean: Callable[[str], str]) -> pl.Series:
    """Distinct names are few, so each is cleaned once."""
    changes = {value: cleaned for value in values.drop_nulls().unique() if (cleaned := clean(value)) != value}
    return values.replace(changes) if changes else values

"""Where sessionlens keeps its own files."""

import os
from pathlib import Path

import platformdirs


def settings_file() -> Path:
    """The one TOML file of settings, which need not exist."""
    chosen = os.environ.get("SESSIONLENS_SETTINGS")
    return Path(chosen) if chosen else platformdirs.user_config_path("sessionlens", appauthor=False) / "settings.toml"


def data_folder() -> Path:
    """The folder of the ledger and of the status line's readings."""
    chosen = os.environ.get("SESSIONLENS_DATA")
    return Path(chosen) if chosen else platformdirs.user_data_path("sessionlens", appauthor=False)


def ledger_folder() -> Path:
    return data_folder() / "ledger"


def readings_file() -> Path:
    """The limit readings that the status line has seen, one JSON object a line."""
    return data_folder() / "readings.jsonl"


def expanded(path: str | os.PathLike[str]) -> Path:
    """A path that the user gave, with its `~` expanded."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises for an unknown user

"""Every test runs in a scratch home folder, so none can see or change the logs, settings or history of its machine."""

import json
import os
import time
from dataclasses import dataclass
from datetime import datetime

import hypothesis
import pytest

hypothesis.settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[hypothesis.HealthCheck.function_scoped_fixture, hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("repeatable")

AGENT_VARIABLES = ("CLAUDE_", "CODEX_", "COPILOT_", "SESSIONLENS_", "XDG_")
TERMINAL_VARIABLES = ("FORCE_COLOR", "NO_COLOR", "PY_COLORS", "TTY_COMPATIBLE", "GITHUB_ACTIONS")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The empty home folder. It lies outside `tmp_path`, which is therefore free for logs."""
    scratch = tmp_path_factory.mktemp("user")
    home = scratch / "home"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(AGENT_VARIABLES) or name in TERMINAL_VARIABLES:
            monkeypatch.delenv(name)
    environment = {
        "HOME": home,
        "USERPROFILE": home,
        "APPDATA": home / "AppData" / "Roaming",
        "LOCALAPPDATA": home / "AppData" / "Local",
        "SESSIONLENS_SETTINGS": scratch / "settings.toml",
        "SESSIONLENS_DATA": scratch / "data",
        "TZ": "UTC",
        "COLUMNS": 80,
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    if hasattr(time, "tzset"):
        time.tzset()
    return home


@pytest.fixture
def settings(home):
    """Write the settings file: `settings('timezone = "Europe/Paris"')`."""

    def write(toml):
        path = home.parent / "settings.toml"
        path.write_text(toml, encoding="utf-8")
        return path

    return write


@dataclass(frozen=True)
class Run:
    """What one command did."""

    code: int
    out_bytes: bytes
    err: str

    @property
    def out(self):
        return self.out_bytes.decode().replace("\r\n", "\n")

    @property
    def json(self):
        assert self.out_bytes, f"exit {self.code} and no output: {self.err}"
        return json.loads(self.out_bytes)


@pytest.fixture
def cli(capsysbinary):
    """Run the command line in this process: `cli("usage", path, "--by", "day", "--json").json`."""
    from sessionlens.cli import main

    def run(*args):
        capsysbinary.readouterr()
        code = main([str(arg) for arg in args])
        out, err = capsysbinary.readouterr()
        return Run(code, out, err.decode())

    return run


@pytest.fixture
def requests_of(cli, tmp_path):
    """Save made-up logs in `tmp_path` and return the request table of that folder, oldest row first."""

    def rows(*logs, options=()):
        for log in logs:
            log.save(tmp_path)
        run = cli("requests", tmp_path, "--json", *options)
        assert run.code == 0, run.err
        return sorted(run.json, key=lambda row: datetime.fromisoformat(row["time"]))

    return rows

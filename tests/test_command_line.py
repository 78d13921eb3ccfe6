"""What holds for every command: no network, no traceback, and a light start."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sessionlens
from scripts.fuzz import FAILURES, exercise
from scripts.logwriter import ClaudeLog
from sessionlens.cli.app import COMMANDS

SAMPLES = sessionlens.samples()

AUDITED = """
import io, json, sys
from sessionlens.cli import main

touched = []
# On Windows, `platform` asks the socket library for this machine's own name.
sys.addaudithook(lambda event, _: event.startswith("socket.") and "hostname" not in event and touched.append(event))
sys.stdin = io.TextIOWrapper(io.BytesIO(b"{}"))
codes = [main(arguments) for arguments in json.loads(sys.argv[1])]
print(json.dumps({"codes": codes, "touched": touched, "modules": list(sys.modules)}), file=sys.stderr)
"""


def audited(*commands):
    listed = json.dumps([list(map(str, command)) for command in commands])
    done = subprocess.run([sys.executable, "-c", AUDITED, listed], capture_output=True, check=True)
    return json.loads(done.stderr.splitlines()[-1])


def test_no_command_touches_a_socket(tmp_path):
    day, page = SAMPLES / "working-day.jsonl", ("--output", tmp_path / "page.html")
    commands = [
        *((name, day, *page) for name in ("report", "usage", "misses", "requests", "context", "whatif")),
        ("compare", SAMPLES / "team", "--at", "2026-08-03", *page),
        ("limits", SAMPLES / "lockout", *page),
        ("review", SAMPLES / "team", *page),
        ("export", day, "--as", "ana", "--output", tmp_path),
        *((name,) for name in ("statusline", "prices", "history", "demo")),
    ]
    assert {command[0] for command in commands} == set(COMMANDS)
    run = audited(*commands)
    assert (run["codes"], run["touched"]) == ([0] * len(commands), [])


def test_help_loads_no_heavy_library():
    modules = audited(["--help"], ["report", "--help"])["modules"]
    assert not {"polars", "plotly", "jinja2"} & set(modules)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.jsonl"], "missing.jsonl does not exist"),
        (["usgae", SAMPLES], "starts with 'usgae', nor is it a command"),
        (["usage", SAMPLES, "--by", "colour"], "'colour' is not a key"),
        ([SAMPLES, "--source", "gemini"], "'gemini' is not a source"),
        ([SAMPLES, "--since", "2026-08-04", "--until", "2026-08-03"], "Swap the dates"),
        ([SAMPLES, "--json", "--format", "csv"], "contradict"),
        ([SAMPLES, "--output", "report.docx"], "format of report.docx is unclear"),
        ([SAMPLES, "--output", "no/such/folder.md"], "cannot be written"),
    ],
)
def test_wrong_usage_exits_2_with_the_cause(cli, arguments, cause):
    run = cli(*arguments)
    assert (run.code, run.out) == (2, "")
    assert cause in run.err


@pytest.mark.parametrize(
    "toml",
    ["timezone = ", "time_zone = 'UTC'", "[multipliers]\nbedrock = -1", "ledger = 'no'", "[multipliers]\nazure = 1"],
)
def test_a_wrong_setting_exits_2_and_names_the_file(cli, settings, toml):
    path = settings(toml)
    run = cli(SAMPLES)
    assert run.code == 2
    assert str(path) in run.err


def test_output_never_overwrites_a_log(cli, tmp_path):
    log = ClaudeLog()
    log.reply(write=1_000)
    path = log.save(tmp_path)
    assert cli(path, "--json", "--output", path).code == 2
    assert path.read_bytes() == log.to_bytes()


@pytest.mark.parametrize("name", ["cursor/usage-events.csv", "team/*.parquet"])
def test_output_never_overwrites_an_input_that_has_a_reports_suffix(cli, tmp_path, name):
    copy = Path(shutil.copy(next(SAMPLES.glob(name)), tmp_path))
    before = copy.read_bytes()
    assert cli("requests", tmp_path, "--output", copy).code == 2
    assert copy.read_bytes() == before


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "html", "md"])
def test_output_replaces_an_earlier_report(cli, tmp_path, suffix):
    for _ in range(2):
        assert cli(SAMPLES / "healthy.jsonl", "--output", tmp_path / f"report.{suffix}").code == 0


def test_load_takes_a_list_of_paths():
    paths = [SAMPLES / "healthy.jsonl", SAMPLES / "codex.jsonl"]
    assert sessionlens.load(paths).requests.equals(sessionlens.load(*paths).requests)


def test_a_session_is_found_by_the_start_of_its_id_or_as_the_last(cli, home):
    logs = [ClaudeLog(name, start=f"2026-08-0{day}T09:00:00Z") for day, name in enumerate(["old", "new"], start=1)]
    for log in logs:
        log.reply(write=1_000)
        log.save(home / ".claude" / "projects" / "shop")
    assert cli(logs[0].session_id[:6], "--json").json["session_id"] == logs[0].session_id
    assert cli("--last", "--json").json["session_id"] == logs[1].session_id


def test_a_closed_pipe_is_silent():
    command = [sys.executable, "-m", "sessionlens", "requests", SAMPLES, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert run.stderr.read() == b""


@pytest.mark.parametrize("folder", sorted(FAILURES.glob("*/")), ids=lambda folder: folder.name)
def test_inputs_that_once_raised_no_longer_do(folder):
    exercise(folder)

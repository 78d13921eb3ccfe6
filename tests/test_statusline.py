"""The status line: what it shows, the readings it keeps, and its installation."""

import io
import json
import os
import shlex
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionlens import places

PAYLOADS = Path(__file__).parent / "data" / "statusline"
NOW = 1_798_880_550  # 2027-01-02T09:02:30Z
RESET = NOW + 7200
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links or shell")


def payload(name="after_model_switch", **changes):
    """A recorded payload. A change that is a dict is merged into the part of that name."""
    fields = json.loads((PAYLOADS / f"{name}.json").read_text(encoding="utf-8"))
    for key, value in changes.items():
        fields[key] = {**fields.get(key, {}), **value} if isinstance(value, dict) else value
    return fields


def with_limits(five_hour, seven_day=None, session="a", resets_at=RESET):
    used = {"five_hour": five_hour, "seven_day": seven_day}
    limits = {
        kind: {"used_percentage": part, "resets_at": resets_at} for kind, part in used.items() if part is not None
    }
    return payload(session_id=session, rate_limits=limits)


@pytest.fixture
def line(cli, monkeypatch):
    def run(given, now=NOW):
        data = given if isinstance(given, bytes) else json.dumps(given).encode()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
            patch.setattr("time.time", lambda: now)
            done = cli("statusline")
        assert (done.code, done.err, done.out.count("\n")) == (0, "", 1)
        return done.out.removesuffix("\n")

    return run


def in_a_process(given, *flags):
    command = [sys.executable, *flags, "-m", "sessionlens", "statusline"]
    return subprocess.run(command, input=json.dumps(given).encode(), capture_output=True, check=True)


def readings():
    return [json.loads(line) for line in places.readings_file().read_text().splitlines()]


def percentages():
    return [(reading["sessionId"], reading["quotaLimits"]["usedPercent"]) for reading in readings()]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("before_first_request", "$0.00"),
        # 40,264 × $5/M = $0.201; 34,485 / 5,776 = 5.97; 253 s left
        ("warm_no_miss", "$0.23 · context 10% · warm 4 min, then $0.20 · R:W 6.0:1 · hit 76%"),
        # 43,925 × $5/M = $0.220; 42,518 / 1,404 = 30.3
        (
            "after_model_switch",
            "$0.38 · context 11% · warm 4 min, then $0.22 · R:W 30:1 · hit 74% · last miss: model switch",
        ),
        # Sonnet: 54,417 × $2.50/M = $0.136; 53,015 / 1,399 = 37.9
        (
            "after_opusplan",
            "$0.49 · context 14% · warm 4 min, then $0.14 · R:W 38:1 · hit 86% · last miss: model switch",
        ),
    ],
)
def test_recorded_payloads(line, name, expected):
    assert line((PAYLOADS / f"{name}.json").read_bytes()) == expected


@pytest.mark.parametrize(
    ("changes", "part"),
    [
        ({"prompt_cache": {"ttl": "1h", "expires_at": NOW + 3599}}, "warm 59 min, then $0.35"),  # 43,925 × $8/M
        ({"fast_mode": True}, "warm 4 min, then $0.44"),  # × $10/M
        ({"model": {"id": "claude-opus-5-6[1m]"}}, "warm 4 min, then $0.22"),
        ({"model": {"id": "house-model"}}, "warm 4 min, then 44k tokens"),
        ({"prompt_cache": {"expires_at": NOW + 59}}, "warm <1 min, then $0.22"),
        ({"prompt_cache": {"expires_at": NOW}}, "cache cold, next $0.22"),
        ({"prompt_cache": {"warm": False, "expires_at": None}}, "cache cold, next $0.22"),
        ({"prompt_cache": {"caching_observed": False}}, "cache off"),
        ({"prompt_cache": None}, "$0.22+ if cold"),
        ({"prompt_cache": None}, "last hit 97%"),  # 42,518 / 43,925
        ({"prompt_cache": {"recache_tokens_if_cold": None}, "context_window": {"current_usage": None}}, "warm 4 min"),
        ({"prompt_cache": {"last_miss_cause": None}}, "last miss: unexplained"),
    ],
)
def test_the_state_of_the_cache(line, changes, part):
    assert part in line(payload(**changes)).split(" · ")


@pytest.mark.parametrize(
    ("causes", "shown"),
    [
        (["tools_changed", "ttl_expired_1h"], "TTL expiry"),
        (["system_prompt_changed", "effort_changed"], "effort change"),
        (["unknown"], "unexplained"),
        (["region_changed"], "region changed"),
        (["\x1b[2J\nboo", 7], "unexplained"),
    ],
)
def test_one_cause_is_named(line, causes, shown):
    assert line(payload(prompt_cache={"last_miss_cause": {"causes": causes}})).endswith(f"last miss: {shown}")


def test_a_request_that_writes_nothing_has_a_ratio(line):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 42_000, "cache_creation_input_tokens": 0}
    assert "R:W 42k:0" in line(payload(context_window={"current_usage": usage}))


def test_own_prices_apply(line, settings):
    settings("[multipliers]\nanthropic = 0.5")
    assert "then $0.11" in line(payload())  # 43,925 × $2.50/M


def test_broken_settings_give_no_price_and_keep_no_reading(line, settings):
    settings("ledger = no")
    shown = line(with_limits(42))
    assert "then 44k tokens" in shown
    assert shown.endswith("settings unreadable")
    assert not places.readings_file().exists()


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"null", b"\xff\xfe", b"[" * 9999, b"9" * 9999], ids=range(7))
def test_bad_input_is_no_error(line, data):
    assert line(data) == "sessionlens: no session data"


def places_in(fields):
    for key, value in fields.items():
        yield fields, key
        if isinstance(value, dict):
            yield from places_in(value)


@given(st.sampled_from([None, True, -1, 0, 10**400, float("nan"), float("inf"), "", "\ud83d\n", [], [[]], {}]))
def test_one_odd_value_anywhere_leaves_the_rest(line, odd):
    fields = with_limits(42, 18)
    for parent, key in list(places_in(fields)):
        parent[key], kept = odd, parent[key]
        shown = line(fields)
        assert shown.isprintable()
        assert "$0.38" in shown or "context 11%" in shown
        parent[key] = kept


def test_it_imports_nothing_heavy(settings):
    settings('timezone = "Europe/Paris"')
    log = in_a_process(with_limits(42), "-X", "importtime").stderr.decode()
    imported = {row.rpartition("|")[2].strip() for row in log.splitlines()}
    assert "sessionlens.pricing.rates" in imported
    assert not imported & {"polars", "typer", "rich", "msgspec", "tomllib", "sessionlens.sources"}


def test_limits_are_shown_and_recorded(line):
    assert "5h 42% · week 7%" in line(with_limits(42, 7.000000000000001))
    start = '{"type":"limit-reading","sessionId":"a","timestamp":"2027-01-02T09:02:30Z","quotaLimits":'
    assert places.readings_file().read_text().splitlines() == [
        start + '{"rateLimitType":"five_hour","resetsAt":1798887750,"usedPercent":42}}',
        start + '{"rateLimitType":"seven_day","resetsAt":1798887750,"usedPercent":7}}',
    ]


def test_only_changes_are_recorded(line):
    for five_hour, seven_day in [(0, 18), (0, 18), (1, 18), (1, 19), (0, 19)]:
        line(with_limits(five_hour, seven_day))
    assert [used for _, used in percentages()] == [0, 18, 1, 19, 0]


def test_an_idle_session_does_not_repeat_its_old_figure(line):
    for session, used in [("idle", 40), ("busy", 41), ("idle", 40), ("busy", 42), ("idle", 40)]:
        line(with_limits(used, session=session))
    assert percentages() == [("idle", 40), ("busy", 41), ("busy", 42)]


def test_a_new_window_is_a_change_but_drift_and_a_past_window_are_not(line):
    for resets_at in (RESET, RESET + 3, NOW - 1, RESET + 18_000):
        line(with_limits(5, resets_at=resets_at))
    assert [reading["quotaLimits"]["resetsAt"] for reading in readings()] == [RESET, RESET + 18_000]


def test_a_cut_line_does_not_spoil_the_next(line):
    line(with_limits(1))
    places.readings_file().write_bytes(places.readings_file().read_bytes()[:-9])
    line(with_limits(1))
    assert json.loads(places.readings_file().read_text().splitlines()[1])["quotaLimits"]["usedPercent"] == 1


@posix_only
def test_parallel_sessions_all_reach_a_private_file():
    payloads = [with_limits(number, session=str(number), resets_at=9e9) for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(in_a_process, payloads))
    used = [json.loads(row)["quotaLimits"]["usedPercent"] for row in places.readings_file().read_text().split()]
    assert sorted(used) == list(range(8))
    assert stat.S_IMODE(places.readings_file().stat().st_mode) == 0o600
    assert stat.S_IMODE(places.data_folder().stat().st_mode) == 0o700


def test_nothing_is_written_without_limits_or_with_the_ledger_off(line, settings):
    line(payload())
    settings("ledger = false")
    assert "5h 42%" in line(with_limits(42))
    assert not places.data_folder().exists()


def test_a_data_folder_that_cannot_be_written_is_passed_over(line):
    places.data_folder().write_text("a file in its place")
    assert "5h 42%" in line(with_limits(42))


@pytest.fixture
def client_file(home):
    path = home / ".claude" / "settings.json"
    path.parent.mkdir()
    return path


def test_install_keeps_the_other_settings(cli, client_file):
    before = {"model": "opus", "env": {"NAME": "Zoë \ud83d"}, "permissions": {"allow": ["Bash(ls)"]}}
    client_file.write_text(json.dumps(before))
    assert cli("statusline", "--install").code == 0
    after = json.loads(client_file.read_bytes())
    assert after.pop("statusLine")["type"] == "command"
    assert list(after.items()) == list(before.items())
    assert list(client_file.parent.iterdir()) == [client_file]
    again = cli("statusline", "--install")
    assert (again.code, "already installed" in again.err) == (0, True)


def test_the_installed_command_needs_no_path_and_ignores_the_project(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "new folder"))
    cli("statusline", "--install")
    command = json.loads((tmp_path / "new folder" / "settings.json").read_bytes())["statusLine"]["command"]
    (tmp_path / "json.py").write_text("raise SystemExit('the project was imported')")
    monkeypatch.setenv("PATH", "")
    done = subprocess.run(shlex.split(command), input=json.dumps(payload()).encode(), cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().startswith("$0.38 · context 11%")


def test_another_status_line_is_replaced_only_when_asked(cli, client_file):
    text = '{"statusLine": {"type": "command", "command": "mine.sh", "padding": 2}}'
    client_file.write_text(text)
    refused = cli("statusline", "--install")
    assert (refused.code, client_file.read_text()) == (2, text)
    assert "--replace" in refused.err
    assert "It replaces: mine.sh" in cli("statusline", "--install", "--replace").err
    entry = json.loads(client_file.read_text())["statusLine"]
    assert (entry["command"].endswith("sessionlens statusline"), entry["padding"]) == (True, 2)


@pytest.mark.parametrize("content", [b'{"model": "opus",}', b"// mine\n{}", b"[]", b'{"a": NaN}', b"\xff"])
def test_install_leaves_a_broken_file_alone(cli, client_file, content):
    client_file.write_bytes(content)
    run = cli("statusline", "--install", "--replace")
    assert (run.code, client_file.read_bytes()) == (2, content)
    assert str(client_file) in run.err


@posix_only
def test_install_keeps_a_link_and_the_permissions(cli, client_file, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text("{}")
    real.chmod(0o664)
    client_file.symlink_to(real)
    cli("statusline", "--install")
    assert client_file.is_symlink()
    assert "statusLine" in json.loads(real.read_text())
    assert stat.S_IMODE(real.stat().st_mode) == 0o664


def test_install_respects_a_read_only_file(cli, client_file):
    client_file.write_text("{}")
    client_file.chmod(0o444)
    if os.access(client_file, os.W_OK):
        pytest.skip("this user may write any file")
    assert (cli("statusline", "--install").code, client_file.read_text()) == (2, "{}")

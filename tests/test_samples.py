"""The samples are what their script writes, and show what their README promises."""

from scripts.make_samples import SAMPLES, write_samples
from tests.rows import column


def test_the_committed_samples_are_what_the_script_writes(tmp_path):
    write_samples(tmp_path)
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    stale = [name for name in written if (tmp_path / name).read_bytes() != (SAMPLES / name).read_bytes()]
    assert written
    assert not stale, "run: python -m scripts.make_samples"


def test_the_working_day_has_the_misses_of_its_story(cli):
    misses = sorted(cli("misses", SAMPLES / "working-day.jsonl", "--json").json, key=lambda row: row["time"])
    assert column(misses, "cause") == [
        *["opusplan_toggle"] * 3,
        *("model_switch", "ttl_expired", "mcp_change", "ttl_expired", "compaction"),
    ]


def test_the_healthy_session_has_no_miss(cli):
    assert set(column(cli("requests", SAMPLES / "healthy.jsonl", "--json").json, "cause")) == {None}


def test_the_codex_session_has_a_change_of_effort_and_an_expiry(cli):
    misses = sorted(cli("misses", SAMPLES / "codex.jsonl", "--json").json, key=lambda row: row["time"])
    assert column(misses, "cause") == ["effort_change", "ttl_expired"]

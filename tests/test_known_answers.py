"""Each folder under data/cases and data/recordings gives the answer in its expected.json."""

import json
from pathlib import Path

import pytest

from tests.rows import TOKENS, column

DATA = Path(__file__).parent / "data"
FOLDERS = sorted(path.parent for kind in ("cases", "recordings") for path in (DATA / kind).glob("*/expected.json"))
SUMMED = (*TOKENS, "lost_tokens", "cost_usd", "excess_usd", "reported_usd")


def assert_causes(misses, expected):
    """Causes are listed in order or by request id; `a|b` allows either."""
    if isinstance(expected, dict):
        assert sorted(column(misses, "request_id")) == sorted(expected)
        expected = [expected[row["request_id"]] for row in misses]
    for row, allowed in zip(misses, expected, strict=True):
        assert row["cause"] in allowed.split("|")


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_logs_give_their_known_answer(cli, folder):
    expected = json.loads((folder / "expected.json").read_bytes())
    rows = cli("requests", folder / "logs" / expected.get("path", ""), "--json", *expected.get("args", [])).json
    misses = sorted((row for row in rows if row["cause"]), key=lambda row: row["time"])

    found = {name: sum(filter(None, column(rows, name))) for name in SUMMED}
    found |= {"requests": len(rows), "unpriced": column(rows, "cost_usd").count(None)}
    stated = {name: expected[name] for name in found if name in expected}
    assert {name: found[name] for name in stated} == pytest.approx(stated, rel=0, abs=1e-6), expected["why"]
    assert len(set(column(rows, "request_id"))) == len(rows) > 0
    if "causes" in expected:
        assert_causes(misses, expected["causes"])
    if "evidence" in expected:
        assert expected["evidence"] in " ".join(column(misses, "evidence"))

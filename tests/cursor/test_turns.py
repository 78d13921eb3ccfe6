"""What is said of rows that are whole turns."""

from datetime import timedelta

import sessionlens
from scripts.logwriter.base import MONDAY_MORNING
from scripts.logwriter.cursor import CursorExport
from scripts.make_other_samples import write_samples
from scripts.make_samples import SAMPLES
from sessionlens.analysis.turns import costliest_turns, turn_spend, writes_by_gap
from sessionlens.reports.turns import turn_blocks


def bill_of(export, tmp_path, **options):
    return sessionlens.load(export.write(tmp_path / "usage.csv", "team"), **options).bill


def at(minutes):
    return MONDAY_MORNING + timedelta(minutes=minutes)


def test_spend_is_split_by_plan_and_the_dearest_turns_come_first(tmp_path):
    export = CursorExport().turn(at(0), cost="1.00").turn(at(1), written=500, uncached=500, read=3000, cost="2.00")
    export.turn(at(2), kind="On-Demand", cost="1.00").turn(at(3), kind="Errored, No Charge", cost="9.00")
    bill = bill_of(export, tmp_path)
    assert turn_spend(bill).select("plan", "requests", "cost_usd", "share_of_turns_cost").rows() == [
        ("included", 2, 3.0, 0.75),
        ("on demand", 1, 1.0, 0.25),
        ("not charged", 1, 0.0, 0.0),
    ]
    assert costliest_turns(bill, 1).select("time", "tokens", "hit_rate").rows() == [(at(1), 4300, 3000 / 4000)]


def test_writes_after_a_pause_are_timed_by_each_persons_own_turns(tmp_path):
    export = CursorExport()
    for burst in range(11):
        export.turn(at(20 * burst), "claude-4.5-sonnet", written=30_000, user="ann")
        export.turn(at(20 * burst + 1), "claude-4.5-sonnet", written=1000, user="ann")
        export.turn(at(20 * burst + 2), "gpt-5", written=0, user="ann")
    export.turn(at(19), "claude-4.5-sonnet", user="bo").turn(at(200), "claude-4.5-sonnet", user="bo")
    bill = bill_of(export, tmp_path)
    assert writes_by_gap(bill).rows() == [("under 5 min", 11, 1000), ("5 to 60 min", 10, 30_000)]
    assert "writes 29k more" in turn_blocks(bill)[-1].note


def test_a_few_turns_show_no_pattern_and_calls_show_nothing(tmp_path):
    bill = bill_of(CursorExport().turn(at(0)).turn(at(1)).turn(at(30)), tmp_path)
    assert [block.title for block in turn_blocks(bill)] == ["Cursor turns, by plan", "Costliest Cursor turns"]
    assert turn_blocks(sessionlens.load(SAMPLES / "healthy.jsonl").bill) == []


def test_the_sample_shows_the_pattern():
    assert "as it would if the cache had expired" in turn_blocks(sessionlens.load(SAMPLES / "cursor").bill)[-1].note


def test_the_cursor_and_copilot_samples_are_what_their_script_writes(tmp_path):
    write_samples(tmp_path)
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) == 3
    assert [name for name in written if (tmp_path / name).read_bytes() != (SAMPLES / name).read_bytes()] == []

"""The intervals claim a difference as rarely as they say, and find one that is there."""

import random

import polars as pl
import pytest

from sessionlens.analysis.compare import resampling
from sessionlens.analysis.compare.resampling import intervals

NAMES = ["cost", "misses"]


def draw(chance, count, first_id=0, factor=1.0):
    """Sessions as uneven as real ones: long ones cost more a request, and most have no miss."""
    rows = []
    for number in range(first_id, first_id + count):
        requests = round(chance.lognormvariate(3.5, 1)) + 1
        cost = requests**1.3 * chance.lognormvariate(-4, 0.4) * factor
        rows.append((str(number), cost, requests, cost * chance.random() * (chance.random() < 0.3), requests))
    columns = [f"{name}_{part}" for name in NAMES for part in ("amount", "per")]
    return pl.DataFrame(rows, {"session_id": pl.String, **dict.fromkeys(columns, pl.Float64)}, orient="row")


@pytest.mark.parametrize(("base", "other"), [(15, 15), (50, 8)])
def test_one_population_gives_a_claim_about_one_time_in_twenty(monkeypatch, base, other):
    monkeypatch.setattr(resampling, "DEALS", 200)
    chance = random.Random(1)
    trials = (intervals(draw(chance, base), draw(chance, other, base), NAMES) for _ in range(120))
    claims = sum(any(low > 0 or high < 0 for low, high in found.values()) for found in trials)
    # 6 are expected, with a standard deviation of √(120 × 0.05 × 0.95) = 2.4.
    assert 1 <= claims <= 12


def test_the_interval_of_plain_means_is_the_textbook_one():
    def side(values, first_id):
        ids = [str(first_id + number) for number in range(len(values))]
        return pl.DataFrame({"session_id": ids, "x_amount": values, "x_per": 1.0})

    chance = random.Random(2)
    base, other = ([chance.gauss(mean, 1) for _ in range(450)] for mean in (10, 11))
    low, high = intervals(side(base, 0), side(other, 450), ["x"])["x"]
    margin = 1.96 * (2 / 450) ** 0.5
    assert (low + high) / 2 == pytest.approx(sum(other) / 450 - sum(base) / 450, abs=0.01)
    assert (high - low) / 2 == pytest.approx(margin, rel=0.1)


def test_sessions_on_both_sides_are_held_against_themselves():
    base = draw(random.Random(3), 40)
    dearer = base.with_columns(pl.col("cost_amount") * 1.1)
    assert intervals(base, dearer, ["cost"])["cost"].low > 0
    strangers = dearer.with_columns(pl.col("session_id") + "b")
    assert intervals(base, strangers, ["cost"])["cost"].low < 0


def test_one_huge_session_is_no_finding():
    chance = random.Random(4)
    other = pl.concat([draw(chance, 19, 20), draw(chance, 1, 99, factor=500)])
    assert intervals(draw(chance, 20), other, ["cost"])["cost"].low < 0


def test_the_order_of_sessions_does_not_matter():
    chance = random.Random(5)
    base, other = draw(chance, 12), draw(chance, 12, 8)
    assert intervals(base, other, NAMES) == intervals(base.reverse(), other.reverse(), NAMES)

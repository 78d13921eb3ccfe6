"""Short ways to look at rows of the request table."""

import pytest

TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def column(rows, name):
    return [row[name] for row in rows]


def tokens(rows):
    """Each row's input, read, written and output tokens."""
    return [tuple(row[name] for name in TOKENS) for row in rows]


def usd(amount):
    """Dollars, or a list of them, to within a billionth."""
    return pytest.approx(amount, rel=0, abs=1e-9)

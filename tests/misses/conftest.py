import pytest


@pytest.fixture
def miss_of(requests_of):
    def only_miss(*logs):
        [miss] = [row for row in requests_of(*logs) if row["cause"]]
        return miss

    return only_miss

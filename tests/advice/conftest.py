import pytest

import sessionlens


@pytest.fixture
def load(tmp_path):
    def saved(*logs):
        for log in logs:
            log.save(tmp_path)
        return sessionlens.load(tmp_path, ledger=False)

    return saved


@pytest.fixture
def advice(load):
    """The advice for made-up logs, by id and in order."""
    return lambda *logs: {row["id"]: row for row in load(*logs).advice().iter_rows(named=True)}

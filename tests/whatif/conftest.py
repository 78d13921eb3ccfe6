import pytest

import sessionlens


@pytest.fixture
def replay(tmp_path):
    """Save a made-up log and return the one row of its replay."""

    def row(log, **options):
        return sessionlens.load(log.save(tmp_path), ledger=False).whatif(**options).row(0, named=True)

    return row

import pytest

import sessionlens


@pytest.fixture
def load(tmp_path):
    """Save made-up logs and load them."""

    def save_and_load(*logs, **options):
        for log in logs:
            log.save(tmp_path / "logs")
        return sessionlens.load(tmp_path / "logs", **options)

    return save_and_load

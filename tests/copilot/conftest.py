import shutil
from pathlib import Path

import pytest

RECORDING = Path(__file__).parent.parent / "data" / "copilot-cli"


@pytest.fixture
def recorded(tmp_path):
    """Copy some of `session-store.db`, `session-state` and `otel` from the recording into a folder, and return it."""

    def copy(*names, to=None):
        folder = to or tmp_path / "+".join(names)
        left_out = [path.name for path in RECORDING.iterdir() if path.name not in names]
        return shutil.copytree(RECORDING, folder, ignore=lambda *_: left_out)

    return copy

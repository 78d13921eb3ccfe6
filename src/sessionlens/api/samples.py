"""The made-up sample logs."""

from pathlib import Path


def samples() -> Path:
    """The folder of made-up logs that comes with the package, to try `load()` on."""
    package = Path(__file__).parent.parent
    installed = package / "sample_sessions"
    return installed if installed.is_dir() else package.parent.parent / "sample_sessions"

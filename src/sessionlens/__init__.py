"""A profiler for a coding agent's bill.

import sessionlens
logs = sessionlens.load("sample_sessions")
logs.usage(by="model")
"""

from importlib import import_module

from sessionlens.errors import NoLogsError, SessionlensError, UsageError

TYPE_CHECKING = False  # typing is not imported for this alone: the status line starts here too
if TYPE_CHECKING:
    from sessionlens.api.loading import load
    from sessionlens.api.logs import Logs
    from sessionlens.api.report import Report
    from sessionlens.api.reviewing import review
    from sessionlens.api.samples import samples

__all__ = ["Logs", "NoLogsError", "Report", "SessionlensError", "UsageError", "load", "review", "samples"]

_HOMES = {
    "load": "api.loading",
    "Logs": "api.logs",
    "Report": "api.report",
    "review": "api.reviewing",
    "samples": "api.samples",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

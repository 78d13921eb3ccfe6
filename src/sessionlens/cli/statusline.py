"""The status line's entry point. It imports little, and exits with 0 whatever it is given."""

from __future__ import annotations

import re
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from sessionlens import places
from sessionlens.errors import UsageError
from sessionlens.pricing.rates import PriceList
from sessionlens.statusline.client import TITLE
from sessionlens.statusline.line import status_line
from sessionlens.statusline.payload import parse
from sessionlens.statusline.readings import record

if TYPE_CHECKING:
    from sessionlens.settings import Settings

_HINT = f"{TITLE} runs this command. To set that up, run: sessionlens statusline --install"
_SETTINGS_USED = rb"prices|aliases|multipliers|ledger"


def print_status() -> int:
    """Read the client's JSON on stdin and print one line."""
    if sys.stdin is None or sys.stdin.isatty():
        _print(_HINT)
        return 0
    status, now = parse(sys.stdin.buffer.read()), time.time()
    try:
        settings = _settings()
        prices = PriceList(settings)
    except UsageError:
        # Neither the user's prices nor their choice about history is known.
        _print(f"{status_line(status, None, now)} · settings unreadable")
        return 0
    _print(status_line(status, prices, now))
    if settings is None or settings.ledger:
        with suppress(OSError):
            record(status, places.readings_file(), now)
    return 0


def _settings() -> Settings | None:
    """None where the defaults will do. Checking the settings adds half to the time."""
    try:
        if not re.search(_SETTINGS_USED, places.settings_file().read_bytes()):
            return None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UsageError(str(error)) from error
    from sessionlens.settings import read_settings

    return read_settings()


def _print(line: str) -> None:
    # The client reads UTF-8 whatever the locale, and stops listening when a newer refresh starts.
    with suppress(OSError):
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()

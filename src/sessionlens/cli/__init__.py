"""The command line: parse options, call the api, print."""

import gc
import os
import sys

from sessionlens.cli.interrupts import CtrlC, end_threads_quietly

_INTERRUPTED = 130
_STATUS_LINE = ["statusline"]


def main(argv: list[str] | None = None) -> int:
    """Run a command and return its exit code."""
    arguments = sys.argv[1:] if argv is None else argv
    if arguments == _STATUS_LINE:
        # It runs on every refresh of the client's screen, so it starts before typer is imported.
        from sessionlens.cli.statusline import print_status

        return print_status()
    from sessionlens.cli.app import run

    return run(arguments)


def main_and_exit() -> None:
    """The `sessionlens` program. A short run need not look for cycles, nor free its tables one by one at the end."""
    gc.disable()
    # polars' streaming engine adds up in another order on each run, and costs more than it saves on tables this small.
    os.environ.setdefault("POLARS_ENGINE_AFFINITY", "in-memory")
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1")  # what one of polars' threads frees, the others reuse
    ctrl_c = CtrlC()
    try:
        if sys.argv[1:] != _STATUS_LINE:  # which has no threads, nor time to import them
            end_threads_quietly()
        code = main()
        for stream in (sys.stdout, sys.stderr):
            try:  # noqa: SIM105 - the status line has no time to import contextlib
                stream.flush()
            except OSError:
                pass  # a closed pipe
        os._exit(_INTERRUPTED if ctrl_c.was_pressed else code)
    except BaseException as error:
        if ctrl_c.was_pressed or isinstance(error, KeyboardInterrupt):
            os._exit(_INTERRUPTED)
        raise

"""Makes Ctrl-C stick. Python drops an exception that lands in a callback, and a library may catch it or wrap it."""

import _thread
import signal
import sys
import time

_REPEAT_SECONDS = 0.005


class CtrlC:
    """Once pressed, it is raised again and again until the process ends."""

    def __init__(self) -> None:
        self.was_pressed = False
        self._main_thread = _thread.get_ident()
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
            signal.signal(signal.SIGINT, self._handle)

    def _handle(self, *_: object) -> None:
        if not self.was_pressed:
            self.was_pressed = True
            # Nothing that it breaks is worth a traceback. A built-in, unlike a lambda, cannot itself be interrupted.
            sys.unraisablehook = id
            _thread.start_new_thread(self._repeat, ())
        # While an exception is on its way out, workers are being ended and files removed, which must finish.
        if sys.exception() is None:
            raise KeyboardInterrupt

    def _repeat(self) -> None:
        while True:
            time.sleep(_REPEAT_SECONDS)
            if sys.platform == "win32":
                _thread.interrupt_main()
            else:
                signal.pthread_kill(self._main_thread, signal.SIGINT)  # which also ends a wait


def end_threads_quietly() -> None:
    """polars raises `KeyboardInterrupt` in whichever thread runs a query, even before the main one hears of it."""
    import threading

    report = threading.excepthook
    threading.excepthook = lambda failure: None if failure.exc_type is KeyboardInterrupt else report(failure)

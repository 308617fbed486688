"""Ending a search early, at a time limit or on Ctrl-C, with a model all the same."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SEARCH_SHARE = 0.6


class Deadline:
    def __init__(self, seconds: float | None = None) -> None:
        self._started = time.monotonic()
        self._seconds = math.inf if seconds is None else seconds
        self.interrupted = False
        self.cut_short = False

    def _past(self, share: float) -> bool:
        past = self.interrupted or time.monotonic() - self._started > share * self._seconds
        self.cut_short |= past
        return past

    def search_is_over(self) -> bool:
        """The search leaves some of the time to choosing and tidying what it found."""
        return self._past(_SEARCH_SHARE)

    def is_over(self) -> bool:
        return self._past(1.0)

    @contextmanager
    def ended_by_ctrl_c(self) -> Iterator[None]:
        """The first Ctrl-C ends the time; a second one interrupts as usual."""
        is_main = threading.current_thread() is threading.main_thread()
        if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return

        def end(*_: Any) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        signal.signal(signal.SIGINT, end)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

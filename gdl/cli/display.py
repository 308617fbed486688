"""Progress on standard error: bars on a terminal, and a line now and then in a log."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from gdl.cli.messages import harmless, say
from gdl.runtime import progress

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 10.0


class LogDisplay(progress.Display):
    """Says nothing about short work, and ever less often about long work."""

    def announce(self, message: str) -> None:
        say(message)

    @contextmanager
    def track(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        started, done, due = monotonic(), 0.0, _SECONDS_BETWEEN_LINES
        lock = threading.Lock()

        def advance(units: float) -> None:
            nonlocal done, due
            with lock:
                done += units
                if (elapsed := monotonic() - started) >= due:
                    due = elapsed + max(_SECONDS_BETWEEN_LINES, elapsed / 4)
                    amount = f"{min(done / total, 1):.0%}" if total else f"{done:,.0f} done"
                    say(f"{description}: {amount} after {elapsed:.0f} s")

        yield advance


class TerminalDisplay(progress.Display):
    """Bars that vanish when their work is done."""

    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._lock = threading.Lock()

    def announce(self, message: str) -> None:
        say(message)

    @contextmanager
    def track(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        with self._lock:
            if self._bars is None:
                self._bars = _start_bars()
            bars = self._bars
            task = bars.add_task(harmless(description), total=total)
        try:
            yield lambda units: bars.advance(task, units)
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


def _start_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        # Rich would send redirected results to standard error, which is right only where both are the screen.
        redirect_stdout=sys.stdout.isatty(),
    )
    bars.start()
    return bars


@contextmanager
def showing_progress() -> Iterator[None]:
    progress.install(TerminalDisplay() if sys.stderr.isatty() else LogDisplay())
    try:
        yield
    finally:
        progress.install(progress.Display())

"""How long work says where it stands. Nothing is shown until the command line installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]


class Display:
    """The silent display; subclasses show what they are told."""

    @contextmanager
    def track(self, description: str, total: float | None) -> Iterator[Advance]:
        yield lambda _: None

    def announce(self, message: str) -> None:
        pass


_display = Display()


def install(display: Display) -> None:
    global _display
    _display = display


def track(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A piece of work of `total` units; call what it yields with the units just done."""
    return _display.track(description, total)


def announce(message: str) -> None:
    _display.announce(message)

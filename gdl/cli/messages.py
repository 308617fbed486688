"""Words for the person at the terminal. They go to standard error, and leave standard output to results."""

import sys

from gdl.errors import GDLError
from gdl.language.printer import printable


def harmless(text: str) -> str:
    """Lines of text that cannot steer a terminal, whatever of the user's data they quote."""
    return "\n".join(map(printable, text.split("\n")))


def say(message: str) -> None:
    sys.stderr.write(f"{harmless(message)}\n")
    sys.stderr.flush()


def say_error(error: GDLError) -> None:
    say(str(error) if error.diagnostics else f"error: {error}")

"""The faults that a user can mend, as data."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Source:
    """A text and the name it is reported under."""

    name: str
    text: str


@dataclass(frozen=True, slots=True)
class Span:
    """The characters `start` to `end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)


@dataclass(frozen=True, slots=True)
class Diagnostic:
    message: str
    hint: str
    span: Span | None = None
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        headline = f"{self.severity}: {self.message}"
        if self.span is None:
            return f"{headline}\n  hint: {self.hint}"
        span, column = self.span, self.span.column
        line = span.source.text[span.start - column + 1 :].partition("\n")[0].rstrip("\r")
        skipped = max(0, column - 100)  # a whole program may stand on one line
        shown = line[skipped : skipped + 160].replace("\t", " ")
        indent = column - 1 - skipped
        carets = "^" * max(1, min(span.end - span.start, len(shown) - indent))
        return (
            f"{span.source.name}:{span.line}:{column}: {headline}\n"
            f"  {shown}\n  {' ' * indent}{carets}\n  hint: {self.hint}"
        )


class GDLError(ValueError):
    """A fault in the user's program, data or options. Faults in GDL text carry their diagnostics."""

    def __init__(self, problem: str | tuple[Diagnostic, ...]) -> None:
        super().__init__(problem)
        self.diagnostics = () if isinstance(problem, str) else problem

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics)) or super().__str__()


class DataError(GDLError):
    """The data cannot be read, or cannot serve for what was asked."""


class MatchLimitError(GDLError):
    """A search reached its work limit, so whether some item matches is unknown."""


class GDLWarning(UserWarning):
    """Something about the input that the user should know, such as a row that was passed over."""

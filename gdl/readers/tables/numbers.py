"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from gdl.graphs.arrays import Array

# A leading zero makes a code, such as 007, and no number.
_WHOLE = re.compile(r"[+-]?(?:0|[1-9][0-9]*)")
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"
_PLAIN = re.compile(rf"[+-]?(?:(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}|(?ai:infinity|inf))")
_DECORATED = re.compile(
    r"(?P<open>\()?(?P<sign>[+-]?) ?(?P<before>[$€£¥₹]?) ?(?P<late_sign>-?)"
    rf"(?P<digits>[0-9.,][0-9.,' ]*?{_EXPONENT}|inf)"
    r" ?(?P<after>[$€£¥₹%]?)(?P<last_sign>-?)(?(open)\))"
)
_MARKS = {"point": (".", ","), "comma": (",", ".")}
_SHAPES = {
    name: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{2,3}})*[{group}' ][0-9]{{3}})"
        rf"(?:[{mark}][0-9]*)?{_EXPONENT}|inf"
    )
    for name, (mark, group) in _MARKS.items()
}
_LOOKALIKES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")

EITHER_MARK = "either"
"""For files with semicolons, where 1.234 is as likely to hold thousands as 1,234 is anywhere."""


class AmbiguousError(Exception):
    """A text has two readings, and nothing in its column tells which is meant."""

    def __init__(self, text: str, problem: str) -> None:
        self.text, self.problem = text, problem


def all_fit(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    """As `fullmatch` on each text, in one call."""
    if not texts or not pattern.fullmatch(texts[0]):
        return not texts
    lines = "\n".join(texts) + "\n"
    return lines.count("\n") == len(texts) and bool(re.fullmatch(f"(?:(?>{pattern.pattern})\n)*+", lines))


def _decorated(text: str) -> re.Match[str] | None:
    return _DECORATED.fullmatch(unicodedata.normalize("NFKC", text).translate(_LOOKALIKES))


def _marks_fitting(digits: str) -> list[str]:
    return [name for name, shape in _SHAPES.items() if shape.fullmatch(digits) and digits.strip(".,")]


def is_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text) or ((parts := _decorated(text)) and _marks_fitting(parts["digits"])))


def decimal_mark_shown(texts: Sequence[str]) -> str | None:
    """`point` or `comma`, if some of these texts can be read only with it, and none only with the other."""
    fitting = [_marks_fitting(parts["digits"]) for parts in map(_decorated, texts) if parts]
    shown = {marks[0] for marks in fitting if len(marks) == 1}
    return shown.pop() if len(shown) == 1 else None


def parse_numbers(texts: Sequence[str], decimal: str | None, *, padded: bool = False) -> Array | None:
    """The numbers, or None unless all are. `decimal` settles 1,234 and 1.234; `padded` admits 007."""
    if all_fit(_WHOLE, texts):
        try:
            return np.array(texts, np.int64)
        except (OverflowError, ValueError):  # as floats they would lose digits, so they stay text
            return None
    if decimal in (None, "point") and all_fit(_PLAIN, texts):
        return np.array(texts, np.float64)
    if not all(map(is_number, texts)):
        return None
    parts = [match for match in map(_decorated, texts) if match]
    if len(parts) < len(texts):
        return None
    digits = [match["digits"] for match in parts]
    if not padded and any(re.match("0[0-9]", text) for text in digits):
        return None
    if len({match["before"] + match["after"] for match in parts} - {""}) > 1:
        return None
    mark, group = _MARKS[_decimal_mark(texts, digits, decimal)]
    plain = str.maketrans(mark, ".", f"{group}' ")
    signs = [bool(match["open"] or "-" in match.group("sign", "late_sign", "last_sign")) for match in parts]
    cleaned = [
        "-" * negative + re.sub("^0+(?=[0-9])", "", text.translate(plain))
        for negative, text in zip(signs, digits, strict=True)
    ]
    return parse_numbers(cleaned, "point")


def _decimal_mark(texts: Sequence[str], digits: Sequence[str], decimal: str | None) -> str:
    possible = set(_MARKS)
    for text, number in zip(texts, digits, strict=True):
        possible.intersection_update(_marks_fitting(number))
        if not possible:
            raise AmbiguousError(text, "has another decimal mark than the numbers above it; write them alike")
    if len(possible) == 1:
        return possible.pop()
    if decimal in _MARKS:
        return decimal
    if unclear := next((text for text in texts if "," in text or (decimal and "." in text)), None):
        raise AmbiguousError(
            unclear, "may hold decimals or thousands; say which with --decimal comma or point"
        )
    return "point"

"""A column's cells as text, and the typed column that they make. Each distinct text is looked at once."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count, filterfalse, zip_longest
from typing import Any, NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.graphs.columns import Column
from gdl.language.schema import ColumnKind
from gdl.readers.tables.dates import is_date, parse_dates
from gdl.readers.tables.numbers import AmbiguousError, all_fit, is_number, parse_numbers

# Among numbers, dates or booleans these mean that a value is missing. Among words, NA may be Namibia.
_MISSING_WORDS = ("NA", "N/A", "n.a.", "NaN", "NaT", "None", "null", "nil", "ND", "n.d.", "<NA>", "\\N")
_MISSING_SIGNS = ("", "-", "--", "?", ".", "\N{EN DASH}", "\N{EM DASH}")
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
_MISSING_MARKS = frozenset(
    spelling
    for word in (*_MISSING_WORDS, *_MISSING_SIGNS, *_SPREADSHEET_ERRORS)
    for spelling in (word, word.lower(), word.upper(), word.title())
)
_TRUTH = {"true": True, "false": False}
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_INTEGER_WITH_POINT = re.compile(r"(?:0|-?[1-9][0-9]{0,17})(?:\.0)?")


class Dates(Column):
    """Seconds since 1970 that were written as dates."""

    @staticmethod
    def written(seconds: float) -> str:
        if not abs(seconds) < 2**40:
            return str(seconds)
        return str(np.datetime64(round(seconds), "s")).replace("T", " ").removesuffix(" 00:00:00")


@dataclass(frozen=True, eq=False)
class Unclear(Column):
    """Text that seems meant as numbers or dates. The doubt matters only if the column is used."""

    doubt: str = ""


class Cells(NamedTuple):
    """Distinct texts, and for each row which it holds. An empty text is a missing value."""

    texts: list[str]
    codes: Ints

    @classmethod
    def of(cls, values: Iterable[Any]) -> "Cells":
        collector = Collector()
        collector.add(list(map(cell_text, values)))
        return collector.cells()

    def rows(self) -> list[str]:
        return list(map(self.texts.__getitem__, self.codes.tolist()))

    def first_row(self, text: str) -> int:
        return int(np.argmax(self.codes == self.texts.index(text)))

    def rewritten(self, texts: list[str]) -> "Cells":
        """With other texts in place of these, which may make some of them equal."""
        if texts == self.texts:
            return self
        distinct, codes = distinct_texts(texts)
        return Cells(distinct, codes[self.codes])

    def take(self, rows: Ints) -> "Cells":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Cells([self.texts[code] for code in used.tolist()], codes)

    def as_ids(self) -> "Cells":
        """pandas writes the id 7 as 7.0 once a column has a gap."""
        if "." in "".join(self.texts) and all(map(_INTEGER_WITH_POINT.fullmatch, filter(None, self.texts))):
            return self.rewritten([text.removesuffix(".0") for text in self.texts])
        return self


class Collector:
    """Gathers a column batch by batch, keeping each distinct text once."""

    def __init__(self) -> None:
        self._codes: defaultdict[str, int] = defaultdict(count().__next__)
        self._batches: list[Ints] = [np.empty(0, np.int32)]

    def add(self, texts: Sequence[str]) -> None:
        self._batches.append(np.fromiter(map(self._codes.__getitem__, texts), np.int32, len(texts)))

    def raw(self) -> Cells:
        return Cells(list(self._codes), np.concatenate(self._batches))

    def cells(self) -> Cells:
        return tidied(self.raw())


def distinct_texts(texts: Sequence[str]) -> Cells:
    collector = Collector()
    collector.add(texts)
    return collector.raw()


def tidied(cells: Cells) -> Cells:
    texts = list(map(str.strip, cells.texts))
    return cells.rewritten(texts if all(map(str.isascii, texts)) else list(map(tidy, texts)))


def tidy(text: str) -> str:
    """Without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").strip().strip("\ufeff\u200b"))


def cell_text(value: Any) -> str:
    """A value from a spreadsheet, a data frame or a graph's attributes, as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float | np.floating | date) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)


def object_fields(name: str, values: Sequence[Any]) -> dict[str, Cells]:
    """Python objects as columns. Vectors, such as `pos`, give `pos_0`, `pos_1`, ...; mappings give none."""
    if not set(map(type, values)) <= {str, int, float, type(None)}:
        values = [
            value.tolist() if hasattr(value, "__array__") and not isinstance(value, np.generic) else value
            for value in values
        ]
        if all(value is None or isinstance(value, list | tuple) for value in values):
            entries = zip_longest(*(value or () for value in values))
            return {f"{name}_{position}": Cells.of(column) for position, column in enumerate(entries)}
        if any(isinstance(value, Mapping) for value in values):
            return {}
    return {name: Cells.of(values)}


def id_array(texts: Sequence[str]) -> Array:
    """Integers if all are written as such, else the texts."""
    return np.array(texts, np.int64 if all_fit(_PLAIN_INTEGER, texts) else object)


class Conventions(NamedTuple):
    """How to read what could be read in two ways."""

    decimal: str | None = None
    dates: str | None = None


def typed_column(
    name: str, cells: Cells, kind: ColumnKind | None, conventions: Conventions, place: Callable[[int], str]
) -> Column:
    """Numbers, dates, booleans or text, whichever all cells are. `kind` is what a model expects."""
    if kind == "text":
        return _text_column(Column, name, cells)
    filled = list(filterfalse(_MISSING_MARKS.__contains__, cells.texts))
    if not filled and kind is None and any(cells.texts):
        return _text_column(Column, name, cells)
    try:
        if (numbers := parse_numbers(filled, conventions.decimal, padded=kind is not None)) is not None:
            flags = kind == "boolean" and np.isin(numbers, (0, 1)).all()
            return _value_column(Column, name, cells, numbers.astype(bool) if flags else numbers)
        if all(text.lower() in _TRUTH for text in filled):
            return _value_column(Column, name, cells, np.array([_TRUTH[text.lower()] for text in filled]))
        if (moments := parse_dates(filled, conventions.dates)) is not None:
            return _value_column(Dates, name, cells, moments)
        _check_strays(filled, kind)
    except AmbiguousError as error:
        doubt = f"{place(cells.first_row(error.text))}: {error.text!r} in the column {name!r} {error.problem}"
        return _text_column(Unclear, name, cells, doubt=doubt)
    return _text_column(Column, name, cells)


def _check_strays(filled: list[str], kind: ColumnKind | None) -> None:
    """One `12 kg` must not quietly turn a column of numbers into categories."""
    sample = filled[:: len(filled) // 200 + 1]
    for what, fits in (("number", is_number), ("date", is_date)):
        fitting = sum(map(fits, sample))
        if fitting >= 5 and fitting >= 0.8 * len(sample):
            if stray := next((text for text in filled if not fits(text)), None):
                raise AmbiguousError(stray, f"is no {what}, unlike most of the column; mend it or empty it")
            if what == "date":
                stray = next((text for text in filled if parse_dates([text], "day-first") is None), filled[0])
                raise AmbiguousError(stray, "is no day of the calendar; mend it or empty it")
    if kind is not None:
        stray = next(
            (text for text in filled if not is_number(text) and text.lower() not in _TRUTH), filled[0]
        )
        raise AmbiguousError(stray, f"is no {kind}, which the model expects there")


def _value_column(make: type[Column], name: str, cells: Cells, values: Array) -> Column:
    missing = None
    if len(values) < len(cells.texts):
        absent = np.array([text in _MISSING_MARKS for text in cells.texts])
        spread = np.zeros(len(absent), values.dtype)
        spread[~absent] = values
        values, missing = spread, absent[cells.codes]
    return make(
        name, "boolean" if values.dtype == bool else "number", values[cells.codes], len(cells.codes), missing
    )


def _text_column(make: type[Column], name: str, cells: Cells, **more: Any) -> Column:
    order = sorted(range(len(cells.texts)), key=cells.texts.__getitem__)
    has_gaps = bool(order) and not cells.texts[order[0]]
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order)) - has_gaps
    values = ranks[cells.codes]
    categories = tuple(map(cells.texts.__getitem__, order[has_gaps:]))
    return make(
        name, "text", values.clip(0), len(values), values < 0 if has_gaps else None, categories, **more
    )

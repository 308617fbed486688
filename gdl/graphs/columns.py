"""A feature column, and what it means for a value to satisfy a condition."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gdl.graphs.arrays import Array, Bools, Ints
from gdl.language.schema import ColumnKind
from gdl.language.syntax import Condition, Interval, Number, OneOf, Value


def spelling(value: Value) -> str:
    """The text that a value equals on a text column."""
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True, eq=False)
class Column:
    """One value for each node or edge.

    `values` holds integers, floats (NaN is missing) or booleans; for text, positions into `categories`. Codes
    have `categories` too where their names are known. A sparse column stores only its `rows`, in ascending
    order; every other row holds 0.
    """

    name: str | None
    """None where the input knows its columns only by position."""
    kind: ColumnKind
    values: Array
    size: int
    missing: Bools | None = None
    categories: tuple[str, ...] = ()
    rows: Ints | None = None
    left_out: str | None = None
    """Why this is no feature, if it is none. It keeps its position all the same."""

    @classmethod
    def of(cls, name: str | None, values: Array | Iterable[Value | None]) -> "Column":
        """A dense column from a numeric array, or from Python values with None or NaN for missing ones."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            return cls(name, "boolean" if values.dtype == bool else "number", values, len(values))
        cells: list[Any] = [cell.item() if isinstance(cell, np.generic) else cell for cell in values]
        absent = np.array([cell is None or cell != cell for cell in cells], bool)
        present = [cell for cell, gone in zip(cells, absent, strict=True) if not gone]
        categories: tuple[str, ...] = ()
        if any(isinstance(cell, str) for cell in present):
            categories = tuple(sorted(set(map(spelling, present))))
            codes = {category: code for code, category in enumerate(categories)}
            present = [codes[spelling(cell)] for cell in present]
        typed = np.array(present)
        stored = np.zeros(len(cells), typed.dtype)
        stored[~absent] = typed
        kind: ColumnKind = "text" if categories else "boolean" if typed.dtype == bool else "number"
        return cls(name, kind, stored, len(cells), absent if absent.any() else None, categories)

    def dense(self) -> Array:
        if self.rows is None:
            return self.values
        values = np.zeros(self.size, self.values.dtype)
        values[self.rows] = self.values
        return values

    def present(self) -> Bools:
        present = np.ones(self.size, bool) if self.missing is None else ~self.missing
        return present & ~np.isnan(self.dense()) if self.values.dtype.kind == "f" else present

    def value(self, row: int) -> Value | None:
        """The value as the user sees it, or None. A code is its integer."""
        if self.missing is not None and self.missing[row]:
            return None
        if self.rows is None:
            return self.decode(self.values[row])
        slot = np.searchsorted(self.rows, row)
        stored = slot < len(self.rows) and self.rows[slot] == row
        return self.decode(self.values[slot] if stored else self.values.dtype.type(0))

    def decode(self, stored: Any) -> Value | None:
        if self.kind == "text":
            return self.categories[int(stored)]
        if isinstance(stored, np.floating):
            return None if np.isnan(stored) else float(str(stored))
        plain: Value = stored.item() if isinstance(stored, np.generic) else stored
        return plain

    def take(self, rows: Ints) -> "Column":
        missing = None if self.missing is None else self.missing[rows]
        values = self.dense()[rows]
        kept = None if self.rows is None else np.flatnonzero(values).astype(np.int32)
        stored = values if kept is None else values[kept]
        return replace(self, values=stored, size=len(rows), missing=missing, rows=kept)

    def takes(self, value: Value) -> bool:
        return bool(self.satisfies(OneOf((value,))).any())

    def satisfies(self, condition: Condition) -> Bools:
        if isinstance(condition, Interval) and condition.unbounded:
            return np.ones(self.size, bool)
        holds = self.holds_for(self.values, condition)
        if self.rows is not None:
            stored = holds
            holds = np.full(self.size, self.holds_for(np.zeros(1, self.values.dtype), condition)[0])
            holds[self.rows] = stored
        return holds if self.missing is None else holds & ~self.missing

    def holds_for(self, stored: Array, condition: Condition) -> Bools:
        """Which of some stored values, none of them marked missing, satisfy a condition."""
        holds = np.zeros(len(stored), bool)
        if isinstance(condition, Interval):
            return holds if self.kind == "text" else _between(stored, condition.low, condition.high)
        for value in condition.values:
            if self.kind == "text" or isinstance(value, str):
                if spelling(value) in self.categories:
                    holds |= stored == self.categories.index(spelling(value))
            else:
                holds |= _between(stored, value, value)
        return holds


def _between(values: Array, low: Number | None, high: Number | None) -> Bools:
    if values.dtype == bool:
        values = values.view(np.uint8)
    above: Bools = values >= _nearest_inside(values, -math.inf if low is None else low, 1)
    return above if high is None else above & (values <= _nearest_inside(values, high, -1))


def _nearest_inside(values: Array, bound: Number, inward: int) -> Any:
    """The bound in the column's own type, so that comparing neither rounds integers nor widens floats."""
    if values.dtype.kind != "f":
        if isinstance(bound, float) and math.isfinite(bound):
            return math.ceil(bound) if inward > 0 else math.floor(bound)
        return bound
    narrow = values.dtype.type
    with np.errstate(over="ignore"):
        nearest = narrow(
            bound if abs(bound) <= np.finfo(float).max.item() else math.inf * (1 if bound > 0 else -1)
        )
        seen = float(str(nearest))
        outside = seen < bound if inward > 0 else seen > bound
        return np.nextafter(nearest, narrow(inward * math.inf)) if outside else nearest


def sparse_columns(matrix: Any) -> tuple[Column, ...]:
    """Nameless columns from a SciPy sparse matrix with a row for each node or edge."""
    matrix = matrix.tocsc(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    rows = matrix.indices.astype(np.int32)
    return tuple(
        Column(None, "number", matrix.data[start:end], matrix.shape[0], rows=rows[start:end])
        for start, end in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True)
    )


def find_column(columns: Sequence[Column], key: str | int) -> Column | None:
    if isinstance(key, int):
        return columns[key] if 0 <= key < len(columns) else None
    return next((column for column in columns if column.name == key), None)

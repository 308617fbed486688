"""Feature columns as a matrix of numbers: categories one-hot, numbers scaled, missing values marked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gdl.errors import DataError
from gdl.graphs.arrays import Array, Floats, Ints
from gdl.graphs.columns import Column, find_column
from gdl.graphs.structure import Graphs
from gdl.language.syntax import Builtin

_MOST_LEVELS = 12
"""A number that takes no more values than this is a category as well."""
_HIGHEST_DEGREE_LEVEL = 8

Entries = tuple[Ints, Ints, Array]
"""Rows, columns and values."""


@dataclass(frozen=True)
class _Magnitude:
    """A column that is mostly 0, or only 0 and 1, keeps its zeros."""

    largest: float
    width = 1

    def entries(self, column: Column) -> Entries:
        stored = np.isfinite(column.values) & (column.values != 0)
        rows = np.flatnonzero(stored) if column.rows is None else column.rows[stored]
        return rows, np.zeros(len(rows), np.int32), column.values[stored] / self.largest


@dataclass(frozen=True)
class _Scaled:
    """Centred, and with long tails drawn in."""

    centre: float
    spread: float
    low: float
    high: float
    width = 1

    def entries(self, column: Column) -> Entries:
        rows = np.flatnonzero(column.present())
        values = column.dense()[rows].astype(float)
        values = np.nan_to_num(values, posinf=self.high, neginf=self.low)
        return rows, np.zeros(len(rows), np.int32), np.arcsinh((values - self.centre) / self.spread)


@dataclass(frozen=True)
class _OneHot:
    levels: tuple[Any, ...]

    @property
    def width(self) -> int:
        return len(self.levels)

    def entries(self, column: Column) -> Entries:
        rows = np.flatnonzero(column.present())
        stored = column.dense()[rows]
        distinct = np.unique(stored)
        slot_of = {level: slot for slot, level in enumerate(self.levels)}
        slots = np.array([slot_of.get(column.decode(value), -1) for value in distinct], np.int32)
        slots = slots[np.searchsorted(distinct, stored)]
        return rows[slots >= 0], slots[slots >= 0], np.ones(np.count_nonzero(slots >= 0), np.float32)


@dataclass(frozen=True)
class _Missing:
    width = 1

    def entries(self, column: Column) -> Entries:
        rows = np.flatnonzero(~column.present())
        return rows, np.zeros(len(rows), np.int32), np.ones(len(rows), np.float32)


_Code = _Magnitude | _Scaled | _OneHot | _Missing


def _codes_for(column: Column, most_categories: int) -> list[_Code]:
    is_category = column.kind in ("text", "code")
    if column.rows is not None and not is_category and column.missing is None:
        return [_Magnitude(float(np.abs(column.values[np.isfinite(column.values)]).max(initial=0)) or 1.0)]
    present = column.present()
    codes: list[_Code] = [] if present.all() else [_Missing()]
    values = column.dense()[present]
    distinct, counts = np.unique(values, return_counts=True)
    if not is_category and not codes and np.isin(distinct, (0, 1)).all():
        return [_Magnitude(1.0)]
    if is_category or len(distinct) <= _MOST_LEVELS:
        common = np.sort(np.argsort(-counts, kind="stable")[:most_categories])
        codes.append(_OneHot(tuple(map(column.decode, distinct[common]))))
    finite = values[np.isfinite(values)].astype(float)
    if not is_category and len(distinct) > 2 and len(finite):
        low, lower, centre, upper, high = np.quantile(finite, (0, 0.16, 0.5, 0.84, 1))
        codes.append(_Scaled(centre, (upper - lower) / 2 or (high - low) / 2 or 1.0, low, high))
    return codes


@dataclass(frozen=True)
class Encoding:
    """How some columns become numbers. It applies to any data that has those columns."""

    codes: tuple[tuple[str | int, _Code], ...]

    @classmethod
    def fit(cls, columns: Sequence[Column], most_categories: int = 256) -> "Encoding":
        return cls(
            tuple(
                (column.name or position, code)
                for position, column in enumerate(columns)
                if column.left_out is None
                for code in _codes_for(column, most_categories)
            )
        )

    @cached_property
    def width(self) -> int:
        return sum(code.width for _, code in self.codes)

    def apply(self, columns: Sequence[Column], size: int) -> Any:
        """A SciPy CSR matrix of float32."""
        named = {column.name: column for column in columns}
        rows, slots = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
        values: list[Floats] = [np.empty(0, np.float32)]
        start = 0
        for key, code in self.codes:
            column = named.get(key) if isinstance(key, str) else find_column(columns, key)
            if column is None:
                raise DataError(f"the GNN was trained with the column {key!r}, which this data lacks")
            if column.kind == "text" and isinstance(code, _Magnitude | _Scaled):
                raise DataError(
                    f"the GNN was trained with numbers in the column {key!r}, which here holds text"
                )
            code_rows, code_slots, code_values = code.entries(column)
            rows.append(code_rows.astype(np.int32))
            slots.append(code_slots + np.int32(start))
            values.append(code_values.astype(np.float32))
            start += code.width
        places = np.concatenate(rows), np.concatenate(slots)
        return sparse.csr_array((np.concatenate(values), places), shape=(size, start))


def node_columns(graphs: Graphs, degrees: bool) -> tuple[Column, ...]:
    """The data's columns, then the built-in degrees if asked. Nodes without any feature get a constant."""
    columns = list(graphs.node_columns)
    if degrees:
        for builtin in (Builtin.DEGREE, Builtin.IN_DEGREE, Builtin.OUT_DEGREE)[: 3 if graphs.directed else 1]:
            degree = graphs.degree(builtin)
            levels = np.minimum(degree.values, _HIGHEST_DEGREE_LEVEL)
            columns += [degree, replace(degree, name=f"{degree.name} level", kind="code", values=levels)]
    elif all(column.left_out for column in columns):
        columns.append(Column.of("$constant", np.ones(graphs.node_count, bool)))
    return tuple(columns)

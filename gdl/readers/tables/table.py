"""A table with named columns, whatever it was read from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Ints
from gdl.graphs.columns import Column
from gdl.language.schema import ItemKind
from gdl.readers.options import ReadOptions, find_name, no_such_column
from gdl.readers.tables.cells import Cells, Conventions, cell_text, typed_column

Field = Cells | Column
"""Text that has yet to be typed, or values that came with a type."""


@dataclass(frozen=True)
class Table:
    place: str
    fields: Mapping[str, Field]
    lines: Ints
    """Each row's line in its file; where there are no lines, its number from 1."""
    first_row: int = 0
    """How many rows came before these, where the table is one chunk of a file."""
    faults: Mapping[int, str] = field(default_factory=dict)
    """Rows whose cells do not fit the columns, and why."""
    decimal: str | None = None
    """The decimal mark that the file's first rows show."""

    def __len__(self) -> int:
        return len(self.lines)

    def at(self, row: int) -> str:
        return f"{self.place}:{self.lines[row]}"

    def find(self, *wanted: str) -> str | None:
        return find_name(self.fields, *wanted)

    def require(self, wanted: str, purpose: str) -> str:
        if (name := self.find(wanted)) is None:
            raise no_such_column(self.place, wanted, self.fields, purpose)
        return name

    def require_rows(self) -> None:
        if not len(self):
            raise DataError(f"{self.place} is empty: it has no rows below its header")

    def require_sound_rows(self) -> None:
        for row, fault in self.faults.items():
            raise DataError(f"{self.at(row)}: {fault}")

    def cells(self, name: str) -> Cells:
        column = self.fields[name]
        if isinstance(column, Cells):
            return column
        present = column.present()
        codes = np.zeros(column.size, np.int32)
        values, codes[present] = np.unique(column.values[present], return_inverse=True)
        texts = list(map(cell_text, values if values.dtype == np.float32 else values.tolist()))
        return Cells(texts if present.all() else [*texts, ""], np.where(present, codes, len(texts)))

    def keys(self, name: str) -> Cells:
        """A column of ids, none of which may be missing."""
        cells = self.cells(name).as_ids()
        if "" in cells.texts:
            raise DataError(f"{self.at(cells.first_row(''))}: the {name!r} cell is empty")
        return cells

    def require_distinct(self, cells: Cells, what: str, advice: str = "") -> None:
        if len(cells.texts) < len(cells.codes):
            first = np.unique(cells.codes, return_index=True)[1][cells.codes]
            row = int(np.argmax(first != np.arange(len(first))))
            raise DataError(
                f"{self.at(row)}: duplicate {what} {cells.texts[cells.codes[row]]!r}, "
                f"first on line {self.lines[first[row]]}{advice}"
            )

    def take(self, rows: Ints) -> "Table":
        fields = {name: column.take(rows) for name, column in self.fields.items()}
        return replace(self, fields=fields, lines=self.lines[rows], faults={})

    def columns(
        self, owner: ItemKind, options: ReadOptions, but: Collection[str | None] = ()
    ) -> tuple[Column, ...]:
        """The typed columns, in the input's order."""
        conventions = Conventions(options.decimal or self.decimal, options.dates)
        columns, names = [], list(self.fields)
        for name, column in self.fields.items():
            if name not in but:
                wanted, kind = options.needed_column(owner, name, names)
                if isinstance(column, Column) and kind in (None, column.kind):
                    columns.append(replace(column, name=wanted))
                else:
                    columns.append(typed_column(wanted, self.cells(name), kind, conventions, self.at))
        return tuple(columns)

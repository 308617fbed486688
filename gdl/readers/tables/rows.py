"""From rows of cells, as a text file or a sheet gives them, to tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Ints
from gdl.readers.options import ReadOptions, warn
from gdl.readers.tables.cells import Collector
from gdl.readers.tables.headers import SAMPLE_ROWS, find_header, is_comment
from gdl.readers.tables.numbers import decimal_mark_shown, is_number
from gdl.readers.tables.table import Field, Table

BATCH_ROWS = 500
"""Few enough that the rows are gone before the garbage collector takes an interest in them."""

_WORD = re.compile(r"(?=.*\w)\S+")
TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)


class Batch(NamedTuple):
    rows: list[list[str]]
    lines: Ints

    def keeping(self, numbers: Sequence[int]) -> "Batch":
        return Batch([self.rows[number] for number in numbers], self.lines[list(numbers)])


def _without_blanks(batch: Batch) -> Batch:
    if all(map(str.strip, map("".join, batch.rows))):
        return batch
    return batch.keeping([number for number, row in enumerate(batch.rows) if "".join(row).strip()])


class _Builder:
    def __init__(self, place: str, names: list[str], decimal: str | None, first_row: int) -> None:
        self.place, self.names, self.decimal, self.first_row = place, names, decimal, first_row
        self.collectors = [Collector() for _ in names]
        self.lines: list[Ints] = [np.empty(0, np.int64)]
        self.faults: dict[int, str] = {}
        self.size = 0

    def add(self, batch: Batch) -> None:
        width = len(self.names)
        if set(map(len, batch.rows)) - {width}:
            batch = batch.keeping(
                [n for n, row in enumerate(batch.rows) if len(row) == width or not is_comment(row)]
            )
            for number, row in enumerate(batch.rows, self.size):
                if "".join(row[width:]).strip():
                    self.faults[number] = (
                        f"the row has {len(row)} cells but the table {width} columns; "
                        "put quotes around a cell that holds the separator"
                    )
                elif len(row) == 1 < width and not _WORD.fullmatch(row[0].strip()):
                    self.faults[number] = (
                        f"the row has 1 cell but the table {width} columns; delete it if it is a note"
                    )
                row[:] = row[:width] + [""] * (width - len(row))
        for collector, cells in zip(self.collectors, zip(*batch.rows, strict=True), strict=False):
            collector.add(cells)
        self.lines.append(batch.lines)
        self.size += len(batch.rows)

    def table(self) -> Table:
        fields: dict[str, Field] = {}
        for position, (name, collector) in enumerate(zip(self.names, self.collectors, strict=True)):
            cells = collector.cells()
            if name in fields:
                raise DataError(f"{self.place} has two columns named {name!r}; rename one")
            if name or any(cells.texts):
                fields[name or f"Unnamed: {position}"] = cells
        return Table(
            self.place, fields, np.concatenate(self.lines), self.first_row, self.faults, self.decimal
        )


def tables_from_rows(
    place: str,
    batches: Iterable[Batch],
    options: ReadOptions,
    chunk_rows: int | None,
    decimal: str | None = None,
) -> Iterator[Table]:
    """One table, or with `chunk_rows` one for about that many rows at a time."""
    batches = map(_without_blanks, batches)
    head = Batch([], np.empty(0, np.int64))
    for batch in batches:
        head = Batch(head.rows + batch.rows, np.r_[head.lines, batch.lines])
        if len(head.rows) >= SAMPLE_ROWS:
            break
    names, body = find_header(place, head.rows[:SAMPLE_ROWS], options)
    header_row = head.rows[body - 1] if body else None
    head = head.keeping(range(body, len(head.rows)))
    sample = {
        cell.strip() for row in head.rows[:SAMPLE_ROWS] for cell in row[:20] if "." in cell or "," in cell
    }
    decimal = decimal_mark_shown(list(sample)) or decimal
    builder = _Builder(place, names, decimal, 0)
    for batch in _without_total(place, chain([head], batches)):
        if header_row in batch.rows:  # files that were joined end to end
            batch = batch.keeping([number for number, row in enumerate(batch.rows) if row != header_row])
        while chunk_rows and len(batch.rows) > (room := chunk_rows - builder.size):
            builder.add(Batch(batch.rows[:room], batch.lines[:room]))
            batch = Batch(batch.rows[room:], batch.lines[room:])
            yield builder.table()
            builder = _Builder(place, names, decimal, builder.first_row + builder.size)
        builder.add(batch)
    if builder.size or not builder.first_row:
        yield builder.table()


def _without_total(place: str, batches: Iterable[Batch]) -> Iterator[Batch]:
    last = None
    for batch in batches:
        if batch.rows:
            if last:
                yield last
            last = batch
    if last:
        first, *others = filter(None, map(str.strip, last.rows[-1]))
        if TOTAL.fullmatch(first) and all(map(is_number, others)):
            warn(f"{place}:{last.lines[-1]}: passed over the last row, which holds totals")
            last = last.keeping(range(len(last.rows) - 1))
        yield last

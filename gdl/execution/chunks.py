"""Cutting the inputs of a run into pieces that fit in memory, always in the same places."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from gdl.errors import DataError
from gdl.readers.options import ReadOptions
from gdl.readers.paths import holds_a_table, structure_column
from gdl.readers.tables.formats import read_chunks
from gdl.readers.tables.table import Table


class MoleculeRows(NamedTuple):
    """Some rows of a table of molecules, with only the columns that a run reads."""

    table: Table
    structures: str
    options: ReadOptions


Chunk = MoleculeRows | str
"""Any other input is one chunk, named by its source: a graph cannot be matched in parts."""


def expand_globs(patterns: Iterable[str]) -> list[str]:
    """A pattern's files come sorted by name. A path that exists is never a pattern."""
    sources = []
    for pattern in patterns:
        if os.path.lexists(pattern) or glob.escape(pattern) == pattern:
            sources.append(pattern)
        elif found := sorted(glob.glob(str(Path(pattern).expanduser()), recursive=True)):  # noqa: PTH207
            sources += found
        else:
            raise DataError(f"no file matches {pattern}")
    return sources


def chunks_of(sources: Sequence[str], options: ReadOptions, chunk_rows: int) -> Iterator[Chunk]:
    """Molecules without ids are numbered through all the files, as if those were one."""
    if len(sources) > 1:  # better now than hours into the run
        for source in sources:
            if not os.path.lexists(source):
                raise DataError(f"{source}: no such file or folder")
    earlier_rows = 0
    for source in sources:
        tables = read_chunks(Path(source), options, chunk_rows) if holds_a_table(Path(source)) else iter(())
        first = next(tables, None)
        fitted = options.fitted_to(first.fields if first else ())
        if first is None or (structures := structure_column(first, fitted)) is None:
            if first is None or len(first) or len(sources) == 1:
                yield source
            continue
        from gdl.readers.molecules.sources import id_name, require_distinct_ids

        if len(sources) == 1:
            first.require_rows()
        require_distinct_ids(first, fitted)
        for table in filter(len, chain([first], tables)):
            read = (structures, id_name(table, fitted))
            fields = {name: cells for name, cells in table.fields.items() if name in read}
            yield MoleculeRows(replace(table, fields=fields, first_row=earlier_rows), structures, fitted)
            earlier_rows += len(table)

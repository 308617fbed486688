"""SD files as tables: a row for each record, with its mol block, its title and its data items."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from gdl.errors import DataError
from gdl.readers.files import MAX_LINE_CHARACTERS, text_blocks
from gdl.readers.tables.cells import Cells, distinct_texts
from gdl.readers.tables.delimited import with_names_as_ids
from gdl.readers.tables.table import Field, Table

MOL_BLOCK = "mol block"
_RECORD_END = re.compile(r"^\$\$\$\$[^\n]*\n?", re.MULTILINE)
_DATA_ITEM = re.compile(r"^>[^<\n]*<([^\n]+)>[^\n]*((?:\n(?!>[^<\n]*<)[^\S\n]*\S[^\n]*)*)", re.MULTILINE)


def _records(path: Path) -> Iterator[tuple[int, str]]:
    line, rest = 1, ""
    for block in text_blocks(path):
        *records, tail = _RECORD_END.split(block)
        for record in records:
            record, rest = rest + record, ""
            yield line, record
            line += record.count("\n") + 1
        rest += tail
        if len(rest) > MAX_LINE_CHARACTERS:
            raise DataError(
                f"{path}:{line}: the record is over the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
    if rest.strip():
        yield line, rest


def read_sdf(path: Path, chunk_rows: int | None) -> Iterator[Table]:
    return with_names_as_ids(_tables(path, chunk_rows), 0)


def _tables(path: Path, chunk_rows: int | None) -> Iterator[Table]:
    records, first_row = _records(path), 0
    while chunk := list(islice(records, chunk_rows)):
        parts = [record.partition("\nM  END") for _, record in chunk]
        items = [{name.strip(): value for name, value in _DATA_ITEM.findall(data)} for _, _, data in parts]
        fields: dict[str, Field] = {"title": Cells.of(block.partition("\n")[0] for block, _, _ in parts)}
        for name in dict.fromkeys(name for item in items for name in item):
            fields[name] = Cells.of(item.get(name) for item in items)
        fields[MOL_BLOCK] = distinct_texts([f"{block}{end}\n" for block, end, _ in parts])
        yield Table(str(path), fields, np.array([line for line, _ in chunk]), first_row)
        first_row += len(chunk)
    if not first_row:
        raise DataError(f"{path} is empty")

"""Rows of text files: CSV and its relatives, and `.smi`."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import StringIO
from itertools import chain, islice
from pathlib import Path

import numpy as np

from gdl.errors import DataError
from gdl.readers.files import format_suffix, text_blocks
from gdl.readers.options import ReadOptions
from gdl.readers.tables.headers import SAMPLE_ROWS, is_comment, smiles_name
from gdl.readers.tables.numbers import EITHER_MARK
from gdl.readers.tables.rows import BATCH_ROWS, Batch, tables_from_rows
from gdl.readers.tables.table import Table

SMILES_SUFFIXES = (".smi", ".smiles", ".ism", ".can", ".cxsmiles")
_BLOCKS_WORTH_ARROW = 4
_SEPARATORS = "\t;,| "
_QUOTED_AND_SPACES = re.compile(r'("[^"]*")(?: +(?=[\t;,|\n]|\Z))?')
_NAME_COLUMN = re.compile(r"(?:id|name|title|column2)$", re.IGNORECASE)
_SMILES_LINE = re.compile(r"\s*(\S*(?: \|[^|]*\|)?)\s*(.*)")


def read_delimited(path: Path, options: ReadOptions, chunk_rows: int | None) -> Iterator[Table]:
    blocks = text_blocks(path)
    head = list(islice(blocks, _BLOCKS_WORTH_ARROW))
    sample = list(islice(filter(str.strip, _lines(head)), SAMPLE_ROWS))
    separator = _separator(sample)
    is_smiles_file = format_suffix(path) in SMILES_SUFFIXES
    has_plain_names = is_smiles_file and _has_plain_names(sample, separator, options)
    if has_plain_names and not options.columns and not smiles_name(line.split()[0] for line in sample):
        options = replace(options, columns=("smiles", "column2"))  # so that a bad first SMILES is no header

    def tables(blocks: Iterable[str], chunk_rows: int | None) -> Iterator[Table]:
        rows = (
            _smiles_batches(_lines(blocks))
            if has_plain_names
            else _csv_batches(path, blocks, separator or ",")
        )
        return tables_from_rows(
            str(path), rows, options, chunk_rows, EITHER_MARK if separator == ";" else None
        )

    text: Iterable[str] = chain(head, blocks)
    if is_smiles_file:
        return with_names_as_ids(tables(text, chunk_rows), 1)
    if chunk_rows is None and separator and len(head) == _BLOCKS_WORTH_ARROW:
        from gdl.readers.tables.bulk import read_in_bulk

        text = list(text)
        if len(first := next(tables(text, SAMPLE_ROWS))) and (table := read_in_bulk(text, separator, first)):
            return iter([table])
    return tables(text, chunk_rows)


def _has_plain_names(sample: list[str], separator: str | None, options: ReadOptions) -> bool:
    """Whether a `.smi` file has at most a name after each SMILES, and not a table's columns."""
    first = sample[0].split() if sample else [""]
    if separator in ("\t", *first[0]):
        return False
    return len(options.columns or (first if smiles_name(first[:1]) else ())) <= 2


def with_names_as_ids(tables: Iterable[Table], position: int) -> Iterator[Table]:
    """Molecules' names are their ids if they differ. The first rows decide, so that chunks agree."""
    name = None
    for table in tables:
        if table.first_row == 0 and not table.find("id") and len(table.fields) > position:
            name = list(table.fields)[position]
            first = table.cells(name).take(np.arange(min(len(table), SAMPLE_ROWS)))
            if not (_NAME_COLUMN.search(name) and all(first.texts) and len(first.texts) == len(first.codes)):
                name = None
        yield replace(table, fields={**table.fields, "id": table.fields[name]}) if name else table


def _lines(blocks: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(map(StringIO, blocks))


def _separator(lines: list[str]) -> str | None:
    """The mark that cuts the most lines into equally many cells."""
    if lines and (declared := re.fullmatch(r'"?sep=([\t;,| ])"?\s*', lines[0], re.IGNORECASE)):
        return declared[1]
    lines = [line for line in lines if not is_comment([line.strip()])] or lines
    shares = {}
    for mark in _SEPARATORS:
        try:
            rows = list(
                csv.reader(
                    [line.strip(" \n") + "\n" for line in lines], delimiter=mark, skipinitialspace=True
                )
            )
        except csv.Error:
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if 2 * widths.total() > len(rows):
            # Spaces also stand within cells, so they separate only where nothing else does.
            shares[mark] = 0 if mark == " " else (widths.total() + max(widths.values())) / len(rows)
    return max(shares, key=shares.__getitem__, default=None)


def _csv_batches(path: Path, blocks: Iterable[str], separator: str) -> Iterator[Batch]:
    if separator == " ":
        lines: Iterable[str] = map(str.strip, _lines(block.replace("\t", " ") for block in blocks))
    else:
        lines = _lines(_QUOTED_AND_SPACES.sub(r"\1", block) if '" ' in block else block for block in blocks)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start, rows = reader.line_num + 1, list[list[str]]()
        try:
            rows.extend(islice(reader, BATCH_ROWS))
        except csv.Error as error:
            line = start + sum(map(_height, rows))
            raise DataError(
                f"{path}:{line}: a quote is out of place or never closed, or a cell is too long ({error})"
            ) from error
        if not rows:
            return
        if reader.line_num - start + 1 == len(rows):
            yield Batch(rows, np.arange(start, start + len(rows)))
        else:
            yield Batch(rows, np.cumsum([start, *map(_height, rows[:-1])]))


def _height(row: list[str]) -> int:
    return 1 + "".join(row).count("\n")


def _smiles_batches(lines: Iterator[str]) -> Iterator[Batch]:
    """A SMILES, and the rest of its line as one name."""
    start = 1
    while rows := [
        list(match.groups()) for match in map(_SMILES_LINE.match, islice(lines, BATCH_ROWS)) if match
    ]:
        yield Batch(
            [[] if row[0].startswith("#") else row for row in rows], np.arange(start, start + len(rows))
        )
        start += len(rows)

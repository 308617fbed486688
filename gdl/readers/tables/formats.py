"""Choosing a table's reader."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gdl.errors import DataError
from gdl.readers.files import format_suffix
from gdl.readers.options import ReadOptions
from gdl.readers.tables.delimited import read_delimited
from gdl.readers.tables.frames import frame_table, is_frame, read_parquet
from gdl.readers.tables.sdf import read_sdf
from gdl.readers.tables.table import Table

_PARQUET_SUFFIXES = (".parquet", ".pq")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *_PARQUET_SUFFIXES, *_WORKBOOK_SUFFIXES)


def read_chunks(path: Path, options: ReadOptions, chunk_rows: int | None) -> Iterator[Table]:
    """The file as tables of about `chunk_rows` rows, or as one."""
    suffix = format_suffix(path)
    if suffix in _PARQUET_SUFFIXES:
        return read_parquet(path, chunk_rows)
    if suffix in _WORKBOOK_SUFFIXES:
        from gdl.readers.tables.workbooks import read_workbook

        return read_workbook(path, options, chunk_rows)
    if suffix in (".sdf", ".sd", ".mol"):
        return read_sdf(path, chunk_rows)
    return read_delimited(path, options, chunk_rows)


def read_table(source: Any, options: ReadOptions, place: str = "the data frame") -> Table:
    if is_frame(source):
        return frame_table(source, place)
    if not isinstance(source, str | os.PathLike):
        raise DataError(f"{place} must be a path or a data frame, not a {type(source).__name__}")
    (table,) = read_chunks(Path(source), options, None)
    return table

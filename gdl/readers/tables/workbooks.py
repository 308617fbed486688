"""Spreadsheets: `.xlsx`, and the other formats that calamine reads."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.readers.files import check_archive, reading
from gdl.readers.options import ReadOptions, find_name, listing
from gdl.readers.tables.cells import cell_text
from gdl.readers.tables.headers import end_names, smiles_name
from gdl.readers.tables.rows import BATCH_ROWS, Batch, tables_from_rows
from gdl.readers.tables.table import Table


def read_workbook(path: Path, options: ReadOptions, chunk_rows: int | None) -> Iterator[Table]:
    from python_calamine import CalamineWorkbook

    with reading(path, "a workbook"):
        if zipfile.is_zipfile(path):
            check_archive(path, holds_text=True)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        sheets = {name: workbook.get_sheet_by_name(name) for name in workbook.sheet_names}
        sheet = _chosen_sheet(path, {name: sheet for name, sheet in sheets.items() if sheet.height}, options)
        yield from _tables(path, sheet, options, chunk_rows)


def _tables(path: Path, sheet: Any, options: ReadOptions, chunk_rows: int | None) -> Iterator[Table]:
    def batches() -> Iterator[Batch]:
        rows, line = iter(sheet.to_python()), sheet.start[0] + 1
        while batch := [list(map(cell_text, row)) for row in islice(rows, BATCH_ROWS)]:
            yield Batch(batch, np.arange(line, line + len(batch)))
            line += len(batch)

    return tables_from_rows(str(path), batches(), options, chunk_rows)


def _chosen_sheet(path: Path, sheets: dict[str, Any], options: ReadOptions) -> Any:
    if options.sheet is not None:
        if (name := find_name(sheets, options.sheet)) is None:
            raise DataError(
                f"{path} has no sheet {options.sheet!r} with cells; it has: {listing(list(sheets))}"
            )
        return sheets[name]
    if not sheets:
        raise DataError(f"{path} is empty")

    def holds_graphs(sheet: Any) -> bool:
        try:
            names = next(_tables(path, sheet, options, BATCH_ROWS)).fields
        except DataError:
            return False
        return bool(
            end_names(names, options) or smiles_name(names) or find_name(names, options.smiles or "smiles")
        )

    fitting = [name for name, sheet in sheets.items() if len(sheets) == 1 or holds_graphs(sheet)]
    if len(fitting) != 1:
        raise DataError(
            f"{path} has several sheets; choose one with --sheet: {listing(fitting or list(sheets))}"
        )
    return sheets[fitting[0]]

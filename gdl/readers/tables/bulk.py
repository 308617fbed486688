"""Large delimited files through Arrow's parser, where that is sure to give what reading row by row would."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gdl.graphs.arrays import Bools
from gdl.readers.tables.cells import Cells, tidied, tidy
from gdl.readers.tables.rows import TOTAL
from gdl.readers.tables.table import Table


def read_in_bulk(blocks: Iterable[str], separator: str, head: Table) -> Table | None:
    """The whole table whose first rows are `head`, or None if any row needs a closer look."""
    first_line = int(head.lines[0])
    *above, content = b"".join(block.encode() for block in blocks).split(b"\n", first_line - 1)
    above, content = list(filter(bytes.strip, above)), content.rstrip(b"\n")
    if separator == " " and (b"\t" in content or b"  " in content or b"\n " in content):
        return None
    names = list(head.fields)
    try:
        table = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(column_names=names, use_threads=False),  # Arrow's threads do not survive a fork
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != content.count(b"\n") + 1 or content.count(b'"') % 2:
        return None
    fields = {}
    for name, column in zip(names, table.columns, strict=True):
        encoded = column.combine_chunks().dictionary_encode()
        codes = np.asarray(np.from_dlpack(encoded.indices), np.int32)  # `to_numpy` would import pandas
        fields[name] = tidied(Cells(encoded.dictionary.to_pylist(), codes))
    first = fields[names[0]]
    blank = (
        np.logical_and.reduce([_holds(cells, "") for cells in fields.values()]) if "" in first.texts else []
    )
    has_stray_quote = b'"' in content and any('"' in "".join(cells.texts) for cells in fields.values())
    repeats_header = bool(above) and tidy(above[-1].decode().split(separator)[0]).strip('"') in first.texts
    last_row = [cells.texts[cells.codes[-1]] for cells in fields.values()]
    if np.any(blank) or has_stray_quote or repeats_header or any(map(TOTAL.fullmatch, last_row)):
        return None
    return replace(head, fields=fields, lines=np.arange(len(table)) + first_line)


def _holds(cells: Cells, text: str) -> Bools:
    holds: Bools = cells.codes == (cells.texts.index(text) if text in cells.texts else -1)
    return holds

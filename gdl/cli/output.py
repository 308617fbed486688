"""Results on standard output: a table on a terminal, CSV when piped, or JSON."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, TextIO

import click

from gdl.language.printer import printable

Row = Mapping[str, Any]

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    help="How to print results.  [default: a table on a terminal, CSV when piped]",
)

_BATCH = 4096
# A spreadsheet runs a cell that starts like this, unless all of it is a number.
_FORMULA = re.compile(r"[\t\r]|\s*[=@]|\s*[+-](?!(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?\Z|\Z)")
_ESCAPE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_SUSPECT = re.compile(r"(?:\A|\n)[\s=@+-]|" + _ESCAPE.pattern)


def chosen_format(output_format: str | None) -> str:
    return output_format or ("table" if sys.stdout.isatty() else "csv")


def print_rows(
    rows: Iterable[Row],
    output_format: str | None,
    columns: Sequence[str] | None = None,
    *,
    file: TextIO | None = None,
) -> None:
    """Print rows as they come. `columns` gives even an empty result its header; the default is the keys of
    the first few thousand rows. A cell is a Python or NumPy scalar, None, or a list or dict of those."""
    rows = iter(rows)
    first = list(islice(rows, _BATCH))
    names = list(dict.fromkeys(chain.from_iterable(first)) if columns is None else columns)
    batches = chain([first], iter(lambda: list(islice(rows, _BATCH)), []))
    blocks = ([[row.get(name) for row in batch] for name in names] for batch in batches)
    print_blocks(names, blocks, output_format, file=file)


def print_blocks(
    names: Sequence[str],
    blocks: Iterable[Sequence[Any]],
    output_format: str | None,
    *,
    file: TextIO | None = None,
    header: bool = True,
) -> None:
    """The fast way to print many rows: each block holds one list or array for each of the named columns."""
    out = file or sys.stdout
    plain = ([_plain(column) for column in block] for block in blocks)
    match chosen_format(output_format):
        case "json":
            _write_json(names, plain, out)
        case "csv":
            _write_csv(chain([[[name] for name in names]] if header and names else [], plain), out)
        case _:
            _write_table(names, plain, out)


def _plain(column: Any) -> list[Any]:
    """Python values, with None for NaN."""
    cells: list[Any] = column.tolist() if hasattr(column, "tolist") else list(column)
    types = set(map(type, cells))
    if types <= {str, int, bool, type(None)} or (types == {float} and math.isfinite(sum(cells))):
        return cells
    return list(map(_plain_cell, cells))


def _plain_cell(cell: Any) -> Any:
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)  # JSON has no infinity
    if isinstance(cell, Mapping):
        return {str(key): _plain_cell(value) for key, value in cell.items()}
    return list(map(_plain_cell, cell)) if isinstance(cell, list | tuple) else cell


def _text(cell: Any) -> str:
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else str(cell)


def _write_json(names: Sequence[str], blocks: Iterator[list[list[Any]]], out: TextIO) -> None:
    encode = json.JSONEncoder(default=str).encode
    separator = "[\n"
    for block in blocks:
        if lines := [encode(dict(zip(names, row, strict=True))) for row in zip(*block, strict=True)]:
            out.write(separator + ",\n".join(lines))
            separator = ",\n"
    out.write("[]\n" if separator == "[\n" else "\n]\n")


class _Lines(list[str]):
    write = list.append


def _write_csv(blocks: Iterable[list[list[Any]]], out: TextIO) -> None:
    for block in blocks:
        lines = _Lines()
        # The writer quotes only the line breaks that its terminator holds, so it is given both.
        csv.writer(lines, lineterminator="\r\n").writerows(zip(*map(_csv_column, block), strict=True))
        out.write("".join([f"{line[:-2]}\n" for line in lines]))


def _csv_column(cells: list[Any]) -> list[Any]:
    types = set(map(type, cells))
    if types <= {int, float, type(None)} or (types == {str} and not _SUSPECT.search("\n".join(cells))):
        return cells
    return [_csv_text(_text(cell)) for cell in cells]


def _csv_text(text: str) -> str:
    """An apostrophe makes a spreadsheet keep a would-be formula as text."""
    text = _ESCAPE.sub(lambda found: printable(found[0]), text)
    return f"'{text}" if _FORMULA.match(text) else text


def _write_table(names: Sequence[str], blocks: Iterator[list[list[Any]]], out: TextIO) -> None:
    """Columns are as wide as the first block needs. No cell is ever cut short."""
    from rich.cells import cell_len

    widths: list[int] = []
    numeric: list[bool] = []

    def line(cells: Iterable[str]) -> str:
        padded = (
            " " * (width - cell_len(cell)) + cell if right else cell + " " * (width - cell_len(cell))
            for cell, width, right in zip(cells, widths, numeric, strict=True)
        )
        return "  ".join(padded).rstrip() + "\n"

    def heading(block: list[list[Any]], texts: list[list[str]]) -> str:
        titles = list(map(printable, names))
        for title, cells, column in zip(titles, block, texts, strict=True):
            widths.append(max(map(cell_len, [title, *column])))
            numeric.append(set(map(type, cells)) - {type(None)} in ({int}, {float}, {int, float}))
        return line(titles) + line("-" * width for width in widths)

    for block in blocks:
        texts = [list(map(_table_text, cells)) for cells in block]
        if names and not widths:
            out.write(heading(block, texts))
        out.write("".join(map(line, zip(*texts, strict=True))))
    if names and not widths:
        out.write(heading([[] for _ in names], [[] for _ in names]))


def _table_text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}" if cell == 0 or 0.001 <= abs(cell) < 1e12 else f"{cell:.2g}"
    if isinstance(cell, dict):
        return " ".join(f"{printable(key)}={_table_text(value)}" for key, value in cell.items())
    return printable(_text(cell))

"""Which row names a table's columns, and the names by which the key columns are known."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gdl.errors import DataError
from gdl.readers.options import ReadOptions, find_name, fold
from gdl.readers.tables.cells import tidy
from gdl.readers.tables.dates import is_date
from gdl.readers.tables.numbers import is_number

Row = Sequence[str]

SAMPLE_ROWS = 200
NODE_ID_NAMES = ("id", "node", "node_id")
GRAPH_NAMES = ("graph", "graph_id")
_END_NAMES = (
    ("source", "target"),
    ("src", "dst"),
    ("from", "to"),
    ("src", "dest"),
    ("src", "tgt"),
    ("source", "destination"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("payer", "payee"),
    ("node1", "node2"),
    ("id1", "id2"),
    ("u", "v"),
)
_MAX_TITLE_ROWS = 50
_ATOM = r"\[[^\]\s]+\]|Cl|Br|[BCNOPSFIbcnops*]"
_SMILES_SHAPE = re.compile(rf"(?:{_ATOM})(?:{_ATOM}|[0-9()=#$:/\\.%~<>-])*+(?: \|.*\|)?")


def end_names(names: Iterable[str], options: ReadOptions) -> tuple[str, str] | None:
    """The columns of an edge's ends, such as `src` and `dst` or `from_account` and `to_account`."""
    names = list(names)
    for usual_source, usual_target in _END_NAMES:
        source = find_name(names, options.source_column or usual_source)
        target = find_name(names, options.target_column or usual_target)
        if source and target and source != target:
            return source, target
    if options.source_column or options.target_column:
        return None
    for usual_source, usual_target in _END_NAMES[:-1]:
        for source in names:
            if fold(source).startswith(usual_source) and (
                target := find_name(names, usual_target + fold(source).removeprefix(usual_source))
            ):
                return source, target
    return None


def smiles_name(names: Iterable[str]) -> str | None:
    names = list(names)
    return find_name(names, "smiles") or next(
        (name for name in names if "smiles" in fold(name) and len(name.split()) <= 3), None
    )


def smiles_column(columns: Sequence[Sequence[str]]) -> int | None:
    """The first column whose cells are mostly SMILES, and not just letters such as grades or elements."""
    for position, cells in enumerate(columns):
        filled = [cell for cell in cells[:SAMPLE_ROWS] if cell]
        shaped = [cell for cell in filled if _SMILES_SHAPE.fullmatch(cell)]
        if 2 * len(shaped) > len(filled) and any(len(cell) > 2 for cell in shaped):
            from gdl.readers.molecules import chemistry

            parsed = chemistry.each((chemistry.parse, shaped[:20]))
            if 2 * parsed.count(None) <= len(parsed):
                return position
    return None


class Header(NamedTuple):
    names: list[str]
    """Empty for a column without one."""
    body: int
    """The first row of data."""


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def is_comment(row: Row) -> bool:
    return bool(re.match(r"[#%](?:\s|$|[#%])|//", row[0]) or (row[0][:1] in ("#", "%") and _filled(row) == 1))


def _names_keys(row: Row, options: ReadOptions) -> bool:
    options = options.fitted_to(row)
    named = [*NODE_ID_NAMES, *GRAPH_NAMES, *filter(None, (options.id_column, options.smiles))]
    return bool(end_names(row, options) or smiles_name(row) or find_name(row, *named))


def find_header(place: str, sample: Sequence[Row], options: ReadOptions) -> Header:
    """`sample` is the first rows, none of them blank. Titles, notes and comments may precede the header."""
    rows = [[tidy(cell) for cell in row] for row in sample]
    plain = [number for number, row in enumerate(rows) if any(row) and not is_comment(row)]
    if not plain:
        raise DataError(f"{place} is empty")
    usual = Counter(_filled(rows[number]) for number in plain[len(plain) // 2 :]).most_common(1)[0][0]
    for number, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        names = [row[0].lstrip("#% ") or row[0], *row[1:]]
        fits = _filled(names) >= usual if number in plain else _filled(names) == usual
        if fits and _names_keys(names, options) and sum(map(_is_value, names)) <= max(0, _filled(names) - 2):
            return Header(_given_names(place, options, _filled(names)) or names, number + 1)
    first = next(number for number in plain if _filled(rows[number]) >= usual or _starts_data(rows, number))
    body = [rows[number] for number in plain if number >= first]
    width = max(max(position for position, cell in enumerate(row, 1) if cell) for row in body if any(row))
    if given := _given_names(place, options, min(width, usual)):
        return Header(given, first + (list(map(fold, given)) == list(map(fold, body[0]))))
    columns = [[row[position] if position < len(row) else "" for row in body] for position in range(width)]
    names = [f"column{position + 1}" for position in range(width)]
    if (position := smiles_column(columns)) is not None:
        named = not _SMILES_SHAPE.fullmatch(columns[position][0]) and not any(map(_is_value, body[0]))
        if named and not re.search(r"[=\[(]|\d", columns[position][0]):
            return Header(list(body[0]), first + 1)
        names[position] = "smiles"
    elif _starts_data(body, 0) or (_filled(body[0][:2]) == 2 and any(map(_is_value, body[0]))):
        names[:2] = ["source", "target"][:width]
    else:
        return Header(list(body[0]), first + 1)
    known = options.usual_columns
    fits = len(known) == width and (
        position is None or known[position] == (options.usual.get("smiles") or smiles_name(known))
    )
    return Header(list(known) if fits else names, first)


def _starts_data(rows: Sequence[Row], number: int) -> bool:
    """Whether a row is an edge: it starts with two numbers, or with names that the later rows use too."""
    ends = rows[number][:2]
    later = {cell for row in rows[number + 1 :] for cell in row[:2]}
    return _filled(ends) == 2 and (all(map(is_number, ends)) or not later.isdisjoint(ends))


def _given_names(place: str, options: ReadOptions, width: int) -> list[str]:
    if options.columns and len(options.columns) < width:
        raise DataError(f"--columns names {len(options.columns)} columns, but {place} has {width}")
    return list(options.columns)

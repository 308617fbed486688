"""Which row names a table's columns, and the names by which the key columns are known."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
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
        longest = max(map(len, shaped), default=0)
        if 2 * len(shaped) > len(filled) and longest > (1 if len(set(shaped)) == len(filled) > 1 else 2):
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


def _extent(row: Row) -> int:
    """How many cells there are up to the last that is filled. pandas leaves the first name empty."""
    return max((position for position, cell in enumerate(row, 1) if cell), default=0)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def is_comment(row: Row) -> bool:
    return bool(re.match(r"[#%](?:\s|$|[#%])|//", row[0]) or (row[0][:1] in ("#", "%") and _filled(row) == 1))


def _names_keys(row: Row, options: ReadOptions) -> bool:
    options = options.fitted_to(row)
    named = [*NODE_ID_NAMES, *GRAPH_NAMES, *filter(None, (options.id_column, options.smiles))]
    has_keys = end_names(row, options) or smiles_name(row) or find_name(row, *named)
    return bool(has_keys) and not (_filled(row) == 2 and row[0].endswith(":"))  # such as "SMILES from:, ZINC"


def find_header(place: str, sample: Sequence[Row], options: ReadOptions) -> Header:
    """`sample` is the first rows, none of them blank. Titles, notes and comments may precede the header."""
    rows = [[tidy(cell) for cell in row] for row in sample]
    plain = [number for number, row in enumerate(rows) if any(row) and not is_comment(row)]
    if not plain:
        raise DataError(f"{place} is empty")
    usual = Counter(_extent(rows[number]) for number in plain[len(plain) // 2 :]).most_common(1)[0][0]
    for number, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        names = [row[0].lstrip("#% ") or row[0], *row[1:]]
        is_full = number in plain and _extent(row) >= usual
        # A header may itself be a comment, as in "# source target", or lack a name, as R writes it.
        fits = is_full or _extent(names) == usual or (number in plain and end_names(names, options))
        just_below = rows[number + 1 : number + 5]
        is_title = _filled(names) == 1 and any(find_name(later, "smiles") for later in just_below)
        if fits and not is_title and _names_keys(names, options):
            return Header(_given_names(place, options, _extent(names)) or names, number + 1)
        if is_full and _ends_recur(rows[number:]) and _is_value(row[0]) == _is_value(row[1]):
            break  # edges have begun, so a later "u,v" is one of them
    return _header_by_content(place, rows, plain, usual, options)


def _header_by_content(
    place: str, rows: Sequence[Row], plain: list[int], usual: int, options: ReadOptions
) -> Header:
    """No row has a name that is known, so the first full one may be a header of other names, or data."""
    first = next(number for number in plain if _extent(rows[number]) >= usual)
    body = [rows[number] for number in plain if number >= first]
    width = max(map(_extent, body))
    # Rows of data may lack their last cells, and must not pass for titles.
    start = next(number for number in plain if number == first or _may_be_data(rows[number]))
    if given := _given_names(place, options, usual):
        return Header(given, first + 1 if list(map(fold, given)) == list(map(fold, body[0])) else start)
    names = [f"column{position + 1}" for position in range(width)]
    has_values = any(map(_is_value, body[0]))
    position = smiles_column(list(zip_longest(*body, fillvalue="")))
    if position is not None:
        cell = [*body[0], *[""] * width][position]
        is_header = bool(cell) and not (
            has_values or _SMILES_SHAPE.fullmatch(cell) or re.search(r"[=\[(\d]", cell)
        )
        names[position] = "smiles"
    else:
        is_header = _filled(body[0][:2]) < 2 or not (has_values or _ends_recur(body))
        names[:2] = ["source", "target"][:width]
    if is_header:
        return Header(list(body[0]), first + 1)
    known = options.usual_columns
    same_kind = len(known) == width and (
        position is None or known[position] == (options.usual.get("smiles") or smiles_name(known))
    )
    return Header(list(known) if same_kind else names, start)


def _ends_recur(rows: Sequence[Row]) -> bool:
    """Whether the first row starts with a node that later rows have too."""
    return _filled(rows[0][:2]) == 2 and any(
        rows[0][0] in row[:2] or rows[0][1] in row[:2] for row in rows[1:]
    )


def _may_be_data(row: Row) -> bool:
    return (_filled(row[:2]) == 2 and not row[0].endswith(":")) or any(map(_SMILES_SHAPE.fullmatch, row))


def _given_names(place: str, options: ReadOptions, width: int) -> list[str]:
    if options.columns and len(options.columns) < width:
        raise DataError(f"--columns names {len(options.columns)} columns, but {place} has {width}")
    return list(options.columns)

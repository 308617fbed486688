"""From what a user asks for with `--split` to a split data set."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Ints
from gdl.graphs.columns import Column, find_column
from gdl.graphs.dataset import Dataset, SplitSpec
from gdl.graphs.splits import PART_NAMES, UNUSED, Split, scaffold_parts, stratified_parts, time_parts
from gdl.graphs.structure import Graphs

_TIME_LEFT_OUT = "it orders the split by time"
_NEARLY_ALL = 0.95
_PART_SPELLINGS = {"valid": "val", "validation": "val", "training": "train"}


def split_dataset(data: Dataset, how: SplitSpec, seed: int) -> Dataset:
    data = _with_time_left_out(data, None)
    if how is None:
        by_time = _split_by_time(data, data.time_column) if data.time_column else None
        # Times may be too coarse to leave a test part, as are an assay's 24, 48 and 72 hours.
        return by_time if by_time is not None and len(by_time.test) else split_dataset(data, "random", seed)
    if isinstance(how, Mapping):
        return replace(data, partition=Split(_listed_parts(data, how, "the split"), "listed"))
    recipe, _, argument = how.partition(":") if isinstance(how, str) else ("", "", "")
    match recipe.lower():
        case "none":
            return replace(data, partition=None)
        case "random":
            labelled = _labelled(data)
            parts = stratified_parts(data.label_codes[labelled], duplicate_groups(data)[labelled], seed)
            return replace(data, partition=Split(_spread(data, parts), "random", seed))
        case "scaffold":
            if data.molecules is None:
                raise DataError(f"a scaffold split needs molecules, and {data.name} holds none")
            parts = scaffold_parts(data.molecules.scaffolds()[_labelled(data)], seed)
            return replace(data, partition=Split(_spread(data, parts), "scaffold", seed))
        case "time":
            return _split_by_time(data, argument or data.time_column)
        case "given":
            return replace(data, partition=_given_split(data, argument or "0"))
    return replace(data, partition=Split(_listed_parts(data, _read_ids(Path(how)), str(how)), "listed"))


def duplicate_groups(data: Dataset) -> Ints:
    """Equal entries for items that are the same thing, and so belong in one part."""
    if data.molecules is not None:
        return data.molecules.duplicate_groups()
    twins = _twin_edges(data.graphs) if data.task == "edge" and len(data) else None
    return np.arange(len(data)) if twins is None else twins


def _twin_edges(graphs: Graphs) -> Ints | None:
    """Where nearly every edge is listed twice, as in exports of undirected graphs, each tells its twin."""
    ends = np.sort([graphs.sources, graphs.targets], axis=0).astype(np.int64)
    groups: Ints = ends[0] << 32 | ends[1]
    for column in (None, *(each for each in graphs.edge_columns if each.left_out is None)):
        if column is not None:
            groups = groups << 32 | np.unique(column.dense(), return_inverse=True)[1]
        _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        if np.mean(sizes[groups] > 1) < _NEARLY_ALL:
            return None
    return groups


def _labelled(data: Dataset) -> Ints:
    if not data.classes:
        raise DataError(f"{data.name} has no labels; name the column that holds them with --label")
    return data.labelled


def _spread(data: Dataset, labelled_parts: Ints) -> Ints:
    parts = np.full(len(data), UNUSED, np.int8)
    parts[data.labelled] = labelled_parts
    return parts


def _given_split(data: Dataset, number: str) -> Split:
    count = len(data.given_splits)
    if not count:
        raise DataError(f"{data.name} has no split of its own; use random, or a JSON file of ids")
    if not number.isdecimal() or int(number) >= count:
        raise DataError(f"{data.name} has the splits given:0 to given:{count - 1}, not given:{number}")
    return Split(data.given_splits[int(number)], f"given:{int(number)}")


def _item_columns(data: Dataset) -> tuple[Column, ...]:
    graphs = data.graphs
    return {"node": graphs.node_columns, "edge": graphs.edge_columns, "graph": data.side_columns}[data.task]


def _split_by_time(data: Dataset, name: str | None) -> Dataset:
    columns = _item_columns(data)
    column = find_column(columns, name or "") or next(
        (column for column in columns if name and (column.name or "").casefold() == name.casefold()), None
    )
    if column is None or column.kind != "number":
        numeric = ", ".join(column.name for column in columns if column.name and column.kind == "number")
        raise DataError(
            f"a split by time needs a column of dates or numbers on the {data.task}s, and {name!r} is none; "
            f"{data.name} has: {numeric or 'no such column'}"
        )
    labelled = _labelled(data)
    undated = labelled[~column.present()[labelled]]
    if len(undated):
        raise DataError(
            f"{data.name}: {len(undated):,} labelled {data.task}s have no {column.name!r}, the first being "
            f"{data.ids[undated[0]]}; fill them in, or use --split random"
        )
    ranks = np.unique(column.dense(), return_inverse=True)[1].astype(np.int32)
    ranks[~column.present()] = len(data)  # unlabelled and undated: it sees every known label
    split = Split(_spread(data, time_parts(ranks[labelled])), f"time:{column.name}", time_ranks=ranks)
    return replace(_with_time_left_out(data, column), partition=split)


def _with_time_left_out(data: Dataset, time: Column | None) -> Dataset:
    """Leave this column out of the features, and take back the one that an earlier split left out."""

    def mark(column: Column) -> Column:
        if column is time:
            return replace(column, left_out=column.left_out or _TIME_LEFT_OUT)
        return replace(column, left_out=None) if column.left_out == _TIME_LEFT_OUT else column

    columns = tuple(map(mark, _item_columns(data)))
    if data.task == "graph" or columns == _item_columns(data):
        return data
    if data.task == "node":
        return replace(data, graphs=replace(data.graphs, node_columns=columns))
    return replace(data, graphs=replace(data.graphs, edge_columns=columns))


def _read_ids(path: Path) -> Mapping[str, Any]:
    try:
        listed = json.loads(path.read_bytes())
    except OSError as error:
        raise DataError(
            f"cannot read the split {str(path)!r}: {error.strerror}. "
            "A split is random, scaffold, time:COLUMN, given[:K], none, or a JSON file of ids"
        ) from error
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not JSON: {error}") from error
    if not isinstance(listed, dict):
        raise DataError(f'{path} must hold an object such as {{"train": [ids], "val": [ids], "test": [ids]}}')
    return listed


def _listed_parts(data: Dataset, listed: Mapping[str, Iterable[Any]], place: str) -> Ints:
    parts = np.full(len(data), UNUSED, np.int8)
    unreadable = {str(row.id) for row in data.rejected}
    for key, ids in listed.items():
        name = _PART_SPELLINGS.get(key.lower(), key.lower())
        if name not in PART_NAMES or isinstance(ids, str) or not isinstance(ids, Iterable):
            raise DataError(f"{place}: {key!r} must be train, val or test, with a list of ids")
        try:
            positions = np.array([data.position(item) for item in ids if str(item) not in unreadable], int)
        except DataError as error:
            raise DataError(f"{place}, in {key!r}: {error}") from error
        part = PART_NAMES.index(name)
        if len(twice := positions[(parts[positions] != UNUSED) & (parts[positions] != part)]):
            raise DataError(
                f"{place}: {data.ids[twice[0]]} is in both {PART_NAMES[parts[twice[0]]]} and {name}"
            )
        parts[positions] = part
    return parts

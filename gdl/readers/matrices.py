"""Data sets from arrays, which is how the benchmark formats and PyG hold them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Array, Ints
from gdl.graphs.columns import Column, sparse_columns
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import TEST, TRAIN, UNUSED, VAL
from gdl.graphs.structure import Graphs

_SPARSE_FROM_WIDTH = 32
_SPARSE_BELOW_DENSITY = 0.25


def matrix_columns(matrix: Any) -> tuple[Column, ...]:
    """Nameless columns from a dense or sparse matrix. Wide ones that are mostly zero are kept sparse."""
    if matrix.dtype.kind not in "biuf":
        raise DataError(f"features must be numbers, not {matrix.dtype}")
    if not isinstance(matrix, np.ndarray):
        return sparse_columns(matrix)
    columns = matrix.reshape(len(matrix), int(np.prod(matrix.shape[1:]))).T
    if len(columns) < _SPARSE_FROM_WIDTH or np.count_nonzero(matrix) > _SPARSE_BELOW_DENSITY * matrix.size:
        return tuple(Column.of(None, values) for values in columns.copy())
    stored = [np.flatnonzero(values).astype(np.int32) for values in columns]
    return tuple(
        Column(None, "number", values[rows], len(matrix), rows=rows)
        for values, rows in zip(columns, stored, strict=True)
    )


def check_ends(place: str, ends: Array, node_count: int, first: int = 0) -> None:
    """`ends` has a row for each edge, and counts nodes from `first`."""
    if ends.ndim != 2 or ends.shape[1] != 2 or ends.dtype.kind not in "iu":
        raise DataError(f"{place}: each edge must be a pair of whole numbers")
    if len(outside := np.argwhere((ends < first) | (ends >= node_count + first))):
        edge, end = outside[0]
        raise DataError(
            f"{place}: edge {edge + first} leads to the unknown node {ends[edge, end]}; "
            f"the nodes are {first} to {node_count + first - 1}"
        )


def check_size(place: str, what: str, size: int, expected: int, owners: str) -> None:
    if size != expected:
        raise DataError(f"{place}: there are {size:,} {what} for {expected:,} {owners}")


def simple_pairs(ends: Ints) -> Ints:
    """Each pair of distinct linked nodes once."""
    low, high = np.sort(ends[ends[:, 0] != ends[:, 1]].astype(np.int64), axis=1).T
    keys = np.unique(low << 32 | high)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def parts_from_masks(place: str, masks: Iterable[Array], size: int) -> Ints:
    """A split from the masks of its training, validation and test parts."""
    parts = np.full(size, UNUSED, np.int8)
    for part, mask in zip((TRAIN, VAL, TEST), masks, strict=True):
        check_size(place, "entries in a split's mask", len(mask), size, "items")
        members = mask.astype(bool)
        if len(twice := np.flatnonzero(members & (parts != UNUSED))):
            raise DataError(f"{place}: item {twice[0]} is in two parts of one split")
        parts[members] = part
    return parts


def node_dataset(
    place: str, ends: Ints, features: Any, labels: Array, *, directed: bool, splits: Iterable[Ints] = ()
) -> Dataset:
    count = len(labels)
    check_ends(place, ends, count)
    if features is not None:
        check_size(place, "rows of features", features.shape[0], count, "nodes")
    ends = ends if directed else simple_pairs(ends)
    columns = () if features is None else matrix_columns(features)
    graphs = Graphs.from_edges(count, ends[:, 0], ends[:, 1], directed=directed, node_columns=columns)
    return Dataset(graphs, "node", Column.of("label", labels), place, given_splits=tuple(splits))

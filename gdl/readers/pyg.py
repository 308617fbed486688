"""PyTorch Geometric's `Data` and data sets, read through their attributes and without importing torch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Array, Ints, offsets_of
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import PART_NAMES
from gdl.graphs.structure import Graphs
from gdl.language.schema import ItemKind
from gdl.readers.matrices import check_ends, check_size, matrix_columns, parts_from_masks
from gdl.readers.options import ReadOptions
from gdl.readers.undirected import is_symmetric, merge_mirrored

_PLACE = "the PyG data"


def _array(value: Any) -> Array:
    if hasattr(value, "detach"):
        value = value.detach().cpu().to_dense()
        value = (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
    return np.atleast_1d(value)


def _joined(graphs: Sequence[Any], key: str) -> Array | None:
    values = [getattr(graph, key, None) for graph in graphs]
    if all(value is None for value in values):
        return None
    arrays = [_array(value) for value in values if value is not None]
    try:
        return np.concatenate([array for array in arrays if len(array)] or arrays)
    except ValueError as error:
        raise DataError(f"{_PLACE}: the graphs' {key} differ in shape") from error


def _features(graphs: Sequence[Any], key: str, size: int, owners: str) -> tuple[Column, ...]:
    if (matrix := _joined(graphs, key)) is None:
        return ()
    check_size(_PLACE, f"rows of {key}", len(matrix), size, owners)
    return matrix_columns(matrix)


def _ends(graph: Any, node_count: int) -> Ints:
    if graph.edge_index is None and "adj_t" in graph:
        raise DataError(f"{_PLACE} has adj_t but no edge_index; load it without the ToSparseTensor transform")
    ends = np.empty((0, 2), np.int64) if graph.edge_index is None else _array(graph.edge_index).T
    if not ends.size:
        return np.empty((0, 2), np.int64)
    check_ends(f"{_PLACE}, edge_index", ends, node_count)
    return ends


def read_pyg(graphs: Sequence[Any], options: ReadOptions, *, many: bool) -> Dataset:
    if any(hasattr(graph, "node_types") for graph in graphs):
        raise DataError("HeteroData has several kinds of node; call its to_homogeneous() first")
    sizes = np.array([graph.num_nodes or 0 for graph in graphs])
    starts = offsets_of(sizes)
    if not starts[-1]:
        raise DataError(f"{_PLACE} is empty: it has no nodes")
    ends = np.concatenate([_ends(*pair) + start for *pair, start in zip(graphs, sizes, starts, strict=False)])
    weights = _features(graphs, "edge_weight", len(ends), "edges")
    structure = Graphs.from_edges(
        int(starts[-1]),
        ends[:, 0],
        ends[:, 1],
        directed=True,
        node_columns=_features(graphs, "x", int(starts[-1]), "nodes"),
        edge_columns=_features(graphs, "edge_attr", len(ends), "edges") + weights,
        node_graph=np.repeat(np.arange(len(graphs)), sizes),
        graph_count=len(graphs),
    )
    task, labels = _task_and_labels(graphs, structure, options, many)
    data = Dataset(structure, task, labels, _PLACE)
    data = replace(data, given_splits=_given_splits(graphs, len(data)))
    return merge_mirrored(data) if is_symmetric(data) else data


def _task_and_labels(
    graphs: Sequence[Any], structure: Graphs, options: ReadOptions, many: bool
) -> tuple[ItemKind, Column | None]:
    """The labels are `y`, `edge_label`, or the attribute that `label` names; their number tells the task."""
    usual: tuple[ItemKind, ...] = ("graph", "node", "edge") if many else ("node", "edge", "graph")
    keys = [options.label, options.usual_label, *["edge_label"] * (options.task == "edge"), "y", "edge_label"]
    key = next((key for key in keys if key and key in graphs[0]), None)
    if key is None or options.labels is not None or (values := _joined(graphs, key)) is None:
        return options.task or usual[0], None
    tasks: tuple[ItemKind, ...] = (
        (options.task,) if options.task else ("edge",) if key == "edge_label" else usual
    )
    task = next((task for task in tasks if len(structure.ids(task)) == len(values)), None)
    if task is None:
        if options.task and not options.label:  # they label something else
            return options.task, None
        raise DataError(
            f"{_PLACE}: {key} has {len(values):,} rows, which is not one for each {' or '.join(tasks)}"
        )
    values = values.reshape(len(values), -1)
    if values.shape[1] > 1:
        if not (np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all()):
            raise DataError(
                f"{_PLACE}: {key} holds {values.shape[1]} labels an item; pass one of them as labels="
            )
        values = values.argmax(axis=1)
    column = Column.of(key if key in (options.label, options.usual_label) else "label", values.ravel())
    # Among classes numbered from 0, PyG's custom is -1 for an item without one.
    if column.kind == "number" and (values == 0).any() and (values > 0).any() and (values == -1).any():
        column = replace(column, missing=values.ravel() == -1)
    return task, column


def _given_splits(graphs: Sequence[Any], size: int) -> tuple[Ints, ...]:
    """Masks with several columns hold several splits, which may share a test mask."""
    masks = [_joined(graphs, f"{part}_mask") for part in PART_NAMES]
    if masks[0] is None or len(masks[0]) != size:
        return ()
    tables = [np.zeros((size, 1), bool) if mask is None else mask.reshape(len(mask), -1) for mask in masks]
    return tuple(
        parts_from_masks(_PLACE, [table[:, number % table.shape[1]] for table in tables], size)
        for number in range(tables[0].shape[1])
    )

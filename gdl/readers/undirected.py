"""Turning directed rows into undirected edges."""

from dataclasses import replace

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Bools, Ints
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.readers.options import listing, warn


def mirrored_pairs(graphs: Graphs, columns: tuple[Column, ...]) -> tuple[Ints, Ints]:
    """Rows a -> b paired with rows b -> a, the earlier of each pair first. No row is in two pairs."""
    sources, targets = graphs.sources.astype(np.int64), graphs.targets.astype(np.int64)
    keys = (np.minimum(sources, targets) << 32 | np.maximum(sources, targets)) << 1 | (sources > targets)
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    if columns and (ordered[1:] == ordered[:-1]).any():  # among parallel edges, like goes with like
        order = np.lexsort([*(column.dense() for column in columns), keys])
    backward = np.flatnonzero(ordered & 1)
    rank = backward - np.searchsorted(ordered, ordered[backward])
    forward = np.searchsorted(ordered, ordered[backward] - 1) + rank
    paired = ordered[forward] == ordered[backward] - 1
    one, other = order[forward[paired]], order[backward[paired]]
    return np.minimum(one, other), np.maximum(one, other)


def _disagreements(column: Column, first: Ints, second: Ints) -> Bools:
    values, present = column.dense(), column.present()
    differ: Bools = present[first] & present[second] & (values[first] != values[second])
    return differ


def is_symmetric(data: Dataset) -> bool:
    """Whether every edge has a mirror with the same values, so that merging loses nothing."""
    graphs, columns = data.graphs, _edge_values(data)
    first, second = mirrored_pairs(graphs, columns)
    return 2 * len(first) == np.count_nonzero(graphs.sources != graphs.targets) and not any(
        _disagreements(column, first, second).any() for column in columns
    )


def _edge_values(data: Dataset) -> tuple[Column, ...]:
    labelled = data.task == "edge" and data.label_column is not None
    return data.graphs.edge_columns + ((data.label_column,) if labelled and data.label_column else ())


def merge_mirrored(data: Dataset) -> Dataset:
    """Each pair of mirrored rows becomes one edge, with the earlier row's id."""
    graphs, labels = data.graphs, data.label_column
    if not graphs.directed:
        return data
    first, second = mirrored_pairs(graphs, _edge_values(data))
    kept = np.delete(np.arange(graphs.edge_count), second)

    def merged(column: Column) -> Column:
        rows = np.arange(graphs.edge_count)
        rows[first] = np.where(column.present()[first], first, second)
        return column.take(rows[kept])

    if data.task == "edge":
        if labels is not None and len(clashes := np.flatnonzero(_disagreements(labels, first, second))):
            one, other = first[clashes[0]], second[clashes[0]]
            ends = graphs.node_ids[[graphs.sources[one], graphs.targets[one]]]
            raise DataError(
                f"{data.name}: the edges {graphs.edge_ids[one]} and {graphs.edge_ids[other]}, between "
                f"{ends[0]} and {ends[1]}, mirror each other but have conflicting labels, "
                f"{labels.value(one)!r} and {labels.value(other)!r} ({len(clashes):,} such pairs); "
                "mend them, or leave out --undirected"
            )
        splits = tuple(parts[kept] for parts in data.given_splits)
        data = replace(data, label_column=labels and merged(labels), given_splits=splits)
    differing = [
        column.name or position
        for position, column in enumerate(graphs.edge_columns)
        if not column.left_out and _disagreements(column, first, second).any()
    ]
    if differing:
        warn(f"{data.name}: mirrored edges differ in {listing(differing)}; the earlier row's value is kept")
    graphs = replace(
        graphs,
        directed=False,
        sources=graphs.sources[kept],
        targets=graphs.targets[kept],
        edge_ids=graphs.edge_ids[kept],
        edge_columns=tuple(map(merged, graphs.edge_columns)),
    )
    return replace(data, graphs=graphs)

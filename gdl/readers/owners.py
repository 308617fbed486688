"""A data set's columns by what they describe: nodes, edges or whole graphs."""

from dataclasses import replace

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.language.schema import ItemKind

OWNERS: tuple[ItemKind, ...] = ("node", "edge", "graph")


def columns_of(data: Dataset, owner: ItemKind) -> tuple[Column, ...]:
    return {"node": data.graphs.node_columns, "edge": data.graphs.edge_columns, "graph": data.side_columns}[
        owner
    ]


def with_columns(data: Dataset, owner: ItemKind, columns: tuple[Column, ...]) -> Dataset:
    if owner == "graph":
        return replace(data, side_columns=columns)
    if columns == columns_of(data, owner):
        return data
    if owner == "node":
        return replace(data, graphs=replace(data.graphs, node_columns=columns))
    return replace(data, graphs=replace(data.graphs, edge_columns=columns))


def swapped(data: Dataset, owner: ItemKind, old: Column, *new: Column) -> Dataset:
    """With a column replaced, or taken out."""
    columns = tuple(
        kept for column in columns_of(data, owner) for kept in (new if column is old else [column])
    )
    return with_columns(data, owner, columns)


def all_names(data: Dataset) -> list[str]:
    return [column.name for owner in OWNERS for column in columns_of(data, owner) if column.name]


def lifted(column: Column, items: Ints, count: int) -> Column | None:
    """A column of the items' parts as one of the items, if the parts of each item agree."""
    if not column.size:
        return None
    rows = np.zeros(count, np.int64)
    rows[items] = np.arange(column.size)
    values, present = column.dense(), column.present()
    if (present != present[rows[items]]).any() or (present & (values != values[rows[items]])).any():
        return None
    return replace(column.take(rows), missing=~present[rows] | (np.bincount(items, minlength=count) == 0))


def graph_of(data: Dataset, owner: ItemKind) -> Ints:
    """The graph of each node, or of each edge."""
    graphs = data.graphs
    return graphs.node_graph if owner == "node" else graphs.node_graph[graphs.sources]

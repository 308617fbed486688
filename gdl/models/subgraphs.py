"""The part of a graph that an explanation keeps, whoever explains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Ints, offsets_of
from gdl.graphs.dataset import Dataset


class Subgraph(NamedTuple):
    """Positions in the data: the item explained, and ascending nodes and edges, the item's own included."""

    item: int
    nodes: Ints
    edges: Ints


def item_nodes(data: Dataset, item: int) -> Ints:
    """The nodes that a node or an edge stands on; none for a whole graph."""
    if data.task == "edge":
        return np.unique([data.graphs.sources[item], data.graphs.targets[item]])
    return np.array([item] if data.task == "node" else [], np.int64)


def subgraph_of(data: Dataset, item: int, nodes: Ints, edges: Ints) -> Subgraph:
    """These nodes and edges, with the item itself and the ends of the edges."""
    edges = np.unique(np.append(edges, item) if data.task == "edge" else edges).astype(np.int64)
    every = np.concatenate(
        [nodes, item_nodes(data, item), data.graphs.sources[edges], data.graphs.targets[edges]]
    )
    return Subgraph(item, np.unique(every).astype(np.int64), edges)


def cut_out(data: Dataset, subgraphs: Sequence[Subgraph]) -> tuple[Dataset, Ints]:
    """Each subgraph as a graph of its own, and where its item now is. Values and known labels are kept."""
    pieces = np.arange(len(subgraphs))
    node_counts = np.array([len(subgraph.nodes) for subgraph in subgraphs])
    edge_counts = np.array([len(subgraph.edges) for subgraph in subgraphs])
    nodes = np.concatenate([subgraph.nodes for subgraph in subgraphs]).astype(np.int64)
    edges = np.concatenate([subgraph.edges for subgraph in subgraphs]).astype(np.int64)
    graphs = data.graphs.pieces(
        nodes, np.repeat(pieces, node_counts), edges, np.repeat(pieces, edge_counts), len(subgraphs)
    )
    if data.task == "graph":
        return Dataset(graphs, "graph", name=data.name), pieces
    on_nodes = data.task == "node"
    places = [np.searchsorted(kept.nodes if on_nodes else kept.edges, kept.item) for kept in subgraphs]
    items = offsets_of(node_counts if on_nodes else edge_counts)[:-1] + np.array(places)
    known = None if data.known_labels is None else data.known_labels.take(nodes if on_nodes else edges)
    return Dataset(graphs, data.task, name=data.name, fixed_known_labels=known), items

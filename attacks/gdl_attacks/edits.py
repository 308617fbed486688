"""Changed copies of a data set. The original is never touched."""

import warnings
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gdl.errors import GDLWarning
from gdl.graphs.arrays import Ints
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs


def move_ends(graphs: Graphs, victim: int, moves: Ints) -> Ints:
    """Source and target of each added edge. Move j leads to node j, and move N + j comes from it."""
    inward, others = np.divmod(moves % (2 * graphs.node_count), graphs.node_count)
    return np.column_stack([np.where(inward, others, victim), np.where(inward, victim, others)])


def imitating(graphs: Graphs, move: int, edge: int) -> int:
    """The move whose new edge has the features of an old edge, or for -1 none."""
    return move + 2 * graphs.node_count * (edge + 1)


def imitated_edges(graphs: Graphs, moves: Ints) -> Ints:
    return moves // (2 * graphs.node_count) - 1


def with_edges(data: Dataset, victim: int, moves: Ints) -> Dataset:
    """The added edges come last. Their features are missing, unless they imitate an old edge."""
    graphs, ends = data.graphs, move_ends(data.graphs, victim, moves).astype(np.int32)
    rows = np.concatenate([np.arange(graphs.edge_count), imitated_edges(graphs, moves)])

    def padded(column: Column) -> Column:
        values, missing = np.pad(column.dense(), (0, 1)), np.append(~column.present(), True)
        return replace(column, values=values[rows], size=len(rows), missing=missing[rows], rows=None)

    graphs = replace(
        graphs,
        sources=np.concatenate([graphs.sources, ends[:, 0]]),
        targets=np.concatenate([graphs.targets, ends[:, 1]]),
        edge_ids=np.arange(len(rows)),
        edge_columns=tuple(map(padded, graphs.edge_columns)),
    )
    return replace(data, graphs=graphs, motif_edges=None, fixed_known_labels=data.known_labels)


def simple_edges(graphs: Graphs) -> tuple[Ints, Ints]:
    """The first edge between each pair of different nodes; and for every edge its pair, or -1 for a loop."""
    low, high = np.minimum(graphs.sources, graphs.targets), np.maximum(graphs.sources, graphs.targets)
    proper = np.flatnonzero(low != high)
    keys = (low.astype(np.int64) << 32 | high)[proper]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    kept, pair_of = np.sort(first), np.full(graphs.edge_count, -1)
    pair_of[proper] = np.searchsorted(kept, first)[inverse]
    return proper[kept], pair_of


def _with_only(data: Dataset, nodes: Ints, edges: Ints) -> Dataset:
    graphs = data.graphs
    piece = graphs.pieces(nodes, np.zeros_like(nodes), edges, np.zeros_like(edges), 1)
    piece = replace(piece, node_graph=graphs.node_graph[nodes], graph_ids=graphs.graph_ids, kept_degrees=None)
    split = data.partition
    if split is not None:
        ranks = None if split.time_ranks is None else split.time_ranks[nodes]
        split = replace(split, parts=split.parts[nodes], time_ranks=ranks)
    return replace(
        data,
        graphs=piece,
        label_column=data.label_column and data.label_column.take(nodes),
        partition=split,
        given_splits=tuple(parts[nodes] for parts in data.given_splits),
        motif_edges=None,
        molecules=None,
    )


def simple_undirected(data: Dataset) -> Dataset:
    """One undirected edge for each pair of neighbours, and no loops, as the published attacks assume."""
    graphs = data.graphs
    edges, _ = simple_edges(graphs)
    if graphs.directed:
        warnings.warn(f"{data.name} is directed; the GNN under attack reads it as undirected", GDLWarning, 2)
    elif len(edges) < graphs.edge_count:
        left_out = graphs.edge_count - len(edges)
        warnings.warn(
            f"{data.name}: {left_out:,} loops and repeated edges are hidden from the GNN under attack",
            GDLWarning,
            2,
        )
    else:
        return data
    data = replace(data, graphs=replace(graphs, directed=False))
    return _with_only(data, np.arange(graphs.node_count), edges)


def main_component(data: Dataset, wanted: Ints) -> Dataset:
    """The largest component and those of the wanted nodes. Where none holds half the nodes, all are kept."""
    graphs, count = data.graphs, data.graphs.node_count
    adjacency = coo_array(
        (np.ones(graphs.edge_count, bool), (graphs.sources, graphs.targets)), (count, count)
    )
    components = connected_components(adjacency, directed=False)[1]
    sizes = np.bincount(components)
    kept = np.isin(components, [sizes.argmax(), *components[wanted]])
    if kept.all() or 2 * sizes.max() <= count:
        return data
    return _with_only(data, np.flatnonzero(kept), np.flatnonzero(kept[graphs.sources]))

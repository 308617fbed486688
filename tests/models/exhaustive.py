"""The true radius of each node of a small graph, by trying every set of added edges on the model itself."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from gdl.graphs.dataset import Dataset


def possible_edges(graphs, node):
    """Loops and edges that are there already included."""
    others = np.flatnonzero(graphs.node_graph == graphs.node_graph[node]).tolist()
    inward = [(other, node) for other in others if other != node and graphs.directed]
    return [(node, other) for other in others] + inward


def predictions_after(model, data, node, attacks, random):
    """The node's class after each list of added edges, which take the features of random old edges."""
    graphs, copies = data.graphs, np.arange(len(attacks))
    size = graphs.node_count
    nodes = np.tile(np.arange(size), len(attacks))
    edges = np.tile(np.arange(graphs.edge_count), len(attacks))
    added = np.array([(copy, *edge) for copy, attack in enumerate(attacks) for edge in attack])
    shifts = np.repeat(copies * size, graphs.edge_count)
    like = np.r_[edges, random.integers(max(1, graphs.edge_count), size=len(added))]
    together = replace(
        graphs,
        node_graph=(graphs.node_graph[nodes] + np.repeat(copies, size) * graphs.graph_count).astype(np.int32),
        sources=np.r_[graphs.sources[edges] + shifts, added[:, 0] * size + added[:, 1]].astype(np.int32),
        targets=np.r_[graphs.targets[edges] + shifts, added[:, 0] * size + added[:, 2]].astype(np.int32),
        node_ids=np.arange(len(nodes)),
        edge_ids=np.arange(len(like)),
        graph_ids=np.arange(len(attacks) * graphs.graph_count),
        node_columns=tuple(column.take(nodes) for column in graphs.node_columns),
        edge_columns=tuple(column.take(like) for column in graphs.edge_columns),
    )
    known = data.known_labels and data.known_labels.take(nodes)
    return model.apply(Dataset(together, "node", fixed_known_labels=known), copies * size + node, 1).codes


def true_radii(model, data, limit, nodes=None):
    random, nodes = np.random.default_rng(0), np.arange(len(data)) if nodes is None else nodes
    radii = []
    for node, clean in zip(nodes, model.apply(data, nodes, 1).codes, strict=True):
        edges = possible_edges(data.graphs, node)
        attacks = [
            each for size in range(1, limit + 1) for each in combinations_with_replacement(edges, size)
        ]
        flips = np.flatnonzero(predictions_after(model, data, node, attacks, random) != clean)
        radii.append(len(attacks[flips[0]]) - 1 if len(flips) else limit)
    return np.array(radii)

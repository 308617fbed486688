"""Generated graphs for benchmarks."""

import numpy as np

from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs


def power_law_edges(node_count, edge_count, *, exponent=2.5, seed=0):
    """Distinct undirected edges without self-loops, whose degrees follow a power law (Chung and Lu's model).

    Nodes are numbered at random, so that the hubs do not lie together in memory.
    """
    random = np.random.default_rng(seed)
    weights = np.cumsum(np.arange(1, node_count + 1) ** (-1 / (exponent - 1)))
    numbers = random.permutation(node_count)
    pairs = np.empty(0, np.int64)
    while len(pairs) < edge_count:
        draws = int(1.02 * (edge_count - len(pairs))) + 16
        ends = numbers[np.searchsorted(weights, np.sort(random.random(2 * draws)) * weights[-1])]
        first, second = random.permutation(ends).reshape(2, draws)
        keys = (np.minimum(first, second) << 32 | np.maximum(first, second))[first != second]
        pairs = np.sort(np.concatenate([pairs, keys]))
        pairs = pairs[np.r_[True, pairs[1:] != pairs[:-1]]]
    pairs = random.permutation(pairs)[:edge_count]
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def uniform_columns(node_count, columns=4, seed=0):
    """Node columns `f0`, `f1`, ... that are independent and uniform on [0, 1)."""
    values = np.random.default_rng([seed, 1]).random((columns, node_count), np.float32)
    return tuple(Column.of(f"f{number}", row) for number, row in enumerate(values))


def power_law(node_count, edge_count, *, exponent=2.5, columns=4, seed=0):
    """An unlabelled power-law graph with uniform node columns."""
    ends = power_law_edges(node_count, edge_count, exponent=exponent, seed=seed)
    node_columns = uniform_columns(node_count, columns, seed)
    graphs = Graphs.from_edges(node_count, *ends, directed=False, node_columns=node_columns)
    return Dataset(graphs, "node", name="power-law")

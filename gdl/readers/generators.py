"""The two synthetic benchmarks of GNNExplainer (Ying et al. 2019): motifs planted on a base graph."""

from dataclasses import replace

import numpy as np

from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.syntax import Builtin

Pairs = list[tuple[int, int]]


def ba_shapes(seed: int = 0) -> Dataset:
    """80 houses on a Barabási-Albert graph of 300 nodes. Classes: base, middle, bottom and roof."""
    random, links = np.random.RandomState(seed), 5
    base = [(node, links) for node in range(links)]
    for node in range(links + 1, 300):
        degrees = np.bincount(np.ravel(base))
        base += [(other, node) for other in random.choice(node, links, False, degrees / degrees.sum())]
    house = [(0, 1), (1, 2), (2, 3), (3, 0), (4, 0), (4, 1)]
    return _plant("ba-shapes", base, house, [1, 1, 2, 2, 3], 80, random)


def tree_cycles(seed: int = 0) -> Dataset:
    """60 rings of six nodes on a balanced binary tree of 511. Classes: tree and ring."""
    tree = [((node - 1) // 2, node) for node in range(1, 511)]
    ring = [(node, (node + 1) % 6) for node in range(6)]
    return _plant("tree-cycles", tree, ring, [1] * 6, 60, np.random.RandomState(seed))


def _plant(
    name: str, base: Pairs, motif: Pairs, roles: list[int], copies: int, random: np.random.RandomState
) -> Dataset:
    """Hang each copy by its first node on a base node of its own, then add 1% of edges at random."""
    base_size = int(np.max(base)) + 1
    edges, owners = list(base), [-1] * len(base)
    for copy, anchor in enumerate(random.choice(base_size, copies, replace=False)):
        start = base_size + copy * len(roles)
        edges += [*((start + one, start + other) for one, other in motif), (anchor, start)]
        owners += [copy] * len(motif) + [-1]
    labels = np.array([0] * base_size + roles * copies)
    linked, total = set(map(frozenset, edges)), len(edges) + len(edges) // 100
    while len(edges) < total:
        one, other = random.choice(len(labels), 2, replace=False)
        if frozenset((one, other)) not in linked:
            linked.add(frozenset((one, other)))
            edges.append((one, other))
            owners.append(-1)
    sources, targets = np.array(edges).T
    graphs = Graphs.from_edges(len(labels), sources, targets, directed=False)
    graphs = replace(graphs, node_columns=(replace(graphs.degree(Builtin.DEGREE), name="degree"),))
    return Dataset(graphs, "node", Column.of("label", labels), name, motif_edges=np.array(owners, np.int32))


GENERATORS = {"ba-shapes": ba_shapes, "tree-cycles": tree_cycles}

"""The part of a graph that a victim's prediction depends on, once edges are added at the victim."""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.graphs.structure import Csr
from gdl.runtime.jit import kernel

ADDED = -1


class Field(NamedTuple):
    """Nodes in breadth-first order from the victim, and the edges at all but the farthest of them.

    Edge e joins the places `near[e] < far[e]`, and edges are in order of `near`. So edge e leads from the
    victim to place e + 1, for as long as the victim's edges last.
    """

    nodes: Ints
    inner: int
    """How many places the victim and its neighbours take."""
    near: Ints
    far: Ints
    edges: Ints
    """Each edge's position in the clean graph, or ADDED."""


@kernel
def cut_field(graph: Csr, victim: int, added: Ints, hops: int) -> Field:
    offsets, neighbours, edge_at = graph
    place = np.full(len(offsets) - 1, -1, np.int32)
    nodes = np.empty(len(place), np.int32)
    near, far, edges = np.empty((3, len(neighbours) // 2 + len(added)), np.int32)
    nodes[0], place[victim] = victim, 0
    node_count, edge_count, layer_start = 1, 0, 0
    for _ in range(hops):
        layer_end = node_count
        for head in range(layer_start, layer_end):
            end = offsets[nodes[head] + 1]
            for slot in range(offsets[nodes[head]], end + (len(added) if head == 0 else 0)):
                other = neighbours[slot] if slot < end else added[slot - end]
                if place[other] < 0:
                    nodes[node_count], place[other] = other, node_count
                    node_count += 1
                if place[other] > head:
                    near[edge_count], far[edge_count] = head, place[other]
                    edges[edge_count] = edge_at[slot] if slot < end else ADDED
                    edge_count += 1
        layer_start = layer_end
    return Field(
        nodes[:node_count].copy(),
        1 + offsets[victim + 1] - offsets[victim] + len(added),
        near[:edge_count].copy(),
        far[:edge_count].copy(),
        edges[:edge_count].copy(),
    )

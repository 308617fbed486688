"""A data set's structure in the form that the kernels read, built once for each `Graphs`."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.graphs.known_labels import KnownLabels
from gdl.graphs.structure import Graphs
from gdl.language.schema import ItemKind

OUTGOING, INCOMING, MEMBERS = 0, 1, 2
"""The kinds of row: a node's successors, its predecessors, and all the nodes of its graph."""


class Rows(NamedTuple):
    """One CSR that holds every kind of row. A position in it is a slot."""

    offsets: Ints
    neighbours: Ints
    edges: Ints
    node_graph: Ints
    sources: Ints
    targets: Ints
    incoming_shift: int
    """Row `node + incoming_shift` holds the node's predecessors. It is 0 in an undirected graph."""
    members_shift: int
    node_count: int
    edge_slots: int
    """How many slots the outgoing rows have."""


class Members(NamedTuple):
    """Each graph's nodes and edges. It needs no sorted rows, so it is quick to make."""

    node_offsets: Ints
    nodes: Ints
    in_order: bool
    """Whether `nodes` simply counts up."""
    edge_offsets: Ints
    edges: Ints
    sources: Ints
    targets: Ints
    """The ends of each of `edges`, counted within their graph."""


class Visibility(NamedTuple):
    """The arrays of `KnownLabels`."""

    rank: Ints
    horizon: Ints
    group: Ints
    shared_horizon: int
    """The horizon of all items where they are not the labelled ones, else -1."""


_NO_LABELS = Visibility(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.int32), 0)
_rows: WeakKeyDictionary[Graphs, Rows] = WeakKeyDictionary()
_members: WeakKeyDictionary[Graphs, Members] = WeakKeyDictionary()


def int32(values: Ints) -> Ints:
    """Kernels are compiled for writable, contiguous arrays. Any other kind would compile them again."""
    return np.require(values, np.int32, ["C", "W"])


def rows_of(graphs: Graphs) -> Rows:
    if (rows := _rows.get(graphs)) is None:
        sides = [graphs.outgoing, graphs.incoming] if graphs.directed else [graphs.outgoing]
        members, slots = graphs.graph_nodes, len(graphs.outgoing.neighbours)
        starts = [side.offsets[:-1] + number * slots for number, side in enumerate(sides)]
        rows = _rows[graphs] = Rows(
            np.concatenate([*starts, members.offsets + len(sides) * slots]),
            np.concatenate([*(side.neighbours for side in sides), members.members], dtype=np.int32),
            int32(np.concatenate([side.edges for side in sides]) if graphs.directed else sides[0].edges),
            int32(graphs.node_graph),
            int32(graphs.sources),
            int32(graphs.targets),
            graphs.node_count * (len(sides) - 1),
            graphs.node_count * len(sides),
            graphs.node_count,
            slots,
        )
    return rows


def members_of(graphs: Graphs) -> Members:
    if (members := _members.get(graphs)) is None:
        nodes, edges = graphs.graph_nodes, graphs.graph_edges
        local = np.empty(graphs.node_count, np.int32)
        local[nodes.members] = np.arange(graphs.node_count) - nodes.offsets[:-1].repeat(
            np.diff(nodes.offsets)
        )
        in_order = bool((graphs.node_graph[1:] >= graphs.node_graph[:-1]).all())
        ends = local[graphs.sources[edges.members]], local[graphs.targets[edges.members]]
        members = _members[graphs] = Members(*nodes, in_order, *edges, *ends)
    return members


def visibility_of(known: KnownLabels | None, kind: ItemKind) -> Visibility:
    if known is None:
        return _NO_LABELS
    shared_horizon = -1 if kind == known.owner else int(known.outside_horizon)
    return Visibility(int32(known.rank), int32(known.horizon), int32(known.group), shared_horizon)

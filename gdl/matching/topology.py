"""A data set's structure in the form that the kernels read, built once for each `Graphs`."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.graphs.dataset import Dataset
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


class Visibility(NamedTuple):
    """The arrays of `KnownLabels`."""

    rank: Ints
    horizon: Ints
    group: Ints
    shared_horizon: int
    """The horizon of all items where they are not the labelled ones, else -1."""


_rows: WeakKeyDictionary[Graphs, Rows] = WeakKeyDictionary()


def int32(values: Ints) -> Ints:
    """Kernels are compiled for writable, contiguous arrays. Any other kind would compile them again."""
    return np.require(values, np.int32, "CW")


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


def visibility_of(data: Dataset, kind: ItemKind, *, needed: bool) -> Visibility:
    known = data.known_labels if needed else None
    if known is None:
        nothing = np.empty(0, np.int32)
        return Visibility(nothing, nothing, nothing, 0)
    shared_horizon = -1 if kind == known.owner else int(known.outside_horizon)
    return Visibility(int32(known.rank), int32(known.horizon), int32(known.group), shared_horizon)

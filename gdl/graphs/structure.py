"""One graph or many, held as a single disjoint union in the input's order."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints, gather_runs, offsets_of
from gdl.graphs.columns import Column
from gdl.language.schema import ItemKind
from gdl.language.syntax import Builtin


class Csr(NamedTuple):
    """Each node's neighbours in ascending order, with the edge that leads to each."""

    offsets: Ints
    neighbours: Ints
    edges: Ints


class Groups(NamedTuple):
    """The members of each graph, in ascending order."""

    offsets: Ints
    members: Ints


def _stable_order(keys: Ints) -> Ints:
    """A stable argsort, by sorting keys that carry their positions, which is several times as fast."""
    packed = keys.astype(np.int64) << 32 | np.arange(len(keys), dtype=np.int32)
    packed.sort()
    return packed.astype(np.int32)


@dataclass(frozen=True, eq=False)
class Graphs:
    """Nodes, edges and graphs are positions from 0, as int32. An undirected edge is stored once."""

    node_graph: Ints
    sources: Ints
    targets: Ints
    directed: bool
    node_ids: Array
    edge_ids: Array
    graph_ids: Array
    node_columns: tuple[Column, ...] = ()
    edge_columns: tuple[Column, ...] = ()
    kept_degrees: dict[Builtin, Ints] | None = None
    """In a subgraph, the built-in degrees that its nodes had in the whole graph."""

    @classmethod
    def from_edges(
        cls,
        node_count: int,
        sources: Array | list[int],
        targets: Array | list[int],
        *,
        directed: bool,
        node_columns: tuple[Column, ...] = (),
        edge_columns: tuple[Column, ...] = (),
        node_graph: Array | list[int] | None = None,
        graph_count: int | None = None,
    ) -> "Graphs":
        """Graphs whose ids are positions. Without `node_graph` there is one graph."""
        owners = np.zeros(node_count, np.int32) if node_graph is None else np.asarray(node_graph, np.int32)
        return cls(
            owners,
            np.ascontiguousarray(sources, np.int32),
            np.ascontiguousarray(targets, np.int32),
            directed,
            np.arange(node_count),
            np.arange(len(sources)),
            np.arange(int(owners.max(initial=0)) + 1 if graph_count is None else graph_count),
            node_columns,
            edge_columns,
        )

    @property
    def node_count(self) -> int:
        return len(self.node_graph)

    @property
    def edge_count(self) -> int:
        return len(self.sources)

    @property
    def graph_count(self) -> int:
        return len(self.graph_ids)

    def ids(self, kind: ItemKind) -> Array:
        return {"node": self.node_ids, "edge": self.edge_ids, "graph": self.graph_ids}[kind]

    @cached_property
    def outgoing(self) -> Csr:
        """Parallel edges lie side by side. An undirected edge stands in the rows of both its ends."""
        return self._csr(self.sources, self.targets) if self.directed else self.adjacent

    @cached_property
    def incoming(self) -> Csr:
        return self._csr(self.targets, self.sources) if self.directed else self.adjacent

    @cached_property
    def adjacent(self) -> Csr:
        """Edges in either direction; a self-loop stands once."""
        mirrored = np.flatnonzero(self.sources != self.targets).astype(np.int32)
        csr = self._csr(
            np.concatenate([self.sources, self.targets[mirrored]]),
            np.concatenate([self.targets, self.sources[mirrored]]),
        )
        return csr._replace(edges=np.r_[np.arange(self.edge_count, dtype=np.int32), mirrored][csr.edges])

    def _csr(self, rows: Ints, neighbours: Ints) -> Csr:
        by_neighbour = _stable_order(neighbours)
        order = by_neighbour[_stable_order(rows[by_neighbour])]
        return Csr(offsets_of(np.bincount(rows, minlength=self.node_count)), neighbours[order], order)

    @cached_property
    def graph_nodes(self) -> Groups:
        return self._groups(self.node_graph)

    @cached_property
    def graph_edges(self) -> Groups:
        return self._groups(self.node_graph[self.sources])

    def _groups(self, owners: Ints) -> Groups:
        sizes = np.bincount(owners, minlength=self.graph_count)
        return Groups(offsets_of(sizes), _stable_order(owners))

    @cached_property
    def _degrees(self) -> dict[Builtin, Ints]:
        return dict(self.kept_degrees or {})

    def degree(self, builtin: Builtin) -> Column:
        """The number of each node's distinct other neighbours."""
        if not self.directed:
            builtin = Builtin.DEGREE
        if builtin not in self._degrees:
            rows = {Builtin.IN_DEGREE: "incoming", Builtin.OUT_DEGREE: "outgoing"}.get(builtin, "adjacent")
            offsets, neighbours, _ = getattr(self, rows)
            owners = np.repeat(np.arange(self.node_count, dtype=np.int32), np.diff(offsets))
            counted = neighbours != owners
            counted[1:] &= (neighbours[1:] != neighbours[:-1]) | (owners[1:] != owners[:-1])
            self._degrees[builtin] = np.bincount(owners[counted], minlength=self.node_count).astype(np.int32)
        return Column.of(builtin.value, self._degrees[builtin])

    def pieces(self, nodes: Ints, node_piece: Ints, edges: Ints, edge_piece: Ints, count: int) -> "Graphs":
        """`count` subgraphs as separate graphs, whose nodes keep their values, built-ins included.

        `nodes[i]` goes into subgraph `node_piece[i]` and becomes node i; likewise the edges, whose ends must
        be in their subgraph.
        """
        keys = node_piece.astype(np.int64) << 32 | nodes
        order = np.argsort(keys, kind="stable")

        def renumber(ends: Ints) -> Ints:
            wanted = edge_piece.astype(np.int64) << 32 | ends[edges]
            return order[np.searchsorted(keys, wanted, sorter=order)].astype(np.int32)

        return Graphs(
            node_piece.astype(np.int32),
            renumber(self.sources),
            renumber(self.targets),
            self.directed,
            self.node_ids[nodes],
            self.edge_ids[edges],
            np.arange(count),
            tuple(column.take(nodes) for column in self.node_columns),
            tuple(column.take(edges) for column in self.edge_columns),
            {key: self.degree(key).values[nodes] for key in Builtin if key is not Builtin.LABEL},
        )

    def neighbourhood(self, centres: Ints, hops: int) -> Ints:
        """The nodes within `hops` edges of the centres, in either direction, ascending."""
        reached = frontier = np.unique(centres)
        for _ in range(hops):
            slots, _ = gather_runs(self.adjacent.offsets, frontier)
            frontier = np.setdiff1d(self.adjacent.neighbours[slots], reached)
            reached = np.union1d(reached, frontier)
        return reached

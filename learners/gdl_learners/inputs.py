"""A data set as the tensors that a network reads."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gdl.errors import DataError, GDLError
from gdl.graphs.arrays import Array, Bools, Floats, Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.known_labels import KnownLabels
from gdl.language.schema import ItemKind
from gdl.language.syntax import Value
from gdl_learners.deformable import LatentGraphs, latent_graphs
from gdl_learners.encoding import Encoding, node_columns
from gdl_learners.fields import Fields, MessageGraph, members
from gdl_learners.networks import Shape, Wiring
from gdl_learners.sparse import Features, Pattern, SparseRows

WIDE = 200
"""Features with more columns than this are regularised harder, and kept sparse where they are."""
_MOST_EDGE_CATEGORIES = 32
"""Edges are many, and their features are dense."""


def find_device(name: str | torch.device) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise GDLError(f"{str(name)!r} is no device; use cpu, cuda, cuda:N or mps") from error
    if device.type != "cpu":
        present = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
        if (
            present is None
            or present.type != device.type
            or (device.index or 0) >= torch.accelerator.device_count()
        ):
            raise GDLError(f"torch {torch.__version__} finds no device {str(name)!r} here; use --device cpu")
    return device


@dataclass(frozen=True)
class Reading:
    """How a GNN reads data. It is fitted on features alone."""

    task: ItemKind
    classes: tuple[Value, ...]
    nodes: Encoding
    edges: Encoding
    directed: bool
    degrees: bool
    known_labels: bool
    standardised: bool

    @classmethod
    def fit(cls, data: Dataset, degrees: bool, known_labels: bool) -> "Reading":
        graphs = data.graphs
        nodes, edges = (
            Encoding.fit(node_columns(graphs, degrees)),
            Encoding.fit(graphs.edge_columns, _MOST_EDGE_CATEGORIES),
        )
        return cls(
            data.task, data.classes, nodes, edges, graphs.directed, degrees, known_labels, data.standardised
        )


class Inputs:
    """Messages travel both ways along every edge. In a directed graph their features say which way."""

    def __init__(self, data: Dataset, reading: Reading, device: torch.device) -> None:
        if data.task != reading.task:
            raise DataError(
                f"the GNN classifies {reading.task}s, and the items of {data.name} are {data.task}s"
            )
        if data.graphs.directed != reading.directed:
            kind = "directed" if reading.directed else "undirected"
            raise DataError(f"the GNN was trained on {kind} edges, and those of {data.name} are not")
        self.data, self.reading, self.device = data, reading, device
        graphs = data.graphs
        self.node_matrix = reading.nodes.apply(node_columns(graphs, reading.degrees), graphs.node_count)
        self.edge_matrix = reading.edges.apply(graphs.edge_columns, graphs.edge_count)
        mirrored = np.flatnonzero(graphs.sources != graphs.targets)
        self.edge_of = np.r_[np.arange(graphs.edge_count), mirrored]
        """The data's edge that each message travels along. The first go from source to target."""
        self.senders = np.r_[graphs.sources, graphs.targets[mirrored]].astype(np.int64)
        self.receivers = np.r_[graphs.targets, graphs.sources[mirrored]].astype(np.int64)
        self.graph = MessageGraph(self.senders, self.receivers, graphs.node_count)
        self.known: KnownLabels | None = data.known_labels if reading.known_labels else None
        if reading.known_labels and self.known is None:
            raise DataError(
                f"the GNN reads known labels, and {data.name} has none; train it with --no-known-labels"
            )

    def knowing(self, known: KnownLabels | None) -> "Inputs":
        """The same tensors with fewer of the labels in view; for None, without their channels."""
        changed = copy.copy(self)
        changed.reading, changed.known = replace(self.reading, known_labels=known is not None), known
        return changed

    def tensor(self, array: Array) -> Tensor:
        dtype = {"f": np.float32, "b": np.bool_}.get(array.dtype.kind, np.int64)
        return torch.from_numpy(np.require(array, dtype, ["C", "W"])).to(self.device)

    @property
    def shape(self) -> Shape:
        reading, graphs = self.reading, self.data.graphs
        labels = len(reading.classes) if reading.known_labels else 0
        edge_channels = reading.edges.width + (labels if reading.task == "edge" else 0)
        return Shape(
            reading.task,
            len(reading.classes),
            reading.nodes.width,
            labels if reading.task == "node" else 0,
            2 * (edge_channels + 1) if reading.directed else edge_channels,
            reading.edges.width if reading.task == "edge" else 0,
            reading.directed,
            max(1.0, graphs.node_count / graphs.graph_count),
        )

    def rows(self, matrix: Any) -> Features:
        if matrix.shape[1] <= WIDE or matrix.nnz > 0.2 * matrix.shape[0] * matrix.shape[1]:
            return self.tensor(matrix.toarray())
        entries = matrix.tocoo()
        pattern = Pattern(self.tensor(entries.row), self.tensor(entries.col), *matrix.shape)
        return SparseRows(pattern, self.tensor(entries.data))

    @cached_property
    def features(self) -> Features:
        return self.rows(self.node_matrix)

    @cached_property
    def edges(self) -> Pattern:
        count = self.data.graphs.node_count
        return Pattern(self.tensor(self.receivers), self.tensor(self.senders), count, count)

    @cached_property
    def latent(self) -> LatentGraphs:
        return latent_graphs(self.node_matrix, self.edges.edge_index)

    @cached_property
    def _known_one_hot(self) -> Array:
        assert self.known is not None
        labels = self.known.labels
        present = np.flatnonzero(labels.present())
        distinct, codes = np.unique(labels.dense()[present], return_inverse=True)
        table = [[labels.decode(value) == label for label in self.reading.classes] for value in distinct]
        one_hot = np.zeros((labels.size, len(self.reading.classes)), np.float32)
        if len(present):
            one_hot[present] = np.array(table)[codes]
        return one_hot

    def node_labels(self, seen: Array | None, nodes: Ints | slice = slice(None)) -> Tensor | None:
        """The known labels of some nodes, one-hot and times `seen`."""
        if seen is None or self.reading.task != "node":
            return None
        return self.tensor(self._known_one_hot[nodes] * seen[:, None])

    def edge_attr(self, messages: Ints, seen: Array | None = None) -> Tensor | None:
        """The features of some messages. In an edge task they hold the known labels, times `seen`."""
        if not self.shape.edge_channels:
            return None
        edges = self.edge_of[messages]
        blocks = [self.edge_matrix[edges].toarray()]
        if seen is not None and self.reading.task == "edge":
            blocks.append(self._known_one_hot[edges] * seen[:, None])
        if self.reading.directed:
            forward = (messages < self.data.graphs.edge_count)[:, None]
            both = np.hstack([*blocks, np.ones((len(edges), 1), np.float32)])
            blocks = [both * forward, both * ~forward]
        return self.tensor(np.hstack(blocks))

    def item_attr(self, edges: Ints) -> Tensor | None:
        return self.tensor(self.edge_matrix[edges].toarray()) if self.shape.item_channels else None

    @cached_property
    def _fixed_edge_attr(self) -> Tensor | None:
        return self.edge_attr(np.arange(len(self.edge_of)))

    def whole(self, items: Ints, seen: Array | None, context: Tensor | None = None) -> Wiring:
        """The whole graph of a node or edge task, where the labels in `seen` are known."""
        if self.reading.task == "node":
            return Wiring(self.edges, self._fixed_edge_attr, context=context)
        every = np.arange(len(self.edge_of))
        return Wiring(
            self.edges,
            self._fixed_edge_attr if seen is None else self.edge_attr(every, seen[self.edge_of]),
            edge_label_index=self.tensor(np.stack([self.senders[items], self.receivers[items]])),
            edge_label_attr=self.item_attr(items),
        )

    def centres(self, items: Ints) -> tuple[Ints, Ints]:
        """The nodes that the items stand on, and for each its index into `items`."""
        owners = np.arange(len(items))
        if self.reading.task == "graph":
            return members(self.data.graphs.graph_nodes, items)
        if self.reading.task == "edge":
            return np.r_[self.senders[items], self.receivers[items]], np.r_[owners, owners]
        return items, owners

    def field_sizes(self, items: Ints, hops: int) -> Floats:
        nodes, owners = self.centres(items)
        sizes = self.graph.walks(1 if self.reading.task == "graph" else hops)
        return np.bincount(owners, sizes[nodes], len(items)).astype(float)

    def cut(self, items: Ints, hops: int) -> Fields:
        return self.graph.cut(*self.centres(items), len(items), 1 if self.reading.task == "graph" else hops)

    def local(
        self, items: Ints, fields: Fields, context: Tensor | None = None
    ) -> tuple[Tensor | None, Wiring]:
        """The known labels of the fields' nodes, and their wiring. Each field knows what its item does."""
        task, count = self.reading.task, len(fields.nodes)
        senders, receivers = self.tensor(fields.edge_index)
        edges = Pattern(receivers, senders, count, count)
        if task == "graph":
            batch = None if len(items) == 1 and count else self.tensor(fields.node_owner)
            return None, Wiring(edges, self.edge_attr(fields.messages), batch, graph_count=len(items))
        trimmed = []
        for inner, outer in reversed(list(pairwise(fields.nodes_within))):
            used = int(np.count_nonzero(fields.edge_index[1] < inner))
            trimmed.append(Pattern(receivers[:used], senders[:used], inner, outer))
        whole_degrees = np.diff(self.graph.incoming.offsets)[fields.nodes]
        lost = whole_degrees - np.bincount(fields.edge_index[1], minlength=count)
        wiring = Wiring(edges, outside_degree=self.tensor(lost.astype(float)), trimmed=tuple(trimmed))
        if task == "node":
            labels = self.node_labels(self._seen(items[fields.node_owner], fields.nodes), fields.nodes)
            context = None if context is None else context[self.tensor(fields.nodes)]
            return labels, replace(wiring, edge_attr=self.edge_attr(fields.messages), context=context)
        seen = self._seen(items[fields.message_owner], self.edge_of[fields.messages])
        nodes, owners = self.centres(items)
        return None, replace(
            wiring,
            edge_attr=self.edge_attr(fields.messages, seen),
            edge_label_index=self.tensor(fields.locate(owners, nodes).reshape(2, -1)),
            edge_label_attr=self.item_attr(items),
        )

    def collate(self, items: Ints) -> tuple[Features, Wiring]:
        """Some whole graphs as one batch."""
        fields = self.cut(items, 1)
        return self.rows(self.node_matrix[fields.nodes]), self.local(items, fields)[1]

    def _seen(self, items: Ints, others: Ints) -> Bools | None:
        """Whether each item knows the label of the other beside it."""
        known = self.known
        if known is None:
            return None
        seen: Bools = known.rank[others] < known.horizon[items]
        seen &= known.group[others] != known.group[items]
        return seen

"""What an explainer needs of a model: to run it on a batch of receptive fields, with parts masked."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gdl.errors import GDLError
from gdl.graphs.arrays import Ints
from gdl_learners.fields import Fields, batches
from gdl_learners.sparse import Pattern, SparseRows
from gdl_learners.trained import BATCH_SIZE, TrainedGNN

NODE_WORK = 4


class Batch(ABC):
    """A model on some items' fields. Its *fit* is the log-probability of the label that is explained."""

    items: Ints
    fields: Fields
    device: torch.device
    dtype: torch.dtype
    edges: Ints
    """For each message, its edge. Both directions share one."""
    graph_sizes: Ints
    """For each field, the nodes of the whole graph that it comes from."""
    anchors: Ints
    """The positions in `fields` of the nodes that node and edge items stand on."""
    channels: int
    """About how many numbers the model holds for a node."""
    work: int
    """What one pass costs: over all layers, 1 for a message and NODE_WORK for a node's new state."""

    def tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(
            array, dtype=self.dtype if array.dtype.kind == "f" else None, device=self.device
        )

    @property
    @abstractmethod
    def features(self) -> Any:
        """The features of the fields' nodes, as a SciPy COO matrix."""

    @abstractmethod
    def fit(
        self,
        edge_weight: Tensor | None = None,
        edge_mask: Tensor | None = None,
        feature_mask: Tensor | None = None,
    ) -> Tensor:
        """Each field's fit. The feature mask has a value for each entry of `features`."""

    @abstractmethod
    def fit_copies(self, present: Tensor) -> Tensor:
        """For one field, the fit [copies] with each node's features times `present` [nodes, copies]."""


class Subject(ABC):
    """A model with its input."""

    node_count: int
    item_count: int

    def positions(self, items: Any) -> Ints:
        positions = np.asarray(items.cpu() if isinstance(items, Tensor) else items)
        if len(positions) and (
            positions.dtype.kind not in "iu" or not 0 <= positions.min() <= positions.max() < self.item_count
        ):
            raise GDLError(f"items are positions from 0 to {self.item_count - 1}, such as data.test")
        return positions.astype(np.int64)

    @abstractmethod
    def batches(self, items: Ints, limit: int = BATCH_SIZE) -> Iterator[Batch]:
        """The items in order, in batches of about `limit` nodes and messages; singly for a limit of 1."""


class GNNSubject(Subject):
    def __init__(self, gnn: TrainedGNN) -> None:
        self.gnn, self.node_count, self.item_count = gnn, gnn.data.graphs.node_count, len(gnn.data)

    def batches(self, items: Ints, limit: int = BATCH_SIZE) -> Iterator["GNNBatch"]:
        sizes = self.gnn.inputs.field_sizes(items, self.gnn.network.hops)
        return (GNNBatch(self.gnn, items[slots]) for slots in batches(np.maximum(sizes, 1), limit))


def subject_of(model: TrainedGNN | Subject) -> Subject:
    return GNNSubject(model) if isinstance(model, TrainedGNN) else model


class GNNBatch(Batch):
    def __init__(self, gnn: TrainedGNN, items: Ints) -> None:
        inputs = gnn.inputs
        self.gnn, self.items, self.device, self.dtype = gnn, items, inputs.device, torch.float32
        self.fields = fields = inputs.cut(items, gnn.network.hops)
        self.labels, self.wiring = inputs.local(items, fields, gnn.context)
        self.embedded = gnn.embedded(fields.nodes, self.labels)[:, None]
        self.channels = self.embedded.size(2)
        layers = self.wiring.trimmed or [self.wiring.edges] * gnn.network.hops
        self.work = len(fields.nodes) + sum(len(edges) + NODE_WORK * edges.row_count for edges in layers)
        self.edges = inputs.edge_of[fields.messages]
        if gnn.data.task == "graph":
            self.graph_sizes, self.anchors = np.bincount(fields.node_owner, minlength=len(items)), items[:0]
        else:
            self.graph_sizes = np.full(len(items), inputs.graph.node_count)
            self.anchors = np.arange(fields.nodes_within[0])
        self.predicted = gnn.network.run(self.embedded, self.wiring).argmax(2)

    @cached_property
    def features(self) -> Any:
        blocks = [self.gnn.inputs.node_matrix[self.fields.nodes]]
        if self.labels is not None:
            blocks.append(sparse.csr_array(self.labels.cpu().numpy()))
        return sparse.hstack(blocks, format="csr").tocoo()

    @cached_property
    def _entries(self) -> SparseRows:
        features, tensor = self.features, self.gnn.inputs.tensor
        return SparseRows(
            Pattern(tensor(features.row), tensor(features.col), *features.shape), tensor(features.data)
        )

    def _fit(
        self, embedded: Tensor, edge_weight: Tensor | None = None, edge_mask: Tensor | None = None
    ) -> Tensor:
        logits = self.gnn.network.run(embedded, self.wiring, edge_weight, edge_mask)
        return logits.log_softmax(2).take_along_dim(self.predicted[..., None], 2)[..., 0]

    def fit(
        self,
        edge_weight: Tensor | None = None,
        edge_mask: Tensor | None = None,
        feature_mask: Tensor | None = None,
    ) -> Tensor:
        embedded = self.embedded
        if feature_mask is not None:
            masked = SparseRows(self._entries.pattern, self._entries.values * feature_mask)
            embedded = self.gnn.network.embed(masked)[:, None]
        return self._fit(embedded, edge_weight, edge_mask)[:, 0]

    def fit_copies(self, present: Tensor) -> Tensor:
        # The embedding is linear, so scaling it is scaling the features.
        return self._fit(self.embedded * present[..., None])[0]

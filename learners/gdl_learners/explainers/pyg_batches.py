"""A batch of receptive fields as the input of a user's PyG model."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional
from torch_geometric.utils import scatter

from gdl.graphs.arrays import Ints
from gdl_learners.explainers.subjects import NODE_WORK, Batch
from gdl_learners.fields import members

if TYPE_CHECKING:
    from gdl_learners.explainers.pyg_models import PyGModel


class PyGBatch(Batch):
    """Fields, and one more node for all outside them, so that every degree is the whole graph's."""

    def __init__(self, subject: "PyGModel", rows: Ints, row_owner: Ints, hops: int | None) -> None:
        """Without `hops`, the one field is the whole graph."""
        self.subject, self.rows, self.row_owner = subject, rows, row_owner
        self.device, self.dtype = subject.x.device, subject.output.dtype
        graph, count = subject.graph, int(row_owner.max()) + 1
        self.items = rows[np.searchsorted(row_owner, np.arange(count))]
        centres, slots = subject.centres(rows)
        self.whole = hops is None
        around = np.arange(graph.node_count) if self.whole else centres
        owners = np.zeros(len(around), np.int64) if self.whole else row_owner[slots]
        self.fields = fields = graph.cut(around, owners, count, hops or 1)
        self.centres = fields.locate(row_owner[slots], centres)
        self.anchors = self.centres[:0] if subject.level == "graph" else np.unique(self.centres)
        self.edges = subject.pairs[fields.messages]
        by_graph = subject.level == "graph"
        self.graph_sizes = (
            np.bincount(fields.node_owner, minlength=count) if by_graph else np.full(count, graph.node_count)
        )
        self.channels = max(64, subject.x.size(1))
        self._add_border()
        layer_work = len(self.all_messages) + NODE_WORK * len(self.all_nodes)
        self.work = len(self.all_nodes) * self.channels // 64 + max(1, len(subject.layers)) * layer_work
        self.x = subject.x[self.tensor(self.all_nodes)]
        self._inputs: dict[int, tuple[Tensor, dict[str, Any], Tensor]] = {}

    def _add_border(self) -> None:
        graph, fields = self.subject.graph, self.fields
        touching = [members(side, fields.nodes) for side in (graph.incoming, graph.outgoing)]
        keys = np.concatenate([fields.node_owner[slots] << 32 | found for found, slots in touching])
        keys = np.setdiff1d(keys, fields.message_owner << 32 | fields.messages)
        messages, owners = keys & 0xFFFFFFFF, keys >> 32
        ends = np.stack([fields.locate(owners, side[messages]) for side in (graph.senders, graph.receivers)])
        outside = int((ends < 0).any())
        self.all_nodes = np.r_[fields.nodes, fields.nodes[:outside]]
        self.all_owners = np.r_[fields.node_owner, fields.node_owner[:outside]]
        self.all_messages = np.r_[fields.messages, messages]
        self.edge_index = np.hstack([fields.edge_index, np.where(ends < 0, len(fields.nodes), ends)])

    def _copied(self, copies: int) -> tuple[Tensor, dict[str, Any], Tensor]:
        """The edge index, other arguments and rows of the output, for copies of the batch side by side."""
        subject, node_count = self.subject, len(self.all_nodes)

        def tiled(positions: Ints, step: int) -> Tensor:
            shifted = positions[..., None, :] + step * np.arange(copies)[:, None]
            return self.tensor(shifted.reshape(*positions.shape[:-1], -1))

        def cut(name: str, value: Any) -> Any:
            if name == "edge_label_index":
                return tiled(self.centres.reshape(2, -1), node_count)
            if name == "batch":
                return tiled(graph_of, int(graph_of.max()) + 1)
            if not isinstance(value, Tensor) or not value.dim():
                return value
            choices = [
                (name.startswith("edge_label"), len(subject.output), self.rows),
                ("edge" in name, len(subject.pairs), self.all_messages),
                (True, len(subject.x), self.all_nodes),
                (True, len(subject.pairs), self.all_messages),
                (True, len(subject.output), np.arange(len(subject.output)) if self.whole else self.rows),
            ]
            kept = next((kept for named, size, kept in choices if named and size == len(value)), None)
            return value if kept is None else value[tiled(kept, 0)]

        graph_of = self.all_owners
        if subject.level == "graph":
            given = subject.arguments.get("batch", subject.edge_index.new_zeros(len(subject.x))).cpu().numpy()
            graph_of = given[self.all_nodes]
            row_keys = self.row_owner << 32 | self.rows
            distinct, graph_of = np.unique(self.all_owners << 32 | graph_of, return_inverse=True)
            outputs = tiled(np.searchsorted(distinct, row_keys), len(distinct))
        elif subject.level == "node":
            outputs = tiled(self.centres, node_count)
        elif "edge_label_index" in subject.arguments:
            outputs = tiled(np.arange(len(self.rows)), len(self.rows))
        else:
            keys = self.fields.message_owner << 32 | self.fields.messages
            order = np.argsort(keys)
            found = order[np.searchsorted(keys, self.row_owner << 32 | self.rows, sorter=order)]
            outputs = tiled(found, len(self.all_messages))
        arguments = {name: cut(name, value) for name, value in subject.arguments.items()}
        if subject.level == "graph" and "batch" not in arguments and copies > 1:
            arguments["batch"] = cut("batch", None)
        return tiled(self.edge_index, node_count), arguments, outputs

    def _output(
        self, x: Tensor, edge_weight: Tensor | None = None, edge_mask: Tensor | None = None
    ) -> Tensor:
        copies = len(x) // len(self.all_nodes)
        if copies not in self._inputs:
            self._inputs = {copies: self._copied(copies)}
        edge_index, arguments, outputs = self._inputs[copies]
        border = (0, len(self.all_messages) - len(self.fields.messages))
        if edge_weight is not None and self.subject.takes_weights:
            weight = functional.pad(edge_weight, border, value=1) * arguments.get("edge_weight", 1)
            arguments = arguments | {"edge_weight": weight}
        elif edge_weight is not None:
            edge_mask = edge_weight
        mask = None if edge_mask is None else functional.pad(edge_mask, border, value=1)
        return self.subject.call(x, edge_index, arguments, mask)[outputs]

    @torch.no_grad()
    def _reproduces(self, copies: int) -> bool:
        # A blank second copy shows up a model that mixes copies, such as by pooling over all of them.
        x = torch.cat([self.x, *[torch.zeros_like(self.x)] * (copies - 1)])
        try:
            found = self._output(x)[: len(self.rows)]
        except (RuntimeError, IndexError, TypeError):  # the model is tied to its graph, or takes no batch
            return False
        return torch.allclose(found, self.subject.output[self.tensor(self.rows)], rtol=1e-4, atol=1e-5)

    def is_faithful(self) -> bool:
        return self._reproduces(1)

    @cached_property
    def _takes_copies(self) -> bool:
        return self._reproduces(2)

    @cached_property
    def features(self) -> Any:
        return sparse.coo_array(self.x[: len(self.fields.nodes)].cpu().numpy())

    @cached_property
    def _entries(self) -> Tensor:
        return self.tensor(self.features.row.astype(np.int64) * self.x.size(1) + self.features.col)

    def fit(
        self,
        edge_weight: Tensor | None = None,
        edge_mask: Tensor | None = None,
        feature_mask: Tensor | None = None,
    ) -> Tensor:
        x = self.x
        if feature_mask is not None:
            x = x.to(self.dtype).put(self._entries, x.take(self._entries) * feature_mask)
        fits = self.subject.fit(
            self._output(x, edge_weight, edge_mask), self.subject.target[self.tensor(self.rows)]
        )
        means: Tensor = scatter(fits, self.tensor(self.row_owner), 0, self.fields.count, "mean")
        return means

    def fit_copies(self, present: Tensor) -> Tensor:
        copies = present.size(1)
        if copies > 1 and not self._takes_copies:
            return torch.cat([self.fit_copies(column) for column in present.split(1, dim=1)])
        scale = functional.pad(present.T, (0, len(self.x) - len(present)), value=1)
        x = scale[..., None] * self.x if self.x.is_floating_point() else scale[..., None].long() * self.x
        target = self.subject.target[self.tensor(np.tile(self.rows, copies))]
        return self.subject.fit(self._output(x.flatten(0, 1)), target).view(copies, -1).mean(1)

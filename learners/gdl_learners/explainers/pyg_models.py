"""A user's own PyG model on receptive fields."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.explain import ModelConfig
from torch_geometric.explain.algorithm.utils import clear_masks, set_masks
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

from gdl.errors import GDLError
from gdl.graphs.arrays import Ints
from gdl_learners.explainers.subjects import NODE_WORK, Batch, Subject
from gdl_learners.fields import MessageGraph, batches, grouped, members
from gdl_learners.trained import BATCH_SIZE

_DEFAULT_CONFIG = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}


class PyGModel(Subject):
    """A model with its input, as `model(x, edge_index, **arguments)` calls it. Items are rows of its output.

    How far the model sees is found by trial: a field must give the output that the whole graph gives. A model
    that no field satisfies, such as one that normalises over all nodes, is explained on the whole graph.
    """

    def __init__(
        self,
        model: nn.Module,
        x: Tensor,
        edge_index: Tensor,
        model_config: Any = None,
        target: Tensor | None = None,
        **arguments: Any,
    ) -> None:
        if not (
            isinstance(x, Tensor) and isinstance(edge_index, Tensor) and edge_index.layout == torch.strided
        ):
            raise GDLError(
                "this explainer takes one matrix of features and an edge_index of shape [2, edges]"
            )
        self.model, self.x, self.edge_index = model, x.detach().to_dense(), edge_index
        self.arguments = {name: value for name, value in arguments.items() if value is not None}
        self.config = ModelConfig.cast(model_config or _DEFAULT_CONFIG)
        self.level: str = self.config.task_level.value
        self.layers = [module for module in model.modules() if isinstance(module, MessagePassing)]
        senders, receivers = edge_index.cpu().numpy()
        self.graph = MessageGraph(senders, receivers, len(x))
        self.pairs = np.minimum(senders, receivers) << 32 | np.maximum(senders, receivers)
        self.hops = 1 if self.level == "graph" else max(1, len(self.layers))
        with torch.no_grad():
            self.output = self.call(self.x, edge_index, self.arguments)
        self.node_count, self.item_count = len(x), len(self.output)
        self.target = self._prediction() if target is None else target

    @cached_property
    def takes_weights(self) -> bool:
        """Some models, PyG's own GraphSAGE among them, accept `edge_weight` and ignore it."""
        if "edge_weight" not in inspect.signature(self.model.forward).parameters:
            return False
        weight = torch.linspace(0.1, 0.9, len(self.pairs)).to(self.output)
        with torch.no_grad():
            weighted = self.call(self.x, self.edge_index, self.arguments | {"edge_weight": weight})
        return not torch.allclose(weighted, self.output, rtol=1e-4, atol=1e-6)

    def _prediction(self) -> Tensor:
        if self.config.mode.value == "binary_classification":
            return (self.output > (0 if self.config.return_type.value == "raw" else 0.5)).long().view(-1)
        return self.output if self.config.mode.value == "regression" else self.output.argmax(-1)

    def fit(self, output: Tensor, target: Tensor) -> Tensor:
        """For each row, minus the loss that PyG's explainers use."""
        mode, returned = self.config.mode.value, self.config.return_type.value
        if mode == "regression":
            return -(output.view_as(target) - target).square().view(len(target), -1).mean(1)
        if mode == "binary_classification":
            raw = returned == "raw"
            loss = functional.binary_cross_entropy_with_logits if raw else functional.binary_cross_entropy
            return -loss(output.view(-1), target.view(-1).to(output.dtype), reduction="none")
        if returned != "log_probs":
            output = output.log_softmax(1) if returned == "raw" else output.log()
        return -functional.nll_loss(output, target, reduction="none")

    @contextmanager
    def _borrowed(self) -> Iterator[None]:
        """The model in evaluation mode, and without the graph that a layer may have cached."""
        modes = [(module, module.training) for module in self.model.modules()]
        caches = [
            (layer, name, value)
            for layer in self.layers
            for name, value in vars(layer).items()
            if name == "cached" or name.startswith("_cached_")
        ]
        try:
            self.model.eval()
            for layer, name, _ in caches:
                setattr(layer, name, None)
            yield
        finally:
            clear_masks(self.model)
            for layer, name, value in caches:
                setattr(layer, name, value)
            for module, training in modes:
                module.training = training

    def call(
        self, x: Tensor, edge_index: Tensor, arguments: dict[str, Any], mask: Tensor | None = None
    ) -> Tensor:
        with self._borrowed():
            if mask is not None:
                for layer in self.layers:
                    # PyG's GNNExplainer leaves this slot behind, and set_masks would then detach our mask.
                    layer._parameters.pop("_edge_mask", None)
                set_masks(self.model, mask, edge_index, apply_sigmoid=False)
            output: Tensor = self.model(x, edge_index, **arguments)
        return output

    def centres(self, items: Ints) -> tuple[Ints, Ints]:
        slots = np.arange(len(items))
        if self.level == "graph":
            owners = self.arguments.get("batch", self.edge_index.new_zeros(len(self.x))).cpu().numpy()
            return members(grouped(owners, len(self.output)), items)
        if self.level == "edge":
            ends = self.arguments.get("edge_label_index", self.edge_index).cpu().numpy()
            return ends[:, items].ravel(), np.r_[slots, slots]
        return items, slots

    def batches(self, items: Ints, limit: int = BATCH_SIZE) -> Iterator[Batch]:
        nodes, owners = self.centres(items)
        sizes = np.bincount(owners, self.graph.walks(self.hops)[nodes], len(items))
        # Dense features weigh more than the graph does.
        for slots in batches(sizes * max(1, self.x.size(1) // 256), limit):
            if batch := self._faithful(items[slots], np.arange(len(slots))):
                yield batch
            else:
                yield from (self.together(items[[slot]]) for slot in slots)

    def indexed(self, index: Tensor | int | None) -> Ints:
        """The rows that PyG's `index` selects."""
        rows = torch.arange(self.item_count)
        return (rows if index is None else rows[torch.as_tensor(index).cpu()]).view(-1).numpy()

    def together(self, items: Ints) -> Batch:
        """One field for all these items, whose fit is their mean, as in PyG."""
        owners = np.zeros(len(items), np.int64)
        return self._faithful(items, owners) or _ModelBatch(self, items, owners, None)

    def _faithful(self, items: Ints, owners: Ints) -> Batch | None:
        hops, size = self.hops, None
        while True:
            batch = _ModelBatch(self, items, owners, hops)
            if batch.is_faithful():
                self.hops = hops
                return batch
            if size == (size := (len(batch.fields.nodes), len(batch.fields.messages))):
                return None
            hops += 1


class _ModelBatch(Batch):
    """Fields, and one more node for all outside them, so that every degree is the whole graph's."""

    def __init__(self, subject: PyGModel, rows: Ints, row_owner: Ints, hops: int | None) -> None:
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

"""A user's own PyG model on receptive fields."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.explain import ModelConfig
from torch_geometric.explain.algorithm.utils import clear_masks, set_masks
from torch_geometric.nn import MessagePassing

from gdl.errors import GDLError
from gdl.graphs.arrays import Ints
from gdl_learners.explainers.pyg_batches import PyGBatch
from gdl_learners.explainers.subjects import Batch, Subject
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
        senders, receivers = edge_index.long().cpu().numpy()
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
        batch = self._faithful(items, owners) or PyGBatch(self, items, owners, None)
        if batch.whole and not batch.is_faithful():
            raise GDLError(
                "the model's output changes on the same graph with its edges reordered; it must not be "
                "random in evaluation mode, and must take values for edges as arguments"
            )
        return batch

    def _faithful(self, items: Ints, owners: Ints) -> PyGBatch | None:
        hops, size = self.hops, None
        while True:
            batch = PyGBatch(self, items, owners, hops)
            if batch.is_faithful():
                self.hops = hops
                return batch
            if size == (size := (len(batch.fields.nodes), len(batch.fields.messages))):
                return None
            hops += 1

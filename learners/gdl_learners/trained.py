"""A trained GNN: its predictions, and the tensors to call its network with."""

import math
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gdl.graphs.arrays import Array, Floats, Ints
from gdl.graphs.dataset import Dataset, label_array
from gdl.graphs.known_labels import NEVER
from gdl.language.syntax import Value
from gdl.readers.load import load
from gdl_learners.deformable import Deformable
from gdl_learners.fields import batches
from gdl_learners.inputs import Inputs
from gdl_learners.label_views import view_numbers, with_few_views
from gdl_learners.networks import Network
from gdl_learners.settings import Settings

BATCH_SIZE = 30_000
"""Nodes and messages in a batch of fields: few enough to stay in a processor's cache."""
_CUTTING_COST = 2
_MOST_EXACT_WORK = 3e7


class TrainedGNN:
    """What `train` returns. It is bound to the data that it learned from; `on` binds it to other data."""

    def __init__(
        self, name: str, network: Network, inputs: Inputs, validation_error: float = math.nan
    ) -> None:
        self.name, self.network, self.inputs = name, network, inputs
        self.validation_error = validation_error
        """The Brier score by which it was chosen."""

    def __repr__(self) -> str:
        return f"<TrainedGNN {self.name}: {self.network.hops} hops, {self.data.task}s of {self.data.name}>"

    @property
    def data(self) -> Dataset:
        return self.inputs.data

    @property
    def classes(self) -> tuple[Value, ...]:
        return self.inputs.reading.classes

    @property
    def settings(self) -> Settings:
        return self.network.settings

    def on(self, data: Any) -> "TrainedGNN":
        """The network on other data with the same columns: a `Dataset`, or whatever `gdl.load` reads."""
        if data is None or data is self.data:
            return self
        reading = self.inputs.reading
        inputs = Inputs(
            load(data).with_molecules(standardised=reading.standardised), reading, self.inputs.device
        )
        return TrainedGNN(self.name, self.network, inputs, self.validation_error)

    def predict(self, data: Any = None, items: Ints | None = None) -> Array:
        return label_array(self.classes, self.predict_proba(data, items).argmax(1))

    def predict_proba(self, data: Any = None, items: Ints | None = None) -> Floats:
        """A row for each item, or for those at the given positions. Columns follow `classes`."""
        bound = self.on(data)
        items = np.arange(len(bound.data)) if items is None else np.asarray(items, np.int64)
        return bound.logits(items).cpu().double().softmax(1).numpy()

    @cached_property
    def context(self) -> Tensor | None:
        if not isinstance(self.network, Deformable):
            return None
        return self.network.context(self.inputs.features, self.inputs.latent)[0]

    @cached_property
    def _embedded(self) -> Tensor:
        return self.network.embed(self.inputs.features)

    def embedded(self, nodes: Ints, labels: Tensor | None) -> Tensor:
        """The embedding of some nodes, given their known labels."""
        if self.data.task == "graph":
            return self.network.embed(self.inputs.rows(self.inputs.node_matrix[nodes]))
        return self.network.add_labels(self._embedded[self.inputs.tensor(nodes)], labels)

    @cached_property
    def _classifying_inputs(self) -> Inputs:
        """Each training item has a view of its own. Where running them all would take minutes, they share."""
        known = self.inputs.known
        if known is None:
            return self.inputs
        training = np.flatnonzero(known.rank < known.outside_horizon)
        if self.inputs.field_sizes(training, self.network.hops).sum() <= _MOST_EXACT_WORK:
            return self.inputs
        return self.inputs.knowing(with_few_views(known))

    @torch.no_grad()
    def logits(self, items: Ints) -> Tensor:
        """Each item is classified with the labels that it knows."""
        inputs, network = self._classifying_inputs, self.network
        logits = torch.empty(len(items), len(self.classes), device=inputs.device)
        alone = np.ones(len(items), bool)
        for slots in self._shared_views(items):
            seen = None if inputs.known is None else inputs.known.seen_by(int(items[slots[0]]))
            embedded = network.add_labels(self._embedded, inputs.node_labels(seen))
            found = network.run(embedded[:, None], inputs.whole(items[slots], seen, self.context))[:, 0]
            is_node = self.data.task == "node"
            logits[inputs.tensor(slots)] = found[inputs.tensor(items[slots])] if is_node else found
            alone[slots] = False
        left = np.flatnonzero(alone)
        for batch in batches(inputs.field_sizes(items[left], network.hops), BATCH_SIZE) if len(left) else ():
            chosen = items[left[batch]]
            cut = inputs.cut(chosen, network.hops)
            labels, wiring = inputs.local(chosen, cut, self.context)
            found = network.run(self.embedded(cut.nodes, labels)[:, None], wiring)[:, 0]
            logits[inputs.tensor(left[batch])] = found
        return logits

    def _shared_views(self, items: Ints) -> list[Ints]:
        """Groups of items that know the same labels, and are cheaper in one pass over the whole graph."""
        inputs, known = self.inputs, self._classifying_inputs.known
        if self.data.task == "graph" or not len(items):
            return []
        if known is None:
            return [np.arange(len(items))]
        views = view_numbers(known, items)
        if not views.any():
            return [np.arange(len(items))]
        costs = np.bincount(views, inputs.field_sizes(items, self.network.hops)) * _CUTTING_COST
        whole_cost = len(inputs.senders) + inputs.graph.node_count + BATCH_SIZE
        return [np.flatnonzero(views == view) for view in np.flatnonzero(costs > whole_cost)]

    def arguments(self, item: int | None = None) -> dict[str, Any]:
        """Dense tensors for the whole data, as in `gnn.network(**gnn.arguments())` or for PyG's `Explainer`.

        The known labels are those of the item at this position, or else those that a test item knows.
        """
        inputs, known = self.inputs, self.inputs.known
        everything = np.arange(len(self.data))
        seen = None if known is None else known.rank < NEVER if item is None else known.seen_by(item)
        if self.data.task == "graph":
            cut = inputs.cut(everything, 1)
            wiring, x = (
                inputs.local(everything, cut)[1],
                inputs.tensor(inputs.node_matrix[cut.nodes].toarray()),
            )
        else:
            wiring = inputs.whole(everything, seen, self.context)
            x, labels = inputs.tensor(inputs.node_matrix.toarray()), inputs.node_labels(seen)
            x = x if labels is None else torch.cat([x, labels], dim=1)
        given = {field.name: getattr(wiring, field.name) for field in fields(wiring)}
        tensors = {name: value for name, value in given.items() if isinstance(value, Tensor)}
        return {"x": x, "edge_index": wiring.edges.edge_index, **tensors}

"""A trained GNN: its predictions, and the tensors to call its network with."""

import math
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gdl.graphs.arrays import Array, Bools, Floats, Ints
from gdl.graphs.dataset import Dataset, label_array
from gdl.graphs.known_labels import NEVER
from gdl.language.syntax import Value
from gdl_learners.deformable import Deformable
from gdl_learners.inputs import Inputs
from gdl_learners.networks import Network
from gdl_learners.settings import Settings

_NODES_A_BATCH = 8192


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

    def on(self, data: Dataset | None) -> "TrainedGNN":
        """The same network on other data with the same columns."""
        if data is None or data is self.data:
            return self
        reading = self.inputs.reading
        inputs = Inputs(data.with_molecules(standardised=reading.standardised), reading, self.inputs.device)
        return TrainedGNN(self.name, self.network, inputs, self.validation_error)

    def predict(self, data: Dataset | None = None, items: Ints | None = None) -> Array:
        return label_array(self.classes, self.predict_proba(data, items).argmax(1))

    def predict_proba(self, data: Dataset | None = None, items: Ints | None = None) -> Floats:
        """A row for each item, or for those at the given positions. Columns follow `classes`."""
        bound = self.on(data)
        items = np.arange(len(bound.data)) if items is None else np.asarray(items, np.int64)
        return bound.logits(items).cpu().double().softmax(1).numpy()

    @cached_property
    def context(self) -> Tensor | None:
        if not isinstance(self.network, Deformable):
            return None
        return self.network.context(self.inputs.features, self.inputs.latent)[0]

    @torch.no_grad()
    def logits(self, items: Ints) -> Tensor:
        """Each item is classified with just the labels that it knows."""
        inputs, network = self.inputs, self.network
        logits = torch.empty(len(items), len(self.classes), device=inputs.device)
        if self.data.task == "graph":
            sizes = np.diff(self.data.graphs.graph_nodes.offsets)[items]
            ends = np.flatnonzero(np.diff(sizes.cumsum() // _NODES_A_BATCH)) + 1
            for slots in np.split(np.arange(len(items)), ends) if len(items) else ():
                features, wiring = inputs.collate(items[slots])
                logits[inputs.tensor(slots)] = network.run(network.embed(features)[:, None], wiring)[:, 0]
            return logits
        for slots, seen in self._views(items):
            embedded = network.embed(inputs.features, inputs.node_labels(seen))
            found = network.run(embedded[:, None], inputs.whole(items[slots], seen, self.context))[:, 0]
            logits[inputs.tensor(slots)] = (
                found[inputs.tensor(items[slots])] if self.data.task == "node" else found
            )
        return logits

    def _views(self, items: Ints) -> list[tuple[Ints, Bools | None]]:
        known = self.inputs.known
        if known is None:
            return [(np.arange(len(items)), None)]
        counts = np.searchsorted(np.sort(known.rank), known.horizon[items])
        own = known.rank[items] < known.horizon[items]
        keys = np.where(own, -1 - items, counts)
        return [
            (slots := np.flatnonzero(keys == key), known.seen_by(int(items[slots[0]])))
            for key in np.unique(keys)
        ]

    def arguments(self, item: int | None = None) -> dict[str, Any]:
        """Dense tensors for the whole data, as in `gnn.network(**gnn.arguments())` or for PyG's `Explainer`.

        The known labels are those of the item at this position, or else those that a test item knows.
        """
        inputs, known = self.inputs, self.inputs.known
        everything = np.arange(len(self.data))
        seen = None if known is None else known.rank < NEVER if item is None else known.seen_by(item)
        if self.data.task == "graph":
            wiring = inputs.collate(everything)[1]
            x = inputs.tensor(inputs.node_matrix[self.data.graphs.graph_nodes.members].toarray())
        else:
            wiring = inputs.whole(everything, seen, self.context)
            x, labels = inputs.tensor(inputs.node_matrix.toarray()), inputs.node_labels(seen)
            x = x if labels is None else torch.cat([x, labels], dim=1)
        given = {field.name: getattr(wiring, field.name) for field in fields(wiring)}
        tensors = {name: value for name, value in given.items() if isinstance(value, Tensor)}
        return {"x": x, "edge_index": wiring.edges.edge_index, **tensors}

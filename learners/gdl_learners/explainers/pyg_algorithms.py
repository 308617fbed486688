"""PyG's own explainers, such as PGExplainer, on the receptive fields of our GNNs."""

import copy
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.explain import Explainer, ExplainerAlgorithm, PGExplainer

from gdl.errors import GDLError
from gdl.graphs.arrays import Ints
from gdl.runtime import progress
from gdl_learners.explainers.gnnexplainer import Masks, strongest
from gdl_learners.explainers.subjects import GNNBatch
from gdl_learners.networks import Network
from gdl_learners.randomness import seeded
from gdl_learners.sparse import Pattern
from gdl_learners.trained import TrainedGNN

_MOST_TRAINING_ITEMS = 40
_MASK_TYPES = ((None, "object"), ("object", None), ("attributes", None))


class _OnField(nn.Module):
    """The network on one item's field, as a model of `x` and `edge_index` alone."""

    def __init__(self, network: Network, gnn: TrainedGNN, item: int) -> None:
        super().__init__()
        self.network, self.batch = network, GNNBatch(gnn, np.array([item]))
        self.x = self.batch.tensor(self.batch.features.toarray())
        self.edge_index = self.batch.wiring.edges.edge_index
        with torch.no_grad():
            target = self(self.x, self.edge_index).argmax(1)
        self.question = {"target": target, "index": 0 if gnn.data.task == "node" else None}

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        wiring = replace(
            self.batch.wiring, edges=Pattern(edge_index[1], edge_index[0], len(x), len(x)), trimmed=()
        )
        return self.network.run(self.network.embed(x)[:, None], wiring)[:, 0]


def explain_with(algorithm: ExplainerAlgorithm, gnn: TrainedGNN, items: Ints, seed: int) -> list[Masks]:
    """Edge scores from a copy of any algorithm. One that scores nodes gives an edge the mean of its ends."""
    network, found = copy.deepcopy(gnn.network), []  # PyG's algorithms leave state in both
    with seeded(seed, gnn.inputs.device), progress.track(type(algorithm).__name__, len(items)) as advance:
        explainer = _connect(copy.deepcopy(algorithm).to(gnn.inputs.device), network, gnn.data.task)
        if isinstance(explainer.algorithm, PGExplainer):
            _train(explainer.algorithm, network, gnn, seed)
        for item in items.tolist():
            explainer.model = model = _OnField(network, gnn, item)
            scores = torch.zeros(0)
            if model.edge_index.numel():
                explanation = explainer(model.x, model.edge_index, **model.question)
                scores = explanation.get("edge_mask")
                if scores is None:
                    scores = explanation.node_mask.sum(1)[model.edge_index].mean(0)
            found.append(Masks(item, *strongest(model.batch.edges, scores.detach().cpu().numpy()), None))
            advance(1)
    return found


def _connect(algorithm: ExplainerAlgorithm, network: Network, task: str) -> Any:
    # An edge's field has one output, as a graph has.
    config = {"mode": "multiclass_classification", "return_type": "raw"}
    config["task_level"] = "node" if task == "node" else "graph"
    for node_mask, edge_mask in _MASK_TYPES:
        try:
            return Explainer(network, algorithm, "phenomenon", config, node_mask, edge_mask)
        except ValueError:
            continue
    raise GDLError(f"{type(algorithm).__name__} gives neither edge masks nor node masks for a classifier")


def _train(algorithm: PGExplainer, network: Network, gnn: TrainedGNN, seed: int) -> None:
    algorithm.reset_parameters()
    items = np.random.default_rng(seed).permutation(gnn.data.train)[:_MOST_TRAINING_ITEMS]
    models = [model for item in items if (model := _OnField(network, gnn, item)).edge_index.numel()]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Converting a tensor with requires_grad")  # PyG's own float(loss)
        for epoch in range(algorithm.epochs):
            for model in models:
                algorithm.train(epoch, model, model.x, model.edge_index, **model.question)

"""How good explanations are. Fidelity and sparsity serve GDL and GNN explainers alike."""

from collections.abc import Callable, Sequence

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.graphs.dataset import Dataset
from gdl.matching.outcomes import YES
from gdl.models.explanations import explain_items
from gdl.models.metrics import Scores, mean_or_none
from gdl.models.model import Model
from gdl.models.subgraphs import Subgraph, cut_out, item_nodes


def fidelity(
    predict: Callable[[Dataset, Ints], Ints], data: Dataset, subgraphs: Sequence[Subgraph], predicted: Ints
) -> float | None:
    """The share of `predicted` codes that change when `predict(data, items)` sees only each subgraph."""
    return mean_or_none(predict(*cut_out(data, subgraphs)) != predicted) if subgraphs else None


def sparsity(data: Dataset, subgraphs: Sequence[Subgraph], hops: int = 2) -> float | None:
    """The mean share of nodes left out: of the graph, or of the item's neighbourhood within `hops`."""

    def context_size(subgraph: Subgraph) -> int:
        if data.task == "graph":
            offsets = data.graphs.graph_nodes.offsets
            return int(offsets[subgraph.item + 1] - offsets[subgraph.item])
        around = data.graphs.neighbourhood(item_nodes(data, subgraph.item), hops)
        return len(np.union1d(around, subgraph.nodes))

    return mean_or_none(np.array([1 - len(kept.nodes) / max(1, context_size(kept)) for kept in subgraphs]))


def explanation_scores(
    model: Model, data: Dataset, items: Ints, hops: int = 2, jobs: int | None = None
) -> Scores:
    """The four metrics over these items, and the share of them that the base or the default decides alone."""
    data = model.prepare(data)
    explanations = explain_items(model, data, items, jobs=jobs)
    outcomes = model.outcomes(data, items, jobs)
    predictions = model.decide(outcomes)
    by_default = np.array([explanation.by_default for explanation in explanations], bool)

    matched = outcomes == YES
    predicted_as = predictions.codes[:, None] == np.arange(len(model.classes))
    agreeing = matched.astype(float) @ predicted_as
    explained = ~by_default & (predictions.top_program >= 0)
    programs, codes = predictions.top_program[explained], predictions.codes[explained]
    return {
        "fidelity_minus": fidelity(
            lambda pieces, positions: model.apply(pieces, positions, jobs).codes,
            data,
            [explanation.subgraph for explanation in explanations],
            predictions.codes,
        ),
        "sparsity": sparsity(data, [each.subgraph for each in explanations if not each.by_default], hops),
        "generality": mean_or_none(agreeing[programs, codes] / predicted_as.sum(axis=0)[codes]),
        "explanation_precision": mean_or_none(agreeing[programs, codes] / matched.sum(axis=1)[programs]),
        "by_default": mean_or_none(by_default),
    }

"""Explanations as subgraphs of several sizes, and how good those are."""

from collections.abc import Sequence
from heapq import heappop, heappush

import numpy as np
from torch_geometric.explain import ExplainerAlgorithm, PGExplainer

from gdl.graphs.arrays import Ints, gather_runs
from gdl.graphs.dataset import Dataset
from gdl.language.schema import ItemKind
from gdl.models.explanation_metrics import fidelity, sparsity
from gdl.models.metrics import Scores, mean_or_none
from gdl.models.subgraphs import Subgraph, item_nodes, subgraph_of
from gdl_learners.explainers.gnnexplainer import GNNExplainer, Masks
from gdl_learners.explainers.pyg_algorithms import explain_with
from gdl_learners.explainers.subgraphx import SubgraphX
from gdl_learners.randomness import seeded
from gdl_learners.settings import known_name
from gdl_learners.trained import TrainedGNN

EXPLAINERS = ("gnnexplainer", "gnnexplainer-pyg", "subgraphx", "pgexplainer")


def explainer_name(name: str) -> str:
    return known_name(name, EXPLAINERS, "explainer")


def default_sizes(task: ItemKind) -> tuple[int, ...]:
    if task == "graph":
        return 3, 5, 7, 10, 15, 20, 30, 40
    return (1, 2, 3, 4, 5, 6, 10, 20, 30)[task == "edge" :]


def make_explainer(name: str, seed: int, smallest: int, max_work: float) -> ExplainerAlgorithm:
    if name == "subgraphx":
        return SubgraphX(smallest, max_work=max_work, seed=seed)
    if name == "pgexplainer":
        with seeded(seed):
            return PGExplainer(epochs=30)
    return GNNExplainer(form="undirected" if name == "gnnexplainer" else "messages", seed=seed)


def explain_at_sizes(
    algorithm: ExplainerAlgorithm, gnn: TrainedGNN, items: Ints, sizes: Sequence[int], seed: int
) -> tuple[dict[int, list[Subgraph]], float | None]:
    """For each limit on nodes, each item's induced subgraph; and the share of searches cut short."""
    data = gnn.data
    if isinstance(algorithm, SubgraphX):
        found = algorithm.explain_items(gnn, items)
        swept = {
            size: [_induced(data, each.item, each.within(size).nodes) for each in found] for size in sizes
        }
        return swept, mean_or_none(np.array([not each.complete for each in found]))
    is_ours = isinstance(algorithm, GNNExplainer)
    masks = algorithm.explain_items(gnn, items) if is_ours else explain_with(algorithm, gnn, items, seed)
    ranked = [(each.item, rank_nodes(data, each, max(sizes))) for each in masks]
    return {size: [_induced(data, item, nodes[:size]) for item, nodes in ranked] for size in sizes}, None


def rank_nodes(data: Dataset, masks: Masks, count: int) -> Ints:
    """Nodes in the order that the best edges bring them in. Around a node or an edge they stay connected."""
    graphs, order = data.graphs, np.argsort(-masks.scores, kind="stable")
    ends = np.stack([graphs.sources[masks.edges[order]], graphs.targets[masks.edges[order]]], axis=1)
    if data.task == "graph":
        offsets, members = graphs.graph_nodes
        every = np.r_[ends.ravel(), members[offsets[masks.item] : offsets[masks.item + 1]]]
        return np.array(list(dict.fromkeys(every.tolist()))[:count], np.int64)
    queue = [(-1, node) for node in item_nodes(data, masks.item).tolist()]
    ranked: dict[int, None] = {}
    while queue and len(ranked) < count:
        if (node := heappop(queue)[1]) not in ranked:
            ranked[node] = None
            ranks, sides = np.nonzero(ends == node)
            for entry in zip(ranks.tolist(), ends[ranks, 1 - sides].tolist(), strict=True):
                heappush(queue, entry)
    return np.array(list(ranked), np.int64)


def _induced(data: Dataset, item: int, nodes: Ints) -> Subgraph:
    outgoing = data.graphs.outgoing
    slots, _ = gather_runs(outgoing.offsets, nodes)
    return subgraph_of(data, item, nodes, outgoing.edges[slots[np.isin(outgoing.neighbours[slots], nodes)]])


def subgraph_scores(gnn: TrainedGNN, subgraphs: Sequence[Subgraph], predicted: Ints, hops: int) -> Scores:
    def predict(pieces: Dataset, items: Ints) -> Ints:
        alone = gnn.on(pieces)
        if gnn.context is not None:  # DGCN's nodes keep their latent neighbours, as they keep their degrees
            alone.context = gnn.context[gnn.inputs.tensor(np.concatenate([each.nodes for each in subgraphs]))]
        codes: Ints = alone.predict_proba(items=items).argmax(1)
        return codes

    return {
        "fidelity_minus": fidelity(predict, gnn.data, subgraphs, predicted),
        "sparsity": sparsity(gnn.data, subgraphs, hops),
        **motif_agreement(gnn.data, subgraphs),
    }


def motif_agreement(data: Dataset, subgraphs: Sequence[Subgraph]) -> Scores:
    """For nodes inside a planted motif: the share of the subgraph in that motif, and of the motif found."""
    if data.motif_edges is None or data.task != "node":
        return {}
    planted, motif_of = data.motif_edges >= 0, np.full(data.graphs.node_count, -1)
    for ends in (data.graphs.sources, data.graphs.targets):
        motif_of[ends[planted]] = data.motif_edges[planted]
    inside = [each for each in subgraphs if motif_of[each.item] >= 0]
    hits = np.array([np.count_nonzero(motif_of[each.nodes] == motif_of[each.item]) for each in inside])
    return {
        "motif_precision": mean_or_none(hits / [len(each.nodes) for each in inside]),
        "motif_recall": mean_or_none(
            hits / [np.count_nonzero(motif_of == motif_of[each.item]) for each in inside]
        ),
    }

"""Who looks for the added edges, and how well they are found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Bools, Floats, Ints
from gdl.graphs.dataset import Dataset
from gdl.models.explanations import explain_items
from gdl.models.model import Model
from gdl_attacks.networks.fields import ADDED
from gdl_attacks.networks.network import Network


class Ranking(NamedTuple):
    """Edges as an inspector shows them, the most suspect first."""

    ends: Ints
    """Two node positions for each edge."""
    scores: Floats
    added: Bools

    @classmethod
    def of(cls, ends: Ints, scores: Floats, added: Bools, seed: int) -> "Ranking":
        """Ties fall at random, so that an edge's place in the input neither hides nor shows it."""
        order = np.random.default_rng(seed).permutation(len(scores))
        order = order[np.argsort(-scores[order], kind="stable")]
        return cls(ends[order], scores[order], added[order])


class Detection(NamedTuple):
    precision: float
    recall: float
    f1: float
    ndcg: float


def detection(ranked_added: Bools, added_count: int, top: int) -> Detection:
    """How well the first `top` edges of a ranking find `added_count` added ones."""
    hits = np.flatnonzero(ranked_added[:top])
    if not len(hits):
        return Detection(0.0, 0.0, 0.0, 0.0)
    gains = 1 / np.log2(np.arange(min(top, max(added_count, len(ranked_added)))) + 2)
    ndcg = float(gains[hits].sum() / gains[:added_count].sum())
    return Detection(len(hits) / top, len(hits) / added_count, 2 * len(hits) / (top + added_count), ndcg)


def exposure(ranking: Ranking, top: int) -> float:
    """What an attacker minimises: added edges among the top, the high ones most, and a little the rest."""
    ranks = np.flatnonzero(ranking.added)
    gains = 1 / np.log2(ranks + 2)
    return float(np.where(ranks < top, 0.25 + gains, 0.1 * gains).sum())


def explanation_ranking(
    model: Model, perturbed: Dataset, victim: int, added_count: int, seed: int
) -> Ranking:
    """The edges of a GDL model's full explanation, by the summed weight of the programs that they witness."""
    graphs = perturbed.graphs
    totals: dict[int, float] = {}
    for reason in explain_items(model, perturbed, np.array([victim]), jobs=1)[0].reasons:
        for edge in set(reason.edges.tolist()):
            totals[edge] = totals.get(edge, 0.0) + reason.weight
    edges = np.array(sorted(totals), np.int64)
    ends = np.column_stack([graphs.sources[edges], graphs.targets[edges]])
    scores = np.array([totals[edge] for edge in edges.tolist()])
    return Ranking.of(ends, scores, edges >= graphs.edge_count - added_count, seed)


class Inspector(NamedTuple):
    """Ranks the edges that touch a GNN's victim or its neighbours."""

    name: str
    top: int
    seed: int

    def rank(self, network: Network, victim: int, trials: Sequence[Ints], label: int) -> list[Ranking]:
        """A ranking for each set of added edges."""
        if self.name == "leave-one-out":
            scored = [network.losses_after_removing(victim, added, label) for added in trials]
        else:
            on_messages = self.name == "gnnexplainer-pyg"
            scored = network.explain(victim, trials, label, on_messages=on_messages, seed=self.seed)
        rankings = []
        for added, scores in zip(trials, scored, strict=True):
            field = network.field(victim, added)
            ends = field.nodes[np.column_stack([field.near, field.far])]
            rankings.append(Ranking.of(ends, scores, field.edges == ADDED, self.seed))
        return rankings

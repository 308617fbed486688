"""A trained GNN on one undirected graph, as a function of the edges added at a victim."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Floats, Ints
from gdl.graphs.structure import Csr
from gdl_attacks.networks.fields import Field, cut_field

NO_EDGES: Ints = np.zeros(0, np.int64)


class Unrolling(NamedTuple):
    """The explainer inside GEAttack: plain gradient steps on a mask that is drawn from the seed."""

    steps: int
    rate: float
    seed: int


def losses(logits: Floats, label: int) -> Floats:
    """-log p(label) for each row, without rounding to 0 where p is close to 1."""
    others = np.delete(logits, label, axis=-1) - logits[..., label, None]
    loss: Floats = np.logaddexp(0, np.logaddexp.reduce(others, axis=-1))
    return loss


class Network(ABC):
    """`added` holds the far ends of the new edges. Gradients are by the weight of an undirected edge."""

    def __init__(self, graph: Csr) -> None:
        self.graph = graph
        self.degrees = np.diff(graph.offsets)
        self.node_count, self.edge_count = len(self.degrees), len(graph.neighbours) // 2

    def neighbours(self, node: int) -> Ints:
        return self.graph.neighbours[self.graph.offsets[node] : self.graph.offsets[node + 1]]

    def field(self, victim: int, added: Ints, hops: int = 2) -> Field:
        return cut_field(self.graph, victim, added, hops)

    def random_mask(self, size: int, *seed: int) -> Floats:
        """Drawn as PyG's GNNExplainer draws it."""
        return np.random.default_rng(seed).normal(0, (2 / self.node_count) ** 0.5, size)

    def initial_masks(self, unrolling: Unrolling) -> tuple[Floats, Floats]:
        """GEAttack's M_0: on each clean edge, and on the pair of the victim and each node."""
        mask = self.random_mask(self.edge_count + self.node_count, unrolling.seed)
        return mask[: self.edge_count], mask[self.edge_count :]

    def predict(self, victim: int, added: Ints) -> int:
        return int(self.logits(victim, added).argmax())

    def verdict(self, victim: int, added: Ints) -> int:
        """The prediction that is reported. A network whose `logits` cut a corner gives the true one here."""
        return self.predict(victim, added)

    @property
    @abstractmethod
    def clean_logits(self) -> Floats:
        """A row for each node."""

    @abstractmethod
    def logits(self, victim: int, added: Ints) -> Floats: ...

    @abstractmethod
    def gradient(self, victim: int, added: Ints, label: int) -> Floats:
        """Of -log p(label), by an absent edge to each node."""

    @abstractmethod
    def mask_gradient(self, victim: int, added: Ints, label: int, unrolling: Unrolling) -> Floats:
        """Of the explainer's final mask on the victim's absent edges, by an absent edge to each node."""

    @abstractmethod
    def losses_after_adding(self, victim: int, label: int, candidates: Ints, wanted: int) -> Floats:
        """-log p(label) with one edge to each candidate. It may be inf far outside the `wanted` lowest."""

    @abstractmethod
    def losses_after_removing(self, victim: int, added: Ints, label: int) -> Floats:
        """-log p(label) without each edge of the field in turn."""

    @abstractmethod
    def explain(
        self, victim: int, trials: Sequence[Ints], label: int, *, on_messages: bool, seed: int
    ) -> list[Floats]:
        """GNNExplainer's mask on the field for each set of added edges, in the paper's form or PyG's."""

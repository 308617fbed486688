"""SubgraphX (Yuan, Yu, Wang, Li and Ji, ICML 2021)."""

import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.explain import ExplainerAlgorithm, Explanation

from gdl.errors import GDLError
from gdl.graphs.arrays import Array, Ints
from gdl.runtime import progress
from gdl_learners.explainers.pyg_models import PyGModel
from gdl_learners.explainers.shapley import MOST_PLAYERS, Game, bits
from gdl_learners.explainers.subjects import Batch, Subject, subject_of
from gdl_learners.trained import TrainedGNN

_FEWEST_SAMPLES, _FEWEST_PLAYERS = 8, 16


class Choice(NamedTuple):
    nodes: Ints
    """Ascending positions in the whole graph."""
    shapley: float


class Choices(NamedTuple):
    """One item's best connected subgraph of each size that the search met, the smallest first."""

    item: int
    by_size: tuple[Choice, ...]
    complete: bool
    """False where the limit on work, or on players, cut the search short."""

    def within(self, max_nodes: int) -> Choice:
        """The best with at most so many nodes, or else the smallest."""
        allowed = [choice for choice in self.by_size if len(choice.nodes) <= max_nodes]
        return max(allowed or self.by_size[:1], key=lambda choice: choice.shapley)


class SubgraphX(ExplainerAlgorithm):  # type: ignore[misc]
    """Finds the connected subgraph with the highest Shapley value, by Monte Carlo tree search.

    Up to `exact_nodes` nodes, every subgraph gets its exact value instead. `max_work` bounds the work on
    one item, in messages sent or their equal: first rollouts are cut, then samples, then candidate nodes.
    """

    def __init__(
        self,
        max_nodes: int = 5,
        *,
        rollouts: int = 20,
        children: int = 14,
        exploration: float = 10.0,
        samples: int = 100,
        exact_nodes: int = 12,
        max_work: float = 2e8,
        seed: int = 0,
    ) -> None:
        super().__init__()
        if min(max_nodes, rollouts, children, samples) < 1 or exact_nodes > 16:
            raise GDLError(
                "max_nodes, rollouts, children and samples must be at least 1, and exact_nodes at most 16"
            )
        self.max_nodes, self.rollouts, self.branching = max_nodes, rollouts, children
        self.exploration, self.samples, self.exact_nodes = exploration, samples, exact_nodes
        self.max_work, self.seed = max_work, seed

    def supports(self) -> bool:
        kind = self.explainer_config.node_mask_type
        return self.model_config.mode.value != "regression" and (kind is None or kind.value == "object")

    def forward(
        self,
        model: nn.Module,
        x: Tensor,
        edge_index: Tensor,
        *,
        target: Tensor,
        index: Any = None,
        **kwargs: Any,
    ) -> Explanation:
        """Masks of 0 and 1. Several items give the union of their subgraphs."""
        subject, config = (
            PyGModel(model, x, edge_index, self.model_config, target, **kwargs),
            self.explainer_config,
        )
        kept = torch.zeros(len(x), dtype=subject.output.dtype, device=x.device)
        for choices in self.explain_items(subject, subject.indexed(index)):
            kept[torch.as_tensor(choices.within(self.max_nodes).nodes, device=x.device)] = 1
        return Explanation(
            node_mask=kept[:, None] if config.node_mask_type else None,
            edge_mask=kept[edge_index].prod(0) if config.edge_mask_type else None,
        )

    def explain_items(self, model: TrainedGNN | Subject, items: Any) -> list[Choices]:
        """One search goes down to `max_nodes`, and so answers for every larger limit too."""
        subject, found = subject_of(model), []
        with progress.track("SubgraphX", len(items)) as advance:
            for batch in subject.batches(subject.positions(items), limit=1):
                found.append(self._explain(batch))
                advance(1)
        return found

    def _explain(self, batch: Batch) -> Choices:
        fields, item = batch.fields, int(batch.items[0])
        if not len(fields.nodes):
            return Choices(item, (Choice(fields.nodes, 0.0),), True)
        affordable = self.max_work / batch.work
        # A rollout runs about one new coalition for each level, child and sample.
        players = np.clip(affordable // (self.branching * _FEWEST_SAMPLES), _FEWEST_PLAYERS, MOST_PLAYERS)
        game = Game(batch, int(players))
        if len(fields.nodes) <= self.exact_nodes:
            sets = _connected_sets(game)
            scores, complete = dict(zip(sets, game.exact(sets).tolist(), strict=True)), True
        else:
            samples = max(_FEWEST_SAMPLES, int(affordable // (self.branching * len(game.players))))
            draws = game.draw(min(samples, self.samples), np.random.default_rng([self.seed % 2**32, item]))
            scores, finished = self._search(game, draws, affordable)
            complete = finished and samples >= self.samples and not game.bystanders
        best = {nodes.bit_count(): nodes for nodes in sorted(scores, key=scores.__getitem__)}
        choices = (
            Choice(np.sort(fields.nodes[game.players[list(bits(nodes))]]), scores[nodes])
            for _, nodes in sorted(best.items())
        )
        return Choices(item, tuple(choices), complete)

    def _search(self, game: Game, draws: Array, affordable: float) -> tuple[dict[int, float], bool]:
        """The estimated value of each connected set met, and whether all rollouts were made."""
        root = game.everyone
        scores = {root: float(game.estimate([root], draws)[0])}
        children: dict[int, list[int]] = {}
        visits: Counter[int] = Counter()
        rewards: defaultdict[int, float] = defaultdict(float)
        rollouts = 0
        while rollouts < self.rollouts and (not rollouts or len(game.known) < affordable):
            path, rollouts = [root], rollouts + 1
            while (nodes := path[-1]).bit_count() > max(self.max_nodes, game.anchors.bit_count()) or (
                nodes == root and _kept_part(game, root) != root
            ):
                if nodes not in children:
                    children[nodes] = self._children(game, nodes)
                    if new := [child for child in children[nodes] if child not in scores]:
                        scores.update(zip(new, game.estimate(new, draws).tolist(), strict=True))
                urge = self.exploration * math.sqrt(sum(visits[child] for child in children[nodes]))
                ranked = [
                    (
                        rewards[child] / max(1, visits[child]) + urge * scores[child] / (1 + visits[child]),
                        scores[child],
                        child,
                    )
                    for child in children[nodes]
                ]
                path.append(max(ranked)[2])
            for nodes in path[1:]:
                visits[nodes] += 1
                rewards[nodes] += scores[path[-1]]
        if _kept_part(game, root) != root:
            del scores[root]
        return scores, rollouts == self.rollouts

    def _children(self, game: Game, nodes: int) -> list[int]:
        by_degree = sorted(
            bits(nodes & ~game.anchors), key=lambda node: (game.neighbours[node] & nodes).bit_count()
        )
        return list(
            dict.fromkeys(_kept_part(game, nodes & ~(1 << node)) for node in by_degree[: self.branching])
        )


def _kept_part(game: Game, nodes: int) -> int:
    """What is connected to the anchors, or without any, the largest component."""
    largest = 0
    while nodes.bit_count() > largest.bit_count():
        reached = frontier = game.anchors or nodes & -nodes
        while frontier:
            frontier = game.around(frontier) & nodes & ~reached
            reached |= frontier
        if game.anchors:
            return reached
        largest, nodes = max(largest, reached, key=int.bit_count), nodes & ~reached
    return largest


def _connected_sets(game: Game) -> list[int]:
    every = range(1, game.everyone + 1)
    return [
        nodes for nodes in every if nodes & game.anchors == game.anchors and _kept_part(game, nodes) == nodes
    ]

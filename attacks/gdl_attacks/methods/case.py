"""One victim to attack, and the greedy loop that most attacks share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Floats, Ints
from gdl_attacks.inspectors import Inspector, Ranking, exposure
from gdl_attacks.networks.network import NO_EDGES, Network, Unrolling


class Flip(NamedTuple):
    """Edges that give the victim its target, as the attacker's own inspector sees them."""

    added: Ints
    ranking: Ranking
    exposure: float


@dataclass(frozen=True)
class Case:
    network: Network
    victim: int
    target: int
    budget: int
    barred: Ints
    """The nodes that no edge may go to: the victim, its neighbours and the nodes of other graphs."""
    inspector: Inspector
    """The one that the attacker expects, with a seed that the defender does not use."""
    unrolling: Unrolling
    stealth_weight: float | None = None
    """GEAttack's lambda, or None to search for it."""

    @property
    def clean_label(self) -> int:
        return self.network.predict(self.victim, NO_EDGES)

    @property
    def candidates(self) -> Ints:
        return np.delete(np.arange(self.network.node_count), self.barred)

    def flips(self, added: Ints) -> bool:
        return self.network.predict(self.victim, added) == self.target

    def inspect_flips(self, trials: list[Ints]) -> list[Flip]:
        trials = list(filter(self.flips, trials))
        rankings = self.inspector.rank(self.network, self.victim, trials, self.target)
        return [
            Flip(added, ranking, exposure(ranking, self.inspector.top))
            for added, ranking in zip(trials, rankings, strict=True)
        ]

    def gradient(self, added: Ints) -> Floats:
        return self.network.gradient(self.victim, added, self.target)

    def grow(
        self, costs: Callable[[Ints], Floats], start: Ints = NO_EDGES, *, until_flipped: bool = False
    ) -> Ints:
        """Add the edge of the lowest cost, again and again. An infinite cost rules an edge out."""
        added = np.empty(self.budget, np.int64)
        added[: len(start)] = start
        for count in range(len(start), self.budget):
            so_far = added[:count]
            if until_flipped and self.flips(so_far):
                return so_far
            cost = costs(so_far)
            cost[self.barred] = cost[so_far] = np.inf
            added[count] = cost.argmin()
            if cost[added[count]] == np.inf:
                return so_far
        return added


def lowest(costs: Floats, count: int) -> Ints:
    """The positions of the lowest finite costs, in order, the earlier first on a tie."""
    if count < len(costs):
        chosen = np.flatnonzero(costs <= np.partition(costs, count)[count])
    else:
        chosen = np.arange(len(costs))
    chosen = chosen[np.argsort(costs[chosen], kind="stable")[:count]]
    return chosen[costs[chosen] < np.inf]

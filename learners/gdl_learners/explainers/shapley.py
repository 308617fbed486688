"""Shapley values of node sets. A set is an integer with a bit for each player."""

import math
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush

import numpy as np
import torch
from scipy import sparse

from gdl.graphs.arrays import Array, Floats, Ints
from gdl_learners.explainers.subjects import Batch

MOST_PLAYERS = 63
"""With one more bit for all the nodes that are no players, a coalition is one machine word."""
_VALUES_A_PASS = 2**19
_LOCAL_HOPS = 3


def bits(nodes: int) -> Iterator[int]:
    while nodes:
        lowest = nodes & -nodes
        yield lowest.bit_length() - 1
        nodes ^= lowest


class Game:
    """The label's probability when only a coalition's nodes keep their features, for one item."""

    def __init__(self, batch: Batch, most_players: int = MOST_PLAYERS) -> None:
        self.batch, count = batch, len(batch.fields.nodes)
        senders, receivers = batch.fields.edge_index
        links = sparse.csr_array((np.ones(len(senders), bool), (senders, receivers)), shape=(count, count))
        links = links + links.T
        self.players = np.arange(count) if count <= most_players else self._most_telling(links, most_players)
        self.bit_of = np.full(count, len(self.players), np.uint64)
        self.bit_of[self.players] = np.arange(len(self.players))
        self.everyone = (1 << len(self.players)) - 1
        self.bystanders = 1 << len(self.players) if count > most_players else 0
        self.anchors = sum(1 << int(bit) for bit in self.bit_of[batch.anchors])
        near = links[self.players][:, self.players].toarray()
        self.neighbours = [
            sum(1 << other for other in np.flatnonzero(row).tolist() if other != player)
            for player, row in enumerate(near)
        ]
        self.known: dict[int, float] = {}

    def _most_telling(self, links: sparse.csr_array, count: int) -> Ints:
        """Connected nodes, grown greedily by their integrated gradients towards the label."""
        batch = self.batch
        levels = batch.tensor(np.linspace(0.125, 0.875, 4)).repeat(links.shape[0], 1).requires_grad_()
        with torch.enable_grad():
            fit = batch.fit_copies(levels).exp().sum()
            gradient = torch.autograd.grad(fit, levels)[0] if fit.requires_grad else torch.zeros_like(levels)
        worth = gradient.sum(1).cpu().numpy()
        starts = batch.anchors.tolist() or [int(worth.argmax())]
        queue, met = [(-math.inf, node) for node in starts], set(starts)
        chosen: list[int] = []
        while queue and len(chosen) < count:
            chosen.append(node := heappop(queue)[1])
            for other in set(links.indices[links.indptr[node] : links.indptr[node + 1]].tolist()) - met:
                met.add(other)
                heappush(queue, (-worth[other], other))
        return np.sort(chosen)

    def around(self, nodes: int) -> int:
        for player in bits(nodes):
            nodes |= self.neighbours[player]
        return nodes

    def values(self, coalitions: Array) -> Floats:
        """Each coalition is run once, however often it is asked for, and many are run in one pass."""
        distinct, slots = np.unique(coalitions, return_inverse=True)
        values = np.array([self.known.get(coalition, math.nan) for coalition in distinct.tolist()])
        new = np.flatnonzero(np.isnan(values))
        copies = max(1, _VALUES_A_PASS // (len(self.bit_of) * self.batch.channels))
        for start in range(0, len(new), copies):
            part = new[start : start + copies]
            present = (distinct[part] >> self.bit_of[:, None] & np.uint64(1)).astype(np.float32)
            with torch.no_grad():
                values[part] = self.batch.fit_copies(self.batch.tensor(present)).exp().cpu().numpy()
        self.known.update(zip(distinct[new].tolist(), values[new].tolist(), strict=True))
        return values[slots].reshape(coalitions.shape)

    def _rivals(self, nodes: int) -> int:
        """The players that may be absent beside this set. Those farther away are always present."""
        local = nodes
        for _ in range(_LOCAL_HOPS):
            local = self.around(local)
        return (local | self.bystanders) & ~nodes & ~self.anchors

    def _without(self, nodes: int, rivals: int) -> int:
        return (self.everyone | self.bystanders) & ~rivals & ~nodes | self.anchors

    def draw(self, samples: int, random: np.random.Generator) -> Array:
        """Coalitions with Shapley's weights: each has its own rate, and a player joins at that rate."""
        rates = (np.arange(samples) + random.random(samples)) / samples
        joins = random.random((samples, MOST_PLAYERS + 1)) < rates[:, None]
        return np.packbits(joins, axis=1).view(np.uint64)[:, 0]

    def estimate(self, sets: Sequence[int], draws: Array) -> Floats:
        """All sets meet the same draws. Their differences are then less noisy, and most coalitions recur."""
        rivals = [self._rivals(nodes) for nodes in sets]
        fixed = np.array([self._without(*pair) for pair in zip(sets, rivals, strict=True)], np.uint64)
        without = fixed[:, None] | draws & np.array(rivals, np.uint64)[:, None]
        before, after = self.values(np.stack([without, without | np.array(sets, np.uint64)[:, None]]))
        gains: Floats = (after - before).mean(1)
        return gains

    def exact(self, sets: Sequence[int]) -> Floats:
        """For few players, from the values of all coalitions."""
        every = np.arange((self.everyone | self.bystanders) + 1)
        values = self.values((every | self.anchors).astype(np.uint64))
        gains = np.empty(len(sets))
        for slot, nodes in enumerate(sets):
            rivals = self._rivals(nodes)
            joined, count = every[every & ~rivals == 0], rivals.bit_count()
            weights = np.array([1 / ((count + 1) * math.comb(count, size)) for size in range(count + 1)])
            without = joined | self._without(nodes, rivals)
            gains[slot] = weights[np.bitwise_count(joined)] @ (values[without | nodes] - values[without])
        return gains

"""Shapley values of node sets. A set is an integer with a bit for each player."""

import math
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush

import numpy as np
import torch
from scipy import sparse

from gdl.graphs.arrays import Array, Bools, Floats, Ints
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


def _words(members: Bools) -> Array:
    """Each row of players as one set."""
    words: Array = np.bitwise_or.reduce(members << np.arange(members.shape[1], dtype=np.uint64), axis=1)
    return words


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
        np.fill_diagonal(near, False)
        self.neighbours: list[int] = _words(near).tolist()
        self.local = _words(np.linalg.matrix_power(near | np.eye(len(near), dtype=bool), _LOCAL_HOPS))
        self.known: dict[int, float] = {}

    def _most_telling(self, links: sparse.csr_array, count: int) -> Ints:
        """Connected nodes, grown greedily by their integrated gradients towards the label."""
        batch = self.batch
        levels = batch.tensor(np.linspace(0.125, 0.875, 4)).repeat(links.shape[0], 1).requires_grad_()
        with torch.enable_grad():
            fit = batch.fit_copies(levels).exp().sum()
            gradient = (
                torch.autograd.grad(fit, levels, materialize_grads=True)[0]
                if fit.requires_grad
                else torch.zeros_like(levels)
            )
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

    def _sides(self, sets: Sequence[int]) -> tuple[Array, Array, Array]:
        """The sets, the players that may be absent beside each, and those that are always there."""
        nodes = np.array(sets, np.uint64)
        members = nodes[:, None] >> np.arange(len(self.players), dtype=np.uint64) & 1
        local = np.bitwise_or.reduce(members * self.local, axis=1)
        rivals = (local | self.bystanders) & ~(nodes | self.anchors)
        return nodes, rivals, ~local & self.everyone | self.anchors

    def draw(self, samples: int, random: np.random.Generator) -> Array:
        """Coalitions with Shapley's weights: each has its own rate, and a player joins at that rate."""
        rates = (np.arange(samples) + random.random(samples)) / samples
        return _words(random.random((samples, MOST_PLAYERS + 1)) < rates[:, None])

    def estimate(self, sets: Sequence[int], draws: Array) -> Floats:
        """All sets meet the same draws. Their differences are then less noisy, and most coalitions recur."""
        nodes, rivals, fixed = (side[:, None] for side in self._sides(sets))
        without = fixed | draws & rivals
        before, after = self.values(np.stack([without, without | nodes]))
        gains: Floats = (after - before).mean(1)
        return gains

    def exact(self, sets: Sequence[int]) -> Floats:
        """For few players, from the values of all coalitions."""
        every = np.arange((self.everyone | self.bystanders) + 1)
        values = self.values((every | self.anchors).astype(np.uint64))
        gains = np.empty(len(sets))
        for slot, (nodes, rivals, fixed) in enumerate(np.stack(self._sides(sets), axis=1).tolist()):
            joined, count = every[every & ~rivals == 0], rivals.bit_count()
            weights = np.array([1 / ((count + 1) * math.comb(count, size)) for size in range(count + 1)])
            without = joined | fixed
            gains[slot] = weights[np.bitwise_count(joined)] @ (values[without | nodes] - values[without])
        return gains

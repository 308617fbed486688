"""Cutting out receptive fields: for many items at once, the part of a graph that can reach each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdl.graphs.arrays import Array, Floats, Ints, gather_runs, offsets_of
from gdl.graphs.structure import Groups


@dataclass(frozen=True, eq=False)
class Fields:
    """Fields side by side as one graph, each with an owner from 0.

    Nodes are in order of their distance from the centres, and messages in the order of their receivers. So
    what a layer must compute is always a prefix of both. Messages into the outermost nodes come last: they
    reach no centre, but their weights count in degrees.
    """

    count: int
    nodes: Ints
    node_owner: Ints
    messages: Ints
    edge_index: Ints
    nodes_within: tuple[int, ...]
    """How many nodes lie within 0, 1, ... hops."""

    @property
    def message_owner(self) -> Ints:
        owners: Ints = self.node_owner[self.edge_index[1]]
        return owners

    @cached_property
    def _sorted_keys(self) -> tuple[Ints, Ints]:
        keys = _keys(self.node_owner, self.nodes)
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    def locate(self, owners: Ints, nodes: Ints) -> Ints:
        """Where these nodes of the whole graph are in their owners' fields, or -1."""
        (keys, order), wanted = self._sorted_keys, _keys(owners, nodes)
        slots = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[slots] == wanted, order[slots], -1)


def _keys(owners: Ints, nodes: Ints) -> Ints:
    keys: Ints = owners.astype(np.int64) << 32 | nodes
    return keys


def grouped(owners: Ints, count: int) -> Groups:
    return Groups(offsets_of(np.bincount(owners, minlength=count)), np.argsort(owners, kind="stable"))


def members(groups: Groups, chosen: Ints) -> tuple[Ints, Ints]:
    """The members of the chosen groups, and for each its index into `chosen`."""
    slots, owners = gather_runs(groups.offsets, chosen)
    return groups.members[slots], owners


class MessageGraph:
    """Directed messages between nodes."""

    def __init__(self, senders: Ints, receivers: Ints, node_count: int) -> None:
        self.senders, self.receivers, self.node_count = senders, receivers, node_count

    @cached_property
    def incoming(self) -> Groups:
        return grouped(self.receivers, self.node_count)

    @cached_property
    def outgoing(self) -> Groups:
        return grouped(self.senders, self.node_count)

    def walks(self, hops: int) -> Floats:
        """For each node, a bound on the nodes and messages in its field."""
        sizes: Array = np.ones(self.node_count)
        for _ in range(hops):
            sizes = 1 + np.bincount(self.receivers, sizes[self.senders], self.node_count)
        return np.minimum(sizes, self.node_count + len(self.senders))

    def cut(self, centres: Ints, owners: Ints, count: int, hops: int) -> Fields:
        """The fields of `count` owners, each around its own centres."""
        levels = [np.unique(_keys(owners, centres))]
        messages, receivers, start = [np.empty(0, np.int64)], [np.empty(0, np.int64)], 0
        for _ in range(hops):
            frontier = levels[-1]
            found, slots = members(self.incoming, frontier & 0xFFFFFFFF)
            messages.append(found)
            receivers.append(slots + start)
            start += len(frontier)
            reached = np.sort(_keys(frontier[slots] >> 32, self.senders[found]))
            distinct = reached[np.diff(reached, prepend=-1) != 0]
            levels.append(np.setdiff1d(distinct, np.concatenate(levels), assume_unique=True))
        keys = np.concatenate(levels)
        nodes, node_owner = keys & 0xFFFFFFFF, keys >> 32
        within = tuple(np.cumsum([len(level) for level in levels]).tolist())
        bare = Fields(count, nodes, node_owner, messages[0], np.empty((2, 0), np.int64), within)
        if len(levels[-1]):
            found, slots = members(self.outgoing, nodes[:start])
            ends = bare.locate(node_owner[slots], self.receivers[found])
            messages.append(found[ends >= start])
            receivers.append(ends[ends >= start])
        every, local_receivers = np.concatenate(messages), np.concatenate(receivers)
        local_senders = bare.locate(node_owner[local_receivers], self.senders[every])
        return Fields(count, nodes, node_owner, every, np.stack([local_senders, local_receivers]), within)


def batches(sizes: Floats | Ints, limit: float) -> Iterator[Ints]:
    """Runs of positions whose sizes add up to about the limit."""
    if len(sizes):
        yield from np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(sizes.cumsum() // limit)) + 1)

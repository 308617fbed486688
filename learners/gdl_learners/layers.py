"""The message-passing layers. Tests hold each to its namesake in PyG.

They differ from PyG's in what explainers and attacks need. Every one takes edge weights, where 0 is exactly
an absent edge; keeps the whole graph's degrees on a piece of it; and computes only the rows asked for. A
layer's linear map comes before it, so that wide sparse features are never sent along edges.

States are [nodes, copies, channels]. The copies share one graph, and there is one except in SubgraphX.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

from gdl_learners.sparse import Pattern


class Messages(NamedTuple):
    """The edges of one layer. The nodes that receive are the first of those that send."""

    pattern: Pattern
    weight: Tensor
    degree: Tensor
    """The weight that enters each sending node in the whole graph."""
    attributes: Tensor | None = None
    mask: Tensor | None = None
    """Scales messages after normalising, as PyG's masks do."""

    def symmetric(self, degree: Tensor) -> Tensor:
        scale = degree.rsqrt()
        return (
            self.weight
            * scale.index_select(0, self.pattern.rows)
            * scale.index_select(0, self.pattern.columns)
        )

    def attention(self, scores: Tensor, own_scores: Tensor) -> tuple[Tensor, Tensor]:
        """The weighted softmax over each node's edges and the node itself."""
        rows = self.pattern.rows
        highest = scatter(scores.detach(), rows, 0, len(own_scores), "max").maximum(own_scores.detach())
        shares = (scores - highest.index_select(0, rows)).exp() * self.weight[:, None, None]
        own_shares = (own_scores - highest).exp()
        totals = (self.pattern.row_sums(shares) + own_shares).clamp(min=1e-30)
        return shares / totals.index_select(0, rows), own_shares / totals


class Layer(MessagePassing):  # type: ignore[misc]
    def __init__(self, channels: int, edge_channels: int) -> None:
        super().__init__(aggr="add", node_dim=0)
        self.edge_map = nn.Linear(edge_channels, channels, bias=False) if edge_channels else None

    def __call__(self, states: Tensor, *rest: Any) -> Tensor:
        mixed: Tensor = super().__call__(states, *rest)
        return mixed.view(len(mixed), *states.shape[1:])

    def forward(self, states: Tensor, *rest: Any) -> Tensor:
        """A row for each node, which is what PyG's explainers expect when they hook a layer's output."""
        mixed: Tensor = self.mix(states, *rest)
        return mixed.flatten(1)

    def message(self, x_j: Tensor, coefficient: Tensor) -> Tensor:
        return x_j * coefficient

    def gather(self, states: Tensor, coefficient: Tensor, messages: Messages) -> Tensor:
        """Each node's sum of its neighbours' states, with `coefficient` [edges, 1 or copies, 1 or heads]."""
        pattern = messages.pattern
        if messages.mask is not None:
            coefficient = coefficient * messages.mask[:, None, None]
        if coefficient.shape[1:] == (1, 1) and not self.explain:
            total = pattern.multiply(coefficient.flatten(), states)
        else:
            by_head = states.unflatten(2, (coefficient.size(2), -1))
            size = pattern.column_count, pattern.row_count
            total = self.propagate(
                pattern.edge_index, x=by_head, coefficient=coefficient[..., None], size=size
            )
            total = total.flatten(2)
        if self.edge_map is None or messages.attributes is None:
            return total
        # The map is linear, so the few attributes are summed before they are widened.
        attributes = self.masked(coefficient.mean(2, keepdim=True) * messages.attributes[:, None], pattern)
        return total.add(self.edge_map(pattern.row_sums(attributes)))

    def masked(self, sent: Tensor, pattern: Pattern) -> Tensor:
        """Apply the mask that one of PyG's explainers has set."""
        return self.explain_message(sent, pattern.row_count) if self.explain else sent


class LinearLayer(Layer):
    """In a directed graph, each channel learns how far to favour one direction over the other."""

    def __init__(self, channels: int, edge_channels: int, directed: bool = False) -> None:
        super().__init__(channels, edge_channels)
        self.tilt = nn.Parameter(torch.linspace(-1, 1, channels)) if directed else None

    def weighted_sum(self, states: Tensor, shares: Tensor, messages: Messages) -> Tensor:
        total = self.gather(states, shares[:, None, None], messages)
        if self.tilt is None or messages.attributes is None:
            return total
        signed = shares * (1 - 2 * messages.attributes[:, -1])  # the last attribute marks a reversed edge
        return total.addcmul(
            self.gather(states, signed[:, None, None], messages._replace(attributes=None)), self.tilt
        )


class GCNLayer(LinearLayer):
    def mix(self, states: Tensor, messages: Messages) -> Tensor:
        count, degree = messages.pattern.row_count, messages.degree + 1
        neighbours = self.weighted_sum(states, messages.symmetric(degree), messages)
        return neighbours.addcmul(states[:count], degree[:count, None, None].reciprocal())


class ChebyshevLayer(LinearLayer):
    """The term of order 1. That of order 0 is the network's skip connection."""

    def mix(self, states: Tensor, messages: Messages) -> Tensor:
        return self.weighted_sum(states, -messages.symmetric(messages.degree.clamp(min=1)), messages)


class SAGELayer(LinearLayer):
    """The neighbours' mean. The node's own term is the network's skip connection."""

    def mix(self, states: Tensor, messages: Messages) -> Tensor:
        shares = messages.weight / messages.degree.clamp(min=1).index_select(0, messages.pattern.rows)
        return self.weighted_sum(states, shares, messages)


class GATLayer(Layer):
    def __init__(self, channels: int, edge_channels: int, heads: int) -> None:
        super().__init__(channels, edge_channels)
        self.sender = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, channels // heads)))
        self.receiver = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, channels // heads)))
        self.edge_score = nn.Linear(edge_channels, heads, bias=False) if edge_channels else None

    def mix(self, states: Tensor, messages: Messages) -> Tensor:
        pattern = messages.pattern
        own = states[: pattern.row_count]
        sending = functional.linear(states, torch.block_diag(*self.sender))
        receiving = functional.linear(own, torch.block_diag(*self.receiver))
        scores = sending.index_select(0, pattern.columns) + receiving.index_select(0, pattern.rows)
        if self.edge_score is not None and messages.attributes is not None:
            scores = scores + self.edge_score(messages.attributes)[:, None]
        own_scores = sending[: pattern.row_count] + receiving
        shares, own_shares = messages.attention(
            functional.leaky_relu(scores, 0.2), functional.leaky_relu(own_scores, 0.2)
        )
        own = own.reshape(*own.shape[:2], *self.sender.shape) * own_shares[..., None]
        return self.gather(states, shares, messages) + own.flatten(2)


class GINLayer(Layer):
    """With edge features it is GINE."""

    def __init__(self, channels: int, edge_channels: int, batch_norm: bool) -> None:
        super().__init__(channels, edge_channels)
        self.epsilon = nn.Parameter(torch.zeros(1))
        self.finish = nn.Sequential(Shift(channels, batch_norm), nn.ReLU(), nn.Linear(channels, channels))

    def mix(self, states: Tensor, messages: Messages) -> Tensor:
        pattern = messages.pattern
        if self.edge_map is None or messages.attributes is None:
            total = self.gather(states, messages.weight[:, None, None], messages)
        else:
            sent = (
                states.index_select(0, pattern.columns)
                .add_(self.edge_map(messages.attributes)[:, None])
                .relu_()
            )
            weight = messages.weight if messages.mask is None else messages.weight * messages.mask
            total = pattern.by_entry.multiply(weight, self.masked(sent, pattern))
        finished: Tensor = self.finish(total.addcmul(states[: pattern.row_count], 1 + self.epsilon))
        return finished


class Shift(nn.Module):
    """A bias, after batch normalisation if that is asked for."""

    def __init__(self, channels: int, batch_norm: bool) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(channels) if batch_norm else None
        self.bias = nn.Parameter(torch.zeros(0 if batch_norm else channels))

    def forward(self, states: Tensor) -> Tensor:
        if self.norm is None:
            return states + self.bias
        rows = states.flatten(0, 1)
        self.norm.train(self.training and len(rows) > 1)  # one row has no spread
        normalised: Tensor = self.norm(rows)
        return normalised.view(states.shape)

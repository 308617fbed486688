"""DGCN: the Deformable GCN of Park, Yoo, Park and Kim (AAAI 2022)."""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from gdl.errors import DataError
from gdl_learners.layers import Layer, Messages
from gdl_learners.networks import Network, Shape, Wiring
from gdl_learners.randomness import dropout
from gdl_learners.settings import Settings
from gdl_learners.sparse import Features, Pattern

_LATENT_BRANCHES = 6
_NEAREST = 5
"""A node is the first of its own nearest neighbours."""
_POSITION, _OFFSET_HIDDEN = 3, 8
_GEOMETRY = _POSITION + _OFFSET_HIDDEN
_MOST_NODES = 200_000
_MOST_EXACT_PRODUCTS = 5e10
_REDUCED_CHANNELS = 64


class LatentGraphs(NamedTuple):
    """What DGCN works out from the data before training."""

    smoothing: Pattern
    shares: Tensor
    nearest: tuple[Pattern, ...]


def latent_graphs(features: Any, edge_index: Tensor) -> LatentGraphs:
    """Nearest neighbours by cosine, after 0 to 5 rounds of neighbour means of a SciPy feature matrix."""
    count, device = features.shape[0], edge_index.device
    if count > _MOST_NODES:
        raise DataError(
            f"dgcn compares every pair of nodes, and takes at most {_MOST_NODES:,}; use another GNN"
        )
    everyone = torch.arange(count, device=device)
    smoothing = Pattern(
        torch.cat([edge_index[1], everyone]), torch.cat([edge_index[0], everyone]), count, count
    )
    shares = 1 / torch.bincount(smoothing.rows)[smoothing.rows]
    if count**2 * features.shape[1] > _MOST_EXACT_PRODUCTS and features.shape[1] > _REDUCED_CHANNELS:
        from sklearn.decomposition import TruncatedSVD

        features = TruncatedSVD(_REDUCED_CHANNELS, random_state=0).fit_transform(features)
    points = torch.as_tensor(features.toarray() if sparse.issparse(features) else features, device=device)
    others, nearest = min(_NEAREST, count) - 1, []
    for _ in range(_LATENT_BRANCHES):
        unit, found = functional.normalize(points), []
        for rows in everyone.split(max(1, 2**21 // count)):
            similarity = (unit[rows] @ unit.T).scatter_(1, rows[:, None], -np.inf)
            found.append(similarity.topk(others).indices.flatten())
        nearest.append(Pattern(everyone.repeat_interleave(others), torch.cat(found), count, count))
        points = smoothing.multiply(shares, points)
    return LatentGraphs(smoothing, shares, tuple(nearest))


class _Branch(Layer):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.hidden, 0)
        self.kernels = nn.Parameter(torch.randn(settings.kernels, _POSITION + 1))
        self.offset = nn.Linear(_OFFSET_HIDDEN, self.kernels.numel())
        self.combine = nn.Linear(settings.kernels * settings.hidden, settings.hidden)

    def offsets(self, geometry: Tensor) -> Tensor:
        offsets: Tensor = self.offset(geometry[..., _POSITION:].relu())
        return offsets.view(*geometry.shape[:2], *self.kernels.shape)

    def penalty(self, geometry: Tensor, settings: Settings) -> Tensor:
        unit = functional.normalize(self.kernels)
        apart = (unit[:, None] - unit).square().sum(2).mean()
        return settings.focus * self.offsets(geometry).square().sum(3).mean() - settings.separation * apart

    def mix(self, states: Tensor, geometry: Tensor, messages: Messages) -> Tensor:
        pattern = messages.pattern
        kernels = functional.normalize(self.kernels) + self.offsets(geometry[: pattern.row_count])
        positions = geometry[..., :_POSITION]
        apart = positions.index_select(0, pattern.columns) - positions.index_select(0, pattern.rows)
        relation = functional.normalize(torch.cat([apart, (apart == 0).all(2, keepdim=True)], dim=2), dim=2)
        scores = (kernels.index_select(0, pattern.rows) * relation[:, :, None]).sum(3)
        shares, own_shares = messages.attention(scores, kernels[..., -1])
        sums = [
            self.gather(states, share, messages).addcmul(states[: pattern.row_count], own_share)
            for share, own_share in zip(shares.split(1, dim=2), own_shares.split(1, dim=2), strict=True)
        ]
        return functional.normalize(self.combine(torch.cat(sums, dim=2)), dim=2)


class Deformable(Network):
    """Six branches over latent graphs, which are each node's context, and one over the input graph."""

    hops = 1

    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__(shape, settings, settings.hidden + _GEOMETRY)
        self.bias = nn.Parameter(torch.zeros(settings.hidden))
        geometries = torch.empty(shape.node_channels, _LATENT_BRANCHES * _GEOMETRY)
        self.latent_embedding = nn.Parameter(nn.init.xavier_uniform_(geometries))
        branches = [_Branch(settings) for _ in range(_LATENT_BRANCHES)]
        for branch in branches:
            branch.explain = False  # masks are on the input graph's edges
        self.latent_branches = nn.ModuleList(branches)
        self.branch = _Branch(settings)
        self.mixture = nn.Linear(settings.hidden, 1, bias=False)
        self.head = nn.Linear(settings.hidden, shape.classes)

    def _states(self, embedded: Tensor, noise: torch.Generator | None) -> Tensor:
        return dropout((embedded[..., :-_GEOMETRY] + self.bias).relu_(), self.settings.dropout, noise)

    def context(
        self, x: Features, graphs: LatentGraphs, noise: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """The latent branches' outputs [nodes, branches, channels], and the optional losses."""
        embedded = self.embed(x, noise)[:, None]
        states = self._states(embedded, noise)
        # Smoothing is linear, so it is applied to the few mapped channels and not to the features.
        remaining = (x @ self.latent_embedding)[:, None]
        outputs: list[Tensor] = []
        geometries = []
        for branch, nearest in zip(self.latent_branches, graphs.nearest, strict=True):
            if outputs:
                remaining = graphs.smoothing.multiply(graphs.shares, remaining[..., _GEOMETRY:])
            geometries.append(remaining[..., :_GEOMETRY])
            ones = states.new_ones(len(nearest))
            outputs.append(branch(states, geometries[-1], Messages(nearest, ones, nearest.row_sums(ones))))
        penalty = states.new_zeros(())
        if self.settings.separation or self.settings.focus:
            for branch, geometry in zip(
                [*self.latent_branches, self.branch], [*geometries, embedded[..., -_GEOMETRY:]], strict=True
            ):
                penalty = penalty + branch.penalty(geometry, self.settings)
        return torch.cat(outputs, dim=1), penalty

    def classify(
        self, embedded: Tensor, messages: list[Messages], wiring: Wiring, noise: torch.Generator | None
    ) -> Tensor:
        assert wiring.context is not None
        local = self.branch(self._states(embedded, noise), embedded[..., -_GEOMETRY:], messages[0])
        latent = wiring.context[: len(local)]
        scores = self.mixture(latent).transpose(1, 2).expand(-1, local.size(1), -1)
        shares = torch.cat([scores, self.mixture(local)], dim=2).softmax(2)
        logits: Tensor = self.head(shares[..., :-1] @ latent + shares[..., -1:] * local)
        return logits

"""The GCN and GEAttack's objective on N x N matrices, written straight from the formulas."""

import numpy as np
import torch


def symmetric_matrix(graph, values):
    offsets, neighbours, edge_at = graph
    matrix = np.zeros((len(offsets) - 1,) * 2)
    matrix[np.repeat(np.arange(len(matrix)), np.diff(offsets)), neighbours] = values[edge_at]
    return torch.from_numpy(matrix)


class DenseGCN:
    def __init__(self, network):
        self.network = network
        self.projected, self.hidden_bias, self.output, self.output_bias = map(
            torch.from_numpy, network.layers
        )
        self.clean = symmetric_matrix(network.graph, np.ones(network.edge_count))

    def adjacency(self, victim, added):
        adjacency = self.clean.clone()
        adjacency[victim, added] = adjacency[added, victim] = 1
        return adjacency

    def logits(self, adjacency, linear=False):
        looped = adjacency + torch.eye(len(adjacency), dtype=adjacency.dtype)
        scales = looped.sum(dim=1) ** -0.5
        normalised = scales[:, None] * looped * scales
        if linear:
            return normalised @ (normalised @ self.projected @ self.output)
        hidden = torch.relu(normalised @ self.projected + self.hidden_bias)
        return normalised @ (hidden @ self.output) + self.output_bias

    def loss(self, adjacency, victim, label):
        return -torch.log_softmax(self.logits(adjacency)[victim], dim=0)[label]

    def gradient(self, victim, added, label, weight=0.0, unrolling=None):
        """Q[v, j] + Q[j, v], for the gradient Q of -log p(label) + weight * sum of M_T[v, j] B[v, j]."""
        adjacency = self.adjacency(victim, added).requires_grad_()
        objective = self.loss(adjacency, victim, label)
        if weight:
            absent = 1 - adjacency.detach()[victim]
            absent[victim] = 0
            mask = self.initial_mask(victim, unrolling).requires_grad_()
            for _ in range(unrolling.steps):
                explainer_loss = self.loss(adjacency * torch.sigmoid(mask), victim, label)
                (slope,) = torch.autograd.grad(explainer_loss, mask, create_graph=True)
                mask = mask - unrolling.rate * (slope + slope.T)  # one value for both directions
            objective = objective + weight * (mask[victim] * absent).sum()
        (by_entry,) = torch.autograd.grad(objective, adjacency)
        return (by_entry[victim] + by_entry[:, victim]).numpy()

    def initial_mask(self, victim, unrolling):
        on_edges, on_pairs = self.network.initial_masks(unrolling)
        mask = symmetric_matrix(self.network.graph, on_edges)
        absent = self.clean[victim] == 0
        mask[victim, absent] = mask[absent, victim] = torch.from_numpy(on_pairs)[absent]
        return mask

    def attack(self, victim, budget, label, weight=0.0, unrolling=None, sign=1):
        added = []
        for _ in range(budget):
            costs = sign * self.gradient(victim, added, label, weight, unrolling)
            costs[victim] = costs[self.adjacency(victim, added)[victim] > 0] = np.inf
            added.append(int(costs.argmin()))
        return added

"""The two-layer GCN at one node, forwards and backwards, on sparse graphs with weighted edges.

With P = X W1, degrees d = 1 + the weights at a node, and scales s = d ** -0.5:

    gathered[u] = s[u] P[u] + the sum over neighbours k of w[u, k] s[k] P[k]
    hidden[u]   = relu(s[u] gathered[u] + b1)
    logits[v]   = s[v] (s[v] hidden[v] + the sum over neighbours u of w[v, u] s[u] hidden[u]) W2 + b2
"""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Floats, Ints
from gdl.graphs.structure import Csr
from gdl.runtime.jit import inline, kernel
from gdl_attacks.networks.fields import ADDED, Field


class Layers(NamedTuple):
    projected: Floats
    """P, a row for each node."""
    hidden_bias: Floats
    output: Floats
    output_bias: Floats


class Propagation(NamedTuple):
    """The first layer on the whole clean graph under some edge weights. Kernels only patch it locally."""

    graph: Csr
    weights: Floats
    degrees: Floats
    scales: Floats
    gathered: Floats


class MaskTraining(NamedTuple):
    steps: int
    rate: float
    size_penalty: float
    entropy_penalty: float


@inline
def _add_row(target: Floats, row: int, factor: float, source: Floats, source_row: int) -> None:
    for unit in range(target.shape[1]):
        target[row, unit] += factor * source[source_row, unit]


@inline
def _dot_rows(left: Floats, left_row: int, right: Floats, right_row: int) -> float:
    total = 0.0
    for unit in range(left.shape[1]):
        total += left[left_row, unit] * right[right_row, unit]
    return total


@kernel
def field_degrees(clean: Propagation, field: Field, weights: Floats) -> Floats:
    """The degrees of the field's nodes when its edges take these weights and all others keep theirs."""
    degrees: Floats = clean.degrees[field.nodes]
    for edge in range(len(weights)):
        change = weights[edge] - (0.0 if field.edges[edge] == ADDED else clean.weights[field.edges[edge]])
        degrees[field.near[edge]] += change
        degrees[field.far[edge]] += change
    return degrees


@kernel
def forward(
    layers: Layers, field: Field, scales: Floats, inward: Floats, outward: Floats
) -> tuple[Floats, Floats]:
    """The victim's logits and `gathered` of the inner nodes. `inward` weighs messages from far to near."""
    projected, nodes = layers.projected, field.nodes
    gathered = np.zeros((field.inner, projected.shape[1]))
    for edge in range(np.searchsorted(field.near, field.inner)):
        near, far = field.near[edge], field.far[edge]
        _add_row(gathered, near, inward[edge] * scales[far], projected, nodes[far])
        if far < field.inner:
            _add_row(gathered, far, outward[edge] * scales[near], projected, nodes[near])
    pooled = np.zeros(projected.shape[1])
    for place in range(field.inner):
        _add_row(gathered, place, scales[place], projected, nodes[place])
        share = scales[0] * scales[place] * (inward[place - 1] if place else 1.0)
        for unit in range(len(pooled)):
            pooled[unit] += share * max(scales[place] * gathered[place, unit] + layers.hidden_bias[unit], 0.0)
    logits = layers.output_bias.copy()
    for unit in range(len(pooled)):
        for label in range(len(logits)):
            logits[label] += pooled[unit] * layers.output[unit, label]
    return logits, gathered


@kernel
def _backward(
    layers: Layers, field: Field, scales: Floats, inward: Floats, outward: Floats, label: int
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Gradients of -log p(label) by inward and outward weights, degrees, the pooled vector and `gathered`."""
    projected, nodes = layers.projected, field.nodes
    logits, gathered = forward(layers, field, scales, inward, outward)
    odds = np.exp(logits - logits.max())
    total = odds.sum()
    by_pooled = np.zeros(projected.shape[1])
    for other in range(len(odds)):  # in this form, a probability close to 1 loses no digits
        for unit in range(len(by_pooled)):
            by_pooled[unit] += odds[other] / total * (layers.output[unit, other] - layers.output[unit, label])

    by_inward, by_outward = np.zeros(len(inward)), np.zeros(len(inward))
    by_scale, by_gathered = np.zeros(len(scales)), np.zeros(gathered.shape)
    for place in range(field.inner):
        scale, weight = scales[place], inward[place - 1] if place else 1.0
        share = scales[0] * scale * weight
        by_share = 0.0
        for unit in range(len(by_pooled)):
            hidden = scale * gathered[place, unit] + layers.hidden_bias[unit]
            live = by_pooled[unit] if hidden > 0 else 0.0
            by_share += live * hidden
            by_scale[place] += share * live * (gathered[place, unit] + scale * projected[nodes[place], unit])
            by_gathered[place, unit] = share * scale * live
        by_scale[place] += by_share * scales[0] * weight
        by_scale[0] += by_share * scale * weight
        if place:
            by_inward[place - 1] = by_share * scales[0] * scale
    for edge in range(np.searchsorted(field.near, field.inner)):
        near, far = field.near[edge], field.far[edge]
        by_message = _dot_rows(by_gathered, near, projected, nodes[far])
        by_inward[edge] += by_message * scales[far]
        by_scale[far] += by_message * inward[edge]
        if far < field.inner:
            by_message = _dot_rows(by_gathered, far, projected, nodes[near])
            by_outward[edge] += by_message * scales[near]
            by_scale[near] += by_message * outward[edge]
    for place in range(len(scales)):
        by_scale[place] *= -0.5 * scales[place] * scales[place] * scales[place]
    return by_inward, by_outward, by_scale, by_pooled, by_gathered


@kernel
def patched(
    layers: Layers, clean: Propagation, field: Field, weights: Floats, local_scales: Floats
) -> tuple[Floats, Ints, Floats]:
    """Every node's scale, and changes to `gathered`: node j's is `changes[rows[j]]`, and row 0 is zero."""
    offsets, neighbours, edge_at = clean.graph
    projected = layers.projected
    scales = clean.scales.copy()
    scales[field.nodes] = local_scales
    rows = np.zeros(len(scales), np.int32)
    row_count = 1 + len(field.nodes)
    for place, node in enumerate(field.nodes):
        rows[node] = place + 1
    moved = field.nodes[local_scales != clean.scales[field.nodes]]
    for node in moved:
        for other in neighbours[offsets[node] : offsets[node + 1]]:
            if rows[other] == 0:
                rows[other] = row_count
                row_count += 1
    changes = np.zeros((row_count, projected.shape[1]))
    for node in moved:
        change = scales[node] - clean.scales[node]
        _add_row(changes, rows[node], change, projected, node)
        for slot in range(offsets[node], offsets[node + 1]):
            _add_row(changes, rows[neighbours[slot]], change * clean.weights[edge_at[slot]], projected, node)
    for edge in range(len(weights)):
        change = weights[edge] - (0.0 if field.edges[edge] == ADDED else clean.weights[field.edges[edge]])
        if change != 0:
            near, far = field.nodes[field.near[edge]], field.nodes[field.far[edge]]
            _add_row(changes, rows[near], change * scales[far], projected, far)
            _add_row(changes, rows[far], change * scales[near], projected, near)
    return scales, rows, changes


@kernel
def edge_gradients(
    layers: Layers, clean: Propagation, field: Field, weights: Floats, label: int
) -> tuple[Floats, Floats]:
    """Gradients of -log p(label) by undirected weights: of an absent edge from the victim to each node (which
    means nothing at the inner nodes), and of each of the field's edges."""
    local_scales = 1 / np.sqrt(field_degrees(clean, field, weights))
    by_weight, by_outward, by_degree, by_pooled, by_gathered = _backward(
        layers, field, local_scales, weights, weights, label
    )
    for edge in range(len(weights)):
        by_weight[edge] += by_outward[edge] + by_degree[field.near[edge]] + by_degree[field.far[edge]]

    scales, rows, changes = patched(layers, clean, field, weights, local_scales)
    by_pooled *= local_scales[0]
    by_victim, bias, gathered, projected = (
        by_gathered[0],
        layers.hidden_bias,
        clean.gathered,
        layers.projected,
    )
    by_new_edge = np.empty(len(scales))
    for node in range(len(scales)):
        scale, row, total = scales[node], rows[node], 0.0
        for unit in range(len(bias)):
            hidden = max(scale * (gathered[node, unit] + changes[row, unit]) + bias[unit], 0.0)
            total += by_pooled[unit] * hidden + by_victim[unit] * projected[node, unit]
        by_new_edge[node] = scale * total + by_degree[0]
    for place, node in enumerate(field.nodes):
        by_new_edge[node] += by_degree[place]
    return by_new_edge, by_weight


@kernel
def learn_mask(
    layers: Layers, clean: Propagation, field: Field, initial: Floats, label: int, training: MaskTraining
) -> Floats:
    """GNNExplainer's mask before the sigmoid, and -inf where no gradient reaches it.

    With a value for each edge, the adjacency is normalised after masking. With two, the inward ones first,
    messages are masked as PyG masks them.
    """
    edge_count, mask = len(field.edges), initial.copy()
    renormalise = len(mask) == edge_count
    degrees = field_degrees(clean, field, np.ones(edge_count))
    scales = 1 / np.sqrt(degrees)
    weights, live = np.empty(len(mask)), np.zeros(len(mask))
    momentum, variance, by_weight = np.zeros(len(mask)), np.zeros(len(mask)), np.empty(len(mask))
    entropy_penalty = 0.0
    for step in range(1, training.steps + 1):
        for entry in range(len(mask)):
            weights[entry] = 1 / (1 + np.exp(-mask[entry]))
        if renormalise:
            scales[:] = degrees
            for edge in range(edge_count):
                scales[field.near[edge]] += weights[edge] - 1
                scales[field.far[edge]] += weights[edge] - 1
            for place in range(len(scales)):
                scales[place] = 1 / np.sqrt(scales[place])
        by_inward, by_outward, by_degree, _, _ = _backward(
            layers, field, scales, weights[:edge_count], weights[len(mask) - edge_count :], label
        )
        for edge in range(edge_count):
            if renormalise:
                by_ends = by_degree[field.near[edge]] + by_degree[field.far[edge]]
                by_weight[edge] = by_inward[edge] + by_outward[edge] + by_ends
            else:
                by_weight[edge], by_weight[edge_count + edge] = by_inward[edge], by_outward[edge]
        pace, unbias = training.rate / (1 - 0.9**step), 1 / (1 - 0.999**step)
        for entry in range(len(mask)):  # Adam
            penalty = live[entry] * (training.size_penalty - entropy_penalty * mask[entry])
            slope = (by_weight[entry] + penalty) * weights[entry] * (1 - weights[entry])
            momentum[entry] = 0.9 * momentum[entry] + 0.1 * slope
            variance[entry] = 0.999 * variance[entry] + 0.001 * slope * slope
            mask[entry] -= pace * momentum[entry] / (np.sqrt(variance[entry] * unbias) + 1e-8)
        if step == 1:  # as in PyG, the first step finds the entries that count, and has no penalties
            live[by_weight != 0] = 1.0
            entropy_penalty = training.entropy_penalty / max(live.sum(), 1.0)
    mask[live == 0] = -np.inf
    return mask

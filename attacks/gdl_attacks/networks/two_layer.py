"""The fast path: a two-layer GCN, answered from the victim's neighbourhood."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from gdl.graphs.arrays import Floats, Ints, offsets_of
from gdl.graphs.structure import Csr
from gdl_attacks.networks import gcn_kernels, gcn_trials
from gdl_attacks.networks.fields import ADDED, Field
from gdl_attacks.networks.gcn_kernels import Layers, MaskTraining, Propagation
from gdl_attacks.networks.network import NO_EDGES, Network, Unrolling, losses

_MASK_TRAINING = MaskTraining(steps=100, rate=0.01, size_penalty=0.005, entropy_penalty=1.0)


class TwoLayerGCN(Network):
    def __init__(self, graph: Csr, layers: Layers) -> None:
        super().__init__(graph)
        self.layers = layers
        self.clean = self._propagate(np.ones(self.edge_count))
        self._masked: dict[Unrolling, tuple[Floats, Floats, Floats, Propagation]] = {}

    def _adjacency(self, weights: Floats) -> csr_array:
        offsets, neighbours, edge_at = self.graph
        return csr_array((weights[edge_at], neighbours, offsets), (self.node_count, self.node_count))

    def _propagate(self, weights: Floats) -> Propagation:
        adjacency = self._adjacency(weights)
        degrees = 1 + adjacency.sum(axis=1)
        scales = 1 / np.sqrt(degrees)
        gathered = scales[:, None] * self.layers.projected
        gathered += adjacency @ gathered
        return Propagation(self.graph, weights, degrees, scales, gathered)

    @cached_property
    def clean_logits(self) -> Floats:
        scales = self.clean.scales[:, None]
        sent = (
            scales
            * np.maximum(scales * self.clean.gathered + self.layers.hidden_bias, 0)
            @ self.layers.output
        )
        logits: Floats = (
            scales * (sent + self._adjacency(self.clean.weights) @ sent) + self.layers.output_bias
        )
        return logits

    def _forward(self, field: Field) -> tuple[Floats, Floats, Floats]:
        ones = np.ones(len(field.edges))
        degrees = gcn_kernels.field_degrees(self.clean, field, ones)
        return *gcn_kernels.forward(self.layers, field, 1 / np.sqrt(degrees), ones, ones), degrees

    def logits(self, victim: int, added: Ints) -> Floats:
        return self._forward(self.field(victim, added))[0]

    def gradient(self, victim: int, added: Ints, label: int) -> Floats:
        field = self.field(victim, added)
        return gcn_kernels.edge_gradients(self.layers, self.clean, field, np.ones(len(field.edges)), label)[0]

    def mask_gradient(self, victim: int, added: Ints, label: int, unrolling: Unrolling) -> Floats:
        # An absent edge's mask takes no step, so its derivative is the sum of the steps that it would take.
        if unrolling not in self._masked:
            on_edges, on_pairs = self.initial_masks(unrolling)
            slopes = -unrolling.rate * expit(on_pairs) * expit(-on_pairs)
            self._masked[unrolling] = on_edges, on_pairs, slopes, self._propagate(expit(on_edges))
        on_edges, on_pairs, slopes, masked = self._masked[unrolling]
        field = self.field(victim, added, hops=3)  # the third hop's edges set the degrees at the second
        mask = np.empty(len(field.edges))
        is_added = field.edges == ADDED
        mask[is_added], mask[~is_added] = on_pairs[added], on_edges[field.edges[~is_added]]
        total = np.zeros(self.node_count)
        for _ in range(unrolling.steps):
            weights = expit(mask)
            by_new_edge, by_weight = gcn_kernels.edge_gradients(self.layers, masked, field, weights, label)
            total += by_new_edge
            mask -= unrolling.rate * weights * (1 - weights) * by_weight
        return slopes * total

    def pooled_after_adding(self, victim: int, added: Ints, *, linear: bool) -> Floats:
        """What W2 gets with one more edge to each node; `linear` drops the ReLU and its bias."""
        field = self.field(victim, added)
        ones = np.ones(len(field.edges))
        local_scales = 1 / np.sqrt(gcn_kernels.field_degrees(self.clean, field, ones))
        scales, rows, changes = gcn_kernels.patched(self.layers, self.clean, field, ones, local_scales)
        layers = self.layers._replace(hidden_bias=0 * self.layers.hidden_bias) if linear else self.layers
        gathered, inner = self.clean.gathered + changes[rows], field.nodes[: field.inner]
        return gcn_trials.pooled_after_adding(
            layers, self.graph, inner, scales, gathered, -np.inf if linear else 0.0
        )

    def _losses(self, pooled: Floats, label: int) -> Floats:
        return losses(pooled @ self.layers.output + self.layers.output_bias, label)

    def losses_after_adding(self, victim: int, label: int, candidates: Ints, wanted: int) -> Floats:
        return self._losses(self.pooled_after_adding(victim, NO_EDGES, linear=False)[candidates], label)

    def losses_after_removing(self, victim: int, added: Ints, label: int) -> Floats:
        field = self.field(victim, added)
        _, gathered, degrees = self._forward(field)
        inner, both_inner = np.arange(field.inner), field.far < field.inner
        speakers = np.concatenate([inner, field.far, field.near[both_inner]])
        listeners = np.concatenate([inner, field.near, field.far[both_inner]])
        heard_by = offsets_of(np.bincount(speakers)), listeners[np.argsort(speakers, kind="stable")]
        return self._losses(
            gcn_trials.pooled_after_removing(self.layers, field, heard_by, degrees, gathered), label
        )

    def explain(
        self, victim: int, trials: Sequence[Ints], label: int, *, on_messages: bool, seed: int
    ) -> list[Floats]:
        masks = []
        for added in trials:
            field = self.field(victim, added)
            initial = self.random_mask(len(field.edges) * (1 + on_messages), seed, victim)
            mask = gcn_kernels.learn_mask(self.layers, self.clean, field, initial, label, _MASK_TRAINING)
            masks.append(expit(mask.reshape(1 + on_messages, len(field.edges)).max(axis=0)))
        return masks

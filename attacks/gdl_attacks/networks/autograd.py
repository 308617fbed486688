"""The general path: any GNN of `gdl_learners`, with an edge of weight 0 from the victim to every node."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor

from gdl.graphs.arrays import Array, Floats, Ints, gather_runs
from gdl.graphs.dataset import Dataset
from gdl.graphs.known_labels import NEVER
from gdl.graphs.structure import Csr
from gdl.language.syntax import Builtin
from gdl_attacks.edits import with_edges
from gdl_attacks.networks.fields import ADDED
from gdl_attacks.networks.network import NO_EDGES, Network, Unrolling, losses
from gdl_learners import GNNExplainer, TrainedGNN
from gdl_learners.encoding import node_columns
from gdl_learners.networks import Wiring
from gdl_learners.sparse import Pattern

_IG_SHORTLIST = 64
_RISES_AT_ONCE = 64


class AutogradNetwork(Network):
    """Degrees given as features follow the added edges, though no gradient flows through them. DGCN's latent
    graphs stay as they are on the clean graph until the `verdict`."""

    def __init__(self, graph: Csr, gnn: TrainedGNN, pair_of: Ints) -> None:
        """`pair_of` gives each edge of the data its edge of `graph`, or -1 if it is a loop."""
        super().__init__(graph)
        self.gnn, self._pair_of = gnn, pair_of
        self._module = copy.deepcopy(gnn.network).to("cpu", torch.float64)
        self._embedding = self._module.embedding.detach().numpy()
        self._context = None if gnn.context is None else gnn.context.to("cpu", torch.float64)
        self._messages = gnn.data.graphs.adjacent
        self._receivers = np.repeat(np.arange(self.node_count), np.diff(self._messages.offsets))
        graphs, edges = with_edges(gnn.data, 0, np.zeros(1, np.int64)).graphs, gnn.inputs.reading.edges
        # The last row serves every added edge.
        self._attributes = torch.from_numpy(
            edges.apply(graphs.edge_columns, graphs.edge_count).toarray()
        ).double()

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_cached")}

    def _embedded_after(self, nodes: Ints, rises: Ints | int) -> Floats:
        """The nodes' features, embedded, once their degrees have risen. Known labels are left out."""
        reading, count = self.gnn.inputs.reading, len(nodes)
        graphs = self.gnn.data.graphs.pieces(nodes, np.arange(count), NO_EDGES, NO_EDGES, count)
        graphs = replace(
            graphs, kept_degrees={Builtin.DEGREE: np.add(self.degrees[nodes], rises, dtype=np.int64)}
        )
        features = reading.nodes.apply(node_columns(graphs, reading.degrees), count)
        embedded: Floats = features @ self._embedding[: features.shape[1]]
        return embedded

    @cached_property
    def _embedded(self) -> tuple[Floats, Floats]:
        """Every node as it is, and with one more edge."""
        everyone = np.arange(self.node_count)
        return self._embedded_after(everyone, 0), self._embedded_after(everyone, 1)

    @cached_property
    def _cached_victim_rows(self) -> Callable[[int, int], Floats]:
        def rows(victim: int, first_rise: int) -> Floats:
            return self._embedded_after(
                np.full(_RISES_AT_ONCE, victim), first_rise + np.arange(_RISES_AT_ONCE)
            )

        return lru_cache(256)(rows)

    def _states(self, nodes: Ints, victim: int | None, added: Ints) -> Tensor:
        inputs, states = self.gnn.inputs, self._embedded[0][nodes]
        if victim is not None and len(added) and inputs.reading.degrees:
            ends, rise = np.isin(nodes, added), len(added) % _RISES_AT_ONCE
            states[ends] = self._embedded[1][nodes[ends]]
            states[nodes == victim] = self._cached_victim_rows(victim, len(added) - rise)[rise]
        if inputs.known is not None:
            seen = inputs.known.rank < NEVER if victim is None else inputs.known.seen_by(victim)
            labels = inputs.node_labels(seen[nodes], nodes)
            assert labels is not None
            states += labels.cpu().numpy() @ self._embedding[inputs.reading.nodes.width :]
        return torch.from_numpy(states)[:, None]

    def _wiring(self, nodes: Ints, receivers: Ints, senders: Ints, edges: Ints) -> Wiring:
        pattern = Pattern(torch.from_numpy(receivers), torch.from_numpy(senders), len(nodes), len(nodes))
        attributes = self._attributes[edges] if self._attributes.size(1) else None
        return Wiring(pattern, attributes, context=None if self._context is None else self._context[nodes])

    @cached_property
    def clean_logits(self) -> Floats:
        nodes, senders = np.arange(self.node_count), self._messages.neighbours.astype(np.int64)
        wiring = self._wiring(nodes, self._receivers, senders, self._messages.edges)
        return self._module.run(self._states(nodes, None, NO_EDGES), wiring)[:, 0].numpy()

    def _piece(self, victim: int, added: Ints) -> tuple[Tensor, Wiring, Ints]:
        """All that reaches the victim, which is node 0; and for each message its edge, as in `_whole`."""
        nodes = self.field(victim, added, max(2, self._module.hops)).nodes
        place = np.full(self.node_count, -1)
        place[nodes] = np.arange(len(nodes))
        slots, receivers = gather_runs(self._messages.offsets, nodes)
        senders = place[self._messages.neighbours[slots]]
        outside = np.bincount(receivers[senders < 0], minlength=len(nodes)).astype(float)
        inside, own = senders >= 0, np.zeros(len(added), np.int64)
        edges = self._messages.edges[slots[inside]]
        wiring = self._wiring(
            nodes,
            np.concatenate([receivers[inside], own, place[added]]),
            np.concatenate([senders[inside], place[added], own]),
            np.concatenate([edges, np.full(2 * len(added), -1)]),
        )
        pairs = np.concatenate([self._pair_of[edges], np.tile(self.edge_count + added, 2)])
        return (
            self._states(nodes, victim, added),
            replace(wiring, outside_degree=torch.from_numpy(outside)),
            pairs,
        )

    def logits(self, victim: int, added: Ints) -> Floats:
        states, wiring, _ = self._piece(victim, added)
        return self._module.run(states, wiring)[0, 0].numpy()

    def verdict(self, victim: int, added: Ints) -> int:
        if self._context is None or not len(added):
            return self.predict(victim, added)
        return int(
            self.gnn.predict_proba(with_edges(self.gnn.data, victim, added), np.array([victim])).argmax()
        )

    @cached_property
    def _cached_whole(self) -> Callable[[int], tuple[Wiring, Tensor]]:
        return lru_cache(8)(self._whole)

    def _whole(self, victim: int) -> tuple[Wiring, Tensor]:
        """The graph with the victim joined to all nodes, and where each message's weight is: among the clean
        edges, among the victim's pairs after them, or for a loop last of all."""
        nodes, own, edges = np.arange(self.node_count), np.full(self.node_count, victim), self._messages.edges
        wiring = self._wiring(
            nodes,
            np.concatenate([self._receivers, own, nodes]),
            np.concatenate([self._messages.neighbours, nodes, own]),
            np.concatenate([edges, np.full(2 * self.node_count, -1)]),
        )
        return wiring, torch.from_numpy(
            np.concatenate([self._pair_of[edges], np.tile(self.edge_count + nodes, 2)])
        )

    def loss_function(self, victim: int, added: Ints, label: int) -> Callable[[Tensor], Tensor]:
        """-log p(label) as a function of the weights of the clean edges and then of the victim's pairs."""
        states = self._states(np.arange(self.node_count), victim, added)
        wiring, weight_at = self._cached_whole(victim)

        def loss(weights: Tensor) -> Tensor:
            logits = self._module.run(states, wiring, torch.cat([weights, weights.new_ones(1)])[weight_at])[
                victim, 0
            ]
            others = torch.cat([logits[:label], logits[label + 1 :]]) - logits[label]
            return torch.logaddexp(others.new_zeros(()), others.logsumexp(0))

        return loss

    def _present(self, added: Ints) -> Tensor:
        present = torch.zeros(self.edge_count + self.node_count, dtype=torch.float64)
        present[: self.edge_count] = present[self.edge_count + added] = 1
        return present

    def gradient(self, victim: int, added: Ints, label: int) -> Floats:
        return _slope(self.loss_function(victim, added, label), self._present(added))[
            self.edge_count :
        ].numpy()

    def mask_gradient(self, victim: int, added: Ints, label: int, unrolling: Unrolling) -> Floats:
        loss, present = self.loss_function(victim, added, label), self._present(added)
        mask = torch.from_numpy(np.concatenate(self.initial_masks(unrolling)))
        total = torch.zeros_like(mask)
        for _ in range(unrolling.steps):
            share = mask.sigmoid()
            step = -unrolling.rate * share * (1 - share) * _slope(loss, present * share)
            total += step
            mask += present * step
        return total[self.edge_count :].numpy()

    def losses_after_adding(self, victim: int, label: int, candidates: Ints, wanted: int) -> Floats:
        order = np.argsort(self.gradient(victim, NO_EDGES, label)[candidates], kind="stable")
        after = np.full(len(candidates), np.inf)
        for place in order[: _IG_SHORTLIST + 2 * wanted]:
            after[place] = losses(self.logits(victim, candidates[[place]]), label)
        return after

    def _field_pairs(self, victim: int, added: Ints) -> Ints:
        field = self.field(victim, added)
        return np.where(field.edges == ADDED, self.edge_count + field.nodes[field.far], field.edges)

    def losses_after_removing(self, victim: int, added: Ints, label: int) -> Floats:
        states, wiring, pairs = self._piece(victim, added)
        logits: list[Array] = [
            self._module.run(states, wiring, torch.from_numpy(pairs != pair).double())[0, 0].numpy()
            for pair in self._field_pairs(victim, added)
        ]
        return losses(np.reshape(logits, (len(logits), len(self.gnn.classes))), label)

    def explain(
        self, victim: int, trials: Sequence[Ints], label: int, *, on_messages: bool, seed: int
    ) -> list[Floats]:
        if not trials:
            return []
        ends = np.unique(np.concatenate(trials))
        gnn, victims, trial_edges = self._side_by_side(victim, trials, ends)
        draws = np.hstack(
            [self.random_mask(2 * len(edges), seed, victim).reshape(2, -1) for edges in trial_edges]
        )
        graphs = gnn.data.graphs
        initial = gnn.inputs.tensor(np.concatenate([draws[0], draws[1][graphs.sources != graphs.targets]]))
        explainer = GNNExplainer(form="messages" if on_messages else "undirected", initial_edge_mask=initial)
        pairs = np.concatenate([self._pair_of, self.edge_count + ends])[np.concatenate(trial_edges)]
        masks: list[Floats] = []
        for added, found in zip(trials, explainer.explain_items(gnn, victims), strict=True):
            by_pair = np.zeros(self.edge_count + self.node_count + 1)
            np.maximum.at(by_pair, pairs[found.edges], found.scores)
            masks.append(by_pair[self._field_pairs(victim, added)])
        return masks

    def _side_by_side(
        self, victim: int, trials: Sequence[Ints], ends: Ints
    ) -> tuple[TrainedGNN, Ints, list[Ints]]:
        """The GNN on a copy of the victim's surroundings for each trial, the victim's copies, and each
        copy's edges as positions in the data with an edge to all of `ends`."""
        data = self.gnn.data
        graphs, trial_nodes, trial_edges, degrees = with_edges(data, victim, ends).graphs, [], [], []
        for added in trials:
            slots, _ = gather_runs(self._messages.offsets, self.field(victim, added, self._module.hops).nodes)
            edges = np.union1d(
                self._messages.edges[slots], data.graphs.edge_count + np.searchsorted(ends, added)
            )
            nodes = np.unique(np.concatenate([[victim], graphs.sources[edges], graphs.targets[edges]]))
            trial_nodes.append(nodes)
            trial_edges.append(edges)
            degrees.append(self.degrees[nodes] + np.isin(nodes, added) + len(added) * (nodes == victim))
        copies, nodes = np.arange(len(trials)), np.concatenate(trial_nodes)
        node_copy, edge_copy = (
            np.repeat(copies, list(map(len, each))) for each in (trial_nodes, trial_edges)
        )
        graphs = graphs.pieces(nodes, node_copy, np.concatenate(trial_edges), edge_copy, len(trials))
        graphs = replace(graphs, kept_degrees={Builtin.DEGREE: np.concatenate(degrees)})
        known = data.known_labels and data.known_labels.take(nodes)
        gnn = self.gnn.on(Dataset(graphs, "node", name=data.name, fixed_known_labels=known))
        gnn.context = None if self.gnn.context is None else self.gnn.context[nodes]
        return gnn, np.flatnonzero(nodes == victim), trial_edges


def _slope(loss: Callable[[Tensor], Tensor], weights: Tensor) -> Tensor:
    with torch.enable_grad():
        weights = weights.detach().requires_grad_()
        return torch.autograd.grad(loss(weights), weights)[0]

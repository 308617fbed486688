"""GNNExplainer (Ying, Bourgeois, You, Zitnik and Leskovec, NeurIPS 2019)."""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.explain import ExplainerAlgorithm, Explanation

from gdl.graphs.arrays import Array, Floats, Ints
from gdl.runtime import progress
from gdl_learners.explainers.pyg_models import PyGModel
from gdl_learners.explainers.subjects import Batch, Subject, subject_of
from gdl_learners.fields import grouped
from gdl_learners.settings import known_name
from gdl_learners.trained import TrainedGNN

FORMS = ("undirected", "messages")
FEATURE_MASKS = ("object", "common_attributes", "attributes")
_EPSILON = 1e-15


class Masks(NamedTuple):
    """One item's explanation. What cannot change its prediction scores 0, or is left out."""

    item: int
    edges: Ints
    """Edges of a `Dataset`, or columns of a PyG model's `edge_index`; ascending."""
    scores: Floats
    features: Any
    """If asked for, a SciPy sparse matrix in the shape of PyG's `node_mask`."""


def strongest(edges: Ints, scores: Floats) -> tuple[Ints, Floats]:
    """The distinct edges, each with the highest score of its messages."""
    distinct, slots = np.unique(edges, return_inverse=True)
    best = np.full(len(distinct), -np.inf, scores.dtype)
    np.maximum.at(best, slots, scores)
    return distinct, best


class _Mask:
    """Logits for the things that `keys` name, in each field. Entries with one owner and key share a logit."""

    def __init__(self, batch: Batch, owners: Ints, keys: Ints) -> None:
        order = np.lexsort((keys, owners))
        is_first = (np.diff(owners[order], prepend=-1) != 0) | (np.diff(keys[order], prepend=-1) != 0)
        slots = np.empty(len(keys), np.int64)
        slots[order] = is_first.cumsum() - 1
        self.batch, self.first = batch, order[is_first]
        self.owners, self.slots = owners[self.first], batch.tensor(slots)

    def start(self, seed: int, stream: int, spreads: Floats, given: Tensor | None) -> None:
        """Each item draws its own numbers, so that the other items of its batch make no difference."""
        if given is None:
            counts = np.bincount(self.owners, minlength=len(spreads))
            draws = [
                np.random.default_rng([seed % 2**32, item, stream]).normal(0, spread, count)
                for item, spread, count in zip(self.batch.items.tolist(), spreads, counts, strict=True)
            ]
            self.logits = self.batch.tensor(np.concatenate(draws)).requires_grad_()
        else:
            self.logits = given[self.batch.tensor(self.first)].detach().to(self.batch.dtype).requires_grad_()

    def values(self) -> Tensor:
        return self.logits.sigmoid().index_select(0, self.slots)

    def set_penalties(self, size: float, size_is_mean: bool, entropy: float) -> None:
        """As in PyG, they fall on the logits that had a gradient in the first step."""
        assert self.logits.grad is not None
        self.live = (self.logits.grad != 0).to(self.logits.dtype)
        counts = np.bincount(self.owners, self.live.cpu().numpy())[self.owners].astype(float)
        shares = self.live / self.batch.tensor(np.maximum(counts, 1))
        self.size_weights, self.entropy_weights = (
            size * (shares if size_is_mean else self.live),
            entropy * shares,
        )

    def penalty(self) -> Tensor:
        on = self.logits.sigmoid()
        entropy = -on * (on + _EPSILON).log() - (1 - on) * (1 - on + _EPSILON).log()
        return self.size_weights @ on + self.entropy_weights @ entropy

    def result(self) -> Array:
        return (self.logits.detach().sigmoid() * self.live)[self.slots].cpu().numpy()


class GNNExplainer(ExplainerAlgorithm):  # type: ignore[misc]
    """Learns soft masks that keep the prediction and little else.

    In the paper's form, `undirected`, an edge has one value and the adjacency is normalised after masking. In
    PyG's, `messages`, each direction has its own value, which scales the message after normalising.
    """

    def __init__(
        self,
        epochs: int = 100,
        lr: float = 0.01,
        *,
        form: str = "undirected",
        seed: int = 0,
        edge_size: float = 0.005,
        edge_ent: float = 1.0,
        node_feat_size: float = 1.0,
        node_feat_ent: float = 0.1,
        initial_edge_mask: Tensor | None = None,
        initial_node_mask: Tensor | None = None,
    ) -> None:
        """The names are PyG's. Initial masks are logits for the whole graph, in place of random ones."""
        super().__init__()
        self.epochs, self.lr, self.seed = max(1, epochs), lr, seed
        self.form = known_name(form, FORMS, "form of GNNExplainer")
        self.edge_penalties = edge_size, False, edge_ent
        self.feature_penalties = node_feat_size, True, node_feat_ent
        self.initial_masks = initial_edge_mask, initial_node_mask

    def supports(self) -> bool:
        return True

    def forward(
        self,
        model: nn.Module,
        x: Tensor,
        edge_index: Tensor,
        *,
        target: Tensor,
        index: Any = None,
        **kwargs: Any,
    ) -> Explanation:
        subject, config = (
            PyGModel(model, x, edge_index, self.model_config, target, **kwargs),
            self.explainer_config,
        )
        kind = config.node_mask_type.value if config.node_mask_type else None
        batch = subject.together(subject.indexed(index))
        (found,) = self._explain(batch, batch.fields.messages, kind, bool(config.edge_mask_type), len(x))
        edge_mask = torch.zeros(edge_index.size(1), dtype=batch.dtype, device=batch.device)
        edge_mask[batch.tensor(found.edges)] = batch.tensor(found.scores)
        return Explanation(
            edge_mask=edge_mask if config.edge_mask_type else None,
            node_mask=batch.tensor(found.features.toarray()) if kind else None,
        )

    def explain_items(
        self, model: TrainedGNN | Subject, items: Any, features: str | None = None
    ) -> list[Masks]:
        """A separate explanation for each item. `features` is one of PyG's types of node mask."""
        kind = features and known_name(features, FEATURE_MASKS, "feature mask")
        subject, found = subject_of(model), []
        with progress.track("GNNExplainer", len(items)) as advance:
            for batch in subject.batches(subject.positions(items)):
                edges = batch.edges if isinstance(model, TrainedGNN) else batch.fields.messages
                found += self._explain(batch, edges, kind, True, subject.node_count)
                advance(len(batch.items))
        return found

    def _explain(
        self, batch: Batch, edges: Ints, kind: str | None, on_edges: bool, node_count: int
    ) -> list[Masks]:
        fields, (given_edges, given_nodes) = batch.fields, self.initial_masks
        edge_mask = feature_mask = None
        if on_edges:
            edge_mask = _Mask(
                batch, fields.message_owner, batch.edges if self.form == "undirected" else fields.messages
            )
            given = None if given_edges is None else given_edges[batch.tensor(fields.messages)]
            edge_mask.start(self.seed, 0, np.sqrt(2 / np.maximum(batch.graph_sizes, 1)), given)
        if kind:
            # A zero stays zero under any mask, so only the other entries get one.
            entries = batch.features
            shape = (
                1 if kind == "common_attributes" else node_count,
                1 if kind == "object" else entries.shape[1],
            )
            rows, columns = fields.nodes[entries.row] % shape[0], entries.col.astype(np.int64) % shape[1]
            feature_mask = _Mask(batch, fields.node_owner[entries.row], rows * shape[1] + columns)
            given = None if given_nodes is None else given_nodes[batch.tensor(rows), batch.tensor(columns)]
            feature_mask.start(self.seed, 1, np.full(fields.count, 0.1), given)
        self._optimise(batch, edge_mask, feature_mask)

        scores = edge_mask.result() if edge_mask else np.zeros(len(edges))
        by_owner = grouped(fields.message_owner, fields.count)
        features = [None] * fields.count
        if feature_mask:
            first = feature_mask.first
            parts = np.split(first, np.searchsorted(feature_mask.owners, np.arange(1, fields.count)))
            values = feature_mask.result()
            features = [
                sparse.coo_array((values[part], (rows[part], columns[part])), shape) for part in parts
            ]
        found = []
        for owner, own in enumerate(np.split(by_owner.members, by_owner.offsets[1:-1])):
            found.append(Masks(int(batch.items[owner]), *strongest(edges[own], scores[own]), features[owner]))
        return found

    @torch.enable_grad()
    def _optimise(self, batch: Batch, edge_mask: _Mask | None, feature_mask: _Mask | None) -> None:
        """Adam treats each value alone, so one run on the sum of the losses is a run for each item."""
        pairs = ((edge_mask, self.edge_penalties), (feature_mask, self.feature_penalties))
        masks = {mask: penalties for mask, penalties in pairs if mask}
        logits = [mask.logits for mask in masks]
        optimiser = torch.optim.Adam(logits, self.lr, fused=True)
        for step in range(self.epochs):
            on_edges = edge_mask.values() if edge_mask else None
            weight, scale = (on_edges, None) if self.form == "undirected" else (None, on_edges)
            loss = -batch.fit(weight, scale, feature_mask.values() if feature_mask else None).sum()
            if step:
                loss = loss + sum(mask.penalty() for mask in masks)
            gradients = torch.autograd.grad(loss, logits, materialize_grads=True)
            for mask, gradient in zip(masks, gradients, strict=True):
                mask.logits.grad = gradient.contiguous()
                if not step:
                    mask.set_penalties(*masks[mask])
            optimiser.step()

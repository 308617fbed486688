"""The networks: a linear embedding of each node, then layers, then a head for the task."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from gdl.language.schema import ItemKind
from gdl_learners.layers import (
    ChebyshevLayer,
    GATLayer,
    GCNLayer,
    GINLayer,
    Layer,
    Messages,
    SAGELayer,
    Shift,
)
from gdl_learners.randomness import dropout
from gdl_learners.settings import Settings
from gdl_learners.sparse import Features, Pattern, SparseRows


class Shape(NamedTuple):
    """What a network must know of its data."""

    task: ItemKind
    classes: int
    node_channels: int
    """Without those of known labels."""
    label_channels: int
    edge_channels: int
    item_channels: int
    """In an edge task, the features of the edge to classify."""
    directed: bool
    nodes_per_graph: float


@dataclass(frozen=True)
class Wiring:
    """All that a network reads besides the nodes' features."""

    edges: Pattern
    edge_attr: Tensor | None = None
    batch: Tensor | None = None
    edge_label_index: Tensor | None = None
    edge_label_attr: Tensor | None = None
    context: Tensor | None = None
    """DGCN's latent branches, for each node."""
    outside_degree: Tensor | None = None
    """In a piece of a graph, the edges that each node has lost."""
    graph_count: int = 0
    """Needed where the last graphs of a batch have no nodes."""
    trimmed: tuple[Pattern, ...] = ()
    """For each layer, the first of the edges, where the rest cannot reach the output."""


class Network(nn.Module):
    """Called as PyG's models are. `embed` and `run` are its halves, for callers that repeat the second."""

    hops: int

    def __init__(self, shape: Shape, settings: Settings, embedded_channels: int) -> None:
        super().__init__()
        self.shape, self.settings = shape, settings
        rows = shape.node_channels + shape.label_channels
        self.embedding = nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, embedded_channels)))

    def embed(self, x: Features, noise: torch.Generator | None = None) -> Tensor:
        """A linear map without bias. Columns of known labels end `x`, or are left to `add_labels`."""
        rate = self.settings.input_dropout
        if isinstance(x, SparseRows):
            width = x.pattern.column_count
            x = SparseRows(x.pattern, dropout(x.values, rate, noise))
        else:
            width = x.size(1)
            x = dropout(x, rate, noise)
        return x @ self.embedding[:width]

    def add_labels(self, embedded: Tensor, labels: Tensor | None) -> Tensor:
        return (
            embedded if labels is None else embedded.addmm(labels, self.embedding[self.shape.node_channels :])
        )

    def run(
        self,
        embedded: Tensor,
        wiring: Wiring,
        edge_weight: Tensor | None = None,
        edge_mask: Tensor | None = None,
        noise: torch.Generator | None = None,
    ) -> Tensor:
        """Logits [items, copies, classes] from [nodes, copies, channels]. `noise` drives dropout."""
        weight = embedded.new_ones(len(wiring.edges)) if edge_weight is None else edge_weight
        degree = wiring.edges.row_sums(weight)
        if wiring.outside_degree is not None:
            degree = degree + wiring.outside_degree

        def first(values: Tensor | None, count: int) -> Tensor | None:
            return None if values is None else values[:count]

        messages = [
            Messages(
                edges,
                weight[: len(edges)],
                degree,
                first(wiring.edge_attr, len(edges)),
                first(edge_mask, len(edges)),
            )
            for edges in wiring.trimmed or [wiring.edges] * self.hops
        ]
        return self.classify(embedded, messages, wiring, noise)

    def classify(
        self, embedded: Tensor, messages: list[Messages], wiring: Wiring, noise: torch.Generator | None
    ) -> Tensor:
        raise NotImplementedError

    def forward(
        self,
        x: Features,
        edge_index: Tensor,
        edge_weight: Tensor | None = None,
        edge_mask: Tensor | None = None,
        **wiring: Any,
    ) -> Tensor:
        """Logits. A weight acts before degrees and attention are normalised, and a mask after."""
        embedded = self.embed(x)
        edges = Pattern(edge_index[1], edge_index[0], len(embedded), len(embedded))
        return self.run(embedded[:, None], Wiring(edges, **wiring), edge_weight, edge_mask)[:, 0]


class Stack(Network):
    """Every GNN but DGCN."""

    def __init__(self, name: str, shape: Shape, settings: Settings) -> None:
        skip = settings.skip or name in ("chebynet", "graphsage")
        headless = (
            shape.task == "node" and name in ("gcn", "chebynet", "graphsage") and not settings.batch_norm
        )
        hidden = settings.hidden + (-settings.hidden % settings.heads if name == "gat" else 0)
        widths = [hidden] * (settings.layers - 1) + [shape.classes if headless else hidden]
        super().__init__(shape, settings, widths[0] * (1 + skip))
        self.hops, self.skip, self.jumping = settings.layers, skip, name == "jknet"
        self.maps = nn.ModuleList(nn.Linear(hidden, width * (1 + skip), bias=False) for width in widths[1:])
        for weight in self.maps.parameters():
            nn.init.xavier_uniform_(weight)
        self.layers = nn.ModuleList(_layer(name, width, shape, settings) for width in widths)
        self.shifts = nn.ModuleList(Shift(width, settings.batch_norm) for width in widths)
        self.head = (
            None if headless else _Head(shape, hidden * (settings.layers if self.jumping else 1), settings)
        )

    def classify(
        self, embedded: Tensor, messages: list[Messages], wiring: Wiring, noise: torch.Generator | None
    ) -> Tensor:
        outputs: list[Tensor] = []
        for depth, (layer, shift, edges) in enumerate(zip(self.layers, self.shifts, messages, strict=True)):
            mapped = self.maps[depth - 1](outputs[-1]) if depth else embedded
            if self.skip:
                sent, kept = mapped.chunk(2, dim=2)
                states: Tensor = shift(layer(sent, edges) + kept[: edges.pattern.row_count])
            else:
                states = shift(layer(mapped, edges))
            if self.head is None and depth == self.hops - 1:
                return states
            outputs.append(dropout(states.relu_(), self.settings.dropout, noise))
        assert self.head is not None
        states = outputs[-1]
        if self.jumping:
            states = torch.cat([output[: len(states)] for output in outputs], dim=2)
        logits: Tensor = self.head(states, wiring, noise)
        return logits


def _layer(name: str, channels: int, shape: Shape, settings: Settings) -> Layer:
    if name == "gat":
        return GATLayer(channels, shape.edge_channels, settings.heads)
    if name == "gin":
        return GINLayer(channels, shape.edge_channels, settings.batch_norm)
    linear = {"chebynet": ChebyshevLayer, "graphsage": SAGELayer}.get(name, GCNLayer)
    return linear(channels, shape.edge_channels, shape.directed)


class _Head(nn.Module):
    """From the nodes' states to the logits of nodes, edges or graphs."""

    def __init__(self, shape: Shape, channels: int, settings: Settings) -> None:
        super().__init__()
        self.shape, self.dropout = shape, settings.dropout
        is_node = shape.task == "node"
        self.inner = None if is_node else nn.Linear(3 * channels + shape.item_channels, settings.hidden)
        self.outer = nn.Linear(channels if is_node else settings.hidden, shape.classes)

    def forward(self, states: Tensor, wiring: Wiring, noise: torch.Generator | None) -> Tensor:
        if self.inner is not None:
            parts = self._ends(states, wiring) if self.shape.task == "edge" else self._pooled(states, wiring)
            states = dropout(self.inner(torch.cat(parts, dim=2)).relu_(), self.dropout, noise)
        logits: Tensor = self.outer(states)
        return logits

    def _ends(self, states: Tensor, wiring: Wiring) -> list[Tensor]:
        assert wiring.edge_label_index is not None
        source, target = (states.index_select(0, end) for end in wiring.edge_label_index)
        parts = [source, target] if self.shape.directed else [source + target, (source - target).abs()]
        if wiring.edge_label_attr is not None:
            parts.append(wiring.edge_label_attr[:, None].expand(-1, states.size(1), -1))
        return [*parts, source * target]

    def _pooled(self, states: Tensor, wiring: Wiring) -> list[Tensor]:
        if wiring.batch is None:
            sums, sizes, highest = (
                states.sum(0, keepdim=True),
                states.new_tensor([len(states)]),
                states.amax(0, keepdim=True),
            )
        else:
            sizes = torch.bincount(wiring.batch, minlength=wiring.graph_count)
            sums, highest = (scatter(states, wiring.batch, 0, len(sizes), how) for how in ("sum", "max"))
        return [sums / self.shape.nodes_per_graph, sums / sizes.clamp(min=1)[:, None, None], highest]

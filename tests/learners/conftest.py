from functools import cache

import numpy as np
import pytest
import torch
from torch_geometric.nn import global_add_pool
from torch_geometric.utils import to_undirected

from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl_learners import Settings, train


def _make_data(task, *, directed=False, features=True, count=120, seed=0):
    """Random graphs, with isolated nodes and one-node graphs, whose labels follow from red nodes."""
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 8, count) if task == "graph" else np.array([count])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    pairs = []
    for start, size in zip(sizes.cumsum() - sizes, sizes, strict=True):
        drawn = np.sort(random.integers(0, size, (int(1.3 * size), 2)), axis=1)
        pairs.append(start + np.unique(drawn[drawn[:, 0] != drawn[:, 1]], axis=0))
    sources, targets = random.permuted(np.concatenate(pairs), axis=1).T
    colours = random.choice(["red", "green", "blue"], len(owners), p=[0.2, 0.4, 0.4])
    red = colours == "red"
    graphs = Graphs.from_edges(
        len(owners),
        sources,
        targets,
        directed=directed,
        node_graph=owners,
        node_columns=(Column.of("colour", colours), Column.of("size", random.normal(5e4, 1e3, len(owners))))
        if features
        else (),
        edge_columns=(Column.of("kind", random.choice(["thin", "thick"], len(sources))),) if features else (),
    )
    if task == "graph":
        marked = np.bincount(owners, red) > 0
    elif task == "edge":
        marked = red[sources] if directed else red[sources] | red[targets]
    else:
        marked = np.bincount(targets, red[sources], len(owners)) > 0
        if not directed:
            marked |= np.bincount(sources, red[targets], len(owners)) > 0
    return Dataset(graphs, task, Column.of("label", np.where(marked, "yes", "no"))).split("random", seed)


@pytest.fixture(scope="session")
def make_data():
    return _make_data


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """These tensors are too small to share out."""
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def trained():
    """A briefly trained GNN for a task, shared between tests."""

    @cache
    def make(name, task, directed=False):
        settings = Settings(
            hidden=8, epochs=3 if task == "graph" else 15, dropout=0.1, batch_norm=directed, degrees=directed
        )
        return train(_make_data(task, directed=directed, count=60), name, settings=settings)

    return make


class UserModel(torch.nn.Module):
    """Two of PyG's layers, as a user would write them."""

    def __init__(self, layer, level="node", outputs=3):
        super().__init__()
        self.first, self.second, self.level = layer(5, 8), layer(8, outputs), level

    def forward(self, x, edge_index, batch=None, edge_label_index=None):
        states = self.second(self.first(x, edge_index).tanh(), edge_index)
        if self.level == "edge":
            ends = edge_index if edge_label_index is None else edge_label_index
            return states[ends[0]] * states[ends[1]]
        return global_add_pool(states, batch) if self.level == "graph" else states


@pytest.fixture
def user_model():
    torch.manual_seed(0)
    return UserModel


@pytest.fixture
def user_graph():
    """Features with zeros, and edges in both directions with a self-loop among them."""
    generator = torch.Generator().manual_seed(1)
    edge_index = to_undirected(
        torch.cat([torch.randint(40, (2, 50), generator=generator), torch.tensor([[3], [3]])], 1)
    )
    return torch.randn(40, 5, generator=generator).relu(), edge_index

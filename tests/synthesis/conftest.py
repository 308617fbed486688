import numpy as np
import pytest

from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs


def _random_data(task, *, seed=0, directed=False, size=400, hubs=False, features=True):
    """Unlabelled random graphs, whose nodes have a `colour` and a `mass` and whose edges have a `width`."""
    random = np.random.default_rng(seed)
    if task == "graph":
        nodes = 10 * size
        sources = np.arange(nodes)[np.arange(nodes) % 10 > 0]
        targets = sources - 1 - random.integers(sources % 10)
        node_graph = np.arange(nodes) // 10
    else:
        nodes, node_graph = size, None
        sources = random.integers(nodes, size=2 * size)
        targets = random.integers(8 if hubs else nodes, size=2 * size)
    mass = random.normal(size=nodes).round(2)
    mass[random.random(nodes) < 0.05] = np.nan
    node_columns = (
        Column.of("colour", random.choice(["red", "green", "blue", "grey"], nodes)),
        Column.of("mass", mass),
    )
    edge_columns = (Column.of("width", random.integers(1, 4, len(sources))),)
    graphs = Graphs.from_edges(
        nodes,
        sources,
        targets,
        directed=directed,
        node_columns=node_columns if features else (),
        edge_columns=edge_columns if features else (),
        node_graph=node_graph,
    )
    return Dataset(graphs, task)


@pytest.fixture(scope="session")
def random_data():
    return _random_data

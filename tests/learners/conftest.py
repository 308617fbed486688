import numpy as np
import pytest

from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs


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

import networkx as nx
import numpy as np
import pytest

from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl_attacks.subjects import train_plain


@pytest.fixture(scope="session")
def blocks():
    """Three communities with noisy features and text ids. The last node is isolated."""
    random, codes = np.random.default_rng(0), np.arange(91) // 30 % 3
    links = nx.planted_partition_graph(3, 30, 0.13, 0.008, seed=1)
    features = np.eye(3)[codes] + random.normal(0, 0.6, (91, 3))
    columns = tuple(Column.of(f"f{number}", values) for number, values in enumerate(features.T))
    graphs = Graphs.from_edges(91, *np.array(links.edges).T, directed=False, node_columns=columns)
    graphs = Graphs(**{**vars(graphs), "node_ids": np.array([f"n{node}" for node in range(91)], object)})
    data = Dataset(graphs, "node", name="blocks").with_labels(np.array(["red", "green", "blue"])[codes])
    return data.split({"train": data.ids[1::3], "val": data.ids[2::6], "test": data.ids[::3]})


@pytest.fixture(scope="session")
def gcn(blocks):
    return train_plain(blocks, "gcn", 0)

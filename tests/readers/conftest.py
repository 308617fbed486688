import warnings

import pytest

import gdl


@pytest.fixture(autouse=True)
def no_unexpected_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", gdl.GDLWarning)
        yield


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def values():
    """A data set's node and edge columns as lists, by name."""

    def values(data):
        columns = data.graphs.node_columns + data.graphs.edge_columns
        return {column.name: [column.value(row) for row in range(column.size)] for column in columns}

    return values


@pytest.fixture
def edges():
    def edges(data):
        graphs = data.graphs
        ends = graphs.node_ids[graphs.sources].tolist(), graphs.node_ids[graphs.targets].tolist()
        return list(zip(*ends, strict=True))

    return edges

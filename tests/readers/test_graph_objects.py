import networkx as nx
import pytest

import gdl


@pytest.fixture
def graph():
    graph = nx.MultiDiGraph()
    graph.add_node("007", age=30, group="x")
    graph.add_node("bob", group="y")
    graph.add_node("alone", age=5, group="x")
    graph.add_edges_from([("007", "bob", {"w": 0.5}), ("007", "bob", {"w": 2.0})])
    return graph


@pytest.mark.parametrize("form", ["object", "graphml", "gml", "graphml.gz"])
def test_networkx_and_its_files(graph, form, tmp_path, edges, values):
    source = graph if form == "object" else tmp_path / f"g.{form}"
    if form != "object":
        (nx.write_gml if form == "gml" else nx.write_graphml)(graph, source)
    data = gdl.load(source, label="group")
    assert (data.ids.tolist(), data.labels.tolist()) == (["007", "bob", "alone"], ["x", "y", "x"])
    assert (edges(data), data.graphs.directed) == ([("007", "bob")] * 2, True)
    assert values(data) == {"age": [30, None, 5], "w": [0.5, 2]}


def test_a_gml_label_is_a_name_and_no_class(write, edges):
    text = (
        'Creator "me"\ngraph\n[ node [ id 1 label "a" ] node [ id 2 label "b" ]'
        + " edge [ source 1 target 2 ]" * 2
    )
    data = gdl.load(write("g.gml", text + "]"))
    assert (data.classes, edges(data), data.graphs.directed) == ((), [("a", "b")] * 2, False)
    assert gdl.load(write("same.gml", text.replace('"b"', '"a"') + "]")).ids.tolist() == [1, 2]


GRAPHML = """<?xml version="1.0" encoding="{}"?><graphml>
<key id="c" for="node" attr.name="city" attr.type="string"><default>Köln</default></key>
<graph edgedefault="undirected"><node id="1"/><node id="2"><data key="c"> Oslo </data></node>
<edge source="1" target="2"/></graph></graphml>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_graphml_defaults_and_encodings(write, values, encoding):
    data = gdl.load(write("g.graphml", GRAPHML.format(encoding).encode(encoding)))
    assert (data.ids.tolist(), values(data)) == ([1, 2], {"city": ["Köln", "Oslo"]})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('target="2"', 'target="3"', "unknown node '3'"),
        ('id="2"', 'id="1"', "duplicate id"),
        ("</graph>", "", "cannot be read as GraphML.*line 4"),
        ("<graphml>", '<!DOCTYPE g [<!ENTITY a "b">]><graphml>', "entities"),
    ],
)
def test_bad_graphml(write, old, new, message):
    with pytest.raises(gdl.DataError, match=message):
        gdl.load(write("g.graphml", GRAPHML.format("utf-8").replace(old, new)))


def test_a_list_of_networkx_graphs(values):
    graphs = [nx.path_graph(2), nx.grid_2d_graph(1, 1)]
    graphs[0].graph["label"], graphs[1].graph["label"] = "path", "dot"
    graphs[1].nodes[0, 0]["pos"] = (0.5, 2)
    data = gdl.load(graphs)
    assert (data.task, data.labels.tolist(), data.graphs.node_ids.tolist()) == (
        "graph",
        ["path", "dot"],
        [0, 1, (0, 0)],
    )
    assert values(data) == {"pos_0": [None, None, 0.5], "pos_1": [None, None, 2]}


@pytest.fixture
def pyg():
    torch, geometric = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    return lambda **arrays: geometric.Data(**{key: torch.tensor(value) for key, value in arrays.items()})


def test_pyg_node_data(pyg, edges):
    arrays = {"x": [[0.7], [1.0], [2.0]], "y": [1, 0, -1], "edge_index": [[0, 1, 2], [1, 0, 2]]}
    data = gdl.load(
        pyg(**arrays, train_mask=[[True, False], [False, True], [False, False]], test_mask=[False] * 3)
    )
    assert (data.task, data.labels.tolist(), data.graphs.directed) == ("node", [1, 0, None], False)
    assert (edges(data), data.graphs.node_columns[0].value(0)) == ([(0, 1), (2, 2)], 0.7)
    assert [data.split(f"given:{number}").train.tolist() for number in (0, 1)] == [[0], [1]]
    assert gdl.load(pyg(**arrays, edge_attr=[1, 2, 3])).graphs.directed
    assert gdl.load(pyg(**arrays, edge_label=[1, 1, 0]), task="edge").labels.tolist() == [1, 0]
    with pytest.raises(gdl.DataError, match="unknown node 3"):
        gdl.load(pyg(**arrays | {"edge_index": [[0], [3]]}))


def test_pyg_data_sets(pyg):
    from torch_geometric.data import Batch, InMemoryDataset

    graphs = [
        pyg(x=[[1], [2]], edge_index=[[0], [1]], y=[[1.0]]),
        pyg(x=[[3], [4]], edge_index=[[1], [0]], y=[[0.0]]),
    ]
    dataset = InMemoryDataset()
    dataset.data, dataset.slices = dataset.collate(graphs)
    for source in (graphs, dataset, Batch.from_data_list(graphs)):
        data = gdl.load(source)
        assert (data.task, data.classes, data.labels.tolist()) == ("graph", (0, 1), [1, 0])
        assert (data.graphs.sources.tolist(), data.graphs.targets.tolist()) == ([0, 3], [1, 2])


@pytest.mark.parametrize("source", [5, [], [1, 2], {"a": 1}, b"CC"])
def test_other_objects_are_refused(source):
    with pytest.raises(gdl.DataError, match=r"cannot load|is empty"):
        gdl.load(source)

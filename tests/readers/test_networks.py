import random

import pandas as pd
import pytest

import gdl
from gdl.language.parser import parse_file
from gdl.readers.load import load_for


@pytest.fixture
def folder(write):
    def folder(**tables):
        return [write(f"net/{name}.csv", text) for name, text in tables.items()][0].parent  # noqa: RUF015

    return folder


def test_nodes_keep_their_order_and_isolated_ones_stay(folder, edges, values):
    data = gdl.load(
        folder(nodes="z,id,label,a\n1,9,x,2\n3,4,,4\n5,7,y,6\n", edges="source,target\n4,9\n4,4\n")
    )
    assert (data.task, data.ids.tolist(), data.labels.tolist()) == ("node", [9, 4, 7], ["x", None, "y"])
    assert edges(data) == [(4, 9), (4, 4)]
    assert list(values(data).items()) == [("z", [1, 3, 5]), ("a", [2, 4, 6])]


def test_many_graphs(folder):
    path = folder(nodes="id,graph\n0,b\n1,a\n0,a\n", edges="graph,source,target\na,0,1\n")
    assert (gdl.load(path).task, gdl.load(path).ids.tolist()) == ("graph", ["b", "a"])
    data = gdl.load(folder(graphs="id,label\na,1\nb,0\nnone,0\n"))
    assert (data.ids.tolist(), data.labels.tolist()) == (["a", "b", "none"], [1, 0, 0])
    assert data.graphs.node_graph.tolist() == [1, 0, 0]
    assert (data.graphs.sources.tolist(), data.graphs.targets.tolist()) == ([2], [1])


def test_an_edge_list_of_many_graphs_with_their_labels(write):
    data = gdl.load(write("e.csv", "graph,source,target,label\nx,1,2,a\ny,1,2,b\nx,2,3,a\n"), task="graph")
    assert (data.ids.tolist(), data.labels.tolist()) == (["x", "y"], ["a", "b"])
    assert data.graphs.node_graph.tolist() == [0, 0, 1, 1, 0]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"nodes": "id\na\nb\n", "edges": "source,target\na,b\nb,c\n"}, r"edges\.csv:3: unknown node 'c'"),
        (
            {"nodes": "id\na\nb\na\n", "edges": "source,target\na,b\n"},
            r"nodes\.csv:4: duplicate id 'a', first on line 2",
        ),
        ({"nodes": "who,x\na,1\n", "edges": "source,target\na,a\n"}, "no column 'id'.*--id-column"),
        (
            {"nodes": "id,graph\na,1\nb,2\n", "edges": "source,target\na,b\n"},
            ":2: the edge joins nodes of two",
        ),
        ({"nodes": "id,label\na,1\n", "edges": "source,target,label\na,a,1\n"}, "--task"),
        ({"nodes": "id\na\n"}, r"has no edges\.csv"),
    ],
)
def test_bad_folders(folder, tables, message):
    with pytest.raises(gdl.DataError, match=message):
        gdl.load(folder(**tables))


def test_nodes_without_any_edge(folder):
    data = gdl.load(folder(nodes="id,x\na,1\nb,2\n", edges="source,target\n"), undirected=True)
    assert (len(data), data.graphs.edge_count) == (2, 0)


def test_undirected_merges_mirrored_rows_only(write, edges, values):
    text = "source,target,w,label\na,b,1,\na,b,2,y\nb,a,2,y\nb,a,1,x\nc,c,3,x\nc,a,4,y\n"
    data = gdl.load(write("e.csv", text), undirected=True)
    assert edges(data) == [("a", "b"), ("a", "b"), ("c", "c"), ("c", "a")]
    assert (data.ids.tolist(), data.labels.tolist()) == ([0, 1, 4, 5], ["x", "y", "x", "y"])
    assert values(data) == {"w": [1, 2, 3, 4]}
    assert data.read_options == {"undirected": (True,)}


def test_mirrored_rows_that_disagree(write):
    path = write("e.csv", "source,target,sign\na,b,1\nb,a,2\n")
    with pytest.raises(gdl.DataError, match=r"between a and b.*conflicting labels, 1 and 2"):
        gdl.load(path, label="sign", undirected=True)
    with pytest.warns(gdl.GDLWarning, match="mirrored edges differ in sign"):
        gdl.load(path, undirected=True)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("rating<0", [True, False, False, None]),
        ("Rating <= 0", [True, True, False, None]),
        ("rating>0", [False, False, True, None]),
        ("rating>=2.5", [False, False, True, None]),
        ("rating!=0", [True, False, True, None]),
        ("kind='a'", [True, False, False, True]),
        ("day>=2024-01-03", [False, False, True, True]),
    ],
)
def test_a_label_can_be_a_test(write, label, expected):
    text = "source,target,rating,kind,day\n" + "".join(
        f"a,b,{rating},{kind},2024-01-0{day}\n"
        for rating, kind, day in zip([-1, 0, 2.5, ""], "abba", "1234", strict=True)
    )
    data = gdl.load(write("e.csv", text), label=label)
    assert (data.labels.tolist(), data.label_column.name) == (expected, label)
    assert [column.left_out for column in data.graphs.edge_columns].count("the label is made from it") == 1


def network(count=200, **columns):
    draw = random.Random(0)
    frame = pd.DataFrame(
        {"source": draw.choices(range(50), k=count), "target": draw.choices(range(50), k=count)}
    )
    frame["rating"] = [round(draw.uniform(-3, 7), 3) for _ in range(count)]
    frame["label"] = frame.rating < 0
    return frame.assign(**columns)


def features(data):
    return [column.name for column in data.graphs.edge_columns if not column.left_out]


def test_unfit_labels_are_refused_with_advice():
    with pytest.raises(gdl.DataError, match=r"continuous.*--label 'rating>=[\d.]+'.*--label: label"):
        gdl.load(network(), label="rating")
    with pytest.raises(gdl.DataError, match="200 different values for 200 items"):
        gdl.load(network(name=[f"n{n}" for n in range(200)]), label="name")
    with pytest.raises(gdl.DataError, match=r"no column 'ratng'.*Did you mean 'rating'"):
        gdl.load(network(), label="ratng<0")


def test_labels_differing_in_case_are_one_class(write):
    with pytest.warns(gdl.GDLWarning, match="'N/A' as no label, 'OK' as 'ok'"):
        data = gdl.load(write("e.csv", "u,v,label\na,b,ok\na,b,OK\na,b,ok\na,b,bad\na,b,N/A\n"))
    assert data.labels.tolist() == ["ok", "ok", "ok", "bad", None]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda frame: frame.rating, "gives the label away"),
        (lambda frame: frame.rating.floordiv(1).map("grade {}".format), "gives the label away"),
        (lambda frame: frame.source.where(frame.label), "gives the label away"),
        (lambda frame: frame.label ^ (frame.index == 3), "gives the label away"),
        (lambda frame: frame.index.map("T{}".format), "just an id"),
        (lambda frame: frame.index + 1000, "just an id"),
    ],
)
def test_leaks_and_ids_are_left_out_and_named(make, reason):
    frame = network(suspect=make).drop(columns="rating")
    with pytest.warns(gdl.GDLWarning, match=f"'suspect': it (is )?{reason}"):
        assert features(gdl.load(frame)) == []
    assert features(gdl.load(frame, feature="suspect")) == ["suspect"]
    program = gdl.parse("node a node b edge (a, b) <Suspect: [,]> target node a")
    assert features(load_for(frame, [program])) == ["Suspect"]


def test_a_saved_pandas_index_is_an_id(write):
    path = write("e.csv", network().drop(columns="rating").sample(frac=1, random_state=0).to_csv())
    with pytest.warns(gdl.GDLWarning, match="'Unnamed: 0': it is just an id"):
        assert features(gdl.load(path)) == []


def test_honest_strong_features_stay():
    frame = network(strong=lambda frame: frame.label ^ (frame.index % 25 == 0))
    frame["noisy"] = frame.rating + [random.Random(n).gauss(0, 0.5) for n in range(200)]
    frame["cents"] = random.Random(1).sample(range(10**6), 200)
    assert features(gdl.load(frame, ignore="rating")) == ["strong", "noisy", "cents"]


def test_a_graphs_label_copied_to_its_nodes_is_a_leak():
    nodes = pd.DataFrame({"id": range(80), "graph": [n // 2 for n in range(80)]}).assign(
        copy=lambda f: f.graph % 2
    )
    graphs = pd.DataFrame({"id": range(40), "label": ["a", "b"] * 20})
    with pytest.warns(gdl.GDLWarning, match="node column 'copy': it gives the label away"):
        gdl.load({"nodes": nodes, "graphs": graphs, "edges": pd.DataFrame({"source": [0], "target": [1]})})


def test_times_and_given_splits():
    frame = network(Timestamp=range(200), fold=["train", "Valid", "test", None] * 50).drop(columns="rating")
    data = gdl.load(frame)
    assert data.split().partition.recipe == "time:Timestamp"
    assert data.split("given").val.tolist() == list(range(1, 200, 4))
    assert features(data) == ["Timestamp"]
    assert gdl.load(frame, ignore="timestamp").split().partition.recipe == "time:Timestamp"


def test_a_model_remembers_the_columns_of_a_table_without_a_header(write):
    path = write("bare.csv", network().assign(size=range(200, 0, -1)).to_csv(header=False, index=False))
    data = gdl.load(path, columns="source,target,rating,sign,size", label="sign", ignore="rating")
    tree = gdl.synthesize(data, max_programs=1, jobs=1).tree
    assert load_for(path, tree).labels.tolist() == data.labels.tolist()


def test_labels_from_elsewhere(write):
    path = write("e.csv", "source,target\n007,b\nb,c\n")
    labels = write("labels.csv", "Account;Risk\nc;high\n007;low\n")
    for given in (
        labels,
        {"c": "high", "007": "low"},
        ["low", None, "high"],
        write("bare.csv", "007,low\nc,high\n"),
    ):
        assert gdl.load(path, labels=given).labels.tolist() == ["low", None, "high"]
    data = gdl.load(
        path, labels=write("pairs.csv", "from,to,score\nc,b,3\n"), undirected=True, label="score>1"
    )
    assert (data.task, data.labels.tolist()) == ("edge", [None, True])
    with pytest.warns(gdl.GDLWarning, match="passed over the labels of zed"):
        gdl.load(path, labels={"c": 1, "zed": 0})
    with pytest.raises(gdl.DataError, match="labels no node"):
        gdl.load(path, labels={"7": 1})
    with pytest.raises(gdl.DataError, match=":2: 'c' has another label on line 3"):
        gdl.load(path, labels=write("twice.csv", "id,label\nc,1\nc,0\n"))


@pytest.fixture
def model():
    draw = random.Random(0)
    frame = pd.DataFrame({"payer": draw.choices("abcdefgh", k=300), "whom": draw.choices("abcdefgh", k=300)})
    frame["zip"], frame["size"] = draw.choices(["10", "20", "2B"], k=300), draw.choices(range(10), k=300)
    frame["bad"] = (frame.zip == "10") & (frame["size"] > 4)
    data = gdl.load(frame, label="bad", source_column="payer", target_column="whom")
    return parse_file(str(gdl.synthesize(data, known_labels=False, jobs=1)), "model")


def test_columns_bind_by_name_and_type_at_prediction(write, model):
    text = "SIZE,extra,whom,Zip,payer\n9,01/02/2024,x,10,y\n9,,x,99,y\n1,,x,10,y\n"
    assert gdl.Model(model).predict(write("new.csv", text)).tolist() == [True, False, False]
    assert gdl.Model(model).predict(write("usual.csv", "source,target,zip,size\na,b,10,08\n")).tolist() == [
        True
    ]
    with pytest.raises(gdl.DataError, match="no column 'size' on its edges, which the model reads"):
        load_for(write("less.csv", "source,target,zip\na,b,10\n"), model)
    with pytest.raises(gdl.DataError, match=":2: 'big' in the column 'size' is no number"):
        load_for(write("words.csv", "source,target,zip,size\na,b,10,big\n"), model)

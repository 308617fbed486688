import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from gdl.errors import DataError, GDLError
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl_learners import GNNS, Settings, train
from gdl_learners.encoding import Encoding
from gdl_learners.label_views import view_numbers, with_few_views
from gdl_learners.training import lesson

QUICK = Settings(hidden=8, epochs=5)
EVERY_CASE = [
    (name, task) for task in ("node", "edge", "graph") for name in GNNS if name != "dgcn" or task == "node"
]


def accuracy(gnn, data):
    return (gnn.predict(data, data.test) == data.labels[data.test]).mean()


def in_time_order(data):
    kind = f"{data.task}_columns"
    time = Column.of("time", np.random.default_rng(0).integers(0, 40, len(data)))
    graphs = replace(data.graphs, **{kind: (*getattr(data.graphs, kind), time)})
    return replace(data, graphs=graphs).split("time:time")


@pytest.mark.parametrize(("name", "task"), EVERY_CASE)
def test_every_gnn_learns_a_pattern_on_directed_graphs(make_data, name, task):
    data = make_data(task, directed=name != "dgcn", count=200 if task == "graph" else 500)
    epochs = 8 if task == "graph" else 50
    settings = Settings(hidden=16, dropout=0, skip=True, batch_norm=True, epochs=epochs, known_labels=False)
    assert accuracy(train(data, name, settings=settings), data) >= (0.75 if name == "dgcn" else 0.9)


def test_the_search_finds_degrees_where_there_are_no_features(make_data):
    data = make_data("node", features=False)
    data = data.with_labels(np.diff(data.graphs.adjacent.offsets) > 2)
    assert accuracy(train(data, "graphsage"), data) == 1


@pytest.mark.parametrize("task", ["node", "edge", "graph"])
def test_the_seed_fixes_the_model_and_torchs_generator_is_left_alone(make_data, task):
    data, state = make_data(task, features=False), torch.get_rng_state()
    first, again, other = (
        train(data, "gin", settings=QUICK, seed=seed).predict_proba() for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("task", ["node", "edge"])
@pytest.mark.parametrize("timed", [False, True])
class TestKnownLabels:
    @pytest.fixture
    def data(self, make_data, task, timed):
        data = make_data(task, directed=True, count=60)
        return in_time_order(data) if timed else data

    def test_test_labels_change_nothing(self, data):
        labels = data.labels.copy()
        labels[data.test] = np.where(labels[data.test] == "yes", "no", "yes")
        first, second = (
            train(one, "gat", settings=QUICK).predict_proba() for one in (data, data.with_labels(labels))
        )
        assert np.array_equal(first, second)

    def test_each_item_is_classified_with_just_the_labels_it_knows(self, data):
        gnn = train(data, "gcn", settings=QUICK)
        expected = [gnn.network(**gnn.arguments(item))[item].softmax(0) for item in range(len(data))]
        np.testing.assert_allclose(gnn.predict_proba(), torch.stack(expected), atol=1e-5)

        changed = data.train[np.argmin(data.known_labels.rank[data.train])]
        labels = data.labels.copy()
        labels[changed] = "no" if labels[changed] == "yes" else "yes"
        moved = np.abs(gnn.predict_proba(data.with_labels(labels)) - gnn.predict_proba()).max(1) > 1e-7
        assert not moved[changed]
        assert all(data.known_labels.seen_by(item)[changed] for item in np.flatnonzero(moved))

    def test_shared_views_only_ever_hide_more_and_only_from_training_items(self, data, monkeypatch):
        exact = data.known_labels
        shared = with_few_views(exact)
        for item in range(len(data)):
            assert not (shared.seen_by(item) & ~exact.seen_by(item)).any()
            assert item in data.train or np.array_equal(shared.seen_by(item), exact.seen_by(item))
        assert view_numbers(shared, data.train).max() < view_numbers(exact, data.train).max()

        gnn = train(data, "gcn", settings=QUICK)
        expected = gnn.predict_proba(replace(data, fixed_known_labels=shared))
        monkeypatch.setattr("gdl_learners.trained._MOST_EXACT_WORK", 0)
        np.testing.assert_allclose(gnn.predict_proba(replace(data)), expected, atol=1e-6)

    def test_no_step_shows_an_item_a_label_that_it_may_not_know(self, data):
        inputs, random = train(data, "gcn", settings=QUICK).inputs, np.random.default_rng(0)
        lessons = [lesson(inputs, random) for _ in range(100)]
        for items, shown in lessons:
            assert not any(shown[~data.known_labels.seen_by(item)].any() for item in items)
        assert any(shown.any() for _, shown in lessons)
        assert set(np.concatenate([items for items, _ in lessons])) == set(data.train)


def test_known_labels_are_used_unless_turned_off():
    cliques = [
        (5 * clique + one, 5 * clique + other)
        for clique in range(60)
        for one in range(5)
        for other in range(one)
    ]
    labels = Column.of("label", np.random.default_rng(0).integers(0, 3, 60).repeat(5))
    data = Dataset(Graphs.from_edges(300, *np.array(cliques).T, directed=False), "node", labels).split(
        "random"
    )
    settings = Settings(hidden=16, epochs=40, dropout=0)
    gnn = train(data, "graphsage", settings=settings)
    assert accuracy(gnn, data) == 1
    assert accuracy(train(data, "graphsage", settings=settings, known_labels=False), data) < 0.6
    with pytest.raises(DataError, match="--no-known-labels"):
        gnn.predict(replace(data, label_column=None))


@pytest.mark.parametrize("name", GNNS)
def test_an_edge_of_weight_0_is_absent(trained, name):
    gnn = trained(name, "node", directed=name in ("gat", "gin", "jknet"))
    arguments = gnn.arguments()
    kept = torch.as_tensor(gnn.inputs.edge_of % 3 > 0)
    fewer = arguments | {
        "edge_index": arguments["edge_index"][:, kept],
        "edge_attr": arguments["edge_attr"][kept],
    }
    torch.testing.assert_close(gnn.network(**arguments, edge_weight=kept.float()), gnn.network(**fewer))


@pytest.mark.parametrize(("name", "task"), [case for case in EVERY_CASE if case[1] != "edge"])
def test_graphs_without_edges_or_features_work_unsplit(name, task):
    graphs = Graphs.from_edges(6, [], [], directed=True, node_graph=range(6) if task == "graph" else None)
    data = Dataset(graphs, task, Column.of("label", ["a", "b", "a", None, "b", "a"]))
    probabilities = train(data, name, settings=replace(QUICK, batch_norm=True, degrees=True)).predict_proba()
    assert probabilities.shape == (6, 2) and np.allclose(probabilities.sum(1), 1)


def test_dgcn_takes_several_kernels_and_its_optional_losses(make_data):
    data, plain = make_data("node"), replace(QUICK, kernels=2)
    first, second = (
        train(data, "dgcn", settings=one) for one in (plain, replace(plain, separation=1, focus=1))
    )
    assert not np.allclose(first.predict_proba(), second.predict_proba())


def test_a_trained_gnn_survives_pickling(trained):
    gnn = trained("gin", "graph")
    assert np.array_equal(pickle.loads(pickle.dumps(gnn)).predict_proba(), gnn.predict_proba())


def test_categories_go_by_name_and_odd_numbers_stay_finite():
    amounts = [*np.linspace(-1e30, 1e30, 17), np.nan, np.inf, None]
    columns = Column.of("colour", ["red", "blue"] * 10), Column.of("amount", amounts)
    encoding = Encoding.fit([*columns, replace(Column.of("leak", range(20)), left_out="it is the label")])
    matrix = encoding.apply(columns, 20).toarray()
    assert matrix.shape == (20, 4) and np.abs(matrix).max() < 2
    assert matrix[:, 2].tolist() == [0] * 17 + [1, 0, 1]
    other = encoding.apply([Column.of("amount", [0, 0]), Column.of("colour", ["amber", "red"])], 2).toarray()
    assert other[:, :2].tolist() == [[0, 0], matrix[0, :2].tolist()]
    with pytest.raises(DataError, match="'amount'"):
        encoding.apply(columns[:1], 20)


def test_bad_requests_say_what_would_work(make_data):
    data = make_data("graph")
    with pytest.raises(GDLError, match="gcn, gat, chebynet, jknet, graphsage, gin, dgcn"):
        train(data, "transformer")
    with pytest.raises(GDLError, match="dgcn classifies nodes"):
        train(data, "dgcn")
    with pytest.raises(DataError, match="at least two classes"):
        train(data.with_labels(["same"] * len(data)))
    for device in ("gpu", "cuda:99"):
        with pytest.raises(GDLError, match="cpu"):
            train(data, device=device)


@pytest.mark.parametrize(
    "code", ["import gdl_learners", "from gdl.cli.main import main; main(['compare', 'ba-shapes'])"]
)
def test_without_the_extra_it_says_how_to_install(code):
    command = [sys.executable, "-c", f"import sys; sys.modules['torch'] = None; {code}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "pip install '.[gnn]'" in done.stderr
    assert ("Traceback" in done.stderr) == code.startswith("import")

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from torch_geometric import explain

import gdl
from gdl.cli.main import main
from gdl.errors import DataError, GDLError
from gdl.models.subgraphs import Subgraph
from gdl_learners import Settings, SubgraphX, compare, training
from gdl_learners.comparison.sweeps import explain_at_sizes, motif_agreement, rank_nodes, subgraph_scores
from gdl_learners.explainers.gnnexplainer import Masks

CHEAP = {"sample": 3, "max_work": 1e5, "max_programs": 5, "jobs": 1}


@pytest.fixture
def short_search(monkeypatch):
    monkeypatch.setattr(training, "candidates", lambda *_: (Settings(hidden=8, epochs=8, degrees=True),))


def without_times(rows):
    return [{name: value for name, value in row.items() if not name.endswith("_seconds")} for row in rows]


@pytest.mark.parametrize("task", ["node", "edge", "graph"])
def test_rows_and_page(make_data, short_search, tmp_path, task):
    data = make_data(task, directed=True)
    data = data.with_labels(np.where(data.labels == "yes", "<script>yes", "<script>no")).split("none")
    rows = compare(data, "gin", runs=2, **CHEAP | {"sample": 7})
    pairs = [(row["model"], row["explainer"]) for row in rows]
    assert pairs == [("gdl", "witness"), ("gin", "gnnexplainer"), ("gin", "subgraphx")]
    assert rows[0]["fidelity_minus"] == 0 and rows[0]["accuracy"] > 0.9
    assert all(
        row["explained"] == 14 and row["accuracy_std"] >= 0 and row["explain_seconds"] > 0 for row in rows
    )
    sparsities = [row["sparsity"] for row in rows.curves["gin", "gnnexplainer"]]
    assert sparsities == sorted(sparsities, reverse=True) and sparsities[0] > sparsities[-1]
    assert rows[1]["sparsity"] == min(sparsities, key=lambda sparsity: abs(sparsity - rows[0]["sparsity"]))

    rows.save_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<figure>") == 18 and "Fidelity against sparsity" in page
    assert "&lt;script&gt;" in page and "<script>" not in page


@pytest.mark.parametrize(
    ("name", "task"), [("gcn", "node"), ("dgcn", "node"), ("gat", "edge"), ("gin", "graph")]
)
def test_a_subgraph_that_is_the_whole_graph_changes_no_prediction(trained, name, task):
    gnn = trained(name, task)
    graphs, items = gnn.data.graphs, np.r_[gnn.data.test, gnn.data.train[:10]]
    subgraphs = []
    for item in items:
        kept = graphs.node_graph == (item if task == "graph" else 0)
        subgraphs.append(Subgraph(item, np.flatnonzero(kept), np.flatnonzero(kept[graphs.sources])))
    predicted = gnn.predict_proba(items=items).argmax(1)
    assert subgraph_scores(gnn, subgraphs, predicted, 2) == {"fidelity_minus": 0, "sparsity": 0}
    assert subgraph_scores(gnn, subgraphs, 1 - predicted, 2)["fidelity_minus"] == 1


@pytest.mark.parametrize("task", ["node", "edge", "graph"])
@pytest.mark.parametrize(
    "make", [lambda: explain.PGExplainer(1), lambda: explain.GNNExplainer(3)], ids=["pg", "gnn"]
)
def test_pygs_explainers_plug_in_and_repeat(trained, task, make):
    gnn = trained("gcn", task)
    first, again = (explain_at_sizes(make(), gnn, np.arange(8), [3], seed=0)[0][3] for _ in range(2))
    assert [each.nodes.tolist() for each in first] == [each.nodes.tolist() for each in again]
    assert max(len(each.nodes) for each in first) == 3


def test_the_planted_motif_agrees_with_itself_and_its_best_edges_find_it():
    data = gdl.load("tree-cycles")
    edges = np.flatnonzero(data.motif_edges == 0)
    ring = np.unique(data.graphs.sources[edges])
    masks = Masks(ring[0], np.arange(data.graphs.edge_count), (data.motif_edges >= 0).astype(float), None)
    assert sorted(rank_nodes(data, masks, 6)) == ring.tolist()
    assert motif_agreement(data, [Subgraph(ring[0], ring, edges)]) == {
        "motif_precision": 1,
        "motif_recall": 1,
    }
    part = [Subgraph(ring[0], np.r_[0, ring[:3]], edges[:2]), Subgraph(0, np.array([0]), edges[:0])]
    assert motif_agreement(data, part) == {"motif_precision": 0.75, "motif_recall": 0.5}


def test_the_command_prints_rows_and_writes_a_page(short_search, tmp_path):
    options = "--gnn GCN --explainer gnnexplainer-pyg --runs 1 --size 6 --max-programs 5 --no-known-labels"
    arguments = [
        "compare",
        "tree-cycles",
        *options.split(),
        "--format",
        "json",
        "-o",
        str(tmp_path / "out.html"),
    ]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    ours, theirs = json.loads(result.stdout)
    assert (ours["model"], theirs["model"], theirs["size"]) == ("gdl", "gcn", 6)
    assert 0 < theirs["motif_recall"] <= 1
    assert re.search(r"Run 1 of 1: gcn has accuracy", result.stderr)
    assert "<svg" in (tmp_path / "out.html").read_text()


def test_processes_and_a_cluster_give_the_same_rows(make_data):
    from distributed import LocalCluster

    data, explainers = make_data("node", count=30), {"mine": SubgraphX(2, rollouts=2, samples=8)}
    options = {
        "gnns": ["gcn", "graphsage"],
        "explainers": explainers,
        "runs": 1,
        "known_labels": False,
        **CHEAP,
    }
    here = without_times(compare(data, **options))
    assert here[1]["explainer"] == "mine"
    assert without_times(compare(data, **options | {"jobs": 2})) == here
    settings = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **settings) as cluster:
        assert without_times(compare(data, **options, scheduler=cluster.scheduler_address)) == here


def test_without_a_sample_nothing_is_explained(make_data, short_search, tmp_path):
    rows = compare(make_data("graph", features=False, count=40), "all", runs=1, **CHEAP | {"sample": 0})
    assert len(rows) == 7 and {(row["explainer"], row["sparsity"]) for row in rows} == {(None, None)}
    rows.save_html(tmp_path / "page.html")


def test_bad_requests_are_refused_before_any_training(make_data):
    data = make_data("node")
    with pytest.raises(GDLError, match="gnnexplainer, gnnexplainer-pyg, subgraphx, pgexplainer"):
        compare(data, explainers=["lime"])
    with pytest.raises(GDLError, match="gcn, gat"):
        compare(data, ["mlp"])
    with pytest.raises(GDLError, match="runs must be at least 1"):
        compare(data, runs=0)
    with pytest.raises(DataError, match="needs test items"):
        compare(data, split="none")
    with pytest.raises(DataError, match="--label"):
        compare(replace(data, label_column=None, partition=None))

import itertools
import math

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric import explain
from torch_geometric import nn as pyg

from gdl_learners import GNNS, PyGModel, SubgraphX
from gdl_learners.explainers.subjects import GNNBatch

GRAPH = {"mode": "multiclass_classification", "task_level": "graph", "return_type": "raw"}


def as_edge_index(graph):
    return torch.tensor(list(graph.to_directed().edges)).T


def brute_force(probability, graph, anchors):
    """The Shapley value of every connected set, straight from the definition."""
    values = {
        frozenset(nodes): probability(set(nodes) | anchors)
        for size in range(len(graph) + 1)
        for nodes in itertools.combinations(graph, size)
    }
    shapley = {}
    for nodes in values:
        if nodes and anchors <= nodes and nx.is_connected(graph.subgraph(nodes)):
            local = set(nx.multi_source_dijkstra_path_length(graph, nodes, cutoff=3))
            rivals, far = local - nodes, frozenset(graph) - local
            shapley[nodes] = sum(
                (values[far | set(joined) | nodes] - values[far | set(joined)])
                / ((len(rivals) + 1) * math.comb(len(rivals), size))
                for size in range(len(rivals) + 1)
                for joined in itertools.combinations(rivals, size)
            )
    return shapley


@pytest.mark.parametrize("level", ["node", "graph"])
@pytest.mark.parametrize(
    "options", [{}, {"exact_nodes": 0, "samples": 3000, "rollouts": 300}], ids=["enumerated", "searched"]
)
def test_finds_the_exact_best_subgraph(user_model, level, options):
    graph = (
        nx.lollipop_graph(3, 5)
        if level == "graph"
        else nx.Graph([(0, 1), (0, 2), (1, 2), (0, 3), (1, 4), (2, 5), (3, 6), (3, 7)])
    )
    model, x, edge_index = user_model(pyg.GCNConv, level), 3 * torch.randn(8, 5), as_edge_index(graph)
    label = model(x, edge_index)[0].argmax()

    @torch.no_grad()
    def probability(present):
        kept = torch.tensor([node in present for node in range(8)])
        return float(model(x * kept[:, None], edge_index)[0].softmax(0)[label])

    shapley = brute_force(probability, graph, {0} if level == "node" else set())
    subject = PyGModel(model, x, edge_index, GRAPH | {"task_level": level})
    for limit in (2, 3, 5):
        (choices,) = SubgraphX(limit, **options).explain_items(subject, [0])
        best = max((nodes for nodes in shapley if len(nodes) <= limit), key=shapley.get)
        assert set(choices.within(limit).nodes) == best
        assert choices.within(limit).shapley == pytest.approx(shapley[best], abs=0.02 if options else 1e-5)


@pytest.mark.parametrize(
    ("name", "task"),
    [*((name, "node") for name in GNNS), ("gat", "edge"), ("gin", "graph"), ("jknet", "graph")],
)
def test_coalitions_in_one_pass_equal_zeroed_features_on_the_whole_graph(trained, name, task):
    gnn = trained(name, task, directed=name in ("gat", "gin", "jknet"))
    item = int(gnn.data.train[1])
    batch, arguments = GNNBatch(gnn, np.array([item])), gnn.arguments(item)
    present = (
        torch.rand(len(batch.fields.nodes), 3, generator=torch.Generator().manual_seed(0)) < 0.5
    ).float()
    label = gnn.network(**arguments)[item].argmax()
    for column, fit in zip(present.T, batch.fit_copies(present), strict=True):
        x = arguments["x"].clone()
        x[batch.fields.nodes] *= column[:, None]
        expected = gnn.network(**arguments | {"x": x})[item].log_softmax(0)[label]
        torch.testing.assert_close(fit, expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("task", ["node", "edge", "graph"])
def test_every_item_gets_a_connected_answer_that_the_seed_fixes(trained, task):
    gnn, items = trained("gin", task, directed=True), np.arange(8)
    graphs = gnn.data.graphs
    graph = nx.Graph(zip(graphs.sources.tolist(), graphs.targets.tolist(), strict=True))
    graph.add_nodes_from(range(graphs.node_count))
    explainer = SubgraphX(3, rollouts=2, samples=8, exact_nodes=3)
    found, again = explainer.explain_items(gnn, items), explainer.explain_items(gnn, items[::-1])
    for choices, repeated in zip(found, again[::-1], strict=True):
        nodes = choices.within(3).nodes.tolist()
        assert nodes == repeated.within(3).nodes.tolist()
        assert len(nodes) <= 3 and nx.is_connected(graph.subgraph(nodes))
        if task != "graph":
            assert set(gnn.inputs.centres(np.array([choices.item]))[0]) <= set(nodes)


def test_a_hub_gets_an_answer_within_the_work_limit(user_model):
    model, x = user_model(pyg.SAGEConv), 0.1 * torch.randn(301, 5)
    x[200] *= 3000
    edge_index, rows = as_edge_index(nx.star_graph(300)), []
    model.first.register_forward_hook(lambda _, inputs, __: rows.append(len(inputs[0]) + inputs[1].size(1)))
    (choices,) = SubgraphX(2, max_work=1e7).explain_items(PyGModel(model, x, edge_index), [0])
    assert not choices.complete and sum(rows) < 4e6
    assert choices.within(2).nodes.tolist() == [0, 200]


def test_takes_a_model_of_integer_features_that_knows_no_batches():
    class OneGraph(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.atoms, self.layer = torch.nn.Embedding(4, 2), pyg.GCNConv(2, 2)

        def forward(self, x, edge_index):
            return self.layer(self.atoms(x[:, 0]), edge_index).mean(0, keepdim=True)

    x, edge_index = torch.arange(70)[:, None] % 4, as_edge_index(nx.path_graph(70))
    (choices,) = SubgraphX(14, max_work=1).explain_items(PyGModel(OneGraph(), x, edge_index, GRAPH), [0])
    nodes = choices.within(14).nodes
    assert 0 < len(nodes) <= 14 and (np.diff(nodes) == 1).all()


def test_is_a_pyg_algorithm(user_model, user_graph):
    model, algorithm = user_model(pyg.GCNConv, "graph"), SubgraphX(4, rollouts=1, samples=4)
    explanation = explain.Explainer(model, algorithm, "model", GRAPH, "object", "object")(*user_graph)
    kept = explanation.node_mask[:, 0] == 1
    assert 1 <= kept.sum() <= 4
    assert explanation.edge_mask.bool().tolist() == kept[user_graph[1]].all(0).tolist()

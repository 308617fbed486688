from functools import partial

import numpy as np
import pytest
import torch
from torch_geometric import explain
from torch_geometric import nn as pyg

from gdl.errors import GDLError
from gdl_learners import GNNS, GNNExplainer, PyGModel

EPOCHS = 12


def config(level="node", mode="multiclass_classification"):
    return {"mode": mode, "task_level": level, "return_type": "raw"}


def both_explanations(model, x, edge_index, model_config, node_mask_type=None, **arguments):
    """PyG's explanation, and ours from the masks that PyG started with."""
    started = {}

    class Recording(explain.GNNExplainer):
        def _initialize_masks(self, *inputs):
            super()._initialize_masks(*inputs)
            started["initial_edge_mask"] = self.edge_mask.detach().clone()
            started["initial_node_mask"] = node_mask_type and self.node_mask.detach().clone()

    def run(algorithm):
        explainer = explain.Explainer(model, algorithm, "model", model_config, node_mask_type, "object")
        return explainer(x, edge_index, **arguments)

    return run(Recording(EPOCHS)), run(GNNExplainer(EPOCHS, form="messages", **started))


def assert_agree(theirs, ours):
    assert theirs.edge_mask.count_nonzero() > 1
    for name in theirs.available_explanations:
        torch.testing.assert_close(ours[name], theirs[name], atol=1e-4, rtol=0)


@pytest.mark.parametrize("node_mask_type", [None, "object", "common_attributes", "attributes"])
def test_agrees_with_pyg_on_a_users_gcn(user_model, user_graph, node_mask_type):
    assert_agree(*both_explanations(user_model(pyg.GCNConv), *user_graph, config(), node_mask_type, index=3))


@pytest.mark.parametrize(
    "layer",
    [pyg.GATConv, pyg.SAGEConv, partial(pyg.GCNConv, cached=True), partial(pyg.TAGConv, K=2)],
    ids=["gat", "sage", "cached", "two-hops-a-layer"],
)
def test_agrees_with_pyg_on_other_layers(user_model, user_graph, layer):
    assert_agree(*both_explanations(user_model(layer), *user_graph, config(), index=torch.tensor([3, 7])))


def test_agrees_with_pyg_on_edges_graphs_and_other_modes(user_model, user_graph):
    model, pairs = user_model(pyg.GCNConv, "edge"), torch.tensor([[0, 3], [9, 7]])
    assert_agree(*both_explanations(model, *user_graph, config("edge"), index=4))
    assert_agree(*both_explanations(model, *user_graph, config("edge"), index=1, edge_label_index=pairs))
    for mode in ("binary_classification", "regression"):
        model = user_model(pyg.GCNConv, "graph", outputs=1)
        assert_agree(*both_explanations(model, *user_graph, config("graph", mode)))


def test_a_model_that_sees_all_nodes_is_explained_on_the_whole_graph(user_model, user_graph):
    model = user_model(pyg.GCNConv)
    model.first.register_forward_hook(lambda _, __, states: states - states.mean(0))
    assert_agree(*both_explanations(model, *user_graph, config(), index=3))


@pytest.mark.parametrize("name", GNNS)
def test_agrees_with_pyg_on_our_gnns(trained, name):
    gnn = trained(name, "node", directed=name in ("gat", "gin", "jknet"))
    item = int(gnn.data.test[np.diff(gnn.data.graphs.adjacent.offsets)[gnn.data.test].argmax()])
    arguments = gnn.arguments()
    x, edge_index = arguments.pop("x"), arguments.pop("edge_index")
    torch.manual_seed(0)
    initial = {"initial_node_mask": torch.randn(x.shape) * 0.1}
    initial["initial_edge_mask"] = torch.randn(edge_index.size(1)) * (2 / len(x)) ** 0.5
    torch.manual_seed(0)
    explainer = explain.Explainer(
        gnn.network, explain.GNNExplainer(EPOCHS), "model", config(), "attributes", "object"
    )
    theirs = explainer(x, edge_index, index=item, **arguments)

    (ours,) = GNNExplainer(EPOCHS, form="messages", **initial).explain_items(
        gnn, [item], features="attributes"
    )
    expected = np.zeros(gnn.data.graphs.edge_count)
    np.maximum.at(expected, gnn.inputs.edge_of, theirs.edge_mask.numpy())
    assert set(np.flatnonzero(expected)) <= set(ours.edges)
    np.testing.assert_allclose(ours.scores, expected[ours.edges], atol=1e-4)
    np.testing.assert_allclose(ours.features.toarray(), theirs.node_mask, atol=1e-4)


def test_the_papers_form_normalises_after_masking(trained):
    gnn = trained("gcn", "node")
    item, inputs = int(gnn.data.test[0]), gnn.inputs
    start = torch.linspace(-0.3, 0.4, gnn.data.graphs.edge_count)
    (ours,) = GNNExplainer(EPOCHS, initial_edge_mask=start[inputs.edge_of]).explain_items(gnn, [item])

    logits, arguments = start[ours.edges].requires_grad_(), gnn.arguments()
    optimiser, label = torch.optim.Adam([logits], 0.01), gnn.network(**arguments)[item].argmax()
    for step in range(EPOCHS):
        on = logits.sigmoid()
        weight = torch.ones(len(start)).index_put((torch.tensor(ours.edges),), on)[inputs.edge_of]
        loss = -gnn.network(**arguments, edge_weight=weight)[item].log_softmax(0)[label]
        if step:
            loss = loss + 0.005 * on.sum() - (on * on.log() + (1 - on) * (1 - on).log()).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    assert len(ours.edges) > 1
    np.testing.assert_allclose(ours.scores, logits.detach().sigmoid(), atol=1e-4)


@pytest.mark.parametrize("task", ["node", "edge", "graph"])
@pytest.mark.parametrize("form", ["undirected", "messages"])
def test_an_explanation_depends_on_the_seed_and_not_on_the_batch(trained, task, form):
    gnn, items = trained("gat", task, directed=True), np.arange(30)
    together = GNNExplainer(EPOCHS, form=form).explain_items(gnn, items, "common_attributes")
    largest = max(together, key=lambda masks: len(masks.edges))
    for masks in (largest, min(together, key=lambda masks: len(masks.edges))):
        (alone,) = GNNExplainer(EPOCHS, form=form).explain_items(gnn, [masks.item], "common_attributes")
        np.testing.assert_allclose(alone.scores, masks.scores, atol=1e-4)
        np.testing.assert_allclose(alone.features.toarray(), masks.features.toarray(), atol=1e-4)
    (other,) = GNNExplainer(EPOCHS, form=form, seed=1).explain_items(gnn, [largest.item], "common_attributes")
    assert not np.allclose(other.scores, largest.scores, atol=1e-3)


def test_a_users_model_is_explained_in_batches_and_left_as_it_was(user_model, user_graph):
    model = user_model(pyg.GCNConv).train()
    subject = PyGModel(model, *user_graph)
    together = GNNExplainer(EPOCHS).explain_items(subject, range(40))
    (alone,) = GNNExplainer(EPOCHS).explain_items(subject, [3])
    np.testing.assert_allclose(alone.scores, together[3].scores, atol=1e-4)
    assert 0 < len(alone.edges) < user_graph[1].size(1)
    assert model.training and model.first._edge_mask is None and model.first.lin.weight.grad is None


@pytest.mark.parametrize("make", [pyg.GCN, pyg.GraphSAGE])
def test_the_papers_form_reaches_models_that_use_or_ignore_edge_weights(user_graph, make):
    torch.manual_seed(0)
    (masks,) = GNNExplainer(EPOCHS).explain_items(PyGModel(make(5, 8, 2, 3), *user_graph), [3])
    scores = dict(zip(map(tuple, user_graph[1].T[masks.edges].tolist()), masks.scores, strict=True))
    assert np.count_nonzero(masks.scores) > 2
    assert all(score == scores[other, one] for (one, other), score in scores.items())


def test_a_model_that_is_random_in_evaluation_mode_is_refused(user_model, user_graph):
    model = user_model(pyg.GCNConv)
    model.first.register_forward_hook(lambda _, __, states: torch.nn.functional.dropout(states))
    with pytest.raises(GDLError, match="random in evaluation mode"):
        GNNExplainer().explain_items(PyGModel(model, *user_graph), [3])


def test_wrong_names_and_items_are_refused(trained):
    with pytest.raises(GDLError, match="undirected, messages"):
        GNNExplainer(form="both")
    with pytest.raises(GDLError, match="positions from 0 to 59"):
        GNNExplainer().explain_items(trained("gcn", "node"), [60])

from dataclasses import replace

import numpy as np
import pytest
import torch

from gdl.graphs.columns import Column
from gdl_attacks.edits import with_edges
from gdl_attacks.networks.autograd import AutogradNetwork
from gdl_attacks.networks.network import NO_EDGES, Unrolling, losses
from gdl_attacks.networks.two_layer import TwoLayerGCN
from gdl_attacks.subjects import GNNSubject
from gdl_learners import GNNS, Settings, train
from tests.attacks.dense_oracle import DenseGCN

UNROLLING = Unrolling(steps=3, rate=0.5, seed=1)
VICTIMS = [(0, []), (12, [40, 77]), (45, [3]), (90, []), (90, [5, 6])]


@pytest.fixture(scope="module")
def fast(gcn):
    network = GNNSubject(gcn).network
    assert isinstance(network, TwoLayerGCN)
    return network


@pytest.fixture(scope="module")
def dense(fast):
    return DenseGCN(fast)


@pytest.fixture(scope="module")
def general(gcn, fast):
    return AutogradNetwork(fast.graph, gcn, np.arange(fast.edge_count))


@pytest.fixture(params=["fast", "general"])
def network(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=VICTIMS, ids=str)
def victim_and_added(request):
    return request.param[0], np.array(request.param[1], np.int64)


def absent(network, victim, added):
    return np.setdiff1d(np.arange(network.node_count), [victim, *added, *network.neighbours(victim)])


def assert_equal(found, expected, tolerance=1e-8):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def test_logits_are_those_of_the_trained_gnn(network, gcn, dense, victim_and_added):
    victim, added = victim_and_added
    assert_equal(network.clean_logits, dense.logits(dense.clean))
    real = gcn.predict_proba(with_edges(gcn.data, victim, added))[victim]
    assert_equal(torch.from_numpy(network.logits(victim, added)).softmax(0), real, 1e-5)


@pytest.mark.parametrize("weight", [0, 20])
def test_gradients_equal_dense_double_back_propagation(network, dense, victim_and_added, weight):
    victim, added = victim_and_added
    found = network.gradient(victim, added, 1) + weight * network.mask_gradient(victim, added, 1, UNROLLING)
    free = absent(network, victim, added)
    expected = dense.gradient(victim, added, 1, weight, UNROLLING)[free]
    assert np.abs(expected).max() > 1e-3
    assert_equal(found[free], expected)


def test_removing_each_edge_equals_running_the_dense_model_again(network, dense, victim_and_added):
    victim, added = victim_and_added
    field, expected = network.field(victim, added), []
    for one, other in zip(field.nodes[field.near], field.nodes[field.far], strict=True):
        adjacency = dense.adjacency(victim, added)
        adjacency[one, other] = adjacency[other, one] = 0
        expected.append(dense.loss(adjacency, victim, 2).item())
    inner = dense.adjacency(victim, added)[victim] + torch.eye(91)[victim] > 0
    assert len(expected) == (dense.adjacency(victim, added).triu() * (inner[:, None] | inner)).sum()
    assert_equal(network.losses_after_removing(victim, added, 2), expected)


@pytest.mark.parametrize("linear", [False, True])
def test_adding_each_edge_equals_running_the_dense_model_again(fast, dense, victim_and_added, linear):
    victim, added = victim_and_added
    free = absent(fast, victim, added)
    found = fast.pooled_after_adding(victim, added, linear=linear)[free] @ fast.layers.output
    expected = [dense.logits(dense.adjacency(victim, [*added, end]), linear)[victim].numpy() for end in free]
    assert_equal(found + (0 if linear else fast.layers.output_bias), expected)


def test_an_edges_integrated_gradient_is_its_change_in_the_loss(network, dense):
    slopes = []
    for weight in (np.arange(200) + 0.5) / 200:
        weight = torch.tensor(weight, requires_grad=True)
        adjacency = dense.clean + weight * (dense.adjacency(12, [70]) - dense.clean)
        slopes.append(torch.autograd.grad(dense.loss(adjacency, 12, 0), weight)[0].item())
    change = network.losses_after_adding(12, 0, np.array([70]), 1)[0] - losses(
        network.logits(12, NO_EDGES), 0
    )
    assert change == pytest.approx(np.mean(slopes), rel=0.01)


@pytest.mark.parametrize("on_messages", [False, True])
def test_the_explainer_kernel_agrees_with_the_torch_explainer(fast, general, monkeypatch, on_messages):
    trials = [np.array([40, 77]), NO_EDGES]
    masks = []
    for network in (fast, general):  # the two order their edges differently, so both start from zeros
        monkeypatch.setattr(network, "random_mask", lambda size, *_: np.zeros(size))
        label = network.predict(12, trials[0])
        masks.append(network.explain(12, trials, label, on_messages=on_messages, seed=0)[0])
    assert np.ptp(masks[0]) > 0.2
    assert_equal(*masks, 1e-3)


@pytest.fixture(scope="module")
def untidy(blocks):
    """With a loop, a repeated edge and a feature on the edges."""
    data = with_edges(
        blocks, 12, np.array([12, blocks.graphs.adjacent.neighbours[blocks.graphs.adjacent.offsets[12]]])
    )
    amounts = Column.of("amount", np.random.default_rng(0).normal(size=data.graphs.edge_count))
    return replace(data, graphs=replace(data.graphs, edge_columns=(amounts,)))


@pytest.mark.parametrize("name", GNNS)
def test_every_gnn_has_true_logits_and_second_order_gradients(untidy, name):
    gnn = train(
        untidy, name, settings=Settings(hidden=8, epochs=5, degrees=True, layers=3 if name == "gcn" else 2)
    )
    network, added = GNNSubject(gnn).network, np.array([40, 77])
    real = gnn.predict_proba(with_edges(untidy, 12, added))[12]
    assert network.verdict(12, added) == real.argmax()
    if name != "dgcn":  # its latent graphs are held
        assert_equal(torch.from_numpy(network.logits(12, added)).softmax(0), real, 1e-5)

    loss = network.loss_function(12, added, 1)
    present = torch.from_numpy(
        np.r_[np.ones(network.edge_count), np.isin(np.arange(91), added)]
    ).requires_grad_()
    assert loss(present).item() == pytest.approx(losses(network.logits(12, added), 1), abs=1e-9)
    mask = torch.from_numpy(np.concatenate(network.initial_masks(UNROLLING))).requires_grad_()
    for _ in range(UNROLLING.steps):
        mask = (
            mask
            - UNROLLING.rate * torch.autograd.grad(loss(present * mask.sigmoid()), mask, create_graph=True)[0]
        )
    free = absent(network, 12, added)
    (expected,) = torch.autograd.grad(mask[network.edge_count + free].sum(), present)
    assert_equal(network.mask_gradient(12, added, 1, UNROLLING)[free], expected[network.edge_count + free])

import pytest
import torch
from torch_geometric import nn as pyg

from gdl_learners import layers
from gdl_learners.randomness import dropout
from gdl_learners.sparse import Pattern

COUNT, WIDTH = 12, 8


@pytest.fixture
def graph():
    torch.manual_seed(0)
    upper = torch.triu(torch.rand(COUNT, COUNT) < 0.3, 1)
    upper[:, -1] = False  # an isolated node
    edge_index = (upper | upper.T).nonzero().T
    return torch.randn(COUNT, WIDTH), edge_index


def run(layer, x, edge_index, attributes=None):
    pattern, weight = Pattern(edge_index[1], edge_index[0], COUNT, COUNT), torch.ones(edge_index.size(1))
    return layer(x[:, None], layers.Messages(pattern, weight, pattern.row_sums(weight), attributes))[:, 0]


def test_gcn_is_pygs(graph):
    x, edge_index = graph
    theirs = pyg.GCNConv(WIDTH, WIDTH)
    torch.testing.assert_close(run(layers.GCNLayer(WIDTH, 0), theirs.lin(x), edge_index), theirs(*graph))


def test_chebynet_is_pygs(graph):
    x, edge_index = graph
    theirs = pyg.ChebConv(WIDTH, WIDTH, K=2)
    ours = theirs.lins[0](x) + run(layers.ChebyshevLayer(WIDTH, 0), theirs.lins[1](x), edge_index)
    torch.testing.assert_close(ours, theirs(*graph))


def test_graphsage_is_pygs(graph):
    x, edge_index = graph
    theirs = pyg.SAGEConv(WIDTH, WIDTH, bias=False)
    ours = theirs.lin_r(x) + run(layers.SAGELayer(WIDTH, 0), theirs.lin_l(x), edge_index)
    torch.testing.assert_close(ours, theirs(*graph))


def test_gat_is_pygs(graph):
    x, edge_index = graph
    theirs, ours = pyg.GATConv(WIDTH, WIDTH // 2, heads=2), layers.GATLayer(WIDTH, 0, heads=2)
    ours.sender.data, ours.receiver.data = theirs.att_src[0], theirs.att_dst[0]
    torch.testing.assert_close(run(ours, theirs.lin(x), edge_index), theirs(*graph))


def test_gin_and_gine_are_pygs(graph):
    ours = layers.GINLayer(WIDTH, 3, batch_norm=False)
    torch.testing.assert_close(
        run(ours, *graph),
        pyg.GINConv(torch.nn.Identity())(*graph).relu() @ ours.finish[2].weight.T + ours.finish[2].bias,
    )
    attributes = torch.randn(graph[1].size(1), 3)
    summed = pyg.GINEConv(torch.nn.Identity())(*graph, ours.edge_map(attributes))
    torch.testing.assert_close(run(ours, *graph, attributes), ours.finish(summed))


def test_sparse_product_has_first_and_second_derivatives(graph):
    rows, columns = graph[1].flip(0)
    pattern = Pattern(rows, columns, COUNT, COUNT)
    values = torch.randn(len(rows), dtype=torch.double, requires_grad=True)
    dense = torch.randn(COUNT, 2, dtype=torch.double, requires_grad=True)
    matrix = torch.zeros(COUNT, COUNT, dtype=torch.double).index_put((rows, columns), values)
    torch.testing.assert_close(pattern.multiply(values, dense), matrix @ dense)
    assert torch.autograd.gradcheck(pattern.multiply, (values, dense))
    assert torch.autograd.gradgradcheck(pattern.multiply, (values, dense))


def test_dropout_drops_its_rate_and_keeps_the_mean():
    dropped = dropout(torch.ones(100_000), 0.25, torch.Generator().manual_seed(0))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)

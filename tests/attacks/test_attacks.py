import copy
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from gdl import DataError, GDLError
from gdl_attacks import INSPECTORS, attack, inspect
from gdl_attacks.inspectors import detection
from gdl_attacks.methods.nettack import likelihood_ratios
from gdl_attacks.networks.network import NO_EDGES, Unrolling
from gdl_attacks.options import GNN_ATTACKS, Options
from gdl_attacks.subjects import GNNSubject, train_plain
from gdl_learners import Settings, train
from tests.attacks.dense_oracle import DenseGCN

VICTIMS = [f"n{node}" for node in range(0, 90, 6)]


def assert_lawful(done, gnn, data):
    graphs = data.graphs
    old = {frozenset(pair) for pair in zip(data.ids[graphs.sources], data.ids[graphs.targets], strict=True)}
    new = set(map(frozenset, done.edges))
    assert len(new) == len(done.edges) <= done.budget
    assert all(done.id in edge and len(edge) == 2 for edge in new)
    assert not new & old
    assert gnn.predict(done.apply(data))[data.position(done.id)] == done.after


@pytest.mark.parametrize("method", GNN_ATTACKS)
def test_attacks_keep_their_budget_add_new_edges_at_the_victim_and_leave_the_graph(gcn, blocks, method):
    before = copy.deepcopy((blocks.graphs.sources, blocks.graphs.targets, *blocks.graphs.adjacent))
    results = attack(gcn, blocks, VICTIMS, method)
    assert [done.id for done in results] == VICTIMS
    for done in results:
        assert_lawful(done, gcn, blocks)
        assert done.budget == max(1, np.diff(blocks.graphs.adjacent.offsets)[done.victim])
    assert sum(done.flipped for done in results) >= (2 if method == "rna" else 8)
    assert all(
        map(np.array_equal, before, (blocks.graphs.sources, blocks.graphs.targets, *blocks.graphs.adjacent))
    )
    assert results == attack(gcn, blocks, VICTIMS, method, jobs=1)


def test_every_attack_and_inspector_works_on_another_gnn_with_labels_and_degrees(blocks):
    gnn = train(blocks, "graphsage", settings=Settings(hidden=8, epochs=40, degrees=True))
    for method in GNN_ATTACKS:
        (done,) = attack(gnn, blocks, ["n90"], method, budget=2)
        assert_lawful(done, gnn, blocks)
        assert done.edges
    assert done.flipped
    for inspector in INSPECTORS[:3]:
        assert inspect(gnn, blocks, [done], inspector, top=100)[0].recall == 1


@pytest.mark.parametrize(("method", "weight"), [("fga", 0), ("fga-t", 0), ("geattack", 45)])
def test_the_edges_are_those_of_the_dense_attack(gcn, blocks, method, weight):
    dense = DenseGCN(GNNSubject(gcn).network)
    for done in attack(gcn, blocks, VICTIMS[:4], method, stealth_weight=weight):
        label = gcn.classes.index(done.target or done.before)
        unrolling = Unrolling(3, 0.01, Options().seed_for(0))
        expected = dense.attack(
            done.victim, done.budget, label, weight, unrolling, -1 if method == "fga" else 1
        )
        assert done.moves.tolist() == expected


def test_stealth_costs_no_flip_and_hides_edges(gcn, blocks):
    flips, ndcg = {}, {}
    for method in ("fga-t", "geattack", "geattack-rescored"):
        results = attack(gcn, blocks, VICTIMS, method, top=5)
        flips[method] = {done.id for done in results if done.status == "flipped"}
        ndcg[method] = np.mean([found.ndcg for found in inspect(gcn, blocks, results, top=5)])
    assert flips["fga-t"] <= flips["geattack"] <= flips["geattack-rescored"]
    assert ndcg["geattack-rescored"] < ndcg["geattack"] < ndcg["fga-t"]


def test_stopping_at_the_flip_takes_the_start_of_the_full_attack(gcn, blocks):
    full, stopped = (attack(gcn, blocks, VICTIMS, method, budget=12) for method in ("fga-t", "fga-t-stopped"))
    for long, short in zip(full, stopped, strict=True):
        assert long.edges[: len(short.edges)] == short.edges
        sooner = replace(short, moves=short.moves[:-1])
        assert gcn.predict(sooner.apply(blocks))[short.victim] != short.target


def test_evading_avoids_the_clean_explanation(gcn, blocks):
    (nothing,) = attack(gcn, blocks, ["n12"], "fga-t", budget=0)
    shown = {node for edge in inspect(gcn, blocks, [nothing], top=100)[0].edges for node in edge}
    for method, touches in (("fga-t", True), ("fga-t-e", False)):
        (done,) = attack(gcn, blocks, ["n12"], method, budget=90, top=100)
        assert bool(shown & {end for _, end in done.edges}) == touches


def test_nettacks_degree_test_follows_the_papers_formula():
    def likelihood(degrees):
        tail = degrees[degrees >= 2]
        exponent = 1 + len(tail) / np.log(tail / 1.5).sum()
        return len(tail) * np.log(exponent * 2**exponent) - (exponent + 1) * np.log(tail).sum()

    degrees = np.array([1, 1, 2, 3, 1, 8, 2, 0])
    for end in (1, 3, 5, 7):
        after = degrees + np.bincount([0, 0, 2, end], minlength=8)
        expected = 2 * (likelihood(degrees) + likelihood(after) - likelihood(np.r_[degrees, after]))
        assert likelihood_ratios(degrees, 0, np.array([2]))[end] == pytest.approx(expected)


def test_detection_scores():
    ranked = np.array([False, True, False, True, False, True])
    found = detection(ranked, 3, 4)
    assert (found.precision, found.recall, found.f1) == pytest.approx((2 / 4, 2 / 3, 4 / 7))
    assert found.ndcg == pytest.approx(ndcg_score([ranked], [-np.arange(6)], k=4))
    assert detection(ranked[:2], 3, 4).ndcg == pytest.approx(
        ndcg_score([[0, 1, 0, 0, 1, 1]], [-np.arange(6)], k=4)
    )
    assert detection(NO_EDGES, 0, 4) == (0, 0, 0, 0)


@pytest.mark.parametrize("method", GNN_ATTACKS)
def test_isolated_victims_and_empty_budgets(gcn, blocks, method):
    (alone,), (idle,) = attack(gcn, blocks, "n90", method), attack(gcn, blocks, ["n90"], method, budget=0)
    assert (alone.budget, len(alone.edges)) == (1, 1)
    assert (idle.status, idle.edges, idle.after) == ("no budget", (), idle.before)
    assert [found.recall for name in INSPECTORS[:3] for found in inspect(gcn, blocks, [idle], name)] == [
        0,
        0,
        0,
    ]
    assert_lawful(attack(gcn, blocks, ["n90"], method, budget=10**9)[0], gcn, blocks)


def test_a_victim_in_the_target_class_is_left_alone(gcn, blocks):
    (done,) = attack(gcn, blocks, ["n0"], target_label=gcn.predict()[0])
    assert (done.status, done.edges) == ("already in the target class", ())


def test_edges_stay_inside_the_victims_graph(blocks):
    owners = (np.arange(91) == 90).astype(np.int32)
    data = replace(blocks, graphs=replace(blocks.graphs, node_graph=owners, graph_ids=np.arange(2)))
    inside, alone = attack(train_plain(data, "gcn", 0), data, ["n0", "n90"], "fga-t", budget=100)
    assert "n90" not in {end for _, end in inside.edges}
    assert alone.status == "no edge to add"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"victim_ids": ["n404"]}, "no node with the id 'n404'"),
        ({"method": "fgsm"}, "known ones are fga, rna"),
        ({"method": "gdl-search"}, "attacks a GDL model"),
        ({"target_label": "pink"}, "its classes are blue, green, red"),
        ({"inspector": "gdl"}, "needs a GDL model"),
        ({"budget": -1}, "budget must be at least 0"),
        ({"stealth_weight": float("nan")}, "lambda must be"),
    ],
)
def test_mistakes_are_named(gcn, blocks, arguments, message):
    with pytest.raises(GDLError, match=message):
        attack(gcn, blocks, **{"victim_ids": ["n0"], **arguments})


def test_a_gnn_on_a_directed_graph_is_refused_with_the_remedy(blocks):
    data = replace(blocks, graphs=replace(blocks.graphs, directed=True))
    with pytest.raises(DataError, match="undirected=True"):
        attack(train(data, settings=Settings(epochs=1)), data, ["n0"])

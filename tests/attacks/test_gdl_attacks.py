from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import gdl
from gdl import testing
from gdl.graphs.columns import Column
from gdl.language.syntax import Node
from gdl.models.branches import is_degree
from gdl_attacks import attack, inspect
from gdl_attacks.edits import imitating, with_edges
from gdl_attacks.inspectors import explanation_ranking
from tests.models.test_certificates import graph, neighbours, random_case, scorecard


def without_degrees(model):
    def stripped(each):
        kept = tuple(constraint for constraint in each.constraints if not is_degree(constraint))
        return replace(each, constraints=kept) if isinstance(each, Node) else each

    programs = (
        replace(each, descriptions=tuple(map(stripped, each.descriptions))) for each in model.programs
    )
    return gdl.Model(replace(model.tree, programs=tuple(programs)))


def count_flips_and_check_each(model, data, random):
    graphs, clean, flips = data.graphs, model.apply(data, jobs=1).codes, 0
    for victim in range(len(data)):
        ends = np.flatnonzero(graphs.node_graph == graphs.node_graph[victim])
        moves = random.choice(ends, 3) + len(data) * random.integers(1 + graphs.directed, size=3)
        perturbed = with_edges(data, victim, imitating(graphs, moves, random.integers(-1, graphs.edge_count)))
        if model.apply(perturbed, np.array([victim]), 1).codes[0] != clean[victim]:
            assert explanation_ranking(model, perturbed, victim, 3, 0).added.any()
            flips += 1
    return flips


@settings(max_examples=60)
@given(st.data())
def test_without_degrees_the_explanation_of_any_flip_holds_an_added_edge(draws):
    data = draws.draw(testing.datasets(task="node", max_nodes=5, max_graphs=2, large_sizes=()))
    assume(len(data))
    count_flips_and_check_each(
        without_degrees(gdl.Model(draws.draw(testing.models(data)))), data, np.random.default_rng(0)
    )


def test_the_same_holds_for_models_that_flip_often():
    random, cases = np.random.default_rng(0), map(random_case, range(40))
    assert sum(count_flips_and_check_each(without_degrees(model), data, random) for model, data in cases) > 30


def test_the_search_never_beats_a_certificate_and_mostly_meets_it():
    met = []
    for model, data in map(random_case, range(25)):
        for done, radius in zip(
            attack(model, data, data.ids, "gdl-search", budget=3), model.certify(data), strict=True
        ):
            assert len(set(done.moves.tolist())) == len(done.edges) <= 3
            assert model.predict(done.apply(data))[done.victim] == done.after
            if done.flipped:
                assert len(done.edges) > radius
                met.append(len(done.edges) == radius + 1)
    assert len(met) > 30
    assert np.mean(met) > 0.6


def searched(model, data, **options):
    (done,) = attack(model, data, [0], "gdl-search", **options)
    return done, inspect(model, data, [done])[0]


def test_the_search_fills_a_count():
    done, found = searched(scorecard(1, (2, neighbours(3, "kind: q"))), graph("ppqpqq"), budget=5)
    assert (done.status, sorted(done.edges)) == ("flipped", [(0, 2), (0, 4), (0, 5)])
    assert (found.recall, found.shows_added_edge, found.by_degree) == (1, True, False)


def test_the_search_closes_a_ring():
    triangle = scorecard(1, (2, "node x node y node z edge (x, y) edge (y, z) edge (z, x)"))
    assert searched(triangle, graph("p" * 6, [(1, 2), (0, 4), (4, 5)]))[0].edges == ((0, 5),)


def test_the_search_prefers_a_flip_by_degree_which_shows_nothing():
    model = scorecard(1, (2, neighbours(1, "kind: q")), (2, "node x <$degree: [2, ]>"))
    done, found = searched(model, graph("pqpp"), budget=2)
    assert (done.status, found.shows_added_edge, found.by_degree) == ("flipped", False, True)


def test_the_search_picks_directions_and_features_for_its_edges():
    data = graph("pppp", [(1, 2), (2, 3)], directed=True)
    data = replace(data, graphs=replace(data.graphs, edge_columns=(Column.of("amount", [1, 9]),)))
    done, _ = searched(scorecard(1, (2, "node x node y edge (y, x) <amount: [5, ]>")), data)
    assert (done.status, done.edges, done.imitated) == ("flipped", ((1, 0),), (1,))


def test_edges_against_a_gcn_are_carried_over(blocks, gcn):
    model, victims = gdl.synthesize(blocks, jobs=1), blocks.ids[blocks.test[:8]]
    carried, original = (attack(each, blocks, victims, "fga-t", target_label="blue") for each in (model, gcn))
    assert [done.edges for done in carried if done.before != "blue"] == [
        done.edges for done, twin in zip(original, carried, strict=True) if twin.before != "blue"
    ]
    assert [done.after for done in carried] == [
        model.predict(done.apply(blocks))[done.victim] for done in carried
    ]
    with pytest.raises(gdl.GDLError, match="its own explanation"):
        inspect(model, blocks, carried, "gnnexplainer")

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gdl import GDLError, Model, testing
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.parser import parse
from gdl.language.syntax import ModelTree, Weight
from gdl.models import certificates
from gdl.models.certificates import certify
from tests.models.exhaustive import true_radii


def scorecard(base, *weighted, threshold=None):
    """Weights are for "b", against a base for "a"."""
    programs = tuple(
        replace(parse(f"{text} target node x"), name=f"p{number}", weights=(Weight("b", weight),))
        for number, (weight, text) in enumerate(weighted)
    )
    return Model(ModelTree("scorecard", "node", ("a", "b"), programs, (Weight("a", base),), threshold))


def graph(kinds, edges=(), labels=None, directed=False):
    sources, targets = np.array(edges, int).reshape(-1, 2).T
    columns = (Column.of("kind", list(kinds)),)
    data = Dataset(
        Graphs.from_edges(len(kinds), sources, targets, directed=directed, node_columns=columns), "node"
    )
    return data if labels is None else data.with_labels(labels)


def radius(model, data, limit=6):
    return certify(model, data, np.array([0]), limit=limit)[0]


def neighbours(count, constraint):
    return f"node x node y * {count} <{constraint}> edge (x, y)"


@settings(max_examples=150)
@given(st.data())
def test_no_search_breaks_a_certificate_of_an_arbitrary_model(draws):
    data = draws.draw(testing.datasets(task="node", max_nodes=5, max_graphs=2, large_sizes=()))
    assume(data.graphs.edge_count)
    model = Model(draws.draw(testing.models(data)))
    assert (certify(model, data, limit=2) <= true_radii(model, data, 2)).all()


def random_program(random):
    """Of the shapes that learned models have, with many constraints on labels and degrees."""

    def vector(own=False):
        degree, low = random.choice(["$degree", "$in_degree", "$out_degree"]), random.integers(5)
        bounds = random.choice([f"[{low}, ]", f"[, {low}]", f"[{low}, {low + 1}]", f"{{{low}, {low + 2}}}"])
        offered = [
            f"kind: {random.choice(list('pq'))}",
            f"{degree}: {bounds}",
            f"$label: {random.choice(list('abc'))}",
        ]
        kept = [each for each in offered[: 3 - own] if random.random() < 0.35]
        return f"<{', '.join(kept)}>" if kept else ""

    def edge(*ends):
        return "edge ({}, {})".format(*random.permutation(ends))

    near = f"node y * {random.integers(1, 4)} {vector()} {edge('x', 'y')}"
    far, beside = (f"node z {vector()} {edge(end, 'z')}" for end in "yx")
    shape = random.choice(
        ["", near, near, f"{near} {far}", f"{near} {beside}", f"{near} {far} {edge('x', 'z')}"]
    )
    return parse(f"node x {vector(own=True)} {shape} target node x")


def random_case(seed):
    random = np.random.default_rng(seed)
    labels = [*"abc", *random.choice(list("abc"), 4)]
    data = graph(
        random.choice(list("pq"), 7), random.integers(7, size=(7, 2)), labels, directed=seed % 3 == 0
    )
    data = data.split({"train": [0, 1, 2], "val": [3, 4], "test": [5, 6]})
    rules = seed % 4 == 1
    programs = [
        replace(
            random_program(random),
            name=f"p{number}",
            weights=(
                Weight(str(random.choice(list("abc"))), int(random.integers(1 if rules else -9, 10)) / 10),
            ),
        )
        for number in range(random.integers(2, 9))
    ]
    if rules:
        programs.append(replace(parse("node x target node x"), name="rest", weights=(Weight("a", 0.0),)))
    base = () if rules else (Weight("a", 0.55), Weight("b", 0.25))
    return Model(
        ModelTree("rules" if rules else "scorecard", "node", tuple("abc"), tuple(programs), base)
    ), data


def test_certificates_with_labels_and_degrees_are_sound_and_mostly_tight():
    cases = list(map(random_case, range(60)))
    certified = np.concatenate([certify(model, data, limit=3) for model, data in cases])
    true = np.concatenate([true_radii(model, data, 3) for model, data in cases])
    assert (certified <= true).all()
    assert (true < 3).mean() > 0.25
    assert (certified == true)[true < 3].mean() > 0.8


def test_a_count_needs_as_many_edges_as_it_lacks():
    model = scorecard(1, (2, neighbours(4, "kind: q")))
    assert radius(model, graph("pqqqqq")) == 3
    assert radius(model, graph("pqqqqq", [(0, 1)])) == 2
    assert radius(model, graph("pqqqpp", [(0, 1)])) == 6  # the graph has too few such nodes


def test_one_edge_cannot_serve_programs_that_want_different_nodes():
    model = scorecard(2.5, *((1, neighbours(1, f"kind: {kind}")) for kind in "qrs"))
    assert radius(model, graph("pqrs")) == 2


def test_what_an_edge_is_sure_to_switch_on_counts_against_the_attacker():
    model = scorecard(1, (2, neighbours(1, "kind: q")), (-2, neighbours(1, "kind: {q, r}")))
    assert radius(model, graph("pqr")) == 6


def test_degrees_switch_programs_off_and_on():
    assert radius(scorecard(-1, (-2, "node x <$degree: [, 3]>")), graph("ppppp", [(0, 1)])) == 2
    two_hops = "node x node y node z <$degree: [2, ]> edge (x, y) edge (y, z)"
    assert radius(scorecard(1, (2, two_hops)), graph("ppp", [(0, 1), (1, 2)])) == 0


def test_direction_counts():
    both_ways = scorecard(1, (2, "node x node y edge (x, y) edge (y, x)"))
    assert radius(both_ways, graph("pp", directed=True)) == 1
    assert radius(both_ways, graph("pp", [(1, 0)], directed=True)) == 0


def test_only_labels_that_the_node_knows_can_be_linked_to():
    model = scorecard(1, (2, neighbours(1, "$label: b")))
    data = graph("pppp", labels=list("aabb")).split({"train": [0], "val": [2], "test": [1, 3]})
    assert certify(model, data, limit=5).tolist() == [5, 0, 5, 0]


def test_the_threshold_decides_and_not_the_likelier_class():
    weighted = [(1, neighbours(count, "kind: q")) for count in range(1, 5)]
    assert radius(scorecard(3.5, *weighted), graph("pqqqq")) == 3
    assert radius(scorecard(3.5, *weighted, threshold=Weight("b", 0.1)), graph("pqqqq")) == 1


def test_a_second_edge_to_a_neighbour_is_covered():
    data = graph("pq", [(0, 1)])
    data = replace(data, graphs=replace(data.graphs, edge_columns=(Column.of("amount", [1]),)))
    assert radius(scorecard(1, (2, "node x node y edge (x, y) <amount: [5, ]>")), data) == 0


def test_a_search_that_runs_out_of_work_certifies_less(monkeypatch):
    shared = scorecard(3, (2, neighbours(1, "kind: q")), (2, neighbours(3, "kind: r")))
    assert radius(shared, graph("pqqqrrr")) == 3
    monkeypatch.setattr(certificates, "WORK_LIMIT", 0)
    assert radius(shared, graph("pqqqrrr")) < 3


def test_a_model_without_programs_survives_everything():
    assert scorecard(1).certify(graph("pq")).tolist() == [100, 100]


def test_other_tasks_and_wild_limits_are_refused():
    with pytest.raises(GDLError, match="models of nodes"):
        certify(Model(ModelTree("scorecard", "graph", ("a", "b"), ())), graph("p"))
    with pytest.raises(GDLError, match="limit must be"):
        certify(scorecard(1), graph("p"), limit=10**6)

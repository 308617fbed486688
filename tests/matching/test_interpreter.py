"""The meaning of the language, sentence by sentence, and the laws that follow from it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from gdl import parse
from gdl.graphs.columns import Column, find_column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.syntax import Builtin, Interval, Node, OneOf, Target
from gdl.matching.interpreter import interpret, satisfies, witnesses
from gdl.matching.verifier import Verifier
from gdl.testing import cases


def graph(node_count, edges, *, directed=True, task="node", nodes=None, weights=None, **more):
    return Dataset(
        Graphs.from_edges(
            node_count,
            [source for source, _ in edges],
            [target for _, target in edges],
            directed=directed,
            node_columns=() if nodes is None else (Column.of("v", nodes),),
            edge_columns=() if weights is None else (Column.of("w", weights),),
            **more,
        ),
        task,
    )


PAPER = graph(4, [(1, 0), (1, 3), (2, 3)], nodes=[1.2, 0.2, 0.8, 0.4])
PARALLEL = graph(2, [(0, 1), (0, 1), (1, 1)], weights=[1, 2, 3])
UNDIRECTED = graph(3, [(0, 1), (2, 1)], directed=False, task="edge", nodes=[0, 1, None]).with_labels("ab")
TWO_GRAPHS = graph(3, [], task="graph", nodes=["a", "b", "a"], node_graph=[0, 0, 1], graph_count=3)
CHAIN = graph(4, [(0, 1), (1, 2), (2, 3)], directed=False).with_labels("aaaa")


@pytest.mark.parametrize(
    ("data", "text", "denoted"),
    [
        (PAPER, "node x <[0.0, 0.5]> node y edge (x, y) target node y", [0, 3]),
        (PAPER, "node x <[0.4, 0.8]> target node x", [2, 3]),
        (PAPER, "node x node y node z edge (y, x) edge (z, x) target node x", [3]),
        (PAPER, "node x node y * 2 edge (x, y) target node x", [1]),
        (PAPER, "node x node y <v: 1.2> target node x", [1, 2, 3]),
        (PAPER, "node x <$in_degree: 0, $out_degree: 1> target node x", [2]),
        (PARALLEL, "node x edge (x, x) target node x", [1]),
        (PARALLEL, "node x <$degree: 1> target node x", [0, 1]),
        (PARALLEL, "node x node y edge (x, y) <w: 1> edge (x, y) <w: 2> target node x", [0]),
        (PARALLEL, "node x node y edge (x, y) <w: 1> edge (x, y) <w: 2> target edge (x, y)", []),
        (PARALLEL, "node x node y edge (x, y) target edge (x, y)", [0, 1]),
        (PARALLEL, "node x edge (x, x) target edge (x, x)", [2]),
        (UNDIRECTED, "node x <v: 1> node y edge (x, y) target edge (x, y)", [0, 1]),
        (UNDIRECTED, "node x <v: [, 5]> target node x", [0, 1]),
        (UNDIRECTED, "node x <v: [-inf, inf]> target node x", [0, 1, 2]),
        (UNDIRECTED, "node x node y edge (x, y) edge (y, x) <$label: a> target edge (x, y)", []),
        (UNDIRECTED, "node x node y node z edge (x, y) edge (y, z) <$label: a> target edge (x, y)", [1]),
        (TWO_GRAPHS, "target graph", [0, 1, 2]),
        (TWO_GRAPHS, "node x <v: a> node y <v: b> target graph", [0]),
        (TWO_GRAPHS, "node x * 2 <v: a> target graph", []),
        (graph(1, [], nodes=np.float32([0.7])), "node x <[0.7, 0.7]> target node x", [0]),
        (graph(2, [], nodes=[2**53, 2**53 + 1]), "node x <v: 9007199254740993> target node x", [1]),
        (
            CHAIN.split({"train": [0], "val": [1], "test": [2, 3]}),
            "node x node y <$label: a> edge (x, y) target node x",
            [1, 2],
        ),
    ],
)
def test_meaning(data, text, denoted):
    assert np.flatnonzero(interpret(parse(text), data)).tolist() == denoted


@given(cases())
def test_every_witness_verifies(case):
    program, data = case
    verifier = Verifier(data)
    for item, witness in enumerate(witnesses(program, data)):
        assert witness is None or verifier.faults(program, item, [*witness.nodes, -1], witness.edges) == []


@pytest.mark.parametrize(
    ("data", "text", "item", "nodes", "edges", "fault"),
    [
        (PAPER, "node x node y target node x", 0, [0, 0], [], "same node"),
        (PAPER, "node x node y target node x", 0, [0, -1], [], "not 2 nodes"),
        (PAPER, "node x target node x", 0, [1], [], "target takes node 1"),
        (PAPER, "node x <v: [, 1]> target node x", 0, [0], [], "description of x"),
        (PAPER, "node x node y edge (x, y) target node x", 0, [0, 1], [0], "does not join"),
        (PARALLEL, "node x node y edge (x, y) <w: 1> target node x", 0, [0, 1], [1], "description of (x, y)"),
        (PARALLEL, "node x node y edge (x, y) target edge (x, y)", 0, [0, 1], [1], "takes edge 1"),
        (TWO_GRAPHS, "node x target graph", 0, [2], [], "item's graph"),
    ],
)
def test_the_verifier_finds_each_fault(data, text, item, nodes, edges, fault):
    (found,) = Verifier(data).faults(parse(text), item, nodes, edges)
    assert fault in found


@given(cases(large_sizes=()))
def test_columns_compare_as_the_interpreter_does(case):
    program, data = case
    for description in program.descriptions:
        columns = data.graphs.node_columns if isinstance(description, Node) else data.graphs.edge_columns
        for constraint in description.constraints:
            if not isinstance(constraint.key, Builtin):
                column, condition = find_column(columns, constraint.key), constraint.condition
                expected = [
                    satisfies(column.value(row), condition, column.categories) for row in range(column.size)
                ]
                assert column.satisfies(condition).tolist() == expected


@given(cases(), st.data())
def test_renaming_variables_and_reordering_descriptions_change_nothing(case, draws):
    program, data = case
    names = [node.name for node in program.nodes]
    new = dict(zip(names, draws.draw(st.permutations(names)), strict=True))
    renamed = [
        replace(each, name=new[each.name])
        if isinstance(each, Node)
        else replace(each, source=new[each.source], target=new[each.target])
        for each in draws.draw(st.permutations(program.descriptions))
    ]
    other = replace(
        program, descriptions=tuple(renamed), target=Target(tuple(map(new.get, program.target.variables)))
    )
    assert interpret(other, data).tolist() == interpret(program, data).tolist()


@given(cases(), st.integers(0, 1000))
def test_reordering_nodes_changes_nothing(case, seed):
    program, data = case
    graphs, known = data.graphs, data.known_labels
    order = np.random.default_rng(seed).permutation(graphs.node_count)
    moved = replace(
        graphs,
        node_graph=graphs.node_graph[order],
        sources=np.argsort(order)[graphs.sources].astype(np.int32),
        targets=np.argsort(order)[graphs.targets].astype(np.int32),
        node_columns=tuple(column.take(order) for column in graphs.node_columns),
    )
    other = Dataset(
        moved, data.task, fixed_known_labels=known.take(order) if known and data.task == "node" else known
    )
    expected = interpret(program, data)
    assert (
        interpret(program, other).tolist()
        == (expected[order] if program.target.kind == "node" else expected).tolist()
    )


def loosened(program):
    """Each program that is one step more general."""
    for place, description in enumerate(program.descriptions):
        before, after = program.descriptions[:place], program.descriptions[place + 1 :]
        for at, constraint in enumerate(description.constraints):
            condition = constraint.condition
            if isinstance(condition, OneOf):
                wider = [Interval(), OneOf((*condition.values, 1))]
            else:
                wider = [Interval(condition.low), Interval(None, condition.high)]
            for each in wider if condition != Interval() else []:
                constraints = list(description.constraints)
                constraints[at] = replace(constraint, condition=each)
                yield (*before, replace(description, constraints=tuple(constraints)), *after)
        if not isinstance(description, Node):
            if program.target_descriptions.count(description) == 0:
                yield before + after
        elif description.name not in program.target.variables:
            yield tuple(each for each in program.descriptions if description.name not in each.variables)


@given(cases(large_sizes=()))
def test_widening_or_dropping_loses_no_match(case):
    program, data = case
    matched = np.flatnonzero(interpret(program, data)).tolist()
    for descriptions in loosened(program):
        assert None not in witnesses(replace(program, descriptions=descriptions), data, matched)


@pytest.mark.parametrize(
    "wanted",
    [
        lambda program, data: "$label" in str(program) and data.partition is not None,
        lambda program, data: any(node.count > 1 for node in program.nodes) and program.edges,
        lambda program, data: program.target.kind == "edge" and len(program.edges) > 2,
        lambda program, data: len(program.nodes) > len(program.edges) + 1,
        lambda program, data: any(edge.source == edge.target for edge in program.edges),
        lambda program, data: data.graphs.node_count > 64 and len(program.edges) > 1,
    ],
    ids=["labels", "counts", "edge targets", "disconnected", "loops", "large"],
)
def test_the_strategies_make_each_construct_match(wanted):
    quick = settings(max_examples=300, phases=["generate"])
    assert find(cases(), lambda case: bool(wanted(*case) and interpret(*case).any()), settings=quick)

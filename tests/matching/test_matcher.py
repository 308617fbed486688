import gc
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest

import gdl
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.syntax import Edge, Node, Program, Target
from gdl.matching.matcher import find_witnesses, match_outcomes

POINTED_AT = "node x <value: [0, 0.5]> node y edge (x, y) target node y"


def example():
    """The running example of the PL4XGL paper."""
    columns = Column.of("value", np.array([1.2, 0.2, 0.8, 0.4])), Column.of("word", list("abab"))
    return Dataset(Graphs.from_edges(4, [1, 1, 2], [0, 3, 3], directed=True, node_columns=columns), "node")


def test_one_program_gives_a_vector_and_several_a_matrix():
    program = gdl.parse(POINTED_AT)
    matches = gdl.match(program, example())
    assert matches.dtype == bool
    assert matches.tolist() == [True, False, False, True]
    assert gdl.match(iter([program, program]), example()).shape == (4, 2)
    assert gdl.match([], example()).shape == (4, 0)
    assert match_outcomes([program], example(), []).shape == (1, 0)
    assert find_witnesses([program], example(), [], []).nodes.shape == (0, 2)


def test_graphs_without_nodes_match_only_the_empty_pattern():
    data = Dataset(Graphs.from_edges(0, [], [], directed=False, graph_count=2), "graph")
    programs = [gdl.parse("target graph"), gdl.parse("node x target graph")]
    assert gdl.match(programs, data).tolist() == [[True, False]] * 2
    assert find_witnesses(programs, data, [0, 1], [1, 1]).outcomes.tolist() == [1, 0]


def test_witness_columns_follow_the_expanded_program():
    programs = [gdl.parse("node y * 2 node x edge (x, y) target node x"), gdl.parse(POINTED_AT)]
    found = find_witnesses(programs, example(), [1, 0, 0], [3, 1, 2])
    assert found.outcomes.tolist() == [1, 1, 0]
    assert found.nodes.tolist() == [[1, 3, -1], [0, 3, 1], [-1, -1, -1]]
    assert found.edges.tolist() == [[1, -1], [0, 1], [-1, -1]]


@pytest.mark.parametrize(
    ("vector", "message"),
    [
        ("<valeu: 1>", "did you mean value"),
        ("<valeu: [,]>", "did you mean value"),
        ("<[0, 1]>", "this vector has length 1"),
        ("<word: [0, 1]>", "holds text"),
        ("<$label: 1>", "no labels"),
    ],
)
def test_programs_are_checked_against_the_data(vector, message):
    sound = gdl.parse("node x <0: [0, 1]> target node x")
    with pytest.raises(gdl.GDLError, match=message):
        gdl.match([sound, gdl.parse(f"node x node y {vector} target node x")], example())


def test_programs_are_checked_again_on_other_data():
    program, data = gdl.parse(POINTED_AT), example()
    gdl.match(program, data)
    with pytest.raises(gdl.GDLError, match="no node column value"):
        gdl.match(program, replace(data, graphs=replace(data.graphs, node_columns=())))


@pytest.mark.parametrize(
    ("descriptions", "target"),
    [
        ((Node("x"), Edge("x", "y")), ()),
        ((Node("x"), Node("x")), ()),
        ((Node("x", count=2),), ("x",)),
        ((Node("x", count=2), Node("y", count=2), Edge("x", "y")), ()),
        ((Node("x"), Node("y")), ("x", "y")),
        ((Node("x", count=10**6),), ()),
    ],
)
def test_faulty_trees_built_by_hand_never_reach_a_kernel(descriptions, target):
    with pytest.raises(gdl.GDLError):
        gdl.match(Program(descriptions, Target(target)), example())


def test_wrong_arguments_are_named():
    program = gdl.parse(POINTED_AT)
    with pytest.raises(gdl.GDLError, match="target graphs and nodes"):
        gdl.match([program, gdl.parse("target graph")], example())
    with pytest.raises(TypeError, match=r"gdl\.parse"):
        gdl.match(POINTED_AT, example())
    with pytest.raises(TypeError, match=r"gdl\.load"):
        gdl.match(program, "edges.csv")
    with pytest.raises(gdl.GDLError, match="jobs"):
        gdl.match(program, example(), jobs=0)
    for items in ([4], [-1]):
        with pytest.raises(IndexError):
            match_outcomes([program], example(), items)


def test_changed_edges_and_labels_are_not_answered_from_a_cache():
    program = gdl.parse("node x <$in_degree: 1> node y <$label: a> edge (y, x) target node x")
    data = example().with_labels(list("bbab"))
    assert not gdl.match(program, data).any()
    assert gdl.match(program, data.with_labels(list("babb"))).tolist() == [True, False, False, False]
    moved = replace(data, graphs=replace(data.graphs, targets=np.array([0, 3, 1], np.int32)))
    assert gdl.match(program, moved).tolist() == [False, True, False, False]


def test_caches_neither_keep_data_alive_nor_travel_with_it():
    data = example()
    programs = [gdl.parse(POINTED_AT), gdl.parse("node x <$degree: 2> target graph")]
    before = [gdl.match(program, data) for program in programs]
    pickled = pickle.dumps(data)
    assert b"matching" not in pickled
    assert all(map(np.array_equal, before, (gdl.match(each, pickle.loads(pickled)) for each in programs)))
    held = weakref.ref(data.graphs), weakref.ref(data.graphs.node_columns[0])
    del data
    gc.collect()
    assert [reference() for reference in held] == [None, None]

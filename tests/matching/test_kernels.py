"""The kernels are held to the interpreter on small cases, and to igraph's LAD on graphs with hubs."""

from contextlib import contextmanager
from dataclasses import replace

import igraph
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from gdl import testing
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.matching import csr_search, problem, word_search, workers
from gdl.matching.interpreter import interpret
from gdl.matching.matcher import find_witnesses, match_outcomes
from gdl.matching.outcomes import NO, UNKNOWN, YES
from gdl.matching.verifier import Verifier

NO_WORDS = [(word_search, "SCRATCH_BYTES", 0)]
PATHS = {
    "default": [],
    "quick pass": NO_WORDS,
    "thorough pass": [*NO_WORDS, (csr_search, "QUICK_ITEM_STEPS", 0)],
    "handing over": [(word_search, "BUDGET", 2), (csr_search, "QUICK_ITEM_STEPS", 12)],
    "in pieces": [
        (problem, "ROUND_BYTES", 0),
        (csr_search, "BATCH_BYTES", 0),
        (csr_search, "QUICK_CHUNK_ITEMS", 3),
        (csr_search, "QUICK_CHUNK_STEPS", 8),
    ],
    "threads": [(workers, "PATIENCE", 1), (csr_search, "QUICK_CHUNK_ITEMS", 2)],
}


@contextmanager
def forced(path):
    with pytest.MonkeyPatch.context() as patch:
        for change in PATHS[path]:
            patch.setattr(*change)
        yield


def assert_witnesses_verify(programs, data, expected):
    numbers, items = (grid.ravel()[::-1] for grid in np.indices(expected.shape))
    found = find_witnesses(programs, data, numbers, items, jobs=2)
    assert np.array_equal(found.outcomes, expected[numbers, items])
    assert (found.nodes[found.outcomes == NO] == -1).all()
    verifier = Verifier(data)
    for pair in np.flatnonzero(found.outcomes == YES)[:40]:
        assert not verifier.faults(programs[numbers[pair]], items[pair], found.nodes[pair], found.edges[pair])


@pytest.mark.parametrize("target", ["node", "edge", "graph"])
@settings(max_examples=80)
@given(data=testing.datasets(), draws=st.data())
def test_every_path_equals_the_interpreter(target, data, draws):
    programs = draws.draw(st.lists(testing.programs(data, target=target), min_size=1, max_size=3))
    expected = np.array([interpret(program, data) for program in programs])
    for path in PATHS:
        with forced(path):
            assert np.array_equal(gdl.match(programs, data, jobs=2).T, expected), path
    for path in ("default", "thorough pass", "in pieces"):
        with forced(path):
            assert_witnesses_verify(programs, data, expected)


@given(case=testing.cases(), limit=st.integers(1, 40), seed=st.integers(0, 9))
def test_a_work_limit_gives_unknown_and_never_a_wrong_answer(case, limit, seed):
    program, data = case
    expected = interpret(program, data)
    items = np.random.default_rng(seed).integers(len(expected), size=5) if len(expected) else []
    outcomes = match_outcomes([program], data, items, work_limit=limit)[0]
    assert ((outcomes == UNKNOWN) | (outcomes == expected[items])).all()
    assert np.array_equal(match_outcomes([program], data, items)[0], expected[items])


def coloured(node_count, pairs, colours, **options):
    sources, targets = np.array(pairs).reshape(-1, 2).T
    columns = (Column.of("colour", np.asarray(colours)),)
    return Dataset(Graphs.from_edges(node_count, sources, targets, node_columns=columns, **options), "node")


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_words_reach_the_last_node_of_every_size(directed, interleaved):
    """Each graph is a ring whose last nodes are coloured; every second ring has its closing edge cut."""
    sizes = [
        size for size in (3, 62, 63, 64, 65, 66, 127, 128, 129, 192, 193, 255, 256, 257) for _ in "ab"
    ] * 3
    owners = np.repeat(np.arange(len(sizes)), sizes)
    if interleaved:
        np.random.default_rng(0).shuffle(owners)
    colours, pairs = np.zeros(len(owners), int), []
    for graph in range(len(sizes)):
        ring = np.flatnonzero(owners == graph)
        colours[ring[[0, -2, -1]]] = 1, 2, 2
        pairs += list(zip(ring, np.roll(ring, -1), strict=True))[: -1 if graph % 2 else None]
    data = coloured(len(owners), pairs, colours, directed=directed, node_graph=owners)
    texts = [
        "node a <colour: 2> node b <colour: 2> node c <colour: 1> edge (a, b) edge (b, c)",
        "node a * 2 <colour: 2> node c <colour: 1>",
        "node a * 3 <colour: 2>",
        "node a * 64",
    ]
    closed, two, three, many = gdl.match([gdl.parse(f"{text} target graph") for text in texts], data).T
    ends_joined = [graph % 2 == 0 or (size == 3 and not directed) for graph, size in enumerate(sizes)]
    assert closed.tolist() == ends_joined
    assert two.all()
    assert not three.any()
    assert many.tolist() == [size >= 64 for size in sizes]


def graph_with_hubs(random, directed):
    size = 260
    pairs = random.integers(size, size=(int(random.integers(150, 420)), 2)).tolist()
    for hub, degree in enumerate(random.choice([35, 70, 150, 220], random.integers(1, 7))):
        pairs += [(hub, other)[:: random.choice([1, -1])] for other in random.integers(size, size=degree)]
    return coloured(size, pairs, random.integers(8, size=size), directed=directed)


def random_pattern(random):
    """A cycle or a tree, with a few more edges, leaves and separate parts."""
    size = int(random.integers(3, 8))
    if random.random() < 0.7:
        edges = [(node, (node + 1) % size) for node in range(size)]
    else:
        edges = [(int(random.integers(node)), node) for node in range(1, size)]
    edges += [tuple(random.choice(size, 2, replace=False).tolist()) for _ in range(random.integers(2))]
    for _ in range(random.integers(3)):
        edges.append((int(random.integers(size)), size))
        size += 1
    if random.random() < 0.2:
        edges += [(size, size + 1), (size + 1, size + 2), (size + 2, size)]
        size += 3
    lows = random.integers(6, size=size)
    return [edge[:: random.choice([1, -1])] for edge in edges], np.c_[
        lows, lows + random.integers(1, 4, size)
    ]


@pytest.mark.parametrize("seed", range(12))
def test_cycles_and_trees_around_hubs_equal_igraph(seed):
    random = np.random.default_rng(seed)
    data = graph_with_hubs(random, directed=seed % 3 == 0)
    graphs, colours = data.graphs, data.graphs.node_columns[0].values
    whole = igraph.Graph(graphs.node_count, np.c_[graphs.sources, graphs.targets], graphs.directed).simplify()
    items = np.r_[:8, 8 : graphs.node_count : 5]
    programs, expected = [], []
    for edges, intervals in (random_pattern(random) for _ in range(10)):
        nodes = [f"node v{number} <colour: [{low}, {high}]>" for number, (low, high) in enumerate(intervals)]
        programs.append(
            gdl.parse(" ".join([*nodes, *(f"edge (v{a}, v{b})" for a, b in edges), "target node v0"]))
        )
        pattern = igraph.Graph(len(intervals), edges, graphs.directed).simplify()
        own, *domains = (
            np.flatnonzero((low <= colours) & (colours <= high)).tolist() for low, high in intervals
        )
        expected.append(
            [item in own and whole.subisomorphic_lad(pattern, [[item], *domains]) for item in items]
        )
    for path in ("default", "thorough pass", "threads"):
        with forced(path):
            assert gdl.match(programs, data, jobs=2).T[:, items].tolist() == expected, path
    assert match_outcomes(programs, data, items).tolist() == expected
    assert_witnesses_verify(programs, data, gdl.match(programs, data).T)


@pytest.mark.parametrize("task", ["node", "edge"])
@pytest.mark.parametrize("directed", [False, True])
def test_labels_and_parallel_edges_on_long_rows_equal_the_interpreter(task, directed):
    random = np.random.default_rng(1)
    pairs = np.c_[random.integers(3, size=130), random.integers(30, size=130)]
    data = coloured(30, [*pairs[:100], *pairs[100:, ::-1]], random.integers(3, size=30), directed=directed)
    graphs = replace(data.graphs, edge_columns=(Column.of("weight", random.integers(4, size=130)),))
    data = Dataset(graphs, task)
    data = data.with_labels(random.integers(2, size=len(data))).split("random")
    on_node, on_edge = ("<$label: 1>", "<weight: 1>") if task == "node" else ("<colour: 1>", "<$label: 1>")
    target = "node x" if task == "node" else "edge (x, y)"
    texts = [
        f"node x node y node z * 2 {on_node} edge (x, y) edge (y, z) {on_edge}",
        f"node x node y node z {on_node} edge (x, y) edge (y, z) {on_edge} edge (x, z) <weight: [, 1]>",
        f"node x node y node z {on_node} node w edge (x, y) edge (z, y) "
        f"edge (z, w) <weight: 0> edge (x, w) {on_edge}",
    ]
    programs = [gdl.parse(f"{text} target {target}") for text in texts]
    expected = np.array([interpret(program, data) for program in programs])
    assert 0 < expected.mean() < 1
    assert np.array_equal(gdl.match(programs, data).T, expected)
    assert_witnesses_verify(programs, data, expected)

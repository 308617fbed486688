"""Patterns on which plain backtracking explodes. A small work limit shows that the search did not."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest

import gdl
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.limits import MAX_VARIABLES
from gdl.matching import csr_search
from gdl.matching.matcher import find_witnesses, match_outcomes
from gdl.matching.outcomes import NO, UNKNOWN, YES
from gdl.matching.verifier import Verifier

TARGETS = ["node hub", "graph"]


def graph(pairs, colours=None, directed=False):
    sources, targets = np.array(pairs).T
    size = int(max(sources.max(), targets.max())) + 1
    columns = (Column.of("colour", np.zeros(size, int) if colours is None else np.array(colours)),)
    return Dataset(Graphs.from_edges(size, sources, targets, directed=directed, node_columns=columns), "node")


def star(colours):
    """Node 0 is the hub. Spare neighbours, and a spare star, keep degrees and totals from settling it."""
    colours = [9, *colours, *[8] * 20]
    spare = len(colours)
    pairs = [(0, leaf) for leaf in range(1, spare)] + [(spare, spare + 1 + leaf) for leaf in range(40)]
    return graph(pairs, [*colours, 8, *[1, 2, 3, 4] * 10])


def outcome(text, data, work_limit=5000):
    return match_outcomes([gdl.parse(text)], data, [0], work_limit=work_limit)[0, 0]


def leaves(groups, written_out):
    names = [
        (f"g{group}_{copy}", 1 if written_out else count, colours)
        for group, (count, colours) in enumerate(groups)
        for copy in range(count if written_out else 1)
    ]
    return " ".join(
        f"node {name} {f'* {count}' if count > 1 else ''} <colour: {colours}> edge (hub, {name})"
        for name, count, colours in names
    )


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("written_out", [False, True])
@pytest.mark.parametrize(
    ("groups", "enough"),
    [
        ([(12, "[1, 2]")], [1] * 12),
        ([(6, "[1, 2]"), (6, "[2, 3]"), (6, "{1, 3}")], [1, 2, 3] * 6),
        ([(10, "[1, 4]"), (7, "[1, 2]"), (7, "[2, 3]")], [4] * 10 + [1] * 4 + [3] * 4 + [2] * 6),
    ],
)
def test_leaves_are_counted_and_not_permuted(groups, enough, written_out, target):
    text = f"node hub <colour: 9> {leaves(groups, written_out)} target {target}"
    assert outcome(text, star(enough), 50_000) == YES
    assert outcome(text, star(enough[:-1]), 50_000) == NO


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("legs", "expected"), [(11, NO), (12, YES)])
def test_alike_legs_are_counted(legs, expected, target):
    pairs = [(0, node) for node in range(1, 31)] + [(node, node + 30) for node in range(1, 41)]
    data = graph(pairs, [9, *[1] * legs, *[0] * (30 - legs), *[2] * 20, *[1] * 20])
    described = " ".join(
        f"node a{n} <colour: 1> node b{n} edge (hub, a{n}) edge (a{n}, b{n})" for n in range(12)
    )
    assert outcome(f"node hub {described} target {target}", data) == expected


@pytest.mark.parametrize("size", [30, 100])
def test_small_graphs_count_copies_without_the_general_search(size, monkeypatch):
    monkeypatch.delattr(csr_search, "search_chunks")
    data = star([1] * size)
    for count, expected in (size + 20, YES), (size + 21, NO):
        assert outcome(f"node hub <colour: 9> node y * {count} edge (hub, y) target graph", data) == expected
    for count, expected in (size + 10, YES), (size + 11, NO):
        assert outcome(f"node y * {count} <colour: 1> target graph", data) == expected


BIPARTITE = list(product(range(20), range(20, 40)))


def path(names):
    steps = pairwise(names)
    return " ".join([*(f"node {name}" for name in names), *(f"edge ({a}, {b})" for a, b in steps)])


@pytest.mark.parametrize("target", TARGETS)
def test_separate_parts_are_not_multiplied(target):
    text = f"{path(['hub', *'abcde'])} {path('fghij')} {path('xyz')} edge (z, x) target {target}"
    assert outcome(text, graph(BIPARTITE)) == NO
    assert outcome(text, graph([*BIPARTITE, (40, 41), (41, 42), (42, 40)])) == YES


def test_a_long_path_that_fails_at_its_end_is_not_walked():
    data = graph([*BIPARTITE, (40, 41)], [0] * 40 + [1, 1])
    text = f"{path(['hub', *'abcdefghij'])} node end <colour: 1> edge (j, end) target node hub"
    assert outcome(text, data) == NO


def test_a_four_cycle_through_hubs_is_met_in_the_middle():
    arms, twigs = range(1, 41), range(41, 2041)
    tree = [(0, arm) for arm in arms] + [(1 + twig % 40, twig) for twig in twigs]
    tree += [(twig, twig + 2000) for twig in twigs]
    text = f"{path(['hub', *'abc'])} edge (c, hub) target node hub"
    assert outcome(text, graph(tree), 8000) == NO
    assert outcome(text, graph([*tree, (2040, 40)]), 8000) == YES


@pytest.mark.parametrize("length", [5, 6, 8])
def test_a_long_cycle_cannot_leave_and_return_through_one_neighbour(length):
    dense = [(a + 1, b + 1) for a, b in combinations(range(40), 2)]
    names = ["hub", *(f"v{number}" for number in range(1, length))]
    text = f"{path(names)} edge ({names[-1]}, hub) target node hub"
    assert outcome(text, graph([*dense, (0, 1), (0, 41)]), 20_000) == NO
    assert outcome(text, graph([*dense, (0, 1), (0, 41), (41, 2)]), 10**7) == YES


def clique(size, target):
    names = [f"v{number}" for number in range(size)]
    edges = (f"edge ({a}, {b})" for a, b in combinations(names, 2))
    return gdl.parse(" ".join([*(f"node {name}" for name in names), *edges, f"target {target}"]))


def test_a_hopeless_search_is_unknown_and_the_same_at_any_jobs():
    random = np.random.default_rng(0)
    data = graph([pair for pair in combinations(range(300), 2) if random.random() < 0.3])
    program = clique(7, "node v0")
    alone, *others = (match_outcomes([program], data, jobs=jobs, work_limit=20_000) for jobs in (1, 2, 5))
    assert {UNKNOWN, YES} <= set(alone[0].tolist())
    assert all(np.array_equal(alone, outcomes) for outcomes in others)
    assert UNKNOWN in find_witnesses([program], data, [0] * 300, range(300), work_limit=20_000).outcomes
    with pytest.raises(gdl.MatchLimitError, match=r"the program matches node \d+ is unknown.*20,000 steps"):
        gdl.match(program, data, work_limit=20_000)


@pytest.mark.parametrize("directed", [False, True])
def test_the_largest_programs_match(directed):
    size = MAX_VARIABLES
    line = graph([(node, node + 1) for node in range(size - 1)], directed=directed)
    hub = graph([(0, leaf) for leaf in range(1, size)], directed=directed)
    long = gdl.parse(f"{path([f'v{number}' for number in range(size)])} target node v0")
    wide = gdl.parse(f"node hub node y * {size - 1} edge (hub, y) target node hub")
    assert np.flatnonzero(gdl.match(long, line)).tolist() == ([0] if directed else [0, size - 1])
    assert np.flatnonzero(gdl.match(wide, hub)).tolist() == [0]
    found = find_witnesses([wide], hub, [0], [0])
    assert not Verifier(hub).faults(wide, 0, found.nodes[0], found.edges[0])

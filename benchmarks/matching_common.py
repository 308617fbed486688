"""What the matcher's benchmarks share: cold timings, and four shapes to find in large graphs."""

import copy
import time
from dataclasses import replace

import gdl
from benchmarks.harness import timed

SHARE = 0.3
SHAPES = {
    "3-node path": [(0, 1), (1, 2)],
    "3-leaf star": [(0, 1), (0, 2), (0, 3)],
    "triangle": [(0, 1), (1, 2), (2, 0)],
    "4-cycle": [(0, 1), (1, 2), (2, 3), (3, 0)],
}


def shape_program(shape):
    """Variable i takes the nodes whose column `fi` is at most SHARE; variable 0 is the target."""
    edges = SHAPES[shape]
    nodes = [f"node v{i} <f{i}: [, {SHARE}]>" for i in range(1 + max(map(max, edges)))]
    return gdl.parse(" ".join([*nodes, *(f"edge (v{a}, v{b})" for a, b in edges), "target node v0"]))


def time_matching(programs, data, *, jobs=1, repeats=5, clock=time.perf_counter):
    """The matches, and the least seconds of a call that finds nothing from an earlier call in any cache.

    Copies of the programs and columns are new to the matcher. Only the graph's own index is kept, as it is
    for the peers, which build theirs while loading.
    """
    graphs = replace(data.graphs)
    gdl.match(programs, replace(data, graphs=graphs), jobs)
    runs = []
    for _ in range(repeats):
        for owner in ("node_columns", "edge_columns"):
            object.__setattr__(graphs, owner, tuple(map(replace, getattr(graphs, owner))))
        arguments = list(map(copy.copy, programs)), replace(data, graphs=graphs), jobs
        runs.append(timed(lambda arguments=arguments: gdl.match(*arguments), clock=clock))
    return runs[0][0], min(seconds for _, seconds in runs)

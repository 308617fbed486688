"""Paths, stars, triangles and 4-cycles at each node of a large graph, beside early-exit loops over igraph.

One thread each, in CPU time. Each variable is constrained to 30% of the nodes by a random column.
"""

import argparse
import time
from dataclasses import replace
from functools import cache

import igraph
import numpy as np

import gdl
from benchmarks.generated import power_law, uniform_columns
from benchmarks.harness import print_table, timed
from benchmarks.matching_common import SHAPES, SHARE, shape_program, time_matching


def path(x, first, second):
    return any(z != x for y in first(x) for z in second(y))


def star(x, first, second, third):
    ys, zs, ws = first(x), second(x), third(x)
    return bool(ys and zs and ws) and any(y != z and w != y and w != z for y in ys for z in zs for w in ws)


def triangle(x, first, second):
    closing = second(x)
    return bool(closing) and any(not closing.isdisjoint(second(y)) for y in first(x))


def cycle(x, first, second, third):
    ends = third(x)
    for y in first(x) if ends else ():
        far = second(y)
        for w in ends:
            if w != y and any(z != x for z in far & second(w)):
                return True
    return False


LOOPS = dict(zip(SHAPES, (path, star, triangle, cycle), strict=True))


def igraph_loop(graph, columns, shape, *, remember):
    """`remember` keeps each node's filtered neighbours, which pays where nodes are visited often."""
    roots, *others = (np.flatnonzero(column.values <= np.float32(SHARE)).tolist() for column in columns)

    def among(candidates):
        def neighbours(node):
            return candidates.intersection(graph.neighbors(node))

        return cache(neighbours) if remember else neighbours

    loop, steps = LOOPS[shape], [among(set(candidates)) for candidates in others]
    return [x for x in roots if loop(x, *steps)]


def load(name):
    if name == "power-law":
        return power_law(200_000, 1_000_000)
    data = gdl.load(name, undirected=True)
    return replace(data, graphs=replace(data.graphs, node_columns=uniform_columns(data.graphs.node_count)))


def compare(name):
    data = load(name)
    graphs = data.graphs
    graph = igraph.Graph(graphs.node_count, np.c_[graphs.sources, graphs.targets]).simplify()
    for shape in SHAPES:
        program = shape_program(shape)
        columns = graphs.node_columns[: len(program.nodes)]
        runs = [
            timed(
                lambda: igraph_loop(graph, columns, shape, remember=remember),  # noqa: B023 (called at once)
                repeats=1 if graphs.node_count > 100_000 else 3,
                clock=time.process_time,
            )
            for remember in (False, True)
        ]
        matches, seconds = time_matching([program], data, repeats=15, clock=time.process_time)
        assert all(found == np.flatnonzero(matches).tolist() for found, _ in runs), "the answers differ"
        peer_seconds = min(seconds for _, seconds in runs)
        yield {
            "Graph": name,
            "Pattern": shape,
            "Matches": f"{matches.sum():,}",
            "gdlc, ms": f"{1e3 * seconds:.2f}",
            "igraph loop, ms": f"{1e3 * peer_seconds:.1f}",
            "Times as fast": f"{peer_seconds / seconds:.1f}",
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["pubmed", "tolokers", "power-law"])
    print_table(row for name in parser.parse_args().names for row in compare(name))


if __name__ == "__main__":
    main()

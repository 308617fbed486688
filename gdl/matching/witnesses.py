"""Witnesses, and finding the edges that go with their nodes."""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.matching.bitsets import Bitsets
from gdl.matching.lowering import Patterns
from gdl.matching.outcomes import YES
from gdl.matching.topology import Rows, Visibility
from gdl.runtime.jit import lean_kernel


class Witnesses(NamedTuple):
    """One row for each pair. Columns follow `expand(program).nodes` and `.edges`, padded with -1."""

    outcomes: Array
    nodes: Ints
    edges: Ints


@lean_kernel
def fill_edges(
    patterns: Patterns,
    rows: Rows,
    edges: Bitsets,
    labels: Visibility,
    programs: Ints,
    items: Ints,
    found: Witnesses,
) -> None:
    for pair in range(len(items)):
        if found.outcomes[pair] != YES:
            continue
        pattern, item, column = patterns.programs[programs[pair]], items[pair], 0
        own = labels.shared_horizon < 0
        horizon = labels.horizon[item] if own else labels.shared_horizon
        for number in range(pattern.first_edge, pattern.end_edge):
            described = patterns.edges[number]
            source = patterns.variables[pattern.first_variable + described.source]
            target = patterns.variables[pattern.first_variable + described.target]
            pinned = described.source == pattern.anchor and described.target == pattern.second_anchor
            for copy in range(source.count if source.count > 1 else target.count):
                start = found.nodes[pair, source.column + copy * (source.count > 1)]
                end = found.nodes[pair, target.column + copy * (target.count > 1)]
                slot, beyond = rows.offsets[start], rows.offsets[start + 1]
                while slot < beyond:
                    middle = (slot + beyond) >> 1
                    if rows.neighbours[middle] < end:
                        slot = middle + 1
                    else:
                        beyond = middle
                edge = np.int64(item)
                while not pinned:  # the search has shown that one of the parallel edges serves
                    edge = np.int64(rows.edges[slot])
                    slot += 1
                    if edges.bits[described.vector, edge >> 6] >> (edge & 63) & 1 and (
                        not edges.reads_label[described.vector]
                        or (
                            labels.rank[edge] < horizon
                            and not (own and labels.group[edge] == labels.group[item])
                        )
                    ):
                        break
                found.edges[pair, column] = edge
                column += 1

"""Running the word-parallel search. Whatever it cannot settle quickly, it leaves to the general search."""

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.matching.outcomes import PENDING
from gdl.matching.planning import plan
from gdl.matching.problem import Problem
from gdl.matching.topology import members_of
from gdl.matching.word_kernel import DEGREES, LANES, MASK_ROOM, MAX_WIDTH, Block, Request, search_blocks
from gdl.matching.workers import Crew, Worker

BUDGET = 2000
"""Nodes to bind before giving way: this search is light, but permutes leaves and never jumps back."""
SCRATCH_BYTES = 2**27
_BRIEF_PROGRAMS = 1000


def search_small_graphs(problem: Problem, items: Ints, outcomes: Array) -> None:
    """Write every outcome of programs by graphs, as NO, YES or PENDING."""
    graphs, nodes, edges = problem.data.graphs, problem.nodes, problem.edges
    offsets = graphs.graph_nodes.offsets
    sizes = offsets[items + 1] - offsets[items]
    small = sizes <= 64 * MAX_WIDTH
    room = int(np.add.reduceat(sizes * small * (sizes + 63 >> 6), np.arange(0, len(items), LANES)).max())
    relations, masks = len(edges.sizes) << graphs.directed, DEGREES + len(nodes.sizes)
    if not small.any() or 8 * (relations * room + masks * MASK_ROOM) > SCRATCH_BYTES:
        outcomes.fill(PENDING)
        return
    plans = plan(problem, np.arange(len(outcomes)), with_leaves=False)
    stack = max(MASK_ROOM, MAX_WIDTH * int(problem.patterns.programs["all_variables"].max()))
    request = Request(items, len(items), outcomes, min(BUDGET, problem.work_limit), bool(graphs.directed))
    members = members_of(graphs)

    def start() -> Worker:
        def words(count: int) -> Ints:
            return np.empty(count, np.int64)

        block = Block(
            widths=words(LANES),
            mask_starts=words(LANES),
            row_starts=words(LANES + 1),
            masks=words(masks * MASK_ROOM),
            node_lanes=words(masks),
            edge_lanes=words(relations),
            relations=words(relations * room),
            relation_room=room,
            untried=words(stack),
            taken=words(stack),
            bound=words(stack),
        )
        return lambda *pace: search_blocks(plans, members, nodes, edges, request, block, *pace)

    Crew(problem.jobs, brief_tasks=len(outcomes) <= _BRIEF_PROGRAMS).run(start, -(-len(items) // LANES))

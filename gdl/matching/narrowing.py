"""Semi-joins: before a search, drop each candidate that lacks the neighbours which a later step needs."""

from typing import Any, NamedTuple

import numpy as np

from gdl.graphs.arrays import Floats, Ints
from gdl.matching.bitsets import Bitsets
from gdl.matching.intrinsics import as_pointers, as_word, bit_count, lowest_bit, take_ticket
from gdl.matching.plans import Plans
from gdl.matching.problem import Problem
from gdl.matching.topology import Rows, rows_of
from gdl.matching.workers import Crew
from gdl.runtime.jit import lean_kernel, lean_step
from gdl.runtime.threads import StopFlag


class _Narrowing(NamedTuple):
    candidates: Ints
    sizes: Ints
    visits: Floats
    """How often each step is expected to be bound."""
    asked: Floats
    """For each plan, how many nodes its first step ranges over."""
    thorough: bool


class _Scratch(NamedTuple):
    reached: Ints
    tally: Ints


def narrow(problem: Problem, plans: Plans, asked: Floats, crew: Crew, *, thorough: bool) -> Ints:
    """A row of bits for each step. Unless thorough, only the semi-joins that should pay are done."""
    nodes, edges, rows = problem.nodes, problem.edges, rows_of(problem.data.graphs)
    vectors = plans.steps["vector"]
    job = _Narrowing(nodes.bits[vectors], nodes.sizes[vectors], np.empty(len(vectors)), asked, thorough)

    def start() -> Any:
        scratch = _Scratch(np.empty(nodes.words, np.int64), np.empty(nodes.universe, np.int32))
        return lambda *pace: _narrow_plans(plans, rows, edges, job, scratch, *pace)

    crew.run(start, len(plans.plans))
    return job.candidates


@lean_kernel
def _narrow_plans(
    plans: Plans,
    rows: Rows,
    edges: Bitsets,
    job: _Narrowing,
    scratch: _Scratch,
    tickets: Ints,
    patience: int,
    stop: StopFlag,
) -> None:
    steps, links = plans.steps, plans.links
    while patience > 0:
        number = take_ticket(tickets)
        if number >= len(plans.plans):
            return
        plan = plans.plans[number]
        _expect_visits(plans, number, rows, job)
        # The first turn asks for all of a node's alike neighbours together, before their candidates diverge.
        for turn in range(0 if job.thorough else 1, 2):
            for depth in range(1, plan.end_step - plan.first_step):
                at = plan.end_step - depth if turn else plan.first_step + depth
                for position in range(steps[at].first_link, steps[at].end_link):
                    link, count = links[position], steps[at].count
                    if turn == 0:
                        count = _alike(plans, at) if position == steps[at].parent else 0
                    if (
                        link.source != at
                        and (turn or count > steps[at].count)
                        and not (plan.hopeless or stop[0])
                    ):
                        patience -= _narrow_link(rows, edges, job, scratch, link, count)
                        plan.hopeless |= job.sizes[link.source] == 0


@lean_step
def _expect_visits(plans: Plans, number: int, rows: Rows, job: _Narrowing) -> None:
    plan, node_count = plans.plans[number], rows.node_count + 1e-9
    for at in range(plan.first_step, plan.end_step):
        parent, looked_at = plans.steps[at].parent, job.asked[number]
        if at > plan.first_step and at >= plan.first_step + plan.anchors:
            if parent < 0:
                looked_at *= node_count
            else:
                looked_at = job.visits[plans.links[parent].source] * rows.edge_slots / node_count
        job.visits[at] = looked_at * job.sizes[at] / node_count


@lean_step
def _narrow_link(
    rows: Rows, edges: Bitsets, job: _Narrowing, scratch: _Scratch, link: Any, count: int
) -> int:
    """Do a semi-join if it should drop candidates and cost less than visiting them. Return its steps."""
    kept, supporters, words = job.sizes[link.source], job.sizes[link.step], len(scratch.reached)
    degree = rows.edge_slots / (rows.node_count + 1e-9)
    support = (
        degree * supporters / (rows.node_count + 1e-9) * edges.sizes[link.vector] / (edges.universe + 1e-9)
    )
    # Where supporters abound, each look for them ends early.
    pushing = supporters < kept and (support <= 4 * count or 4 * supporters * support <= kept * count)
    rows_read = supporters if pushing else kept
    if not job.thorough and (support >= 2 * count or 1.5 * rows_read >= job.visits[link.source]):
        return 0
    job.sizes[link.source] = _semi_join(
        as_pointers(rows),
        as_pointers(edges),
        as_pointers(job),
        as_pointers(scratch),
        link,
        count,
        words,
        pushing,
    )
    return int(rows_read * (1 + degree)) + words


@lean_step
def _alike(plans: Plans, at: int) -> int:
    """How many nodes this step and earlier ones ask, in the same terms, of the node that it hangs from."""
    step, count = plans.steps[at], 0
    link = plans.links[step.parent]
    for earlier in range(link.source + 1, at + 1):
        other = plans.steps[earlier]
        if other.parent >= 0 and other.vector == step.vector:
            its = plans.links[other.parent]
            count += other.count * (
                its.source == link.source and its.side == link.side and its.vector == link.vector
            )
    return count


@lean_step
def _semi_join(
    rows: Rows,
    edges: Bitsets,
    job: _Narrowing,
    scratch: _Scratch,
    link: Any,
    count: int,
    words: int,
    pushing: bool,
) -> int:
    """Keep the source's candidates that have `count` of the step's in their row, and say how many remain."""
    sets, reached, tally = job.candidates, scratch.reached, scratch.tally
    kept, supporters, edge_bits = link.source * words, link.step * words, link.vector * edges.words
    for word in range(words):
        reached[word] = 0
    if pushing and count > 1:
        for node in range(rows.node_count):
            tally[node] = 0
    shift = rows.incoming_shift * (link.side ^ as_word(pushing))
    for word in range(words):
        remaining = sets[(supporters if pushing else kept) + word]
        while remaining:
            node = 64 * word + lowest_bit(remaining)
            remaining &= remaining - 1
            found = 0
            for slot in range(rows.offsets[node + shift], rows.offsets[node + shift + 1]):
                neighbour, fits = rows.neighbours[slot], 1
                if edge_bits:
                    edge = rows.edges[slot]
                    fits = edges.bits[edge_bits + (edge >> 6)] >> (edge & 63) & 1
                if pushing:
                    if count > 1:
                        tally[neighbour] += fits
                        fits = as_word(tally[neighbour] >= count)
                    reached[neighbour >> 6] |= fits << (neighbour & 63)
                else:
                    found += sets[supporters + (neighbour >> 6)] >> (neighbour & 63) & fits
                    if found == count:
                        reached[word] |= 1 << (node & 63)
                        break
    size = 0
    for word in range(words):
        sets[kept + word] &= reached[word]
        size += bit_count(sets[kept + word])
    return size

"""Patterns to plans. It is a kernel, because a learner asks for thousands of plans at a time."""

from typing import Any, NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.language.limits import MAX_EDGES, MAX_VARIABLES
from gdl.matching.bitsets import Bitsets
from gdl.matching.intrinsics import as_word
from gdl.matching.lowering import Patterns, record
from gdl.matching.plans import LINK, LONG_ROW, MAX_FILTERED, MAX_GUIDES, PLAN, STEP, Plans
from gdl.matching.problem import Problem
from gdl.matching.topology import INCOMING, MEMBERS, OUTGOING
from gdl.runtime.jit import lean_kernel, lean_step

_STANDING = record("left", "step", "ties", "open", "first_end", "end_end", "touched")
"""While planning, a variable's copies still to place, and its edges to placed and to unplaced variables."""


class _Draft(NamedTuple):
    patterns: Patterns
    nodes: Bitsets
    edges: Bitsets
    plans: Plans
    standings: Array
    ends: Ints
    """The edge descriptions at each variable."""
    used: Ints
    """How many steps and links are written."""
    with_leaves: bool
    directed: bool


def plan(problem: Problem, chosen: Ints, *, with_leaves: bool) -> Plans:
    """A plan for each chosen program. Without leaves, every copy of a variable is a core step."""
    programs = problem.patterns.programs.take(chosen)
    variables, described = programs["all_variables"], programs["all_edges"]
    if with_leaves:  # a repeated variable makes two steps at most
        variables = np.minimum(variables, 2 * (programs["end_variable"] - programs["first_variable"]))
    step_room = int(variables.sum())
    link_room = int(described.sum()) + step_room * (1 + MAX_GUIDES * with_leaves)
    plans = Plans(
        np.zeros(len(chosen), PLAN),
        np.zeros(step_room, STEP),
        np.zeros(link_room, LINK),
        np.zeros(4, np.int64),
    )
    draft = _Draft(
        problem.patterns,
        problem.nodes,
        problem.edges,
        plans,
        standings=np.empty(MAX_VARIABLES, _STANDING),
        ends=np.empty(2 * MAX_EDGES, np.int64),
        used=np.zeros(2, np.int64),
        with_leaves=with_leaves,
        directed=bool(problem.data.graphs.directed),
    )
    _plan_all(draft, chosen)
    return Plans(plans.plans, plans.steps[: draft.used[0]], plans.links, plans.most)


@lean_kernel
def _plan_all(draft: _Draft, chosen: Ints) -> None:
    for number in range(len(chosen)):
        pattern, plan = draft.patterns.programs[chosen[number]], draft.plans.plans[number]
        plan.program, plan.first_step = chosen[number], draft.used[0]
        plan.on_edges = pattern.second_anchor >= 0
        if pattern.anchor >= 0:
            plan.anchors = 2 if plan.on_edges and pattern.second_anchor != pattern.anchor else 1
        _index_edges(draft, pattern)
        latest_core = plan.first_step - 1
        while True:
            depth = draft.used[0] - plan.first_step
            if depth < plan.anchors:
                variable = pattern.second_anchor if depth else pattern.anchor
            else:
                variable = _choose(draft, pattern, latest_core)
            if variable < 0:
                break
            if not _place(draft, pattern, plan, variable):
                latest_core = draft.used[0] - 1
        plan.end_step = draft.used[0]
        if draft.with_leaves:
            _add_guides(draft, plan)
            plan.end_link = draft.used[1]
            _size_lists_and_filters(draft, pattern, plan)
            for place, need in enumerate((plan.guides, plan.filtered, plan.listed, plan.buffered)):
                if need > draft.plans.most[place]:
                    draft.plans.most[place] = need


@lean_step
def _index_edges(draft: _Draft, pattern: Any) -> None:
    standings, edges = draft.standings, draft.patterns.edges
    size = pattern.end_variable - pattern.first_variable
    for variable in range(size):
        standing = standings[variable]
        standing.left = draft.patterns.variables[pattern.first_variable + variable].count
        standing.step = standing.touched = -2
        standing.ties = standing.open = standing.end_end = 0
    for number in range(pattern.first_edge, pattern.end_edge):
        edge = edges[number]
        standings[edge.source].end_end += 1
        if edge.source != edge.target:
            standings[edge.target].end_end += 1
            standings[edge.source].open += 1
            standings[edge.target].open += 1
    start = 0
    for variable in range(size):
        standing = standings[variable]
        standing.first_end = start
        start += standing.end_end
        standing.end_end = standing.first_end
    for number in range(pattern.first_edge, pattern.end_edge):
        edge = edges[number]
        for end in range(1 + (edge.source != edge.target)):
            standing = standings[edge.target if end else edge.source]
            draft.ends[standing.end_end] = number
            standing.end_end += 1


@lean_step
def _choose(draft: _Draft, pattern: Any, latest_core: int) -> int:
    """The variable that should branch least, among those joined to a placed one if there are any."""
    best, best_cost = -1, 0.0
    for number in range(pattern.end_variable - pattern.first_variable):
        standing = draft.standings[number]
        # One copy of a repeated variable may lead the way; the others wait for all its neighbours.
        if standing.left == 0 or (standing.open > 0 and standing.step >= 0):
            continue
        cost = draft.nodes.sizes[draft.patterns.variables[pattern.first_variable + number].vector] + 0.5
        if standing.left > 1 and standing.open > 0:
            cost *= 16.0
        if standing.ties == 0:
            cost *= 1e15 / (1 + standing.open) if standing.open else 1e30
        elif standing.open == 0 and draft.with_leaves:
            cost *= 1e-15
        elif standing.ties > 1:
            cost *= 0.02 / standing.ties
        elif standing.open == 0:
            cost *= 4.0
        elif standing.touched == latest_core and draft.with_leaves:
            cost *= 0.1  # walking round a cycle lets a guide meet the walk halfway
        if best < 0 or cost < best_cost:
            best, best_cost = number, cost
    return best


@lean_step
def _place(draft: _Draft, pattern: Any, plan: Any, number: int) -> bool:
    """Write the variable's next step, and say whether it is a leaf."""
    at, steps = draft.used[0], draft.plans.steps
    draft.used[0] += 1
    step, standing = steps[at], draft.standings[number]
    variable = draft.patterns.variables[pattern.first_variable + number]
    depth = at - plan.first_step
    leaf = draft.with_leaves and standing.open == 0 and depth >= plan.anchors
    step.variable, step.vector, step.leaf = number, variable.vector, leaf
    step.reads_label = draft.nodes.reads_label[variable.vector]
    step.count, step.copies = standing.left if leaf else 1, standing.left
    step.column = variable.column + variable.count - standing.left
    step.follows = standing.step if standing.step >= 0 else -1
    step.bit, step.guide, step.parent = 1 << (depth if depth < 62 else 62), -1, -1
    plan.leaves += leaf
    plan.hopeless |= draft.nodes.sizes[variable.vector] < variable.count
    standing.left -= step.count
    standing.step = at
    step.first_link, latest_source = draft.used[1], -1
    for end in range(standing.first_end, standing.end_end):
        edge = draft.patterns.edges[draft.ends[end]]
        other = draft.standings[edge.source + edge.target - number]
        if other.step >= 0:
            side = INCOMING if draft.directed and edge.target != number else OUTGOING
            link = _add_link(draft, other.step, at, side, edge.vector)
            link.pinned = edge.source == pattern.anchor and edge.target == pattern.second_anchor
            if other.step != at:
                step.source_bits |= steps[other.step].bit
                if other.step > latest_source:
                    step.parent, latest_source = draft.used[1] - 1, other.step
        plan.hopeless |= edge.vector != 0 and draft.edges.sizes[edge.vector] == 0
        if edge.source != edge.target:
            other.ties += step.follows < 0
            other.open -= standing.left == 0
            if not leaf:
                other.touched = at
    if step.parent < 0 and depth >= plan.anchors:
        _add_link(draft, at, at, as_word(MEMBERS), as_word(0))
        plan.scattered |= depth > 0 and not leaf
    step.end_link = draft.used[1]
    _imply_degrees(draft, pattern, step)
    return leaf


@lean_step
def _add_link(draft: _Draft, source: int, step: int, side: int, vector: int) -> Any:
    link = draft.plans.links[draft.used[1]]
    draft.used[1] += 1
    link.source, link.step, link.side, link.vector, link.filter = source, step, side, vector, -1
    link.reads_label = draft.edges.reads_label[vector]
    return link


@lean_step
def _imply_degrees(draft: _Draft, pattern: Any, step: Any) -> None:
    standing, edges = draft.standings[step.variable], draft.patterns.edges
    for end in range(standing.first_end, standing.end_end):
        edge = edges[draft.ends[end]]
        fresh = edge.source != edge.target
        for earlier in range(standing.first_end, end):
            twin = edges[draft.ends[earlier]]
            if twin.source + twin.target == edge.source + edge.target:
                fresh &= draft.directed and twin.source != edge.source
        if fresh:
            other = draft.patterns.variables[
                pattern.first_variable + edge.source + edge.target - step.variable
            ]
            if draft.directed and edge.target == step.variable:
                step.predecessors += other.count
            else:
                step.successors += other.count


@lean_step
def _add_guides(draft: _Draft, plan: Any) -> None:
    """Where a step closes a cycle of four or more, guide the cycle's middle from its other side."""
    steps, links = draft.plans.steps, draft.plans.links
    for closing in range(plan.first_step, plan.end_step):
        step = steps[closing]
        if step.parent < 0 or plan.guides == MAX_GUIDES:
            continue
        back = links[step.parent]
        for number in range(step.first_link, step.end_link):
            if links[number].source < back.source:
                back = links[number]
        length, walker = 1, closing
        while walker > back.source and steps[walker].parent >= 0:
            length, walker = length + 1, links[steps[walker].parent].source
        middle = closing
        for _ in range(length // 2 - 1):
            middle = links[steps[middle].parent].source
        if length < 4 or middle < plan.first_step + plan.anchors or steps[middle].guide >= 0:
            continue
        steps[middle].guide, steps[middle].first_hop = plan.guides, draft.used[1]
        plan.guides += 1
        scope = middle
        for _ in range(2):  # so that the marks serve every binding of the step before the middle
            scope = links[steps[scope].parent].source if steps[scope].parent >= 0 else plan.first_step
        for earliest in (back.source, plan.first_step + plan.anchors - 1):
            scope = earliest if earliest > scope else scope
        steps[middle].scope = scope
        _add_link(draft, back.source, closing, back.side, back.vector)
        walker = closing
        while walker != middle:
            forward = links[steps[walker].parent]
            side = 1 - forward.side if draft.directed else forward.side
            _add_link(draft, walker, forward.source, side, forward.vector)
            walker = forward.source
        steps[middle].end_hop = draft.used[1]


@lean_step
def _size_lists_and_filters(draft: _Draft, pattern: Any, plan: Any) -> None:
    steps, rivals, first_branch = draft.plans.steps, pattern.all_variables, plan.end_step
    for at in range(plan.first_step, plan.end_step):
        if steps[at].leaf:  # with this many candidates, no rival for them can leave it short
            steps[at].list_start, steps[at].list_room = plan.listed, rivals
            plan.listed += rivals
        else:
            rivals -= 1
            if plan.first_step < at < first_branch:
                first_branch = at
    if plan.end_step == plan.first_step:
        return
    for number in range(steps[plan.first_step].first_link, draft.used[1]):
        link = draft.plans.links[number]
        link.buffer = plan.buffered
        plan.buffered += LONG_ROW + 1
        read_once = link.source == plan.first_step and link.step <= first_branch and not plan.on_edges
        is_check = link.step < plan.first_step + plan.anchors or (
            link.source == link.step and link.side != MEMBERS
        )
        selective = link.vector or 2 * draft.nodes.sizes[steps[link.step].vector] < draft.nodes.universe
        if (
            (selective or link.side == MEMBERS)
            and not read_once
            and not is_check
            and plan.filtered < MAX_FILTERED
        ):
            link.filter = plan.filtered
            plan.filtered += 1

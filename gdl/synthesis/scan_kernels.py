"""One pass over a pattern's embeddings, which scores every refinement of it at once.

For each item the pass ORs together the literals seen in each *slot* (on a variable, on a link, or next to a
variable), then adds the item's weight to the histogram cell of every bit. What lies around the target itself
does not depend on the pattern, so it is counted once, into *tallies*.

Work on an item is bounded and repeated variables take their nodes greedily, so a pass can miss a match. It
only guides the search: a model's matches come from the exact matcher.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gdl.graphs.arrays import Array, Ints
from gdl.runtime.jit import kernel, lean_kernel, lean_step
from gdl.runtime.threads import StopFlag

COUNTS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 64, 80, 96])
MOST_VARIABLES = 16

# A variable's slots. The last holds no literals: it has a bit for each earlier variable that an outward or
# an inward edge could close a ring with, and from COUNT_BITS a bit for each of COUNTS that its copies reach.
ON_VARIABLE, OUTWARD, INWARD, SHAPE, SLOTS_PER_VARIABLE = 0, 1, 2, 3, 4
COUNT_BITS = 2 * MOST_VARIABLES
# Tally slots: two ways for each anchor, then the edge from the last anchor back to the first.
BACK_EDGE, TALLY_SLOTS = 4, 5

# A plan has a row for each variable and then each link. A link's row names its later and earlier ends.
PARENT, LINK, COPIES, ROLE, CHECKS = 0, 1, 2, 3, 4
LATER, EARLIER, WAY = 0, 1, 2
READS_LABEL, LITERAL_COUNT, FIRST_LITERAL = 5, 6, 7
INNER, LEAF, COUNTED = 0, 1, 2
ONE = np.uint64(1)


class Space(NamedTuple):
    """The data as the pass reads it. A `way` is 1 where an edge points at the row's node, else 0."""

    offsets: Ints
    neighbours: Ints
    edges: Ints
    ways: Ints
    graph_offsets: Ints
    graph_nodes: Ints
    sources: Ints
    targets: Ints
    node_masks: Array
    edge_masks: Array
    without_labels: Array
    rank: Ints
    horizon: Ints
    group: Ints
    anchors: int
    turns: int
    """2 where an item is an undirected edge, which may be taken either way round."""
    labelled: int
    """The number of anchors of the labelled kind (1 for nodes, 2 for edges), or 0 without known labels."""
    directed: bool


class Scratch(NamedTuple):
    taken: Ints
    """For each node of the data, 1 + the variable that holds it, or 0."""
    bound: Ints
    bound_edges: Ints
    cursors: Ints
    ends: Ints
    repeats: Ints
    trail: Ints
    seen: Array
    counts: Ints


class Tallies(NamedTuple):
    spans: Ints
    """For each item and turn, where its cells start and end."""
    cells: Ints
    run_starts: Ints
    """For each tally slot and literal, its first cell; the following ones stand for higher COUNTS."""


@lean_step
def _hidden(space: Space, kind: int, row: int, item: int) -> bool:
    if space.labelled != kind:
        return False
    return bool(space.rank[row] >= space.horizon[item] or space.group[row] == space.group[item])


@lean_step
def _satisfies(space: Space, plan: Ints, description: int, kind: int, row: int, item: int) -> bool:
    masks = space.node_masks if kind == 1 else space.edge_masks
    for place in range(plan[description, LITERAL_COUNT]):
        literal = np.uint64(plan[description, FIRST_LITERAL + place])
        if not masks[np.uint64(row), literal >> np.uint64(6)] >> (literal & np.uint64(63)) & ONE:
            return False
    return not (plan[description, READS_LABEL] and _hidden(space, kind, row, item))


@lean_step
def _note(space: Space, seen: Array, slot: int, kind: int, row: int, item: int) -> None:
    """Add the literals of a node (kind 1) or an edge (kind 2) to a slot."""
    masks = space.node_masks if kind == 1 else space.edge_masks
    first = 0 if kind == 1 else space.node_masks.shape[1]
    shown = np.uint64(0) if _hidden(space, kind, row, item) else ~np.uint64(0)
    if masks.shape[1] == 1:  # spares the usual case the set-up of a vector loop
        seen[slot, first] |= masks[row, 0] & (space.without_labels[first] | shown)
        return
    for word in range(masks.shape[1]):
        place = np.uint64(first + word)
        seen[slot, place] |= masks[row, np.uint64(word)] & (space.without_labels[place] | shown)


@lean_step
def _edge_between(space: Space, plan: Ints, link: int, node: int, other: int, item: int) -> int:
    """An edge that satisfies a link from its earlier end `other` to `node`, or -1."""
    low, high = space.offsets[other], space.offsets[other + 1]
    end = high
    while low < high:
        middle = (low + high) >> 1
        if space.neighbours[middle] < node:
            low = middle + 1
        else:
            high = middle
    while low < end and space.neighbours[low] == node:
        way_fits = space.ways[low] == plan[link, WAY] or node == other
        if way_fits and _satisfies(space, plan, link, 2, space.edges[low], item):
            return int(space.edges[low])
        low += 1
    return -1


@lean_step
def _closes(space: Space, plan: Ints, scratch: Scratch, variable: int, node: int, item: int) -> bool:
    """Whether the links of a variable other than the one it was reached by all have an edge."""
    if plan[variable, CHECKS]:
        for link in range(plan[variable, CHECKS], len(plan)):
            if plan[link, LATER] == variable and link != plan[variable, LINK]:
                other = node if plan[link, EARLIER] == variable else scratch.bound[plan[link, EARLIER]]
                scratch.bound_edges[link] = _edge_between(space, plan, link, node, other, item)
                if scratch.bound_edges[link] < 0:
                    return False
    return True


@lean_step
def _candidates(space: Space, plan: Ints, scratch: Scratch, variable: int, item: int) -> tuple[int, int]:
    if plan[variable, PARENT] < 0:
        return int(space.graph_offsets[item]), int(space.graph_offsets[item + 1])
    parent = scratch.bound[plan[variable, PARENT]]
    return int(space.offsets[parent]), int(space.offsets[parent + 1])


@lean_step
def _fitting(space: Space, plan: Ints, scratch: Scratch, variable: int, cursor: int, item: int) -> int:
    """The node at a candidate position if the variable may take it, else -1."""
    link = plan[variable, LINK]
    node = space.graph_nodes[cursor] if link < 0 else space.neighbours[cursor]
    if not _satisfies(space, plan, variable, 1, node, item):
        return -1
    if scratch.taken[node] != 0 and scratch.taken[node] != variable + 1:
        return -1
    if link >= 0:
        if space.ways[cursor] != plan[link, WAY]:
            return -1
        if not _satisfies(space, plan, link, 2, space.edges[cursor], item):
            return -1
        scratch.bound_edges[link] = space.edges[cursor]
    return int(node) if _closes(space, plan, scratch, variable, node, item) else -1


@lean_step
def _take_copies(
    space: Space, plan: Ints, scratch: Scratch, variable_count: int, item: int
) -> tuple[bool, int, int]:
    """Give every counted variable its nodes. Returns success, the length of the trail and the work done."""
    used = work = 0
    for variable in range(variable_count):
        if plan[variable, ROLE] == COUNTED:
            cursor, end = _candidates(space, plan, scratch, variable, item)
            missing = plan[variable, COPIES]
            while 0 < missing <= end - cursor:
                node = _fitting(space, plan, scratch, variable, cursor, item)
                if node >= 0 and scratch.taken[node] == 0:
                    scratch.taken[node] = variable + 1
                    scratch.trail[used] = node
                    used += 1
                    missing -= 1
                cursor += 1
                work += 1
            if missing:
                return False, used, work
    return True, used, work


@lean_step
def _level(count: int) -> int:
    """How many of COUNTS a count reaches."""
    level = 0
    while level < len(COUNTS) and COUNTS[level] <= count:
        level += 1
    return level


@lean_step
def _survey(space: Space, plan: Ints, scratch: Scratch, variable_count: int, variable: int, item: int) -> int:
    """Note how many copies a leaf could have and, if it is counted, the literals that enough of them hold."""
    seen, spare = scratch.seen, len(scratch.seen) - 1
    link, counted = plan[variable, LINK], plan[variable, ROLE] == COUNTED
    start, end = _candidates(space, plan, scratch, variable, item)
    found, previous = 0, -1
    if counted:
        for literal in range(len(scratch.counts)):
            scratch.counts[literal] = 0
    for cursor in range(start, end):
        node = _fitting(space, plan, scratch, variable, cursor, item)
        if node < 0 or node == previous:
            continue
        found, previous = found + 1, node
        if counted:
            _note(space, seen, spare, 1, node, item)
            if link >= 0:
                _note(space, seen, spare, 2, space.edges[cursor], item)
            for word in range(seen.shape[1]):
                on_node = word < space.node_masks.shape[1]
                slot = (
                    variable * SLOTS_PER_VARIABLE
                    if on_node
                    else variable_count * (SLOTS_PER_VARIABLE - 1) + link
                )
                bits, seen[spare, word] = seen[spare, word], 0
                while bits:
                    bit = trailing_zeros(bits)
                    bits &= bits - ONE
                    literal = 64 * word + int(np.int64(bit))
                    scratch.counts[literal] += 1
                    if scratch.counts[literal] == plan[variable, COPIES]:
                        seen[slot, word] |= ONE << bit
    seen[variable * SLOTS_PER_VARIABLE + SHAPE, 0] |= ((ONE << np.uint64(_level(found))) - ONE) << np.uint64(
        COUNT_BITS
    )
    return int(end - start + counted * (8 * found + len(scratch.counts) // 32))


@lean_step
def _look_around(space: Space, scratch: Scratch, variable: int, item: int) -> int:
    node, slots = scratch.bound[variable], variable * SLOTS_PER_VARIABLE
    for cursor in range(space.offsets[node], space.offsets[node + 1]):
        neighbour, way = space.neighbours[cursor], space.ways[cursor]
        holder = scratch.taken[neighbour] - 1
        if holder < 0:
            _note(space, scratch.seen, slots + OUTWARD + way, 1, neighbour, item)
            _note(space, scratch.seen, slots + OUTWARD + way, 2, space.edges[cursor], item)
        elif holder < variable:
            scratch.seen[slots + SHAPE, 0] |= ONE << np.uint64(way * MOST_VARIABLES + holder)
    return int((space.offsets[node + 1] - space.offsets[node]) * (1 + scratch.seen.shape[1] // 8))


@lean_step
def _collect(space: Space, plan: Ints, scratch: Scratch, variable_count: int, item: int, moved: int) -> int:
    """Note all that one embedding shows. `moved` is the first variable that differs from the last one's."""
    work = 0
    for link in range(variable_count, len(plan)):
        if plan[plan[link, LATER], ROLE] != COUNTED:
            slot = variable_count * (SLOTS_PER_VARIABLE - 1) + link
            _note(space, scratch.seen, slot, 2, scratch.bound_edges[link], item)
    # The surroundings of a node are looked at twice: once more finds what the first embedding stood on.
    for variable in range(-1, variable_count):
        scratch.repeats[variable + 1] = 0 if variable >= moved else scratch.repeats[variable + 1] + 1
    for variable in range(variable_count):
        if plan[variable, ROLE] != COUNTED:
            _note(space, scratch.seen, variable * SLOTS_PER_VARIABLE, 1, scratch.bound[variable], item)
            if variable >= space.anchors and scratch.repeats[variable + 1] < 2:
                work += _look_around(space, scratch, variable, item)
        if plan[variable, ROLE] != INNER and scratch.repeats[plan[variable, PARENT] + 1] < 1:
            work += _survey(space, plan, scratch, variable_count, variable, item)
    return work


@lean_step
def _anchor(space: Space, place: int, item: int, turn: int) -> int:
    if space.anchors == 1:
        return item
    return int(space.sources[item] if place == turn else space.targets[item])


@lean_step
def _bind_anchors(
    space: Space, plan: Ints, scratch: Scratch, variable_count: int, item: int, turn: int
) -> bool:
    if space.anchors == 2:
        scratch.bound_edges[variable_count] = item
        if space.sources[item] == space.targets[item]:
            return False
        if not _satisfies(space, plan, variable_count, 2, item, item):
            return False
    for variable in range(space.anchors):
        node = scratch.bound[variable] = _anchor(space, variable, item, turn)
        if not _satisfies(space, plan, variable, 1, node, item):
            return False
        if not _closes(space, plan, scratch, variable, node, item):
            return False
    return True


@lean_step
def _embed(
    space: Space, plan: Ints, scratch: Scratch, variable_count: int, item: int, limit: int, collecting: bool
) -> tuple[bool, int]:
    """Backtrack from the bound anchors. Returns whether there is an embedding, and the work done."""
    for variable in range(space.anchors):
        scratch.taken[scratch.bound[variable]] = variable + 1
    found, work, moved = False, 0, -1
    depth, descending = space.anchors, True
    while depth >= space.anchors:
        if depth == variable_count:
            complete, used, spent = _take_copies(space, plan, scratch, variable_count, item)
            work += spent + 1
            if complete and collecting:
                work += _collect(space, plan, scratch, variable_count, item, moved) + variable_count
                moved = variable_count
            found |= complete
            for place in range(used):
                scratch.taken[scratch.trail[place]] = 0
            descending = False
        elif plan[depth, ROLE] != COUNTED:
            if descending:
                cursor, scratch.ends[depth] = _candidates(space, plan, scratch, depth, item)
            else:
                cursor = scratch.cursors[depth]
                scratch.taken[scratch.bound[depth]] = 0
            node, end = -1, scratch.ends[depth]
            if work < limit and (collecting or not found):
                while node < 0 and cursor < end:
                    node = _fitting(space, plan, scratch, depth, cursor, item)
                    cursor += 1
                    work += 1
            descending = node >= 0
            if descending:
                scratch.cursors[depth], scratch.bound[depth], scratch.taken[node] = cursor, node, depth + 1
                moved = min(moved, depth)
        depth += 1 if descending else -1
    for variable in range(space.anchors):
        scratch.taken[scratch.bound[variable]] = 0
    return found, work


class Pass(NamedTuple):
    """What a pass is asked, and where it answers. With an empty histogram it only finds the matches."""

    plan: Ints
    variable_count: int
    items: Ints
    weights: Array
    """For each item of the data, a complex number: two sums for the price of one addition."""
    limit: int
    matched: Ints
    histogram: Array


@lean_kernel
def scan(
    space: Space, tallies: Tallies, scratch: Scratch, job: Pass, stop: StopFlag
) -> tuple[int, int, int, complex]:
    """Returns the number of items matched and of those given up on, the work, and the matches' weight."""
    plan, variable_count, histogram, seen = job.plan, job.variable_count, job.histogram, scratch.seen
    slot_count = variable_count * (SLOTS_PER_VARIABLE - 1) + len(plan)
    collecting, tally_cells = len(histogram) > 0, tallies.run_starts[-1]
    tallied = space.anchors > 0 or variable_count == 0  # a graph pattern grows in one piece
    matches = abandoned = total_work = 0
    additions = 2 * len(histogram)
    total = 0j
    for item in job.items:
        if stop[0]:
            break
        turns_found = gave_up = 0
        for turn in range(space.turns):
            if _bind_anchors(space, plan, scratch, variable_count, item, turn):
                found, work = _embed(space, plan, scratch, variable_count, item, job.limit, collecting)
                turns_found |= int(found) << turn
                gave_up |= work >= job.limit
                total_work += work
        total_work += 2
        if not turns_found:
            abandoned += gave_up
            continue
        job.matched[matches] = item
        matches += 1
        weight = job.weights[item]
        total += weight
        if not collecting:
            continue
        for turn in range(space.turns if tallied else 0):
            if turns_found >> turn & 1:
                row, share = item * space.turns + turn, weight * (0.5 if turns_found == 3 else 1.0)
                for entry in range(tallies.spans[row, 0], tallies.spans[row, 1]):
                    histogram[np.uint64(tallies.cells[np.uint64(entry)])] += share
                additions += tallies.spans[row, 1] - tallies.spans[row, 0]
        for slot in range(slot_count):
            for word in range(seen.shape[1]):
                bits, first = seen[slot, word], np.uint64(tally_cells + 64 * (slot * seen.shape[1] + word))
                seen[slot, word] = 0
                while bits:
                    histogram[first + trailing_zeros(bits)] += weight
                    additions += 1
                    bits &= bits - ONE
        additions += slot_count * (2 + seen.shape[1])
    if collecting:  # an item that reaches a count reaches the lower ones too
        for run in range(len(tallies.run_starts) - 1):
            for cell in range(tallies.run_starts[run + 1] - 2, tallies.run_starts[run] - 1, -1):
                histogram[cell] += histogram[cell + 1]
    return matches, abandoned, total_work + additions // 4, total


@kernel
def tally(space: Space, items: Ints, most_level: int, room: int, stop: StopFlag) -> tuple[Ints, Ints, Ints]:
    """For each item and turn, how often each literal occurs around each anchor, or in the whole graph.

    Returns runs (slot and literal), their levels and each row's end, for as many items as there is room for.
    """
    width = 64 * (space.node_masks.shape[1] + space.edge_masks.shape[1])
    runs, levels = (
        np.empty(room + 2 * TALLY_SLOTS * width, np.int32),
        np.empty(room + 2 * TALLY_SLOTS * width, np.int8),
    )
    ends = np.zeros(len(items) * space.turns, np.int64)
    counts, last = np.zeros(TALLY_SLOTS * width, np.int32), np.zeros(TALLY_SLOTS * width, np.int32)
    seen = np.zeros((1, width // 64), np.uint64)
    filled = rows = 0
    while rows < len(ends) and not (rows % space.turns == 0 and (filled >= room or stop[0])):
        item, turn, start = items[rows // space.turns], rows % space.turns, filled
        for anchor in range(max(1, space.anchors)):
            centre = _anchor(space, anchor, item, turn) if space.anchors else item
            offsets = space.offsets if space.anchors else space.graph_offsets
            for cursor in range(offsets[centre], offsets[centre + 1]):
                node = space.neighbours[cursor] if space.anchors else space.graph_nodes[cursor]
                slot = 2 * anchor + space.ways[cursor] if space.anchors else 0
                if space.anchors and node in (_anchor(space, 0, item, turn), _anchor(space, 1, item, turn)):
                    leads_back = anchor == space.anchors - 1 and node == _anchor(space, 0, item, turn)
                    if not leads_back or (space.anchors == 2 and (space.ways[cursor] or not space.directed)):
                        continue
                    slot, seen[0, 0] = BACK_EDGE, ONE
                else:
                    _note(space, seen, 0, 1, node, item)
                if space.anchors:
                    _note(space, seen, 0, 2, space.edges[cursor], item)
                for word in range(width // 64):
                    bits, seen[0, word] = seen[0, word], 0
                    while bits:
                        run = slot * width + 64 * word + np.int64(trailing_zeros(bits))
                        bits &= bits - ONE
                        if counts[run] == 0:
                            runs[filled] = run
                            filled += 1
                        counts[run] += counts[run] == 0 or last[run] != node  # parallel edges count once
                        last[run] = node
        for entry in range(start, filled):
            levels[entry] = min(_level(counts[runs[entry]]) - 1, most_level)
            counts[runs[entry]] = 0
        ends[rows] = filled
        rows += 1
    return runs[:filled], levels[:filled], ends[:rows]

"""The search in small graphs, where a set of nodes is a machine word or a few, and a step is some ANDs.

Graphs are taken 64 at a time, one to a *lane*. Their words are built once for all plans.
"""

from typing import Any, NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.matching.bitsets import Bitsets
from gdl.matching.intrinsics import as_pointers, as_word, bit_count, lowest_bit, take_ticket
from gdl.matching.outcomes import NO, PENDING, YES
from gdl.matching.plans import Plans
from gdl.matching.topology import MEMBERS, Members
from gdl.runtime.jit import lean_kernel, lean_step
from gdl.runtime.threads import StopFlag

LANES = 64
MAX_WIDTH = 4
"""The words in a set of one graph's nodes. Larger graphs are left pending."""
MASK_ROOM = LANES * MAX_WIDTH
DEGREES = 5
"""Nodes with at least 0, 1, ... neighbours are kept as sets, up to one less than this."""


class Request(NamedTuple):
    items: Ints
    item_count: int
    outcomes: Array
    """Programs by items."""
    budget: int
    """A search that binds more nodes than this is left pending."""
    directed: bool


class Block(NamedTuple):
    widths: Ints
    mask_starts: Ints
    row_starts: Ints
    """For each lane: its width, and where its words start in a mask and in a relation."""
    masks: Ints
    """For each degree and then each node vector, the nodes of every lane that have it."""
    node_lanes: Ints
    edge_lanes: Ints
    """For each mask, and each edge vector, the lanes where it is not empty."""
    relations: Ints
    """For each edge vector and direction, the neighbours of every node of every lane."""
    relation_room: int
    untried: Ints
    taken: Ints
    bound: Ints
    """For each depth of the search: its remaining candidates, the nodes taken above it, and its own node."""


@lean_kernel
def search_blocks(
    plans: Plans,
    members: Members,
    nodes: Bitsets,
    edges: Bitsets,
    request: Request,
    scratch: Block,
    tickets: Ints,
    patience: int,
    stop: StopFlag,
) -> None:
    block, asked, graphs = as_pointers(scratch), as_pointers(request), as_pointers(members)
    while patience > 0:
        first = take_ticket(tickets) * LANES
        lanes = request.item_count - first
        if lanes <= 0:
            return
        if lanes > LANES:
            lanes = as_word(LANES)
        usable = _lay_out(block, graphs, asked, first, lanes)
        _fill_masks(block, graphs, as_pointers(nodes), len(nodes.sizes), asked, first, usable)
        _fill_relations(block, graphs, as_pointers(edges), len(edges.sizes), asked, first, usable)
        patience -= lanes * (len(plans.plans) + 64)
        for plan in plans.plans:
            if stop[0]:
                return
            row = plan.program * request.item_count + first
            possible, settled = _screen(plans, plan, block, usable)
            for lane in range(lanes):
                asked.outcomes[row + lane] = NO if settled >> lane & 1 else PENDING
            while possible:
                lane = lowest_bit(possible)
                possible &= possible - 1
                if block.widths[lane] == 1:  # the same search, which the compiler strips of its loops
                    asked.outcomes[row + lane] = _search(plans, plan, block, lane, as_word(1), asked)
                else:
                    asked.outcomes[row + lane] = _search(plans, plan, block, lane, block.widths[lane], asked)


@lean_step
def _lay_out(block: Block, graphs: Members, request: Request, first: int, lanes: int) -> int:
    """Give each small graph its place, and return the lanes that have one."""
    usable = masks = rows = 0
    for lane in range(lanes):
        graph = request.items[first + lane]
        size = graphs.node_offsets[graph + 1] - graphs.node_offsets[graph]
        if size <= 64 * MAX_WIDTH:
            width = (size + 63 >> 6) + (size == 0)
            block.widths[lane], block.mask_starts[lane], block.row_starts[lane] = width, masks, rows
            usable, masks, rows = usable | 1 << lane, masks + width, rows + size * width
    block.row_starts[LANES] = rows
    return usable


@lean_step
def _fill_masks(
    block: Block, graphs: Members, nodes: Bitsets, vectors: int, request: Request, first: int, usable: int
) -> None:
    starts, sizes, count = block.untried, block.taken, 0  # free until a search starts
    while usable:
        lane = lowest_bit(usable)
        usable &= usable - 1
        graph = request.items[first + lane]
        for word in range(block.widths[lane]):
            starts[count] = graphs.node_offsets[graph] + 64 * word
            size = graphs.node_offsets[graph + 1] - starts[count]
            sizes[count], block.bound[count] = -1 if size >= 64 else (1 << size) - 1, 1 << lane
            count += 1
    for vector in range(vectors):
        row, mask, occupied = vector * nodes.words, (DEGREES + vector) * MASK_ROOM, 0
        for place in range(count):
            start, found = starts[place], 0
            if graphs.in_order:
                low, high = nodes.bits[row + (start >> 6)], nodes.bits[row + (start >> 6) + 1]
                found = as_word(np.uint64(low) >> np.uint64(start & 63)) | high << 1 << (~start & 63)
            else:
                for bit in range(bit_count(sizes[place])):
                    node = graphs.nodes[start + bit]
                    found |= (nodes.bits[row + (node >> 6)] >> (node & 63) & 1) << bit
            found &= sizes[place]
            block.masks[mask + place] = found
            occupied |= block.bound[place] if found else 0
        block.node_lanes[DEGREES + vector] = occupied


@lean_step
def _fill_relations(
    block: Block, graphs: Members, edges: Bitsets, vectors: int, request: Request, first: int, usable: int
) -> None:
    relations, room, directed = block.relations, block.relation_room, as_word(request.directed)
    for relation in range(vectors << directed):
        for word in range(relation * room, relation * room + block.row_starts[LANES]):
            relations[word] = 0
        block.edge_lanes[relation >> directed] = 0
    while usable:
        lane = lowest_bit(usable)
        usable &= usable - 1
        graph, width, rows = request.items[first + lane], block.widths[lane], block.row_starts[lane]
        for vector in range(vectors):
            forward, any_fits = rows + (vector << directed) * room, 0
            backward = forward + directed * room
            for position in range(graphs.edge_offsets[graph], graphs.edge_offsets[graph + 1]):
                edge, source, target = (
                    graphs.edges[position],
                    graphs.sources[position],
                    graphs.targets[position],
                )
                fits = edges.bits[vector * edges.words + (edge >> 6)] >> (edge & 63) & 1
                relations[forward + source * width + (target >> 6)] |= fits << (target & 63)
                relations[backward + target * width + (source >> 6)] |= fits << (source & 63)
                any_fits |= fits
            block.edge_lanes[vector] |= any_fits << lane
        _fill_degrees(block, lane, graphs.node_offsets[graph + 1] - graphs.node_offsets[graph])


@lean_step
def _fill_degrees(block: Block, lane: int, size: int) -> None:
    width, rows, masks = block.widths[lane], block.row_starts[lane], block.mask_starts[lane]
    for word in range(width):
        two = three = four = 0
        for node in range(64 * word, size if word == width - 1 else 64 * word + 64):
            degree = _size(block.relations, rows + node * width, width)
            two |= as_word(degree >= 2) << (node & 63)
            three |= as_word(degree >= 3) << (node & 63)
            four |= as_word(degree >= 4) << (node & 63)
        place = masks + word
        block.masks[place] = block.masks[MASK_ROOM + place] = -1
        block.masks[2 * MASK_ROOM + place] = two
        block.masks[3 * MASK_ROOM + place] = three
        block.masks[4 * MASK_ROOM + place] = four


@lean_step
def _screen(plans: Plans, plan: Any, block: Block, usable: int) -> tuple[int, int]:
    """The lanes that have candidates for each variable and edge, and the lanes that need no other search."""
    possible, sayable = usable, True
    for at in range(plan.first_step, plan.end_step):
        step = plans.steps[at]
        possible &= block.node_lanes[DEGREES + step.vector]
        sayable &= not step.reads_label
        unchecked = possible if step.copies > 1 and step.follows < 0 else 0
        while unchecked:
            lane = lowest_bit(unchecked)
            unchecked &= unchecked - 1
            mask = (DEGREES + step.vector) * MASK_ROOM + block.mask_starts[lane]
            possible ^= as_word(_size(block.masks, mask, block.widths[lane]) < step.copies) << lane
        for number in range(step.first_link, step.end_link):
            link = plans.links[number]
            if link.side != MEMBERS:
                possible &= block.edge_lanes[link.vector]
                sayable &= link.source != at and not link.reads_label
    return (possible, usable) if sayable else (0, usable & ~possible)


@lean_step
def _size(words: Ints, start: int, width: int) -> int:
    size = 0
    for word in range(start, start + width):
        size += bit_count(words[word])
    return size


@lean_step
def _search(plans: Plans, plan: Any, block: Block, lane: int, width: int, request: Request) -> int:
    untried, taken, bound = block.untried, block.taken, block.bound
    first, last = plan.first_step, plan.end_step - plan.first_step - 1
    if last < 0:
        return YES
    masks, rows, directed = block.mask_starts[lane], block.row_starts[lane], as_word(request.directed)
    for word in range(width):
        taken[word] = 0
    depth = 0
    for _ in range(request.budget):
        step, here = plans.steps[np.uint64(first + depth)], depth * width
        fitting = masks + (DEGREES + step.vector) * MASK_ROOM
        branching = masks + (step.successors if step.successors < DEGREES else DEGREES - 1) * MASK_ROOM
        for word in range(width):
            untried[here + word] = (
                block.masks[fitting + word] & block.masks[branching + word] & ~taken[here + word]
            )
        if step.parent >= 0:
            for number in range(step.first_link, step.end_link):
                link = plans.links[np.uint64(number)]
                relation = (link.vector << directed) + link.side
                row = relation * block.relation_room + rows + bound[link.source - first] * width
                for word in range(width):
                    untried[here + word] &= block.relations[row + word]
        if step.follows >= 0:  # copies are interchangeable, so only ascending ones are tried
            lower = bound[step.follows - first]
            for word in range(width):
                if word <= lower >> 6:
                    untried[here + word] &= -2 << (lower & 63) if word == lower >> 6 else 0
        while _size(untried, here, width) < step.copies:
            if depth == 0:
                return NO
            depth, here = depth - 1, here - width
            step = plans.steps[np.uint64(first + depth)]
        if depth + step.copies > last:
            return YES
        word = 0
        while word < width - 1 and untried[here + word] == 0:
            word += 1
        candidates = untried[here + word]
        untried[here + word] = candidates & (candidates - 1)
        bound[depth] = 64 * word + lowest_bit(candidates)
        for part in range(width):
            taken[here + width + part] = taken[here + part]
        taken[here + width + word] |= candidates & -candidates
        depth += 1
    return PENDING

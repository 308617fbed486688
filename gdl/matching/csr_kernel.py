"""The general search, over CSR rows. It is one file, as Numba's cache misses edits to a callee elsewhere.

The search is depth first, and on failure jumps back to the latest step that had a part in it (its *culprit*).
An item's count of steps never depends on which thread searched it, or on what that thread had seen before.
"""

from typing import Any, NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.matching.intrinsics import as_pointers, take_ticket
from gdl.matching.lowering import record
from gdl.matching.outcomes import NO, PENDING, UNKNOWN, YES
from gdl.matching.planning import Plans
from gdl.matching.topology import MEMBERS, Rows, Visibility
from gdl.runtime.jit import lean_kernel, lean_step
from gdl.runtime.threads import StopFlag

LONG_ROW_BITS = 5
"""Rows of 2**5 slots or more are worth filtering, and no two of them start in the same 2**5 slots."""
_MANY = -1
_NO_GROUP = 1 << 40
_DEALT = -1

CHUNK = record("plan", "start", "end", "shift")
"""The items `start` to `end`, whose outcomes stand `shift` places further on."""
FRAME = record(
    "node",  # the latest that the step accepted
    "link", "position", "end", "filtered",  # the row that it is reading
    "culprits",
    "serial",  # differs for each binding
    "listed", "held",  # a leaf's candidates, and how many of them it was dealt
    "seen", "next", "wanted", "wanted_by",  # a leaf in the search for an augmenting path
)  # fmt: skip
GUIDE = record("serial", "ready", "since", "wait", "first_marked", "end_marked")
STATE = record("steps", "serial", "graph", "horizon", "group", "plan", "pool_used")


class Request(NamedTuple):
    chunks: Array
    items: Ints
    outcomes: Array
    witnesses: Ints
    witness_width: int
    """0 where no witnesses are wanted."""
    item_limit: int
    chunk_limit: int
    """A chunk that takes more steps leaves the rest of its items pending."""
    final: bool
    """Whether an item that reaches its limit is unknown, and not left pending."""
    stop_at_unknown: bool


class Sets(NamedTuple):
    candidates: Ints
    node_words: int
    edge_bits: Ints
    edge_words: int


class Workspace(NamedTuple):
    state: Array
    frames: Array
    guides: Array
    queue: Ints
    """The items of a chunk that need a search."""
    owners: Ints
    """For each node, one more than the step that holds it, or 0."""
    lists: Ints
    marks: Ints
    """For each guide and node: one more than the only node that reached it, or _MANY, or 0."""
    marked: Ints
    pool: Ints
    """Filtered rows: each is its length, then its slots."""
    pool_index: Ints
    pool_index_width: int


class _Search(NamedTuple):
    steps: Array
    links: Array
    rows: Rows
    sets: Sets
    labels: Visibility
    work: Workspace
    frames: Array
    state: Any


@lean_kernel
def search_chunks(
    plans: Plans,
    rows: Rows,
    sets: Sets,
    labels: Visibility,
    request: Request,
    work: Workspace,
    tickets: Ints,
    patience: int,
    stop: StopFlag,
) -> None:
    state = work.state[0]
    search = _Search(
        plans.steps, plans.links, as_pointers(rows), as_pointers(sets), as_pointers(labels), as_pointers(work),
        work.frames, state,
    )  # fmt: skip
    asked = as_pointers(request)
    while patience > 0 and not stop[0]:
        number = take_ticket(tickets)
        if number >= len(request.chunks):
            return
        chunk = request.chunks[number]
        plan = plans.plans[chunk.plan]
        if state.plan != chunk.plan + 1:
            state.plan, state.pool_used = chunk.plan + 1, 0
        before, queued, queue = state.steps, 0, search.work.queue
        by_node, anchor_bits = plan.anchors > 0 and not plan.on_edges, plan.first_step * sets.node_words
        for position in range(chunk.start, chunk.end):  # free of branches that depend on the item
            queue[queued] = position
            possible = 1 - plan.hopeless
            if by_node:
                possible &= _has(search.sets.candidates, anchor_bits, np.int64(asked.items[position]))
            asked.outcomes[position + chunk.shift] = possible * PENDING
            queued += possible
        for turn in range(queued):
            place = queue[turn] + chunk.shift
            outcome = _match_item(search, plan, asked, np.int64(asked.items[queue[turn]]), place, stop)
            if outcome != UNKNOWN or (request.final and not stop[0]):
                asked.outcomes[place] = outcome
            if outcome == UNKNOWN and request.stop_at_unknown:
                stop[0] = 1
            if stop[0] or state.steps - before > request.chunk_limit:
                break
        patience -= state.steps - before + chunk.end - chunk.start


@lean_step
def _has(bits: Ints, start: int, member: int) -> Any:
    return bits[start + (member >> 6)] >> (member & 63) & 1


@lean_step
def _match_item(search: _Search, plan: Any, request: Request, item: int, place: int, stop: StopFlag) -> int:
    rows, state, frames = search.rows, search.state, search.frames
    state.horizon, state.group = search.labels.shared_horizon, _NO_GROUP
    if search.labels.shared_horizon < 0:
        state.horizon, state.group = search.labels.horizon[item], search.labels.group[item]
    first = second = item
    limit, turns = request.item_limit, 1
    if plan.on_edges:
        first, second = np.int64(rows.sources[item]), np.int64(rows.targets[item])
        if (first == second) != (plan.anchors == 1):
            return NO
        turns += plan.anchors == 2 and rows.incoming_shift == 0
    if plan.anchors:
        state.graph = -1 - first  # looked up only if the pattern is disconnected
    else:
        state.graph = item
        if request.final:
            size = rows.offsets[rows.members_shift + item + 1] - rows.offsets[rows.members_shift + item]
            limit *= 1 + (size - 1) // 1000 if size else 1
    verdict = NO
    for turn in range(turns):
        if plan.anchors:
            frames[plan.first_step + plan.anchors - 1].node = first if turn else second
            frames[plan.first_step].node = second if turn else first
        outcome = _backtrack(search, plan, request, item, place, state.steps + limit, stop)
        if outcome == YES:
            return YES
        if outcome == UNKNOWN:
            verdict = UNKNOWN
    return verdict


@lean_step
def _backtrack(
    search: _Search, plan: Any, request: Request, item: int, place: int, deadline: int, stop: StopFlag
) -> int:
    steps, frames, owners, state = search.steps, search.frames, search.work.owners, search.state
    first, end = plan.first_step, plan.end_step
    first_free = first + plan.anchors
    at, entering, outcome = first, True, UNKNOWN
    while state.steps < deadline and not stop[0]:
        state.steps += 2
        if at == end:
            culprits = _DEALT
            if request.witness_width or plan.leaves > 1 or (plan.leaves and not steps[end - 1].leaf):
                culprits = _deal_and_record(search, plan, request, place)
            if culprits == _DEALT:
                outcome = YES
                break
        else:
            step, frame = steps[at], frames[at]
            if at < first_free:
                found = _anchor_fits(search, at, item)
            else:
                if entering:
                    _open_row(search, step, frame)
                found = _advance(search, at)
            if found:
                if not step.leaf:
                    owners[frame.node] = at + 1
                    state.serial += 1
                    frame.serial = state.serial
                at, entering = at + 1, True
                continue
            culprits = frame.culprits
        entering = False
        while at > first_free:
            at -= 1
            if not steps[at].leaf:
                owners[frames[at].node] = 0
                if culprits & steps[at].bit:
                    frames[at].culprits |= culprits
                    break
        else:
            outcome = NO
            break
    for bound in range(first, at):
        if not steps[bound].leaf:
            owners[frames[bound].node] = 0
    return outcome


@lean_step
def _sees(search: _Search, other: int) -> bool:
    return (
        search.labels.rank[other] < search.state.horizon and search.labels.group[other] != search.state.group
    )  # type: ignore[no-any-return]


@lean_step
def _edge_fits(search: _Search, link: Any, edge: int) -> bool:
    if not _has(search.sets.edge_bits, link.vector * search.sets.edge_words, edge):
        return False
    return not link.reads_label or _sees(search, edge)


@lean_step
def _has_degrees(search: _Search, step: Any, node: int) -> Any:
    offsets, incoming = search.rows.offsets, node + search.rows.incoming_shift
    return (offsets[node + 1] - offsets[node] >= step.successors) & (
        offsets[incoming + 1] - offsets[incoming] >= step.predecessors
    )


@lean_step
def _joined(search: _Search, link: Any, source: int, node: int) -> bool:
    """Whether some edge serves the link, by binary search in the source's row."""
    rows = search.rows
    row = source + link.side * rows.incoming_shift
    slot, end = rows.offsets[row], rows.offsets[row + 1]
    span = end - slot
    search.state.steps += 4
    if span == 0:
        return False
    while span > 1:
        half = span >> 1
        slot += half * (rows.neighbours[slot + half - 1] < node)
        span -= half
    while slot < end and rows.neighbours[slot] == node:
        if link.vector == 0 or _edge_fits(search, link, np.int64(rows.edges[slot])):
            return True
        slot += 1
    return False


@lean_step
def _anchor_fits(search: _Search, at: int, item: int) -> bool:
    step, node = search.steps[at], search.frames[at].node
    if not _has(search.sets.candidates, at * search.sets.node_words, node) or not _has_degrees(
        search, step, node
    ):
        return False
    for number in range(step.first_link, step.end_link):
        link = search.links[number]
        if link.pinned:
            if not _edge_fits(search, link, item):
                return False
        elif link.side != MEMBERS and not _joined(search, link, search.frames[link.source].node, node):
            return False
    return not step.reads_label or _sees(search, node)


@lean_step
def _open_row(search: _Search, step: Any, frame: Any) -> None:
    """Read candidates from the shortest of the rows that they must all be in."""
    rows, state = search.rows, search.state
    chosen, start, end = -1, 0, 0
    for number in range(step.first_link, step.end_link):
        link = search.links[number]
        if link.side == MEMBERS:
            row = rows.members_shift + (
                state.graph if state.graph >= 0 else rows.node_graph[-1 - state.graph]
            )
        elif link.source == link.step:
            continue
        else:
            row = search.frames[link.source].node + link.side * rows.incoming_shift
        if chosen < 0 or rows.offsets[row + 1] - rows.offsets[row] < end - start:
            chosen, start, end = number, rows.offsets[row], rows.offsets[row + 1]
    frame.link, frame.node, frame.culprits, frame.listed = chosen, -1, step.source_bits, 0
    frame.position, frame.end, frame.filtered = _span(search, search.links[chosen], start, end)
    if step.guide >= 0:
        _consider_guide(search, step)


@lean_step
def _span(search: _Search, link: Any, start: int, end: int) -> tuple[int, int, bool]:
    """Where to read a row: in the CSR itself, or in the pool, which keeps only slots that can serve."""
    if link.filter < 0 or end - start < 1 << LONG_ROW_BITS:
        return start, end, False
    work, state = search.work, search.state
    place = link.filter * work.pool_index_width + (start >> LONG_ROW_BITS)
    if work.pool_index[place] >> 40 != state.plan:
        work.pool_index[place] = state.plan << 40 | state.pool_used
        _filter_row(search, link, start, end)
    header = work.pool_index[place] & ((1 << 40) - 1)
    return header + 1, header + 1 + work.pool[header], True


@lean_step
def _filter_row(search: _Search, link: Any, start: int, end: int) -> None:
    sets, pool, header = search.sets, search.work.pool, search.state.pool_used
    node_bits, edge_bits = link.step * sets.node_words, link.vector * sets.edge_words
    filled = header + 1
    for slot in range(start, end):
        pool[filled] = slot
        fits = _has(sets.candidates, node_bits, np.int64(search.rows.neighbours[slot]))
        if edge_bits:
            fits &= _has(sets.edge_bits, edge_bits, np.int64(search.rows.edges[slot]))
        filled += fits
    pool[header] = filled - header - 1
    search.state.pool_used = filled


@lean_step
def _advance(search: _Search, at: int) -> bool:
    """Move a core step to its next node, or list a leaf's candidates. False if there are too few."""
    step, frame, rows, work = search.steps[at], search.frames[at], search.rows, search.work
    link, node_bits = search.links[frame.link], at * search.sets.node_words
    position, end, filtered = frame.position, frame.end, frame.filtered
    guided = step.guide >= 0 and work.guides[step.guide].ready
    marks = step.guide * rows.node_count
    if guided:
        frame.culprits |= search.steps[search.links[step.first_hop].source].bit
    found = False
    while position < end:
        slot = np.int64(work.pool[position]) if filtered else position
        position += 1
        node = np.int64(rows.neighbours[slot])
        if guided:
            via = work.marks[marks + node]
            if via == 0:
                continue
            if via != _MANY and work.owners[via - 1]:
                frame.culprits |= search.steps[work.owners[via - 1] - 1].bit
                continue
        elif not _has(search.sets.candidates, node_bits, node):
            continue
        if node == frame.node or (step.reads_label and not _sees(search, node)):
            continue
        if link.vector and not _edge_fits(search, link, np.int64(rows.edges[slot])):
            continue
        if not step.leaf and not _has_degrees(search, step, node):
            continue
        if step.end_link - step.first_link > 1 and not _other_links_hold(search, step, frame, node):
            continue
        if work.owners[node]:
            frame.culprits |= search.steps[work.owners[node] - 1].bit
            continue
        frame.node = node
        if step.leaf:
            work.lists[step.list_start + frame.listed] = node
            frame.listed += 1
        if frame.listed >= step.list_room:
            found = True
            break
    search.state.steps += position - frame.position
    frame.position = position
    return found or frame.listed >= step.count


@lean_step
def _other_links_hold(search: _Search, step: Any, frame: Any, node: int) -> bool:
    for number in range(step.first_link, step.end_link):
        link = search.links[number]
        if number != frame.link and link.side != MEMBERS:
            source = node if link.source == link.step else search.frames[link.source].node
            if not _joined(search, link, source, node):
                return False
    return True


@lean_step
def _consider_guide(search: _Search, step: Any) -> None:
    """Mark what the far side of a cycle reaches, once searching without marks has cost a share of that."""
    guide, now = search.work.guides[step.guide], search.state.steps
    origin = search.frames[search.links[step.first_hop].source]
    if guide.serial != origin.serial:
        guide.serial, guide.ready, guide.since, guide.wait = origin.serial, False, now, 0
    if not guide.ready and now - guide.since >= guide.wait:
        cost = _spread(search, step, origin.node, 256 + 8 * (now - guide.since))
        guide.ready, guide.wait = cost == 0, cost >> 3


@lean_step
def _spread(search: _Search, step: Any, origin: int, budget: int) -> int:
    """Mark the nodes at the end of the guide's hops and return 0, or else return a cost above the budget."""
    rows, work, guide = search.rows, search.work, search.work.guides[step.guide]
    marks, half = step.guide * rows.node_count, rows.node_count + 1
    for position in range(guide.first_marked, guide.end_marked):
        work.marks[marks + work.marked[position]] = 0
    home = 2 * half * step.guide
    work.marked[home] = origin
    guide.first_marked, guide.end_marked = home, home + 1
    for hop in range(step.first_hop, step.end_hop):
        link, first, last = search.links[hop], guide.first_marked, guide.end_marked
        shift, node_bits, cost = link.side * rows.incoming_shift, link.step * search.sets.node_words, 0
        for position in range(first, last):
            source = work.marked[position]
            work.marks[marks + source] = 0
            cost += rows.offsets[source + shift + 1] - rows.offsets[source + shift]
        search.state.steps += last - first
        if cost > budget:
            return cost
        search.state.steps += cost >> 1
        guide.first_marked = filled = home + half if first == home else home
        for position in range(first, last):
            source = work.marked[position]
            start, end, filtered = _span(
                search, link, rows.offsets[source + shift], rows.offsets[source + shift + 1]
            )
            for place in range(start, end):
                slot = np.int64(work.pool[place]) if filtered else place
                node = np.int64(rows.neighbours[slot])
                if not _has(search.sets.candidates, node_bits, node) or node == origin:
                    continue
                if link.vector == 0 or _edge_fits(search, link, np.int64(rows.edges[slot])):
                    before = work.marks[marks + node]
                    work.marks[marks + node] = _MANY if before else source + 1
                    work.marked[filled] = node
                    filled += before == 0
        guide.end_marked = filled
    return 0


@lean_step
def _deal_and_record(search: _Search, plan: Any, request: Request, place: int) -> int:
    """Give each leaf nodes of its own. Return _DEALT, or else the culprits."""
    steps, frames, owners, lists = search.steps, search.frames, search.work.owners, search.work.lists
    culprits, end = _DEALT, plan.first_step
    while end < plan.end_step and culprits == _DEALT:
        step, frame = steps[end], frames[end]
        end += 1
        if step.leaf:
            frame.held = 0
            for position in range(step.list_start, step.list_start + frame.listed):
                if frame.held < step.count and owners[lists[position]] == 0:
                    owners[lists[position]] = end
                    frame.held += 1
            search.state.steps += frame.listed
            while frame.held < step.count and culprits == _DEALT:
                culprits = _augment(search, end - 1)
                frame.held += 1
    recording = request.witness_width > 0 and culprits == _DEALT
    for at in range(plan.first_step, end):
        step = steps[at]
        column = place * request.witness_width + step.column
        if step.leaf:
            for position in range(step.list_start, step.list_start + frames[at].listed):
                if owners[lists[position]] == at + 1:
                    owners[lists[position]] = 0
                    if recording:
                        request.witnesses[column] = lists[position]
                        column += 1
        elif recording:
            request.witnesses[column] = frames[at].node
    return culprits


@lean_step
def _augment(search: _Search, needy: int) -> int:
    """Find one more node for a leaf, breadth first, by moving other leaves to other nodes."""
    steps, frames, owners, state = search.steps, search.frames, search.work.owners, search.state
    state.serial += 1
    frames[needy].seen, frames[needy].next = state.serial, -1
    leaf, last, culprits = needy, needy, 0
    while leaf >= 0:
        culprits |= frames[leaf].culprits
        state.steps += frames[leaf].listed
        for position in range(steps[leaf].list_start, steps[leaf].list_start + frames[leaf].listed):
            node = search.work.lists[position]
            holder = owners[node] - 1
            if holder < 0:
                owners[node] = leaf + 1
                while leaf != needy:
                    owners[frames[leaf].wanted] = frames[leaf].wanted_by + 1
                    leaf = frames[leaf].wanted_by
                return _DEALT
            rival = frames[holder]
            if not steps[holder].leaf:
                culprits |= steps[holder].bit
            elif rival.seen != state.serial:
                rival.seen, rival.next, rival.wanted, rival.wanted_by = state.serial, -1, node, leaf
                frames[last].next, last = holder, holder
        leaf = frames[leaf].next
    return culprits

"""The general search, over CSR rows. It is one file, as Numba's cache misses edits to a callee elsewhere.

The search is depth first, and on failure jumps back to the latest step that had a part in it (its *culprit*).
An item's count of steps never depends on which thread searched it, or on what that thread had seen before.
"""

from typing import Any, NamedTuple

from gdl.graphs.arrays import Array, Ints
from gdl.matching.csr_workspace import AHEAD, MAX_HUBS, Request, Sets, Workspace
from gdl.matching.intrinsics import as_pointers, as_word, prefetch, take_ticket
from gdl.matching.outcomes import NO, NODES_PER_LIMIT, PENDING, UNKNOWN, YES
from gdl.matching.plans import LONG_ROW, LONG_ROW_BITS, Plans
from gdl.matching.topology import MEMBERS, Rows, Visibility
from gdl.runtime.jit import lean_kernel, lean_step
from gdl.runtime.threads import StopFlag

_CACHED_SLOTS = 200_000
_RAW, _NODES, _SLOTS = 0, 1, 2
"""The forms of a row: the CSR's own, or filtered. It keeps slots where each item sees other edges' labels."""
_MANY = -1
_NO_GROUP = 1 << 40
_DEALT = -1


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
        plans.steps,
        plans.links,
        as_pointers(rows),
        as_pointers(sets),
        as_pointers(labels),
        as_pointers(work),
        work.frames,
        state,
    )
    asked = as_pointers(request)
    while patience > 0 and not stop[0]:
        number = take_ticket(tickets)
        if number >= len(request.chunks):
            return
        chunk = request.chunks[number]
        plan = plans.plans[chunk.plan]
        if state.plan != chunk.plan + 1:
            state.plan, state.pool_used = chunk.plan + 1, work.long_rows_start
        before, queued, queue = state.steps, 0, search.work.queue
        by_node, anchor_bits = plan.anchors > 0 and not plan.on_edges, plan.first_step * sets.node_words
        for position in range(chunk.start, chunk.end):  # free of branches that depend on the item
            queue[queued] = position
            possible = 1 - plan.hopeless
            if by_node:
                possible &= _has(search.sets.candidates, anchor_bits, as_word(asked.items[position]))
            asked.outcomes[position + chunk.shift] = possible * PENDING
            queued += possible
        for turn in range(queued):
            if by_node and turn % AHEAD == 0 and rows.edge_slots > _CACHED_SLOTS:
                _fetch_ahead(search, plan, asked.items, turn, queued)
            place = queue[turn] + chunk.shift
            outcome = _match_item(search, plan, asked, as_word(asked.items[queue[turn]]), place, stop)
            if outcome != UNKNOWN or (request.final and not stop[0]):
                asked.outcomes[place] = outcome
            if outcome == UNKNOWN and request.stop_at_unknown:
                stop[0] = 1
            if stop[0] or state.steps - before > request.chunk_limit:
                break
        patience -= state.steps - before + chunk.end - chunk.start


@lean_kernel
def sign_rows(rows: Rows, signatures: Ints) -> None:
    """Give each row a Bloom filter of 16 bits a slot, which rules most strangers out with one load."""
    for row in range(rows.members_shift):
        start, end = rows.offsets[row], rows.offsets[row + 1]
        for slot in range(start, end):
            place, bits = _signature(start, end - start, as_word(rows.neighbours[slot]))
            signatures[place] |= bits


@lean_step
def _signature(start: int, size: int, node: int) -> tuple[int, int]:
    mixed = node * 0x2545F4914F6CDD1D
    bits = 1 << (mixed >> 28 & 15) | 1 << (mixed >> 24 & 15) | 1 << (mixed >> 20 & 15)
    return start + ((mixed >> 32 & 0xFFFFFFFF) * size >> 32), bits


@lean_step
def _may_hold(search: _Search, start: int, size: int, node: int) -> Any:
    place, bits = _signature(start, size, node)
    return search.sets.signatures[place] & bits == bits


@lean_step
def _has(bits: Ints, start: int, member: int) -> Any:
    return bits[start + (member >> 6)] >> (member & 63) & 1


@lean_step
def _fetch_ahead(search: _Search, plan: Any, items: Ints, turn: int, queued: int) -> None:
    """Load what the next few nodes' searches will read. In a large graph, waiting for memory is most of the
    time, and many loads wait no longer than one."""
    rows, work, first_link = search.rows, search.work, search.steps[plan.first_step].first_link
    cyclic = plan.end_link - first_link >= plan.end_step - plan.first_step
    now, later = turn + AHEAD if turn + AHEAD < queued else queued, turn + 2 * AHEAD
    for number in range(first_link, plan.end_link):
        link = search.links[number]
        if link.source != plan.first_step or link.step == plan.first_step:
            continue
        shift, found = link.side * rows.incoming_shift, 0
        for coming in range(now, later if later < queued else queued):
            row = items[work.queue[coming]] + shift
            prefetch(rows.neighbours, rows.offsets[row])
            prefetch(rows.neighbours, rows.offsets[row + 1])
        if number < search.steps[plan.end_step - 1].end_link and search.steps[link.step].leaf:
            continue
        for coming in range(turn, now):
            row, before = items[work.queue[coming]] + shift, found
            start, size = rows.offsets[row], rows.offsets[row + 1] - rows.offsets[row]
            for slot in range(start, start + (size if size < LONG_ROW else LONG_ROW)):
                work.ahead[found] = rows.neighbours[slot]
                found += _has(
                    search.sets.candidates, link.step * search.sets.node_words, as_word(work.ahead[found])
                )
            if not cyclic and found > before:  # the first neighbour usually serves
                found = before + 1
        for position in range(found):
            prefetch(work.owners, work.ahead[position])
            start = rows.offsets[work.ahead[position]]
            if cyclic and not plan.guides:
                prefetch(search.sets.signatures, start)
                prefetch(search.sets.signatures, start + LONG_ROW)
            else:
                prefetch(rows.neighbours, start)
                prefetch(rows.neighbours, start + LONG_ROW // 2)


@lean_step
def _match_item(search: _Search, plan: Any, request: Request, item: int, place: int, stop: StopFlag) -> int:
    rows, state, frames = search.rows, search.state, search.frames
    state.horizon, state.group = search.labels.shared_horizon, _NO_GROUP
    if search.labels.shared_horizon < 0:
        state.horizon, state.group = search.labels.horizon[item], search.labels.group[item]
    first = second = item
    limit, turns = request.item_limit, 1
    if plan.on_edges:
        first, second = as_word(rows.sources[item]), as_word(rows.targets[item])
        if (first == second) != (plan.anchors == 1):
            return NO
        turns += plan.anchors == 2 and rows.incoming_shift == 0
    if plan.anchors:
        state.graph = -1 - first  # looked up only if the pattern is disconnected
    else:
        state.graph = item
        if request.final:
            size = rows.offsets[rows.members_shift + item + 1] - rows.offsets[rows.members_shift + item]
            limit *= 1 + (size - 1) // NODES_PER_LIMIT if size else 1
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
def _sees(search: _Search, other: int) -> Any:
    return (
        search.labels.rank[other] < search.state.horizon and search.labels.group[other] != search.state.group
    )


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
        if link.vector == 0 or _edge_fits(search, link, as_word(rows.edges[slot])):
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
    """Read candidates from the cheapest of the rows that they must all be in, and probe another."""
    rows, state = search.rows, search.state
    chosen, start, end, least = -1, 0, 0, 0
    frame.probe_size = -1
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
        its_start, its_end = rows.offsets[row], rows.offsets[row + 1]
        cost = (its_end - its_start) * (4 if number == step.parent else 1)  # an older row is filtered already
        if chosen < 0 or cost < least:
            if chosen >= 0:
                frame.probe_start, frame.probe_size = start, end - start
            chosen, start, end, least = number, its_start, its_end, cost
        else:
            frame.probe_start, frame.probe_size = its_start, its_end - its_start
    frame.link, frame.node, frame.culprits, frame.listed = chosen, -1, step.source_bits, 0
    if step.guide >= 0 and _follow_guide(search, step, frame, end - start):
        frame.link, frame.probe_start, frame.probe_size = -1, start, end - start
        return
    frame.position, frame.end, frame.form = _span(search, chosen, start, end)


@lean_step
def _span(search: _Search, number: int, start: int, end: int) -> tuple[int, int, int]:
    """Where to read a link's row: in the CSR itself, or in the pool, which keeps only what can serve."""
    work, state, link = search.work, search.state, search.links[number]
    if end - start < LONG_ROW:
        header = link.buffer
        stale = work.buffered[number] != start << LONG_ROW_BITS | end - start
        work.buffered[number] = start << LONG_ROW_BITS | end - start
    elif link.filter >= 0:
        place = link.filter * work.pool_index_width + (start >> LONG_ROW_BITS)
        stale = work.pool_index[place] >> 40 != state.plan
        if stale:
            work.pool_index[place] = state.plan << 40 | state.pool_used
        header = work.pool_index[place] & ((1 << 40) - 1)
    else:
        return start, end, _RAW
    if stale:
        _filter_row(search, link, start, end, header)
        if header == state.pool_used:
            state.pool_used += 1 + work.pool[header]
    return header + 1, header + 1 + work.pool[header], _SLOTS if link.reads_label else _NODES


@lean_step
def _filter_row(search: _Search, link: Any, start: int, end: int, header: int) -> None:
    sets, rows, pool = search.sets, search.rows, search.work.pool
    node_bits, edge_bits, filled = link.step * sets.node_words, link.vector * sets.edge_words, header + 1
    if edge_bits:
        for slot in range(start, end):
            node = as_word(rows.neighbours[slot])
            pool[filled] = slot if link.reads_label else node
            filled += _has(sets.candidates, node_bits, node) & _has(
                sets.edge_bits, edge_bits, as_word(rows.edges[slot])
            )
    else:
        for slot in range(start, end):
            node = as_word(rows.neighbours[slot])
            pool[filled] = node
            filled += _has(sets.candidates, node_bits, node)
    pool[header] = filled - header - 1


@lean_step
def _advance(search: _Search, at: int) -> bool:
    """Move a core step to its next node, or list a leaf's candidates. False if there are too few."""
    step, frame, rows, work = search.steps[at], search.frames[at], search.rows, search.work
    position, end, form, probe_start, probe_size = (
        frame.position,
        frame.end,
        frame.form,
        frame.probe_start,
        frame.probe_size,
    )
    guided, found = step.guide >= 0 and work.guides[step.guide].ready, False
    while position < end:
        slot = position if form == _RAW else as_word(work.pool[position])
        node = slot if form == _NODES else as_word(rows.neighbours[slot])
        position += 1
        if probe_size >= 0 and not _may_hold(search, probe_start, probe_size, node):
            continue
        if guided and not _guide_allows(search, step, frame, node):
            continue
        if form != _NODES and not (
            _has(search.sets.candidates, at * search.sets.node_words, node)
            and (
                search.links[frame.link].vector == 0
                or _edge_fits(search, search.links[frame.link], as_word(rows.edges[slot]))
            )
        ):
            continue
        if node == frame.node or (step.reads_label and not _sees(search, node)):
            continue
        if step.end_link - step.first_link > (frame.link >= 0) and not _other_links_hold(
            search, step, frame, node
        ):
            continue
        if not step.leaf and not _has_degrees(search, step, node):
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
def _follow_guide(search: _Search, step: Any, frame: Any, row_size: int) -> bool:
    """Mark what the far side of a cycle reaches, once searching without marks has cost a share of that.

    Return whether the marked nodes are so few that the frame now reads them in place of its row.
    """
    guide, now = search.work.guides[step.guide], search.state.steps
    source = search.links[step.first_hop].source
    if guide.serial != search.frames[step.scope].serial:
        guide.serial, guide.since, guide.wait = search.frames[step.scope].serial, now, 0
    if now - guide.since >= guide.wait:
        left_out = _spread(search, step, search.frames[source].node, 512 + 8 * (now - guide.since))
        guide.wait = search.state.steps - guide.since + (left_out >> 2) if left_out else 1 << 62
    if not guide.ready:
        return False
    if guide.hubs == 0 and guide.first_marked == guide.end_marked:
        frame.culprits = 0  # no other binding of the near side could help
    frame.culprits |= guide.culprits
    for place in range(step.guide * MAX_HUBS, step.guide * MAX_HUBS + guide.hubs):
        owner = search.work.owners[search.work.hubs[place].node]
        if not owner:
            return False
        frame.culprits |= search.steps[owner - 1].bit
    frame.position, frame.end, frame.form = guide.first_marked, guide.end_marked, _NODES
    return 3 * (guide.end_marked - guide.first_marked) < row_size  # type: ignore[no-any-return]


@lean_step
def _guide_allows(search: _Search, step: Any, frame: Any, node: int) -> bool:
    """Whether the far side of the cycle may reach the node from one that no step holds."""
    work = search.work
    via = work.marks[step.guide * search.rows.node_count + node]
    if via:
        if via == _MANY or not work.owners[via - 1]:
            return True
        frame.culprits |= search.steps[work.owners[via - 1] - 1].bit
    for place in range(step.guide * MAX_HUBS, step.guide * MAX_HUBS + work.guides[step.guide].hubs):
        hub = work.hubs[place]
        if _may_hold(search, hub.start, hub.size, node):
            if not work.owners[hub.node]:
                return True
            frame.culprits |= search.steps[work.owners[hub.node] - 1].bit
    return False


@lean_step
def _spread(search: _Search, step: Any, origin: int, budget: int) -> int:
    """Mark the nodes at the end of the guide's hops, and return the size of the rows that were left out.

    A few long rows of the last hop are left out as hubs, to be probed. With more, the guide is not ready.
    """
    rows, work, guide = search.rows, search.work, search.work.guides[step.guide]
    marks, half = step.guide * rows.node_count, rows.node_count + 1
    for position in range(guide.first_marked, guide.end_marked):
        work.marks[marks + work.pool[position]] = 0
    home = work.marked_start + 2 * half * step.guide
    work.pool[home] = origin
    guide.first_marked, guide.end_marked, guide.ready, guide.hubs = home, home + 1, False, 0
    left_out, guide.culprits = 0, search.steps[search.links[step.first_hop].source].bit
    for hop in range(step.first_hop, step.end_hop):
        link, first, last = search.links[hop], guide.first_marked, guide.end_marked
        shift, cost, kept = link.side * rows.incoming_shift, 0, first
        for position in range(first, last):
            source = work.pool[position]
            start = rows.offsets[source + shift]
            size = rows.offsets[source + shift + 1] - start
            work.marks[marks + source] = 0
            if hop > step.first_hop and 0 < work.owners[source] <= step.scope + 1:
                guide.culprits |= search.steps[work.owners[source] - 1].bit
            elif hop == step.end_hop - 1 and 4 * size > budget and guide.hubs < MAX_HUBS:
                hub = work.hubs[step.guide * MAX_HUBS + guide.hubs]
                hub.node, hub.start, hub.size = source, start, size
                guide.hubs, left_out = guide.hubs + 1, left_out + size
            else:
                prefetch(rows.neighbours, start)
                work.pool[kept], kept, cost = source, kept + 1, cost + size
        search.state.steps += last - first
        if cost > 2 * budget:
            return cost
        search.state.steps += cost >> 2
        guide.first_marked = filled = home + half if first == home else home
        for position in range(first, kept):
            source = work.pool[position]
            start, end, form = _span(
                search, hop, rows.offsets[source + shift], rows.offsets[source + shift + 1]
            )
            for place in range(start, end):
                slot = place if form == _RAW else as_word(work.pool[place])
                node = slot if form == _NODES else as_word(rows.neighbours[slot])
                if node != origin and (
                    form != _RAW or _has(search.sets.candidates, link.step * search.sets.node_words, node)
                ):
                    before = work.marks[marks + node]
                    work.marks[marks + node] = _MANY if before else source + 1
                    work.pool[filled] = node
                    filled += before == 0
        guide.end_marked = filled
    guide.ready = True
    return left_out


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

"""What the general search is asked, and the scratch space that each of its threads works in."""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.matching.lowering import record
from gdl.matching.plans import LONG_ROW, LONG_ROW_BITS, Plans
from gdl.matching.topology import Rows

MAX_HUBS = 4
"""The long rows that a guide probes in place of marking them."""
AHEAD = 8
"""The items whose rows are fetched from memory together."""

CHUNK = record("plan", "start", "end", "shift")
"""The items `start` to `end`, whose outcomes stand `shift` places further on."""
FRAME = record(
    "node",  # the latest that the step accepted
    "link", "position", "end", "form",  # the row that it is reading; the link is -1 for a guide's marks
    "probe_start", "probe_size",  # another row that its nodes must be in; the size is -1 without one
    "culprits",
    "serial",  # differs for each binding
    "listed", "held",  # a leaf's candidates, and how many of them it was dealt
    "seen", "next", "wanted", "wanted_by",  # a leaf in the search for an augmenting path
)  # fmt: skip
GUIDE = record("serial", "ready", "since", "wait", "first_marked", "end_marked", "hubs", "culprits")
HUB = record("node", "start", "size")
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
    signatures: Ints


class Workspace(NamedTuple):
    state: Array
    frames: Array
    guides: Array
    hubs: Array
    queue: Ints
    """The items of a chunk that need a search."""
    ahead: Ints
    owners: Ints
    """For each node, one more than the step that holds it, or 0."""
    lists: Ints
    marks: Ints
    """For each guide and node: one more than the only node that reached it, or -1 for several, or 0."""
    pool: Ints
    """Each link's latest short row, the guides' marked nodes, and long rows. A row's length comes first."""
    marked_start: int
    long_rows_start: int
    buffered: Ints
    """Which short row each link has in the pool."""
    pool_index: Ints
    pool_index_width: int


def new_workspace(plans: Plans, rows: Rows, chunk_size: int) -> Workspace:
    """Most of it is never touched, and so costs no memory."""
    guides, filtered, listed, buffered = plans.most.tolist()
    index_width = (len(rows.neighbours) >> LONG_ROW_BITS) + 1
    long_rows_start = buffered + guides * 2 * (rows.node_count + 1)
    return Workspace(
        state=np.zeros(1, STATE),
        frames=np.zeros(len(plans.steps), FRAME),
        guides=np.zeros(guides, GUIDE),
        hubs=np.empty(guides * MAX_HUBS, HUB),
        queue=np.empty(chunk_size, np.int64),
        ahead=np.empty(AHEAD * LONG_ROW, np.int64),
        owners=np.zeros(rows.node_count, np.int32),
        lists=np.empty(listed, np.int32),
        marks=np.zeros(guides * rows.node_count, np.int32),
        pool=np.empty(long_rows_start + filtered * (len(rows.neighbours) + index_width), np.int32),
        marked_start=buffered,
        long_rows_start=long_rows_start,
        buffered=np.full(len(plans.links), -1),
        pool_index=np.zeros(filtered * index_width, np.int64),
        pool_index_width=index_width,
    )

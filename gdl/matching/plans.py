"""Plans: the order in which a search binds variables, and what it checks at each step.

A *core* step binds one variable and may be backtracked over. A *leaf* step comes once all of a variable's
neighbours are bound. It only lists candidates, and one bipartite matching at the end deals them out.
"""

from typing import NamedTuple

from gdl.graphs.arrays import Array, Ints
from gdl.matching.lowering import record

LONG_ROW_BITS = 5
LONG_ROW = 1 << LONG_ROW_BITS
"""A shorter row is filtered at each reading, and a long one once. No two long rows start in one span."""
MAX_GUIDES = 2
MAX_FILTERED = 8
"""Guides and filtered links take memory in proportion to the graph, so a plan has only so many."""

PLAN = record(
    "program", "first_step", "end_step", "end_link",
    "anchors",  # how many of the first steps the item binds
    "on_edges",  # whether items are edges
    "leaves", "guides", "filtered",  # how many of each it has
    "listed", "buffered",  # the room that its leaves' lists and its short rows need
    "scattered",  # whether some part of two or more steps has no anchor
    "hopeless",  # whether some variable has no candidate at all
)  # fmt: skip
STEP = record(
    "variable", "vector", "reads_label", "count",
    "copies",  # of its variable, here and in later steps
    "column",  # its first place in a witness
    "leaf", "list_start", "list_room",
    "first_link", "end_link",
    "parent",  # the link from the latest earlier step, or -1
    "follows",  # an earlier copy of the variable, whose node must be lower, or -1
    "bit", "source_bits",  # itself, and the steps that it is linked to, in a set of culprits
    "successors", "predecessors",  # the least number of each that its node has
    "guide", "first_hop", "end_hop",  # its marks (or -1), and the links along which they spread
    "scope",  # the marks hold until this step is bound anew, and avoid the nodes bound up to it
)  # fmt: skip
LINK = record(
    "source", "step",  # `step` takes its node from a row of the node of `source`
    "side", "vector", "reads_label",
    "pinned",  # only the target edge may serve
    "buffer",  # where its latest short row is kept
    "filter",  # which table holds its long rows once filtered, or -1
)  # fmt: skip


class Plans(NamedTuple):
    plans: Array
    steps: Array
    links: Array
    most: Ints
    """The most `guides`, `filtered`, `listed` and `buffered` that any plan has."""

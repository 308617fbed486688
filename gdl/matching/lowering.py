"""Programs as arrays, in which equal constraints and equal vectors are shared. No data is involved."""

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Bools, Ints, offsets_of
from gdl.language.checker import require_valid
from gdl.language.limits import MAX_EDGES, MAX_VARIABLES
from gdl.language.syntax import Builtin, Constraint, Edge, Interval, Node, Program


def record(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


PATTERN = record(
    "first_variable", "end_variable", "first_edge", "end_edge",
    "anchor", "second_anchor",  # the target's variables, or -1
    "all_variables", "all_edges",  # how many, once counts are written out
)  # fmt: skip
VARIABLE = record("vector", "count", "column")
"""`column` is where the variable's first copy stands in a witness."""
EDGE = record("source", "target", "vector")
"""The ends count from the program's first variable."""


class Patterns(NamedTuple):
    programs: Array
    variables: Array
    edges: Array


class Vectors:
    """The distinct vectors of nodes, or of edges, each a list of distinct constraints. Vector 0 is empty."""

    def __init__(self) -> None:
        self.constraints: list[Constraint] = []
        self.examples: list[Node | Edge] = []
        """Descriptions that hold every constraint and vector length, for checking against data."""
        self._constraint_numbers: dict[Hashable, int] = {}
        self._numbers: dict[tuple[Hashable, ...], int] = {(): 0}
        self._members: list[list[int]] = [[]]
        self._lengths: set[int] = set()

    def __len__(self) -> int:
        return len(self._members)

    def number(self, description: Node | Edge) -> int:
        # Plain tuples hash several times as fast as the tree's own classes.
        identities = tuple(
            [
                (constraint.key, condition.low, condition.high)
                if type(condition := constraint.condition) is Interval
                else (constraint.key, condition)
                for constraint in description.constraints
            ]
        )
        if description.positional and len(identities) not in self._lengths:
            self._lengths.add(len(identities))
            self.examples.append(description)
        number = self._numbers.get(identities)
        if number is None:
            number = self._numbers[identities] = self._add(description, identities)
        return number

    def _add(self, description: Node | Edge, identities: tuple[Hashable, ...]) -> int:
        members, novel = [], False
        for identity, constraint in zip(identities, description.constraints, strict=True):
            member = self._constraint_numbers.get(identity)
            if member is None:
                novel, member = True, -1
                if not (isinstance(constraint.condition, Interval) and constraint.condition.unbounded):
                    member = len(self.constraints)
                    self.constraints.append(constraint)
                self._constraint_numbers[identity] = member
            if member >= 0:
                members.append(member)
        if novel:
            self.examples.append(description)
        if not members:
            return 0
        self._members.append(members)
        return len(self._members) - 1

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(np.fromiter(map(len, self._members), np.int64))

    @cached_property
    def members(self) -> Ints:
        return np.fromiter(chain.from_iterable(self._members), np.int64)

    @cached_property
    def reads_label(self) -> Bools:
        labels = {n for n, constraint in enumerate(self.constraints) if constraint.key is Builtin.LABEL}
        return np.array([not labels.isdisjoint(members) for members in self._members], bool)

    @cached_property
    def any_label(self) -> bool:
        return any(constraint.key is Builtin.LABEL for constraint in self.constraints)


@dataclass(frozen=True, eq=False)
class Lowered:
    programs: tuple[Program, ...]
    patterns: Patterns
    node_vectors: Vectors
    edge_vectors: Vectors


# A model is applied again and again. Holding its programs keeps their ids from being reused.
_recent: deque[tuple[list[int], Lowered]] = deque(maxlen=4)


def lower(programs: Sequence[Program]) -> Lowered:
    identities = list(map(id, programs))
    for known, lowered in tuple(_recent):
        if known == identities:
            return lowered
    lowered = _lower(tuple(programs))
    _recent.appendleft((identities, lowered))
    return lowered


def _lower(programs: tuple[Program, ...]) -> Lowered:
    node_vectors, edge_vectors = Vectors(), Vectors()
    patterns: list[int] = []
    variables: list[int] = []
    edges: list[int] = []
    for program in programs:
        first_variable, first_edge = len(variables) // 3, len(edges) // 3
        positions: dict[str, int] = {}
        counts: list[int] = []
        described: list[Edge] = []
        all_variables = all_edges = 0
        for entry in program.descriptions:
            if isinstance(entry, Node):
                positions[entry.name] = len(counts)
                counts.append(entry.count)
                variables += (
                    node_vectors.number(entry) if entry.constraints else 0,
                    entry.count,
                    all_variables,
                )
                all_variables += entry.count
            else:
                described.append(entry)
        try:
            anchors = [positions[name] for name in program.target.variables]
            for edge in described:
                source, target = positions[edge.source], positions[edge.target]
                edges += (source, target, edge_vectors.number(edge) if edge.constraints else 0)
                all_edges += counts[source] if source == target else counts[source] * counts[target]
        except KeyError:
            require_valid(program)
            raise
        # Parsed programs were checked then. Trees built by hand are checked where a kernel could be misled.
        if (
            len(positions) != len(counts)
            or all_variables > MAX_VARIABLES
            or all_edges > MAX_EDGES
            or (len(anchors) == 2 and not program.target_descriptions)
            or (counts.count(1) != len(counts) and _misuses_counts(counts, anchors, edges[3 * first_edge :]))
        ):
            require_valid(program)
        patterns += (first_variable, len(variables) // 3, first_edge, len(edges) // 3)
        patterns += (*anchors, -1, -1)[:2]
        patterns += (all_variables, all_edges)
    arrays = Patterns(
        np.array(patterns, np.int64).view(PATTERN),
        np.array(variables, np.int64).view(VARIABLE),
        np.array(edges, np.int64).view(EDGE),
    )
    return Lowered(programs, arrays, node_vectors, edge_vectors)


def _misuses_counts(counts: list[int], anchors: list[int], edges: list[int]) -> bool:
    if min(counts) < 1:
        raise ValueError("a variable's count must be at least 1")
    ends = zip(edges[::3], edges[1::3], strict=True)
    return any(counts[anchor] > 1 for anchor in anchors) or any(
        source != target and counts[source] > 1 and counts[target] > 1 for source, target in ends
    )

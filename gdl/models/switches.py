"""Which programs the edges added at a node can switch on or off.

A *move* adds one edge between the node and node j: move j leads to j, and on a directed graph move N + j
comes from it. A *clause* bounds how many of the chosen moves lie in some set. Each program gets two lists of
clauses: it can match only if all its *may* clauses hold, and is sure to match if all its *must* clauses do.
The sets are the same for every node, and only the bounds differ.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Bools, Ints, offsets_of
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import Builtin, Constraint, Node, Program
from gdl.matching.matcher import match_outcomes
from gdl.matching.outcomes import NO, YES
from gdl.models import branches
from gdl.models.branches import Anatomy, Rewrite, is_degree
from gdl.models.places import Places

EVERY_MOVE = 0
"""The number of the set that holds them all."""
MANY = 30_000
"""More moves than anyone may choose. As a lower bound it says never, and as an upper bound, any number."""


class Moves(NamedTuple):
    """Moves in the same sets are of one kind. A kind's sets, all but EVERY_MOVE, are listed as CSR."""

    kind_of: Ints
    supply: Ints
    offsets: Ints
    sets: Ints
    set_count: int


class Clauses(NamedTuple):
    """List 2p holds program p's may clauses and 2p + 1 its must clauses. Bounds have a row for each node."""

    offsets: Ints
    sets: Ints
    low: Ints
    high: Ints


class _Sets(NamedTuple):
    """The numbers of one program's sets."""

    of_spokes: list[int]
    helpful: int
    harmful: int
    is_sure: bool
    """Whether every move in the only spoke's set is certain to serve it."""


class _Questions(NamedTuple):
    """What is matched at each node for one program, as positions among all the questions."""

    centre: int
    body: int
    steady_body: int
    """The body as it matches whatever happens to the degrees."""
    ladders: list[list[int]]
    """For each spoke, whether the present edges serve one copy of it, two copies, and so on."""


_Clause = tuple[int, Ints | int, Ints | int]


class Switches:
    """The analysis of some programs on one graph, for nodes that see the known labels that `items` see."""

    def __init__(
        self, programs: Sequence[Program], data: Dataset, items: Ints, jobs: int | None = None
    ) -> None:
        self._jobs, self._directed = jobs, data.graphs.directed
        self.anatomies = [Anatomy(program, self._directed) for program in programs]
        self.repeats_matter = any(
            anatomy.is_loop(spoke) or any(edge.constraints for edge in spoke.edges)
            for anatomy in self.anatomies
            for spoke in anatomy.spokes
        )
        """Whether a loop or a second edge to a neighbour could change a match. If not, they are no moves."""
        # Then an edge at the node never changes the degree of an old neighbour, and always that of a new one.
        self._exact_degrees = not self._directed and not self.repeats_matter
        self._at_old_end: Rewrite = branches.unchanged if self._exact_degrees else branches.either_way
        self._at_new_end: Rewrite = branches.after_rising if self._exact_degrees else branches.either_way

        self._node_count = data.graphs.node_count
        self._numbers: dict[bytes, int] = {}
        everyone = np.ones(self._node_count, bool)
        self._number(self._both_ways(everyone))
        self._by_degree = {
            Builtin.DEGREE: EVERY_MOVE,
            Builtin.OUT_DEGREE: self._number(self._one_way(everyone, inward=False)),
            Builtin.IN_DEGREE: self._number(self._one_way(everyone, inward=True)),
        }
        self._sets = list(self._find_sets(data, items))
        self.moves = self._sort_moves()
        rows: dict[Program, int] = {}
        self._asked = [self._questions_for(anatomy, rows) for anatomy in self.anatomies]
        self._questions = tuple(rows)

    def _both_ways(self, ends: Bools) -> Bools:
        return np.tile(ends, 1 + self._directed)

    def _one_way(self, ends: Bools, *, inward: bool) -> Bools:
        return np.concatenate([ends & (not inward), ends & inward]) if self._directed else ends

    def _number(self, moves: Bools) -> int:
        return self._numbers.setdefault(np.packbits(moves).tobytes(), len(self._numbers))

    def _unsteady(self, anatomy: Anatomy) -> list[Node]:
        """The variables with a degree constraint whose node's degree may or may not rise."""
        steady = {spoke.end.name for spoke in anatomy.spokes} if self._exact_degrees else set()
        return [
            node
            for node in anatomy.others
            if node.name not in steady and any(map(is_degree, node.constraints))
        ]

    def _find_sets(self, data: Dataset, items: Ints) -> Iterator[_Sets]:
        wanted = [
            (
                [
                    anatomy.places(spoke.end, self._at_new_end)
                    for spoke in anatomy.spokes
                    if not anatomy.is_loop(spoke)
                ],
                [anatomy.places(node, branches.either_way) for node in self._unsteady(anatomy)],
            )
            for anatomy in self.anatomies
        ]
        places = Places([each for ends, others in wanted for each in ends + others], data, items, self._jobs)
        for anatomy, (at_ends, at_unsteady) in zip(self.anatomies, wanted, strict=True):
            nobody, ends = np.zeros(self._node_count, bool), iter(at_ends)
            of_spokes = [
                self._both_ways(~nobody)
                if anatomy.is_loop(spoke)
                else self._one_way(places.of(next(ends)), inward=spoke.inward)
                for spoke in anatomy.spokes
            ]
            tipped_in, tipped_out = nobody.copy(), nobody.copy()
            for node, program in zip(self._unsteady(anatomy), at_unsteady, strict=True):
                for constraint in filter(is_degree, node.constraints):
                    now, risen = _holds_as_degree_rises(data, constraint, slice(None), 1).T
                    tipped_in |= places.of(program) & ~now & risen
                    tipped_out |= places.of(program) & now & ~risen
            yield _Sets(
                [self._number(moves) for moves in of_spokes],
                self._number(np.any([self._both_ways(tipped_in), *of_spokes], axis=0)),
                self._number(self._both_ways(tipped_out)),
                self._serves_surely(anatomy) and places.is_exact(at_ends[0]),
            )

    def _serves_surely(self, anatomy: Anatomy) -> bool:
        """Whether the program is one spoke, whose branch can meet neither the target nor a copy of itself."""
        if len(anatomy.spokes) != 1 or self.repeats_matter or self._unsteady(anatomy):
            return False
        end = anatomy.spokes[0].end
        if len(anatomy.others) == 1:
            return True
        pairs = {frozenset((edge.source, edge.target)) for edge in anatomy.program.edges}
        beside_end = all(node is end or {node.name, end.name} in pairs for node in anatomy.others)
        return beside_end and end.count == 1 and not self._directed

    def _sort_moves(self) -> Moves:
        packed = np.array([np.frombuffer(moves, np.uint8) for moves in self._numbers])
        move_count = self._node_count * (1 + self._directed)
        by_move = np.hstack(
            [
                np.packbits(np.unpackbits(packed[start : start + 8], axis=1, count=move_count), axis=0).T
                for start in range(0, len(packed), 8)
            ]
        )
        rows = np.ascontiguousarray(by_move).view(f"V{by_move.shape[1]}").ravel()
        _, first, kind_of, supply = np.unique(
            rows, return_index=True, return_inverse=True, return_counts=True
        )
        members = np.unpackbits(by_move[first], axis=1, count=len(packed))
        members[:, EVERY_MOVE] = 0
        kinds, sets = np.nonzero(members)
        offsets = offsets_of(np.bincount(kinds, minlength=len(first)))
        return Moves(kind_of, supply, offsets, sets.astype(np.int32), len(packed))

    def barred(self, data: Dataset, item: int) -> Ints:
        """The moves that would add a loop, or an edge that is there already."""
        sides = (data.graphs.outgoing, data.graphs.incoming)[: 1 + self._directed]
        ends = [
            np.append(side.neighbours[side.offsets[item] : side.offsets[item + 1]], item) for side in sides
        ]
        return np.unique(np.concatenate([each + way * self._node_count for way, each in enumerate(ends)]))

    def clauses(self, data: Dataset, items: Ints, limit: int) -> Clauses:
        """The bounds at these nodes, for up to `limit` moves."""
        answers = match_outcomes(self._questions, data, items, jobs=self._jobs)
        lists: list[list[_Clause]] = []
        for anatomy, sets, asked in zip(self.anatomies, self._sets, self._asked, strict=True):
            may, must = self._body_clauses(sets, asked, answers)
            for constraint in anatomy.degree_constraints:
                may_clause, must_clause = self._degree_clauses(constraint, data, items, limit)
                may.append(may_clause)
                must.append(must_clause)
            lists += [may, must]
        flat = [clause for each in lists for clause in each]
        low, high = np.empty((2, len(items), len(flat)), np.int16)
        for number, (_, its_low, its_high) in enumerate(flat):
            low[:, number], high[:, number] = its_low, its_high
        offsets = offsets_of(np.array([len(each) for each in lists], np.int64))
        return Clauses(offsets, np.array([clause[0] for clause in flat], np.int32), low, high)

    def _questions_for(self, anatomy: Anatomy, rows: dict[Program, int]) -> _Questions:
        def row(program: Program) -> int:
            return rows.setdefault(program, len(rows))

        unsteady = self._unsteady(anatomy)
        return _Questions(
            row(branches.pattern((anatomy.centre,), (), anatomy.centre.name)),
            row(anatomy.body(lambda _: branches.unchanged)),
            row(anatomy.body(lambda node: branches.both_ways if node in unsteady else branches.unchanged)),
            [
                [
                    row(anatomy.served(spoke, copies + 1, self._at_old_end))
                    for copies in range(spoke.end.count)
                ]
                for spoke in anatomy.spokes
            ],
        )

    def _body_clauses(
        self, sets: _Sets, asked: _Questions, answers: Array
    ) -> tuple[list[_Clause], list[_Clause]]:
        centre, body, steady_body = answers[asked.centre], answers[asked.body], answers[asked.steady_body]
        ladders = [answers[rungs] for rungs in asked.ladders]
        lacking = [(ladder == NO).sum(axis=0) for ladder in ladders]
        in_all = np.where(body != NO, 0, np.maximum(1, np.sum(lacking, axis=0)))
        may: list[_Clause] = [
            (each, lacks, MANY) for each, lacks in zip(sets.of_spokes, lacking, strict=True)
        ]
        may.append((sets.helpful, np.where(centre == NO, MANY, in_all), MANY))

        serving, enough = EVERY_MOVE, np.full(len(body), MANY)
        if sets.is_sure:
            serving, enough = (
                sets.of_spokes[0],
                np.where(centre == YES, (ladders[0] != YES).sum(axis=0), MANY),
            )
        must: list[_Clause] = [
            (serving, np.where(body == YES, 0, enough), MANY),
            (sets.harmful, 0, np.where((body == YES) & (steady_body != YES), 0, MANY)),
        ]
        return may, must

    def _degree_clauses(
        self, constraint: Constraint, data: Dataset, items: Ints, limit: int
    ) -> tuple[_Clause, _Clause]:
        assert isinstance(constraint.key, Builtin)
        holds = _holds_as_degree_rises(data, constraint, items, limit)
        first = np.where(holds.any(axis=1), holds.argmax(axis=1), MANY)
        last = limit - holds[:, ::-1].argmax(axis=1)
        unbroken = np.logical_and.accumulate(holds | (np.arange(limit + 1) < first[:, None]), axis=1)
        first_run_ends = unbroken.sum(axis=1) - 1
        counted = self._by_degree[constraint.key]
        if self.repeats_matter or (
            self._directed and constraint.key is Builtin.DEGREE
        ):  # a move may add nothing
            return (counted, first, MANY), (counted, np.where(first == 0, 0, MANY), first_run_ends)
        return (counted, first, last), (counted, first, first_run_ends)


def _holds_as_degree_rises(data: Dataset, constraint: Constraint, nodes: Ints | slice, most: int) -> Bools:
    """For each node, whether the constraint holds once its degree has risen by 0, 1, ... `most`."""
    assert isinstance(constraint.key, Builtin)
    column = data.graphs.degree(constraint.key)
    degrees = column.values[nodes]
    holds = column.holds_for(np.arange(degrees.max(initial=0) + most + 1), constraint.condition)
    windows: Bools = np.lib.stride_tricks.sliding_window_view(holds, most + 1)[degrees]
    return windows

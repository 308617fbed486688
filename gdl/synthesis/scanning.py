"""Runs patterns through the scan kernel, and reads its histogram cells as refinement steps."""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints, offsets_of
from gdl.graphs.dataset import Dataset
from gdl.runtime.threads import StopFlag, map_threads
from gdl.synthesis import scan_kernels as kernels
from gdl.synthesis.patterns import ANYTHING, NOWHERE, Literals, Pattern, Step
from gdl.synthesis.scan_kernels import COUNTS, MOST_VARIABLES, SLOTS_PER_VARIABLE
from gdl.synthesis.vocabulary import Vocabulary

_TALLY_ROOM = 40_000_000
_COLLECTING_LIMIT = 1500
_MATCHING_LIMIT = 20_000
_NO_HISTOGRAM = np.zeros(0, complex)


class Scan(NamedTuple):
    matched: Ints
    abandoned: int
    """How many items were neither matched nor ruled out within the limit on work."""
    work: int
    weight: complex
    histogram: Array


class Workspace(NamedTuple):
    """Working memory for one thread."""

    scratch: kernels.Scratch
    weights: Array
    """What each item adds to a scan's sums."""


class Scanner:
    """Scans the `items` that it has tallies for: the first of those offered, as many as there is room for."""

    def __init__(self, data: Dataset, vocabulary: Vocabulary, items: Ints, *, counts: bool) -> None:
        self.vocabulary, self.task, self.directed = vocabulary, data.task, data.graphs.directed
        self.counts = counts
        self._label_literals = vocabulary.label_literals
        self._width = len(vocabulary.literals)
        self._first_edge_literal = vocabulary.first_edge_literal
        self._space = space = self._lay_out(data)
        self._item_count = len(data)
        self._shares = vocabulary.shares()

        items = items.astype(np.int32)
        most_level = len(COUNTS) if counts else 0
        room = min(_TALLY_ROOM, len(items) * space.turns * kernels.TALLY_SLOTS * self._width)
        ((runs, levels, ends),) = map_threads(
            lambda _, stop: kernels.tally(space, items, most_level, room, stop), [None], 1
        )
        self.items = items[: len(ends) // space.turns]
        self._tallies = self._index_tallies(len(data), runs, levels, ends)
        self.items = np.sort(self.items)
        self._tally_cells = int(self._tallies.run_starts[-1])

    def _lay_out(self, data: Dataset) -> kernels.Space:
        graphs, known = data.graphs, data.known_labels if self._label_literals else None
        offsets, neighbours, edges = graphs.adjacent
        ways = np.zeros(len(edges), np.int8)
        if graphs.directed:
            ways[graphs.targets[edges] != neighbours] = 1
        without_labels = np.packbits(
            [position not in self._label_literals for position in range(self._width)], bitorder="little"
        )
        nothing = np.zeros(0, np.int32)
        anchors = Pattern.most_general(data.task).anchors
        return kernels.Space(
            offsets,
            neighbours.astype(np.int32, copy=False),
            edges.astype(np.int32, copy=False),
            ways,
            graphs.graph_nodes.offsets,
            graphs.graph_nodes.members,
            # Copies, since Numba would compile again for arrays that are read-only.
            graphs.sources.astype(np.int32),
            graphs.targets.astype(np.int32),
            self.vocabulary.node_masks,
            self.vocabulary.edge_masks,
            without_labels.view(np.uint64),
            rank=nothing if known is None else known.rank,
            horizon=nothing if known is None else known.horizon,
            group=nothing if known is None else known.group,
            anchors=anchors,
            turns=2 if anchors == 2 and not graphs.directed else 1,
            labelled=0 if known is None else anchors,
            directed=bool(graphs.directed),
        )

    def _index_tallies(self, item_count: int, runs: Ints, levels: Ints, ends: Ints) -> kernels.Tallies:
        turns = self._space.turns
        heights = np.zeros(kernels.TALLY_SLOTS * self._width, np.int8)
        np.maximum.at(heights, runs, levels + np.int8(1))
        run_starts = offsets_of(heights)
        starts = np.zeros((item_count * turns, 2), np.int64)
        rows = (self.items[:, None] * turns + np.arange(turns)).ravel()
        starts[rows, 0], starts[rows, 1] = np.r_[0, ends][:-1], ends
        return kernels.Tallies(starts, run_starts.astype(np.int32)[runs] + levels, run_starts)

    def workspace(self) -> Workspace:
        most_rows = MOST_VARIABLES * (MOST_VARIABLES + 2)
        bound, bound_edges, cursors, ends, repeats = np.zeros((5, most_rows), np.int64)
        scratch = kernels.Scratch(
            taken=np.zeros(len(self.vocabulary.node_masks), np.int8),
            bound=bound,
            bound_edges=bound_edges,
            cursors=cursors,
            ends=ends,
            repeats=repeats,
            trail=np.zeros(MOST_VARIABLES * COUNTS[-1], np.int32),
            seen=np.zeros((MOST_VARIABLES * SLOTS_PER_VARIABLE + most_rows, self._width // 64), np.uint64),
            counts=np.zeros(self._width, np.int32),
        )
        return Workspace(scratch, np.zeros(self._item_count, complex))

    def smaller_side(self, matched: Ints) -> Ints:
        """The matched items or the others, whichever are fewer: beside a base, either says the same."""
        if 2 * len(matched) <= len(self.items):
            return matched
        others = np.ones(self._item_count, bool)
        others[matched] = False
        return self.items[others[self.items]]

    def rerooted(self, pattern: Pattern) -> Pattern:
        """The same graph pattern, to be scanned from its rarest variable if that saves much."""
        if pattern.anchors or len(pattern.variables) < 2:
            return pattern
        shares = [
            min([self._shares[each] for each in variable.literals], default=1.0)
            for variable in pattern.variables
        ]
        for link in pattern.links:
            for literal in link.literals:
                shares[link.target] = min(shares[link.target], self._shares[literal])
        around = pattern.neighbours()
        single = [
            place
            for place, variable in enumerate(pattern.variables)
            if variable.copies == 1 and around[place]
        ]
        root = min(single, key=shares.__getitem__, default=0)
        if shares[root] > shares[0] / 2 or not around[0]:
            return pattern
        order = [root]
        for place in order:
            order += sorted({*around[place]}.intersection(single).difference(order), key=shares.__getitem__)
        return pattern.keeping(order + [place for place in range(len(shares)) if place not in order])

    @staticmethod
    def can_scan(pattern: Pattern) -> bool:
        """Whether a pattern that the search did not grow itself is within the kernel's means."""
        variables = pattern.variables
        return (
            len(variables) <= MOST_VARIABLES
            and len(pattern.links) <= MOST_VARIABLES**2
            and all(variable.copies <= COUNTS[-1] for variable in variables)
            and all(variables[min(link[:2])].copies == 1 for link in pattern.links)
            and len(pattern.pieces()) == 1
        )

    def scan(
        self, pattern: Pattern, items: Ints, workspace: Workspace, stop: StopFlag, *, collect: bool = True
    ) -> Scan:
        """Find the matches among the items and, to collect, sum their weights for every refinement."""
        scratch, weights = workspace
        variable_count = len(pattern.variables)
        histogram, limit = _NO_HISTOGRAM, _MATCHING_LIMIT
        if collect:
            slots = variable_count * SLOTS_PER_VARIABLE + len(pattern.links)
            histogram, limit = np.zeros(self._tally_cells + slots * self._width, complex), _COLLECTING_LIMIT
        matched = np.empty(len(items), np.int32)
        job = kernels.Pass(self._plan(pattern), variable_count, items, weights, limit, matched, histogram)
        count, abandoned, work, weight = kernels.scan(self._space, self._tallies, scratch, job, stop)
        return Scan(matched[:count], abandoned, work, weight, histogram)

    def _plan(self, pattern: Pattern) -> Ints:
        variable_count = len(pattern.variables)
        rows = [
            [NOWHERE, NOWHERE, copies, kernels.LEAF if copies == 1 else kernels.COUNTED, 0]
            for _, copies in pattern.variables
        ]
        for row in rows[: pattern.anchors]:
            row[kernels.ROLE] = kernels.INNER
        for link, (source, target, _) in enumerate(pattern.links, variable_count):
            earlier, later = (source, target) if source <= target else (target, source)
            rows.append([later, earlier, self.directed and later == source, 0, 0])
            rows[earlier][kernels.ROLE] = kernels.INNER
            if rows[later][kernels.LINK] == NOWHERE and earlier != later:
                rows[later][:2] = earlier, link
            else:
                rows[later][kernels.CHECKS] = variable_count
        parts = pattern.variables + pattern.links
        longest = max((len(part.literals) for part in parts), default=0)
        for place, (row, part) in enumerate(zip(rows, parts, strict=True)):
            literals = part.literals
            row += not self._label_literals.isdisjoint(literals), len(literals)
            row += (
                literals if place < variable_count else [each - self._first_edge_literal for each in literals]
            )
            row += [0] * (longest - len(literals))
        return np.array(rows, np.int64).reshape(len(rows), kernels.FIRST_LITERAL + longest)

    def _placed(self, literal: int) -> tuple[Literals, Literals]:
        if literal >= self._first_edge_literal:
            return (), (literal,)
        return (() if literal == ANYTHING else (literal,)), ()

    def step(self, pattern: Pattern, cell: int) -> Step | None:
        """The refinement that a histogram cell stands for, if the language and the kernel allow it."""
        step = self._tally_step(pattern, cell) if cell < self._tally_cells else self._slot_step(pattern, cell)
        if step.kind == "grow" and len(pattern.variables) == MOST_VARIABLES:
            return None
        if step.kind == "repeat" and (not self.counts or step.copies <= pattern.variables[step.place].copies):
            return None
        if step.kind == "close":
            ends = (step.other, step.place) if step.inward else (step.place, step.other)
            if pattern.variables[step.other].copies > 1 or any(
                link[:2] == ends or (not self.directed and link[:2] == ends[::-1]) for link in pattern.links
            ):
                return None
        return step

    def _tally_step(self, pattern: Pattern, cell: int) -> Step:
        run = int(self._tallies.run_starts.searchsorted(cell, side="right")) - 1
        slot, literal = divmod(run, self._width)
        if slot == kernels.BACK_EDGE:
            return Step("close", pattern.anchors - 1, *self._placed(literal), other=0)
        copies = int(COUNTS[cell - self._tallies.run_starts[run]])
        return Step(
            "grow", slot // 2 if pattern.anchors else NOWHERE, *self._placed(literal), slot % 2 == 1, copies
        )

    def _slot_step(self, pattern: Pattern, cell: int) -> Step:
        slot, bit = divmod(cell - self._tally_cells, self._width)
        place, role = divmod(slot, SLOTS_PER_VARIABLE)
        if place >= len(pattern.variables):
            return Step(
                "tighten link", slot - SLOTS_PER_VARIABLE * len(pattern.variables), *self._placed(bit)
            )
        if role == kernels.ON_VARIABLE:
            return Step("tighten", place, *self._placed(bit))
        if role != kernels.SHAPE:
            return Step("grow", place, *self._placed(bit), inward=role == kernels.INWARD)
        if bit >= kernels.COUNT_BITS:
            return Step("repeat", place, copies=int(COUNTS[bit - kernels.COUNT_BITS]))
        return Step("close", place, inward=bit >= MOST_VARIABLES, other=bit % MOST_VARIABLES)

"""Greedy plans against a GDL model, from the certificate's analysis of what each move can switch."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gdl.graphs.arrays import Bools, Floats, Ints
from gdl.graphs.columns import Column, find_column
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import Builtin, Constraint, OneOf
from gdl.matching.outcomes import YES
from gdl.models.branches import pattern
from gdl.models.model import Model
from gdl.models.places import Places
from gdl.models.switches import EVERY_MOVE, Clauses, Switches
from gdl_attacks.edits import imitating
from gdl_attacks.methods.case import lowest

_FARTHEST = 1000
_STRONG_KINDS, _QUIET_KINDS, _RING_MOVES = 192, 32, 128
# What a program counts for, where it is not sure to match.
_MAY_MATCH, _RING_NOT_CLOSED, _UNDER_WAY = 0.75, 0.3, 0.4


class Outlook:
    """A victim on some graph: its class there, and what further moves would do."""

    def __init__(self, model: Model, data: Dataset, victim: int, switches: Switches) -> None:
        self.model, self.data, self.victim, self.switches = model, data, victim, switches
        outcomes = model.outcomes(data, np.array([victim]), jobs=1)
        self.matches, self.code = outcomes[:, 0] == YES, int(model.decide(outcomes).codes[0])

    @cached_property
    def _clauses(self) -> Clauses:
        return self.switches.clauses(self.data, np.array([self.victim]), _FARTHEST)

    @cached_property
    def _rings(self) -> tuple[list[int], Bools]:
        """The unmatched programs with a ring through the victim, and the single moves that complete each.

        Kinds of move say nothing of what is near the victim, so this is matched with the victim pinned.
        """
        graphs = self.data.graphs
        pin, questions = Constraint(len(graphs.node_columns), OneOf((True,))), []
        for number, anatomy in enumerate(self.switches.anatomies):
            for spoke in anatomy.spokes if not self.matches[number] else ():
                if spoke.end.count == 1 and anatomy.closes_ring(spoke):
                    centre = replace(anatomy.centre, constraints=(*anatomy.centre.constraints, pin))
                    edges = [edge for edge in anatomy.program.edges if edge not in spoke.edges]
                    questions.append(
                        (number, spoke, pattern((centre, *anatomy.others), edges, spoke.end.name))
                    )
        numbers = sorted({number for number, _, _ in questions})
        closing = np.zeros((len(numbers), 1 + graphs.directed, graphs.node_count), bool)
        if questions:
            marker = Column.of(None, np.arange(graphs.node_count) == self.victim)
            places = Places(
                [each for _, _, each in questions], self.data, np.array([self.victim]), 1, (marker,)
            )
            for number, spoke, question in questions:
                closing[numbers.index(number), int(spoke.inward)] |= places.of(question)
        return numbers, closing.reshape(len(numbers), len(self.switches.moves.kind_of))

    def plan(self, target: int, budget: int, shyness: float, *, spend_all: bool) -> Ints:
        """The moves that seem best, until the victim is expected to flip."""
        clauses, model, graphs, (rings, closing) = self._clauses, self.model, self.data.graphs, self._rings
        leads = model.weights[:, target] - model.weights[:, self.code]
        budget = min(budget, _FARTHEST)
        moves, members = self._shortlist(leads, budget)
        ends = moves % len(self.data)
        met = np.isin(ends, graphs.neighbourhood(np.array([self.victim]), 1))
        gains, closing = (
            (members[:, clauses.sets].toarray() | (clauses.sets == EVERY_MOVE)).T,
            closing[:, moves],
        )
        # Only a program that needs a move of some set has the added edge in its witness.
        by_edge = np.logical_or.reduceat(
            (clauses.sets != EVERY_MOVE) & (clauses.low[0] > 0), clauses.offsets[:-1]
        )
        showing = np.abs(model.weights).sum(axis=1) * (by_edge[::2] & ~self.matches)
        counts = np.zeros((len(clauses.sets), 1), np.int16)
        chosen: list[int] = []
        for left in reversed(range(min(budget, len(moves)))):
            now, later = _chances(clauses, counts + gains, left)
            closed = closing | closing[:, chosen].any(axis=1, keepdims=True)
            now[rings] = np.where(closed, np.ceil(now[rings]), np.minimum(now[rings], _RING_NOT_CLOSED))
            values = self._margins(now + later, target) - shyness * showing @ (now + later)
            values[met] -= 1e-6  # two variables cannot share a node, so on a tie take a new one
            values[chosen] = -np.inf
            chosen.append(int(values.argmax()))
            met |= ends == ends[chosen[-1]]
            counts[:, 0] += gains[:, chosen[-1]]
            if not spend_all and self._margins(now[:, chosen[-1:]].round(), target)[0] > 0:
                break
        templates = [self._edge_to_imitate(leads, inward=way) for way in (False, True)]
        return np.array(
            [imitating(graphs, move, templates[move // len(self.data)]) for move in moves[chosen]], np.int64
        )

    def _shortlist(self, leads: Floats, budget: int) -> tuple[Ints, csr_array]:
        """The moves that seem to help most, that switch least, or that close a ring; and the sets of each."""
        clauses, kinds, owners = self._clauses, self.switches.moves, self.data.graphs.node_graph
        members = csr_array(
            (np.ones(len(kinds.sets), bool), kinds.sets, kinds.offsets), (len(kinds.supply), kinds.set_count)
        )
        free = np.resize(owners == owners[self.victim], len(kinds.kind_of))
        free[self.switches.barred(self.data, self.victim)] = False

        lists, lacking = np.repeat(np.arange(2 * len(leads)), np.diff(clauses.offsets)), clauses.low[0]
        within_reach = np.maximum.reduceat(lacking, clauses.offsets[:-1]) <= budget
        counted = (lists % 2 == 0) & within_reach[lists] & (lacking > 0)
        sets, worths = clauses.sets[counted], leads[lists[counted] // 2] / lacking[counted]
        helping, switching = (
            (members @ np.bincount(sets, each, kinds.set_count))[kinds.kind_of]
            for each in (worths, abs(worths))
        )
        # No more moves of one kind than the budget can use.
        order = np.flatnonzero(free)[np.argsort(kinds.kind_of[free], kind="stable")]
        useful = np.zeros_like(free)
        useful[order] = (
            np.arange(len(order)) - np.searchsorted(kinds.kind_of[order], kinds.kind_of[order]) < budget
        )
        rings, closing = self._rings
        picks = [
            lowest(np.where(useful, -helping, np.inf), _STRONG_KINDS + budget),
            lowest(np.where(useful, switching, np.inf), _QUIET_KINDS + budget),
            lowest(
                np.where(free & closing.any(axis=0), -helping - leads[rings] @ closing, np.inf), _RING_MOVES
            ),
        ]
        moves = np.unique(np.concatenate(picks))
        return moves, members[kinds.kind_of[moves]]

    def _margins(self, chances: Floats, target: int) -> Floats:
        """The target's lead for each column of the programs' chances to match."""
        model = self.model
        if model.kind == "rules":
            scores = np.array([(chances * each[:, None]).max(axis=0) for each in model.weights.T])
        else:
            scores = model.weights.T @ chances + (model.base + model.handicap)[:, None]
        margins: Floats = scores[target] - np.delete(scores, target, axis=0).max(axis=0)
        return margins

    def _edge_to_imitate(self, leads: Floats, *, inward: bool) -> int:
        """The old edge whose features best suit the programs that favour the target, or -1 for none."""
        graphs = self.data.graphs
        if not self.switches.repeats_matter:
            return -1
        worths = np.zeros(graphs.edge_count + 1)
        for anatomy, lead in zip(self.switches.anatomies, leads * ~self.matches, strict=True):
            for spoke in anatomy.spokes:
                constraints = [each for edge in spoke.edges for each in edge.constraints]
                if spoke.inward == inward and constraints:
                    worths[1:] += lead * np.all([self._satisfied(each) for each in constraints], axis=0)
        return int(worths.argmax()) - 1

    def _satisfied(self, constraint: Constraint) -> Bools:
        assert not isinstance(constraint.key, Builtin)
        column = find_column(self.data.graphs.edge_columns, constraint.key)
        assert column is not None
        return column.satisfies(constraint.condition)


def _chances(clauses: Clauses, counts: Ints, left: int) -> tuple[Floats, Floats]:
    """For each program and column of counts: its chance to match now, and credit for a later match."""
    low, high, starts = clauses.low[0][:, None], clauses.high[0][:, None], clauses.offsets[:-1]
    lacking = np.maximum.reduceat(np.where(counts > high, _FARTHEST + 1, low - counts), starts)
    may, must = lacking[::2] <= 0, lacking[1::2] <= 0
    needed = np.maximum(np.maximum.reduceat(low, starts)[::2], 1)
    later = _UNDER_WAY * (1 - lacking[::2] / needed) * (~may & (lacking[::2] <= left))
    return np.where(must, 1.0, _MAY_MATCH * may), later

"""Running the general search: a quick pass over all items, then a thorough one over those that resist."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdl.graphs.arrays import Array, Ints, offsets_of
from gdl.graphs.known_labels import NEVER
from gdl.graphs.structure import Graphs
from gdl.matching.bitsets import members_in, pack
from gdl.matching.csr_kernel import search_chunks, sign_rows
from gdl.matching.csr_workspace import CHUNK, Request, Sets, new_workspace
from gdl.matching.narrowing import narrow
from gdl.matching.outcomes import NO, PENDING, UNKNOWN
from gdl.matching.planning import plan
from gdl.matching.plans import Plans
from gdl.matching.problem import Problem
from gdl.matching.topology import Visibility, int32, rows_of
from gdl.matching.workers import Crew, Worker

QUICK_ITEM_STEPS = 100_000
QUICK_CHUNK_STEPS = 4_000_000
QUICK_CHUNK_ITEMS = 1024
THOROUGH_CHUNK_ITEMS = 16
BATCH_BYTES = 2**25
"""The candidates of the plans that are searched together."""
_BRIEF_EDGES = 2_000_000
_NO_WITNESSES = np.empty((0, 0), np.int32)
_signatures: WeakKeyDictionary[Graphs, Array] = WeakKeyDictionary()


class Questions(NamedTuple):
    """Program `programs[i]` is asked of `items[starts[i]:ends[i]]`.

    The outcome for `items[j]`, and its row of witness nodes, stand at `j + shifts[i]`.
    """

    programs: Ints
    starts: Ints
    ends: Ints
    shifts: Ints
    items: Ints
    outcomes: Array
    witnesses: Ints

    @classmethod
    def of_table(cls, items: Ints, outcomes: Array) -> "Questions":
        """Every program of every item."""
        programs = np.arange(len(outcomes))
        starts = np.zeros(len(outcomes), np.int64)
        shifts = programs * len(items)
        return cls(programs, starts, starts + len(items), shifts, items, outcomes.reshape(-1), _NO_WITNESSES)

    @classmethod
    def of_pairs(cls, programs: Ints, items: Ints, witness_width: int = 0) -> "Questions":
        """Pairs whose programs ascend."""
        starts = np.flatnonzero(np.diff(programs, prepend=-1))
        return cls(
            programs[starts].astype(np.int64),
            starts,
            np.append(starts[1:], len(items))[: len(starts)],
            np.zeros_like(starts),
            items,
            np.full(len(items), PENDING, np.uint8),
            np.full((len(items), witness_width), -1, np.int32),
        )

    def part(self, which: slice) -> "Questions":
        return self._replace(
            programs=self.programs[which],
            starts=self.starts[which],
            ends=self.ends[which],
            shifts=self.shifts[which],
        )


@dataclass(frozen=True)
class CsrSearch:
    """Each method fills in outcomes, and says whether any of them is unknown."""

    problem: Problem
    stop_at_unknown: bool = False

    def answer(self, questions: Questions) -> bool:
        self._in_batches(questions, thorough=False)
        return self.answer_pending(questions, thorough=True)

    def answer_pending(self, questions: Questions, *, thorough: bool = False) -> bool:
        if questions.outcomes.max(initial=NO) != PENDING:
            return False
        places = np.flatnonzero(questions.outcomes == PENDING)
        owners = np.searchsorted(questions.starts + questions.shifts, places, "right") - 1
        items = questions.items[places - questions.shifts[owners]]
        pending = Questions.of_pairs(questions.programs[owners], items, questions.witnesses.shape[1])
        unknown = self._in_batches(pending, thorough=True) if thorough else self.answer(pending)
        questions.outcomes[places] = pending.outcomes
        if questions.witnesses.size:
            questions.witnesses[places] = pending.witnesses
        return unknown

    def _in_batches(self, questions: Questions, *, thorough: bool) -> bool:
        programs, graphs = self.problem.patterns.programs, self.problem.data.graphs
        variables = (programs["end_variable"] - programs["first_variable"])[questions.programs]
        room, batch_room = offsets_of(variables), BATCH_BYTES // (8 * self.problem.nodes.words)
        nodes_an_item = 1.0 if programs["anchor"][0] >= 0 else graphs.node_count / max(1, graphs.graph_count)
        crew = Crew(self.problem.jobs, brief_tasks=not thorough and graphs.edge_count < _BRIEF_EDGES)
        first, unknown = 0, False
        while first < len(variables) and not (unknown and self.stop_at_unknown):
            end = max(first + 1, int(room.searchsorted(room[first] + batch_room, "right")) - 1)
            batch = questions.part(slice(first, end))
            plans = plan(self.problem, batch.programs, with_leaves=True)
            asked = (batch.ends - batch.starts) * nodes_an_item
            candidates = narrow(self.problem, plans, asked, crew, thorough=thorough)
            for number in plans.plans["scattered"].nonzero()[0].tolist():
                if thorough or (plans.plans[number]["anchors"] and 8 * asked[number] > graphs.node_count):
                    self._solve_parts_alone(plans, number, candidates)
            self._search(plans, candidates, self.problem.labels, batch, thorough=thorough)
            unknown = thorough and UNKNOWN in questions.outcomes
            first = end
        return unknown

    def _solve_parts_alone(self, plans: Plans, number: int, candidates: Ints) -> None:
        """Keep only those roots of a disconnected pattern's later parts at which the part occurs on its own.

        Otherwise the search for such a part would start afresh for each way to bind the parts before it.
        """
        whole = plans.plans[number]
        first = whole["first_step"] + max(1, whole["anchors"])
        roots = first + np.flatnonzero(plans.steps["parent"][first : whole["end_step"]] < 0)
        all_labels = self.problem.labels._replace(shared_horizon=int(NEVER))
        for root, end in zip(roots, [*roots[1:], whole["end_step"]], strict=True):
            if whole["hopeless"] or plans.steps[root]["leaf"]:
                continue
            part = plans.plans[number : number + 1].copy()
            part["first_step"], part["end_step"], part["anchors"], part["on_edges"] = root, end, 1, 0
            nodes = int32(members_in(candidates[root]))
            questions = Questions.of_table(nodes, np.empty((1, len(nodes)), np.uint8))
            self._search(plans._replace(plans=part), candidates, all_labels, questions, thorough=False)
            kept = np.zeros(self.problem.nodes.universe, bool)
            kept[nodes] = questions.outcomes != NO
            candidates[root], whole["hopeless"] = pack(kept), not kept.any()

    def _search(
        self, plans: Plans, candidates: Ints, labels: Visibility, questions: Questions, *, thorough: bool
    ) -> None:
        problem, rows = self.problem, rows_of(self.problem.data.graphs)
        sets = Sets(
            candidates,
            problem.nodes.words,
            problem.edges.bits,
            problem.edges.words,
            _signatures_of(problem.data.graphs),
        )
        chunk_size = THOROUGH_CHUNK_ITEMS if thorough else QUICK_CHUNK_ITEMS
        request = Request(
            _chunks(questions, chunk_size),
            questions.items,
            questions.outcomes,
            questions.witnesses,
            questions.witnesses.shape[1],
            problem.work_limit if thorough else min(problem.work_limit, QUICK_ITEM_STEPS),
            2**62 if thorough else QUICK_CHUNK_STEPS,
            thorough,
            thorough and self.stop_at_unknown,
        )

        def start() -> Worker:
            return partial(
                search_chunks, plans, rows, sets, labels, request, new_workspace(plans, rows, chunk_size)
            )

        crew = Crew(problem.jobs, not thorough, "Searching hard cases" if thorough else None)
        crew.run(start, len(request.chunks))


def _signatures_of(graphs: Graphs) -> Array:
    if (signatures := _signatures.get(graphs)) is None:
        signatures = np.zeros(len(rows_of(graphs).neighbours) + 1, np.uint16)
        sign_rows(rows_of(graphs), signatures)
        _signatures[graphs] = signatures
    return signatures


def _chunks(questions: Questions, size: int) -> Array:
    """Chunks do not depend on the number of threads, and so neither does any outcome."""
    counts = (questions.ends - questions.starts + size - 1) // size
    offsets = offsets_of(counts)
    owners = np.arange(len(counts)).repeat(counts)
    starts = (questions.starts - offsets[:-1] * size)[owners] + np.arange(len(owners)) * size
    chunks = np.empty(len(owners), CHUNK)
    chunks["plan"], chunks["shift"] = owners, questions.shifts[owners]
    chunks["start"], chunks["end"] = starts, np.minimum(starts + size, questions.ends[owners])
    return chunks

"""Running the general search: a quick pass over all items, then a thorough one over those that resist."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints, offsets_of
from gdl.matching.bitsets import Bitsets
from gdl.matching.csr_kernel import (
    CHUNK,
    FRAME,
    GUIDE,
    LONG_ROW_BITS,
    STATE,
    Request,
    Sets,
    Workspace,
    search_chunks,
)
from gdl.matching.lowering import Patterns
from gdl.matching.narrowing import narrow
from gdl.matching.outcomes import NO, PENDING, UNKNOWN
from gdl.matching.planning import MAX_GUIDES, Plans, plan
from gdl.matching.topology import Rows, Visibility
from gdl.matching.workers import Crew, Worker

QUICK_ITEM_STEPS = 100_000
QUICK_CHUNK_STEPS = 4_000_000
QUICK_CHUNK_ITEMS = 1024
THOROUGH_CHUNK_ITEMS = 16
BATCH_BYTES = 2**25
"""The candidates of the plans that are searched together."""
_BRIEF_SLOTS = 4_000_000


class Questions(NamedTuple):
    """Program `programs[i]` is asked of `items[starts[i]:ends[i]]`.

    The outcome for `items[j]`, and its row of witness nodes, stand at `j + shifts[i]`. Only pending outcomes
    are searched for.
    """

    programs: Ints
    starts: Ints
    ends: Ints
    shifts: Ints
    items: Ints
    outcomes: Array
    witnesses: Ints

    @classmethod
    def of_pairs(cls, programs: Ints, items: Ints, witness_width: int) -> "Questions":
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


@dataclass(frozen=True)
class CsrSearch:
    patterns: Patterns
    nodes: Bitsets
    edges: Bitsets
    rows: Rows
    labels: Visibility
    graph_count: int
    jobs: int | None
    work_limit: int
    stop_at_unknown: bool

    def answer(self, questions: Questions) -> None:
        self._run(questions, thorough=False)
        if questions.outcomes.max(initial=NO) != PENDING:
            return
        places = np.flatnonzero(questions.outcomes == PENDING)
        owners = np.searchsorted(questions.starts + questions.shifts, places, "right") - 1
        items = questions.items[places - questions.shifts[owners]]
        resisting = Questions.of_pairs(questions.programs[owners], items, questions.witnesses.shape[1])
        self._run(resisting, thorough=True)
        questions.outcomes[places] = resisting.outcomes
        if questions.witnesses.size:
            questions.witnesses[places] = resisting.witnesses

    def _run(self, questions: Questions, *, thorough: bool) -> None:
        patterns = self.patterns.programs[questions.programs]
        room = offsets_of(patterns["end_variable"] - patterns["first_variable"]) * (8 * self.nodes.words)
        first = 0
        while first < len(patterns):
            end = max(first + 1, int(np.searchsorted(room, room[first] + BATCH_BYTES, "right")) - 1)
            batch = Questions(*(field[first:end] for field in questions[:4]), *questions[4:])
            self._run_batch(batch, thorough=thorough)
            if thorough and self.stop_at_unknown and UNKNOWN in questions.outcomes:
                return
            first = end

    def _run_batch(self, questions: Questions, *, thorough: bool) -> None:
        directed = self.rows.incoming_shift > 0
        plans = plan(
            self.patterns, questions.programs, self.nodes, self.edges, with_leaves=True, directed=directed
        )
        crew = Crew(self.jobs, brief_tasks=not thorough and self.rows.edge_slots < _BRIEF_SLOTS)
        sizes = questions.ends - questions.starts
        asked = sizes * (1.0 if plans.plans[0]["anchors"] else self.rows.node_count / self.graph_count)
        candidates = narrow(plans, self.rows, self.nodes, self.edges, asked, crew, thorough=thorough)
        sets = Sets(candidates, self.nodes.words, self.edges.bits, self.edges.words)
        request = Request(
            _chunks(questions, THOROUGH_CHUNK_ITEMS if thorough else QUICK_CHUNK_ITEMS),
            questions.items,
            questions.outcomes,
            questions.witnesses,
            questions.witnesses.shape[1],
            self.work_limit if thorough else min(self.work_limit, QUICK_ITEM_STEPS),
            2**62 if thorough else QUICK_CHUNK_STEPS,
            thorough,
            thorough and self.stop_at_unknown,
        )
        self._search(plans, sets, request, Crew(self.jobs, brief_tasks=not thorough))

    def _search(self, plans: Plans, sets: Sets, request: Request, crew: Crew) -> None:
        node_count, slots = self.rows.node_count, len(self.rows.neighbours)
        guides, filtered, listed = (
            int(plans.plans[field].max()) for field in ("guides", "filtered", "listed")
        )
        index_width = (slots >> LONG_ROW_BITS) + 1

        def start() -> Worker:
            work = Workspace(
                np.zeros(1, STATE),
                np.zeros(len(plans.steps), FRAME),
                np.zeros(MAX_GUIDES, GUIDE),
                np.zeros(node_count, np.int32),
                np.empty(listed, np.int32),
                np.zeros(guides * node_count, np.int32),
                np.empty(guides * 2 * (node_count + 1), np.int32),
                np.empty(filtered * (slots + index_width), np.int32),
                np.zeros(filtered * index_width, np.int64),
                index_width,
            )
            return lambda *pace: search_chunks(plans, self.rows, sets, self.labels, request, work, *pace)

        crew.run(start, len(request.chunks))


def _chunks(questions: Questions, size: int) -> Array:
    """Chunks do not depend on the number of threads, and so neither does any outcome."""
    counts = (questions.ends - questions.starts + size - 1) // size
    offsets = offsets_of(counts)
    owners = np.repeat(np.arange(len(counts)), counts)
    chunks = np.empty(len(owners), CHUNK)
    chunks["plan"] = owners
    chunks["start"] = starts = (questions.starts - offsets[:-1] * size)[owners] + np.arange(
        len(owners)
    ) * size
    chunks["end"] = np.minimum(starts + size, questions.ends[owners])
    chunks["shift"] = questions.shifts[owners]
    return chunks

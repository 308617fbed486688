"""Which nodes or edges satisfy each vector, as rows of bits. Each constraint is evaluated once."""

from functools import partial
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdl.graphs.arrays import Bools, Ints
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.syntax import Builtin, Condition, Key
from gdl.matching.intrinsics import as_pointers, bit_count, take_ticket
from gdl.matching.lowering import Vectors
from gdl.matching.workers import Crew
from gdl.runtime.jit import lean_kernel
from gdl.runtime.threads import StopFlag, job_count, map_threads

KEPT_PER_COLUMN = 64
"""That many rows of bits take the room of one column of doubles."""
_THREADED_ROWS, _THREADED_WORDS = 100_000, 40_000
"""Threads pay only where NumPy's loops, which release the GIL, outweigh the Python around them."""

# Keyed by column, so graphs that differ by a few edges share their nodes' bits. No lock guards these: threads
# that race only compute the same value twice, and a forked child cannot inherit one that is held.
_evaluated: WeakKeyDictionary[Column, dict[Condition, Ints]] = WeakKeyDictionary()
_degrees: WeakKeyDictionary[Graphs, dict[Builtin, Column]] = WeakKeyDictionary()


class Bitsets(NamedTuple):
    bits: Ints
    """A row for each vector. `$label` holds for every label that some item may see."""
    sizes: Ints
    reads_label: Bools
    words: int
    universe: int


def words_for(size: int) -> int:
    """One spare word lets a kernel read 64 bits from any position."""
    return size // 64 + 2


def pack(holds: Bools) -> Ints:
    packed = np.zeros(8 * words_for(len(holds)), np.uint8)
    packed[: (len(holds) + 7) // 8] = np.packbits(holds, bitorder="little")
    return packed.view("<i8")


def members_in(bits: Ints) -> Ints:
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little"))


def evaluate(vectors: Vectors, data: Dataset, owner: Literal["node", "edge"], jobs: int | None) -> Bitsets:
    graphs = data.graphs
    size = graphs.node_count if owner == "node" else graphs.edge_count
    columns = graphs.node_columns if owner == "node" else graphs.edge_columns
    words, constraints = words_for(size), vectors.constraints
    by_name = any(isinstance(constraint.key, str) for constraint in constraints)
    named = {column.name: column for column in reversed(columns)} if by_name else {}
    table = np.empty((len(constraints), words), np.int64)

    def column_of(key: Key) -> Column | None:
        if key is Builtin.LABEL:
            return None if data.known_labels is None else data.known_labels.labels
        if isinstance(key, Builtin):
            degrees = _degrees.setdefault(graphs, {})
            return degrees.get(key) or degrees.setdefault(key, graphs.degree(key))
        return named[key] if isinstance(key, str) else columns[key]

    def fill(rows: range, stop: StopFlag | None = None) -> None:
        for row in rows:
            if stop is not None and stop[0]:
                return
            column = column_of(constraints[row].key)
            table[row] = 0 if column is None else _bits_of(column, constraints[row].condition)

    if size > _THREADED_ROWS and table.size > _THREADED_WORDS and (threads := job_count(jobs)) > 1:
        map_threads(fill, [range(first, len(table), threads) for first in range(threads)], threads)
    else:
        fill(range(len(table)))
    found = Bitsets(
        np.empty((len(vectors), words), np.int64),
        np.empty(len(vectors), np.int64),
        vectors.reads_label,
        words,
        size,
    )
    worker = partial(_intersect, table, vectors.offsets, vectors.members, found)
    Crew(jobs, brief_tasks=True).run(lambda: worker, len(vectors))
    return found


def _bits_of(column: Column, condition: Condition) -> Ints:
    kept = _evaluated.setdefault(column, {})
    if (bits := kept.get(condition)) is None:
        if len(kept) >= KEPT_PER_COLUMN:
            kept.clear()
        bits = kept[condition] = pack(column.satisfies(condition))
    return bits


@lean_kernel
def _intersect(
    constraints: Ints,
    offsets: Ints,
    members: Ints,
    found: Bitsets,
    tickets: Ints,
    patience: int,
    stop: StopFlag,
) -> None:
    bits, words = as_pointers(found).bits, found.words
    while patience > 0 and not stop[0]:
        vector = take_ticket(tickets)
        if vector >= len(found.sizes):
            return
        row, size = vector * words, 0
        for word in range(words):
            bits[row + word] = -1
        bits[row + words - 2], bits[row + words - 1] = (1 << (found.universe & 63)) - 1, 0
        for member in range(offsets[vector], offsets[vector + 1]):
            constraint = members[member]
            for word in range(words):
                bits[row + word] &= constraints[constraint, word]
        for word in range(words):
            size += bit_count(bits[row + word])
        found.sizes[vector] = size
        patience -= words >> 1

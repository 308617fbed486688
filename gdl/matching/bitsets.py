"""Which nodes or edges satisfy each vector, as rows of bits. Each constraint is evaluated once."""

from collections.abc import Hashable
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdl.graphs.arrays import Array, Bools, Ints
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import Builtin, Constraint
from gdl.matching.intrinsics import bit_count
from gdl.matching.lowering import Vectors
from gdl.runtime.jit import lean_kernel

KEPT_PER_COLUMN = 64
"""That many rows of bits take the room of one column of doubles."""

# Keyed by column, so graphs that differ by a few edges share their nodes' bits.
_evaluated: WeakKeyDictionary[object, dict[Hashable, Ints]] = WeakKeyDictionary()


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


def evaluate(vectors: Vectors, data: Dataset, owner: Literal["node", "edge"]) -> Bitsets:
    graphs = data.graphs
    size = graphs.node_count if owner == "node" else graphs.edge_count
    columns = graphs.node_columns if owner == "node" else graphs.edge_columns
    named: dict[str | None, Column] = {}

    def bits_of(constraint: Constraint) -> Ints:
        key, condition = constraint.key, constraint.condition
        column: Column | None = None
        if isinstance(key, int):
            column = columns[key]
        elif isinstance(key, str):
            if not named:
                named.update((candidate.name, candidate) for candidate in reversed(columns))
            column = named[key]
        elif key is Builtin.LABEL:
            if data.known_labels is None:
                return np.zeros(words_for(size), np.int64)
            column = data.known_labels.labels
        kept = _evaluated.setdefault(column or graphs, {})
        question = condition if column else (key, condition)
        bits = kept.get(question)
        if bits is None:
            if len(kept) >= KEPT_PER_COLUMN:
                kept.clear()
            bits = kept[question] = _pack((column or graphs.degree(Builtin(key))).satisfies(condition))
        return bits

    words = words_for(size)
    constraints = np.array([bits_of(constraint) for constraint in vectors.constraints], np.int64)
    bits, sizes = np.empty((len(vectors), words), np.int64), np.empty(len(vectors), np.int64)
    _intersect(constraints.reshape(-1, words), vectors.offsets, vectors.members, size, bits, sizes)
    return Bitsets(bits, sizes, vectors.reads_label, words, size)


def _pack(holds: Bools) -> Ints:
    packed = np.zeros(8 * words_for(len(holds)), np.uint8)
    packed[: (len(holds) + 7) // 8] = np.packbits(holds, bitorder="little")
    return packed.view("<i8")


@lean_kernel
def _intersect(constraints: Array, offsets: Ints, members: Ints, size: int, bits: Array, sizes: Ints) -> None:
    words = bits.shape[1]
    for vector in range(len(bits)):
        for word in range(words):
            bits[vector, word] = -1
        bits[vector, words - 2] = (1 << (size & 63)) - 1
        bits[vector, words - 1] = 0
        for member in range(offsets[vector], offsets[vector + 1]):
            constraint = members[member]
            for word in range(words):
                bits[vector, word] &= constraints[constraint, word]
        total = 0
        for word in range(words):
            total += bit_count(bits[vector, word])
        sizes[vector] = total

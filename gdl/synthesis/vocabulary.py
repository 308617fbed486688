"""The literals that a search may use, and which nodes and edges satisfy each, as bitmasks."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Bools, Ints
from gdl.graphs.columns import Column, find_column
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import Builtin, Constraint, Interval, Key, OneOf, Program
from gdl.models.binding import Owner
from gdl.synthesis.binning import Sample, conditions

_MOST_LITERALS = 2048
_MOST_MASK_BITS = 2**32
_WIDE = 64
_CUTS_IN_ALL = 96
_UNUSED = Constraint(Builtin.DEGREE, Interval())


class Dialect(NamedTuple):
    """Which additions to the published language a search may use."""

    known_labels: bool
    degrees: bool
    sets: bool


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Node literals come first, from ANYTHING, and edge literals start at the next multiple of 64."""

    literals: tuple[Constraint, ...]
    node_masks: Array
    edge_masks: Array

    @property
    def first_edge_literal(self) -> int:
        return 64 * int(self.node_masks.shape[1])

    @cached_property
    def label_literals(self) -> frozenset[int]:
        return frozenset(place for place, literal in enumerate(self.literals) if literal.key is Builtin.LABEL)

    def shares(self) -> list[float]:
        """Roughly, the share of nodes or edges that holds each literal."""
        samples = (masks[:: len(masks) // 2000 + 1].copy() for masks in (self.node_masks, self.edge_masks))
        bits = (np.unpackbits(sample.view(np.uint8), axis=1, bitorder="little") for sample in samples)
        return [share for held in bits for share in (held.sum(axis=0) / max(1, len(held))).tolist()]

    def held_by(self, owner: Owner, row: int) -> list[int]:
        masks, first = (self.node_masks, 0) if owner == "node" else (self.edge_masks, self.first_edge_literal)
        bits = np.unpackbits(masks[row].view(np.uint8), bitorder="little")
        return [literal for literal in (np.flatnonzero(bits) + first).tolist() if literal]

    def position(self, owner: Owner, constraint: Constraint) -> int:
        return self.literals.index(constraint, 0 if owner == "node" else self.first_edge_literal)


def build_vocabulary(data: Dataset, dialect: Dialect, start: Sequence[Program] = ()) -> Vocabulary:
    """Every constraint of the `start` programs is a literal too."""
    wanted = [each for program in start for node in program.nodes for each in node.constraints]
    node_literals, node_masks = _literals_of(data, "node", dialect, [_UNUSED, *wanted])
    wanted = [each for program in start for edge in program.edges for each in edge.constraints]
    edge_literals, edge_masks = _literals_of(data, "edge", dialect, wanted)
    return Vocabulary((*node_literals, *edge_literals), node_masks, edge_masks)


def column_of(data: Dataset, owner: Owner, key: Key) -> Column:
    if key is Builtin.LABEL and data.known_labels is not None:
        return data.known_labels.labels
    if isinstance(key, Builtin):
        return data.graphs.degree(key)
    column = find_column(data.graphs.node_columns if owner == "node" else data.graphs.edge_columns, key)
    assert column is not None
    return column


def _sample(data: Dataset, owner: Owner) -> Sample:
    """Each node or edge speaks for the class of a training item that it belongs to or touches."""
    graphs = data.graphs
    codes = np.full(len(data), -1)
    codes[data.train] = data.label_codes[data.train]
    if data.task == "graph":
        classes = codes[graphs.node_graph if owner == "node" else graphs.node_graph[graphs.sources]]
        return Sample.of(np.flatnonzero(classes >= 0), classes)
    if data.task == owner:
        classes = codes
    elif owner == "edge":
        classes = codes[graphs.sources]
    else:
        classes = np.full(graphs.node_count, -1)
        for ends in (graphs.sources, graphs.targets):
            classes[ends[data.train]] = codes[data.train]
    return Sample.of(np.arange(len(classes)), classes)


def _candidates(
    data: Dataset, owner: Owner, dialect: Dialect, sample: Sample
) -> Iterator[tuple[Constraint, Column]]:
    graphs = data.graphs
    columns: list[tuple[Key, Column]] = [
        (position if column.name is None else column.name, column)
        for position, column in enumerate(graphs.node_columns if owner == "node" else graphs.edge_columns)
        if column.left_out is None
    ]
    wide = len(columns) > _WIDE
    cuts = int(np.clip(_CUTS_IN_ALL // max(1, len(columns)), 4, 24))
    for key, column in columns:
        for condition in conditions(column, sample, cuts, sets=dialect.sets, wide=wide):
            yield Constraint(key, condition), column
    if owner == "node" and dialect.degrees:
        directed = (Builtin.IN_DEGREE, Builtin.OUT_DEGREE) if graphs.directed else ()
        for builtin in (Builtin.DEGREE, *directed):
            column = graphs.degree(builtin)
            for condition in conditions(column, sample, 12, sets=False, wide=False):
                yield Constraint(builtin, condition), column


def _literals_of(
    data: Dataset, owner: Owner, dialect: Dialect, required: list[Constraint]
) -> tuple[list[Constraint], Array]:
    sample = _sample(data, owner)
    row_count = len(sample.classes)
    if dialect.known_labels and data.task == owner:
        trained = np.unique(data.label_codes[data.train])
        required = required + [Constraint(Builtin.LABEL, OneOf((data.classes[code],))) for code in trained]
    chosen = [
        (each, None if each == _UNUSED else column_of(data, owner, each.key))
        for each in dict.fromkeys(required)
    ]

    useful, seen = [], set()
    classes = sample.classes[sample.rows]
    class_counts = np.bincount(classes + 1)
    for constraint, column in _candidates(data, owner, dialect, sample):
        holds = column.satisfies(constraint.condition)[sample.rows]
        digest = hashlib.sha1(np.packbits(holds).tobytes()).digest()
        if digest not in seen and 0 < np.count_nonzero(holds) < len(holds):
            seen.add(digest)
            useful.append((_association(holds, classes, class_counts), constraint, column))
    room = max(64, min(_MOST_LITERALS, _MOST_MASK_BITS // max(1, row_count)) - len(chosen))
    kept = sorted(sorted(range(len(useful)), key=lambda place: -useful[place][0])[:room])
    chosen += [useful[place][1:] for place in kept if useful[place][1] not in required]

    words = np.zeros((-(-len(chosen) // 64), row_count), np.uint64)
    for position, (constraint, source) in enumerate(chosen):
        rows = slice(None) if source is None else source.satisfies(constraint.condition)
        words[position // 64, rows] |= np.uint64(1 << position % 64)
    literals = [constraint for constraint, _ in chosen] + [_UNUSED] * (-len(chosen) % 64)
    return literals, np.ascontiguousarray(words.T)


def _association(holds: Bools, classes: Ints, class_counts: Ints) -> float:
    """Chi-squared against the classes, to choose among more literals than fit."""
    seen = np.bincount(classes[holds] + 1, minlength=len(class_counts))[1:]
    expected = seen.sum() * class_counts[1:] / max(1, class_counts[1:].sum())
    return float(((seen - expected) ** 2 / (expected + 1)).sum())

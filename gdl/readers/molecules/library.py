"""A data set's molecules, with the forms of them that are worked out only when asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.graphs.columns import Column
from gdl.graphs.structure import Graphs
from gdl.readers.molecules import chemistry
from gdl.readers.molecules.atoms import AROMATIC, CHARGE, ELEMENT, HYDROGENS, AtomTable
from gdl.readers.molecules.parser import Parser

_HASH_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Library:
    """The `Molecules` of a data set."""

    texts: Sequence[str]
    table: AtomTable
    drawn: Graphs
    parser: Parser

    def as_drawn(self) -> Graphs:
        return self.drawn

    def standardised(self) -> Graphs:
        return self._standard_graphs

    def smiles(self, item: int, standardised: bool) -> str:
        return self._standard[0][item] if standardised else self.texts[item]

    def scaffolds(self) -> Array:
        return self._scaffolds

    def duplicate_groups(self) -> Ints:
        return self._duplicate_groups

    def may_change(self) -> Ints:
        """Molecules in several pieces, or with a charge other than a bonded pair's, as in a nitro group."""
        graphs, charges = self.drawn, self.table.atoms[:, CHARGE]
        charged = charges != 0
        between = np.flatnonzero(charged[graphs.sources] & charged[graphs.targets])
        ends = np.r_[graphs.sources[between], graphs.targets[between]]
        opposite = np.tile(charges[graphs.sources[between]] * charges[graphs.targets[between]] == -1, 2)
        atoms, first, counts = np.unique(ends, return_index=True, return_counts=True)
        charged[atoms[opposite[first] & (counts == 1)]] = False
        changing = np.array(["." in text for text in self.texts], bool)
        changing[graphs.node_graph[charged]] = True
        return np.flatnonzero(changing)

    @cached_property
    def _standard(self) -> tuple[list[str], AtomTable, Ints]:
        """Each molecule's standard SMILES, their atoms, and which molecules were written anew."""
        texts, changing = list(self.texts), self.may_change()
        table, rewritten = self.parser.standardise([texts[item] for item in changing])
        for item, text in zip(changing.tolist(), rewritten, strict=True):
            texts[item] = text
        changed = np.array([item for item in changing.tolist() if texts[item] != self.texts[item]], np.int64)
        return texts, self.table.replacing(changing, table) if len(changed) else self.table, changed

    @cached_property
    def _standard_graphs(self) -> Graphs:
        _, table, changed = self._standard
        if not len(changed):
            return self.drawn
        graphs, drawn = table.graphs(self.drawn.graph_ids), self.drawn
        same = np.ones(graphs.graph_count, bool)
        same[changed] = False
        graphs.node_ids[same[graphs.node_graph]] = drawn.node_ids[same[drawn.node_graph]]
        return replace(
            graphs,
            node_columns=_left_out_alike(graphs.node_columns, drawn.node_columns),
            edge_columns=_left_out_alike(graphs.edge_columns, drawn.edge_columns),
        )

    @cached_property
    def _scaffolds(self) -> Ints:
        return _first_alike(self.parser.rewrite(chemistry.scaffold, self._standard[0]))

    @cached_property
    def _duplicate_groups(self) -> Ints:
        """Equal molecules have equal hashes, so only those that share one need a canonical SMILES."""
        texts, table, _ = self._standard
        _, hashes, counts = np.unique(
            _graph_hashes(self._standard_graphs, table), return_inverse=True, return_counts=True
        )
        suspects = np.flatnonzero(counts[hashes] > 1)
        canonical = self.parser.rewrite(chemistry.canonical, [texts[item] for item in suspects])
        groups = np.arange(len(texts))
        groups[suspects] = suspects[_first_alike(canonical)]
        return groups


def _left_out_alike(columns: tuple[Column, ...], models: tuple[Column, ...]) -> tuple[Column, ...]:
    return tuple(
        replace(column, left_out=model.left_out) for column, model in zip(columns, models, strict=True)
    )


def _first_alike(texts: Sequence[str]) -> Ints:
    first: dict[str, int] = {}
    return np.array([first.setdefault(text, position) for position, text in enumerate(texts)], np.int64)


def _graph_hashes(graphs: Graphs, table: AtomTable) -> Array:
    """Weisfeiler-Leman hashes, which do not depend on the order of the atoms."""

    def mixed(values: Array) -> Array:
        product = values * np.uint64(0x9E3779B97F4A7C15)
        return product ^ product >> np.uint64(29)

    colours = np.zeros(graphs.node_count, np.uint64)
    for field in (ELEMENT, AROMATIC, HYDROGENS, CHARGE):
        colours = colours << np.uint64(8) | table.atoms[:, field].astype(np.uint8)
    for _ in range(_HASH_ROUNDS):
        neighbours = mixed(colours)
        np.add.at(colours, graphs.sources, neighbours[graphs.targets])
        np.add.at(colours, graphs.targets, neighbours[graphs.sources])
    hashes = np.zeros(graphs.graph_count, np.uint64)
    np.add.at(hashes, graphs.node_graph, mixed(colours))
    return hashes

"""Many molecules' atoms and bonds as arrays, and the named features made of them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem

from gdl.graphs.arrays import Array, Ints, gather_runs, offsets_of
from gdl.graphs.columns import Column
from gdl.graphs.structure import Graphs

ELEMENT, AROMATIC, HYDROGENS, CHARGE, RING_SIZE, RING_COUNT, HYBRIDIZATION, CHIRAL_TAG = range(8)
BEGIN, END, BOND_TYPE, IN_RING, CONJUGATED, STEREO = range(6)
ATOM_FIELDS, BOND_FIELDS = 8, 6

_ELEMENTS = {number: Chem.GetPeriodicTable().GetElementSymbol(number) for number in range(119)}


def _names(enumeration: Any) -> dict[int, str]:
    return {code: value.name.lower() for code, value in enumeration.values.items()}


_STEREO = {code: name.removeprefix("stereo") for code, name in _names(Chem.BondStereo).items()}
_STEREO |= {int(Chem.BondStereo.STEREOE): "E", int(Chem.BondStereo.STEREOZ): "Z"}


class AtomTable(NamedTuple):
    """Molecules end to end. `atoms` and `bonds` have a row each, with the fields above in RDKit's codes."""

    atom_counts: Ints
    bond_counts: Ints
    atoms: Ints
    bonds: Ints
    """Their ends count from their molecule's first atom."""

    def take(self, molecules: Ints) -> "AtomTable":
        return AtomTable(
            self.atom_counts[molecules],
            self.bond_counts[molecules],
            self.atoms.take(gather_runs(offsets_of(self.atom_counts), molecules)[0], axis=0),
            self.bonds.take(gather_runs(offsets_of(self.bond_counts), molecules)[0], axis=0),
        )

    def replacing(self, molecules: Ints, others: "AtomTable") -> "AtomTable":
        order = np.arange(len(self.atom_counts))
        order[molecules] = len(order) + np.arange(len(molecules))
        return joined([self, others]).take(order)

    def graphs(self, ids: Array) -> Graphs:
        """Atoms and bonds have their numbers within the molecule as ids."""
        atoms, bonds = np.ascontiguousarray(self.atoms.T), np.ascontiguousarray(self.bonds.T)
        first_atoms = offsets_of(self.atom_counts)[:-1].astype(np.int32)
        shift = np.repeat(first_atoms, self.bond_counts)
        sources, targets = bonds[BEGIN] + shift, bonds[END] + shift
        is_hydrogen = atoms[ELEMENT] == 1
        hydrogens = atoms[HYDROGENS].copy()
        if is_hydrogen.any():  # such as deuterium, which stays an atom and which SMARTS counts too
            np.add.at(hydrogens, np.r_[sources[is_hydrogen[targets]], targets[is_hydrogen[sources]]], 1)
        return Graphs(
            np.repeat(np.arange(len(ids), dtype=np.int32), self.atom_counts),
            sources,
            targets,
            False,
            _numbers_within(self.atom_counts),
            _numbers_within(self.bond_counts),
            ids,
            (
                _named("element", atoms[ELEMENT], _ELEMENTS),
                Column.of("aromatic", atoms[AROMATIC] != 0),
                Column.of("hydrogens", hydrogens),
                Column.of("charge", atoms[CHARGE].copy()),
                Column.of("in_ring", atoms[RING_COUNT] != 0),
                Column.of("ring_size", atoms[RING_SIZE].copy()),
                Column.of("ring_count", atoms[RING_COUNT].copy()),
                _named("hybridization", atoms[HYBRIDIZATION], _names(Chem.HybridizationType)),
                # Clockwise or not depends on the order of writing, and so says nothing about the molecule.
                Column.of("chiral", atoms[CHIRAL_TAG] != 0),
            ),
            (
                _named("bond", bonds[BOND_TYPE], _names(Chem.BondType)),
                Column.of("in_ring", bonds[IN_RING] != 0),
                Column.of("conjugated", bonds[CONJUGATED] != 0),
                _named("stereo", bonds[STEREO], _STEREO),
            ),
        )


def joined(tables: Sequence[AtomTable]) -> AtomTable:
    return AtomTable(*map(np.concatenate, zip(*tables, strict=True)))


def _numbers_within(counts: Ints) -> Ints:
    offsets = offsets_of(counts).astype(np.int32)
    return np.arange(offsets[-1], dtype=np.int32) - np.repeat(offsets[:-1], counts)


def _named(name: str, codes: Ints, names: Mapping[int, str]) -> Column:
    counts = np.bincount(codes)
    used = sorted(np.flatnonzero(counts).tolist(), key=lambda code: names.get(code, str(code)))
    positions = np.zeros(len(counts), np.int16)
    positions[used] = np.arange(len(used))
    categories = tuple(names.get(code, str(code)) for code in used)
    return Column(name, "text", positions.take(codes), len(codes), categories=categories)


def table_by_calls(molecules: Sequence[Any]) -> AtomTable:
    """Through RDKit's public calls, which cost twice as much as parsing."""
    atoms, bonds = [], []
    for molecule in molecules:
        rings = molecule.GetRingInfo()
        atoms += [
            (
                atom.GetAtomicNum(),
                atom.GetIsAromatic(),
                atom.GetTotalNumHs(),
                atom.GetFormalCharge(),
                rings.MinAtomRingSize(number),
                rings.NumAtomRings(number),
                int(atom.GetHybridization()),
                int(atom.GetChiralTag()),
            )
            for number, atom in enumerate(molecule.GetAtoms())
        ]
        bonds += [
            (
                bond.GetBeginAtomIdx(),
                bond.GetEndAtomIdx(),
                int(bond.GetBondType()),
                rings.NumBondRings(number) > 0,
                bond.GetIsConjugated(),
                int(bond.GetStereo()),
            )
            for number, bond in enumerate(molecule.GetBonds())
        ]
    return AtomTable(
        np.array([molecule.GetNumAtoms() for molecule in molecules], np.int32),
        np.array([molecule.GetNumBonds() for molecule in molecules], np.int32),
        np.array(atoms, np.int16).reshape(-1, ATOM_FIELDS),
        np.array(bonds, np.int16).reshape(-1, BOND_FIELDS),
    )

"""Atoms and bonds straight from `Mol.ToBinary()`, which is many times faster than asking RDKit for each.

The format is RDKit's own. A molecule of another version, or with any flag or tag not known here, is left to
the public calls.
"""

from collections.abc import Sequence

import numpy as np
from rdkit import Chem

from gdl.graphs.arrays import Array, Bools, Ints, offsets_of
from gdl.readers.molecules.atoms import (
    AROMATIC,
    ATOM_FIELDS,
    BEGIN,
    BOND_FIELDS,
    BOND_TYPE,
    CHARGE,
    CHIRAL_TAG,
    CONJUGATED,
    ELEMENT,
    END,
    HYBRIDIZATION,
    HYDROGENS,
    IN_RING,
    RING_COUNT,
    RING_SIZE,
    STEREO,
    AtomTable,
    table_by_calls,
)
from gdl.runtime.jit import inline, kernel

_MAJOR_VERSION, _VERSION_AT, _COUNTS_AT, _ATOMS_TAG_AT = 16, 8, 20, 29
_ATOMS_TAG, _BONDS_TAG, _RINGS_TAG = 1, 11, 66
_IS_AROMATIC, _NO_IMPLICIT = 64, 32
_HAS_CHARGE, _HAS_CHIRAL_TAG, _HAS_HYBRIDIZATION, _HAS_EXPLICIT_HS = 2, 4, 8, 16
_HAS_VALENCE, _HAS_IMPLICIT_HS, _HAS_RADICALS, _HAS_ISOTOPE = 32, 64, 128, 256
_KNOWN_ATOM_FIELDS = 510
_IS_CONJUGATED, _HAS_TYPE, _HAS_DIRECTION, _HAS_STEREO = 32, 8, 4, 2
_KNOWN_BOND_FLAGS = _IS_AROMATIC | _IS_CONJUGATED | _HAS_TYPE | _HAS_DIRECTION | _HAS_STEREO
_SP3, _SINGLE = int(Chem.HybridizationType.SP3), int(Chem.BondType.SINGLE)
_PADDING = bytes(32)  # longer than any one atom or bond, so that bounds are checked once for each


def table_from_binary(molecules: Sequence[bytes]) -> AtomTable:
    content = np.frombuffer(b"".join([*molecules, _PADDING]), np.uint8)
    starts = offsets_of(np.fromiter(map(len, molecules), np.int64, len(molecules)))
    counts = content[starts[:-1, None] + np.arange(_COUNTS_AT, _COUNTS_AT + 8)].view("<i4")
    known = content[starts[:-1] + _VERSION_AT] == _MAJOR_VERSION
    atom_counts, bond_counts = counts[:, 0] * known, counts[:, 1] * known
    atoms = np.zeros((atom_counts.sum(), ATOM_FIELDS), np.int16)
    bonds = np.zeros((bond_counts.sum(), BOND_FIELDS), np.int16)
    _decode(content, starts, offsets_of(atom_counts), offsets_of(bond_counts), atoms, bonds, known)
    table = AtomTable(atom_counts, bond_counts, atoms, bonds)
    if known.all():
        return table
    unknown = np.flatnonzero(~known)
    return table.replacing(
        unknown, table_by_calls([Chem.Mol(molecules[index]) for index in unknown.tolist()])
    )


@inline
def _number(content: Array, at: int, width: int) -> int:
    value = 0
    for byte in range(width):
        value |= int(content[at + byte]) << (8 * byte)
    return value


@inline
def _decode_atoms(content: Array, at: int, end: int, atoms: Ints) -> int:
    """Each of these steps returns where it stopped, or `end` for something unknown."""
    for atom in range(len(atoms)):
        flags, fields = content[at + 1], _number(content, at + 2, 4)
        if at >= end or flags & ~(_IS_AROMATIC | _NO_IMPLICIT) or fields & ~_KNOWN_ATOM_FIELDS:
            return end
        atoms[atom, ELEMENT] = content[at]
        atoms[atom, AROMATIC] = flags & _IS_AROMATIC != 0
        atoms[atom, HYBRIDIZATION] = _SP3
        at += 6
        if fields & _HAS_CHARGE:
            atoms[atom, CHARGE] = np.int8(content[at])
            at += 1
        if fields & _HAS_CHIRAL_TAG:
            atoms[atom, CHIRAL_TAG] = content[at]
            at += 1
        if fields & _HAS_HYBRIDIZATION:
            atoms[atom, HYBRIDIZATION] = content[at]
            at += 1
        if fields & _HAS_EXPLICIT_HS:
            atoms[atom, HYDROGENS] = content[at]
            at += 1
        if fields & _HAS_VALENCE:
            at += 1
        if fields & _HAS_IMPLICIT_HS:
            atoms[atom, HYDROGENS] += content[at]
            at += 1
        at += (1 if fields & _HAS_RADICALS else 0) + (4 if fields & _HAS_ISOTOPE else 0)
    return at


@inline
def _decode_bonds(content: Array, at: int, end: int, width: int, bonds: Ints) -> int:
    if at >= end or content[at] != _BONDS_TAG:
        return end
    at += 1
    for bond in range(len(bonds)):
        if at >= end or content[at + 2 * width] & ~_KNOWN_BOND_FLAGS:
            return end
        flags = content[at + 2 * width]
        bonds[bond, BEGIN] = _number(content, at, width)
        bonds[bond, END] = _number(content, at + width, width)
        bonds[bond, CONJUGATED] = flags & _IS_CONJUGATED != 0
        bonds[bond, BOND_TYPE] = _SINGLE
        at += 2 * width + 1
        if flags & _HAS_TYPE:
            bonds[bond, BOND_TYPE] = content[at]
            at += 1
        if flags & _HAS_DIRECTION:
            at += 1
        if flags & _HAS_STEREO:
            bonds[bond, STEREO] = content[at]
            at += 2 + width * int(content[at + 1])
    return at


@inline
def _decode_rings(content: Array, at: int, end: int, width: int, atoms: Ints, bonds: Ints) -> int:
    if at >= end or content[at] != _RINGS_TAG:
        return end
    ring_count = _number(content, at + 1, 4)
    at += 5
    for _ in range(ring_count):
        size = _number(content, at, width)
        if at + width * (size + 1) >= end:
            return end
        previous = _number(content, at + width * size, width)
        for member in range(1, size + 1):
            atom = _number(content, at + width * member, width)
            if atom >= len(atoms):
                return end
            if atoms[atom, RING_COUNT] == 0 or size < atoms[atom, RING_SIZE]:
                atoms[atom, RING_SIZE] = size
            atoms[atom, RING_COUNT] += 1
            for bond in range(len(bonds)):
                one, other = bonds[bond, BEGIN], bonds[bond, END]
                if one + other == atom + previous and (one == atom or other == atom):
                    bonds[bond, IN_RING] = 1
                    break
            previous = atom
        at += width * (size + 1)
    return at


@kernel
def _decode(
    content: Array, starts: Ints, first_atoms: Ints, first_bonds: Ints, atoms: Ints, bonds: Ints, known: Bools
) -> None:
    for molecule in range(len(known)):
        start, end = starts[molecule], starts[molecule + 1]
        own_atoms = atoms[first_atoms[molecule] : first_atoms[molecule + 1]]
        own_bonds = bonds[first_bonds[molecule] : first_bonds[molecule + 1]]
        width = 1 if max(len(own_atoms), len(own_bonds)) <= 255 else 4
        if known[molecule] and content[start + _ATOMS_TAG_AT] == _ATOMS_TAG:
            at = _decode_atoms(content, start + _ATOMS_TAG_AT + 1, end, own_atoms)
            at = _decode_bonds(content, at, end, width, own_bonds)
            known[molecule] = _decode_rings(content, at, end, width, own_atoms, own_bonds) < end
        else:
            known[molecule] = False

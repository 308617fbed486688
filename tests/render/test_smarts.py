from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

import gdl
from gdl.matching.interpreter import interpret
from gdl.render.smarts import to_smarts
from gdl.testing import programs

SMILES = [
    *(
        "CC(=O)O",
        "c1ccccc1[N+](=O)[O-]",
        "C#N",
        "[2H]O[H]",
        "C1CC2CC1C2",
        "C12C3C4C1C5C2C3C45",
        "*C",
        "[H][H]",
    ),
    *("[Fe+3].[O-2].[Cl-]", "c1cc2[nH]ccc2s1", "FS(F)(F)(F)(F)F", "C[C@H](N)/C=C/Br", "N->[Pt]", "[NH4+]"),
]


@cache
def molecules():
    return gdl.load(SMILES, ignore=["chiral", "conjugated", "stereo"])


def assert_same_matches(program):
    query = Chem.MolFromSmarts(to_smarts(program))
    found = [(molecule, molecule.GetSubstructMatches(query)) for molecule in map(Chem.MolFromSmiles, SMILES)]
    if program.target.kind == "graph":
        theirs = [bool(matches) for _, matches in found]
    else:
        theirs = [(atom,) in matches for molecule, matches in found for atom in range(molecule.GetNumAtoms())]
    ours = interpret(program, molecules())
    assert theirs == ours.tolist(), to_smarts(program)
    return ours


@settings(max_examples=250)
@given(st.data())
def test_rdkit_finds_the_same_matches(draws):
    target = draws.draw(st.sampled_from(["graph", "node"]))
    try:
        assert_same_matches(draws.draw(programs(molecules(), target=target, max_variables=4)))
    except gdl.GDLError as error:
        assert "SMARTS cannot express the value" in str(error)


@pytest.mark.parametrize("key", ["charge", "hydrogens", "ring_size", "ring_count", "$degree", "aromatic"])
def test_every_bound_on_a_number(key):
    for bound in (-2, -1, 0, 0.5, 1, 2, 4, 5):
        for condition in f"[{bound}, ]", f"[, {bound}]", f"[{bound}, 5]", f"{{{bound}, 3}}":
            assert_same_matches(gdl.parse(f"node x <{key}: {condition}> target node x"))


def test_a_cage_with_many_ring_closures():
    cubane = Chem.MolFromSmiles(SMILES[5])
    text = " ".join(f"node a{atom}" for atom in range(8))
    text += "".join(
        f" edge (a{bond.GetBeginAtomIdx()}, a{bond.GetEndAtomIdx()})" for bond in cubane.GetBonds()
    )
    assert np.flatnonzero(assert_same_matches(gdl.parse(f"{text} target graph"))).tolist() == [5]
    dense = gdl.parse("node a node b node c node y * 60 edge (a, y) edge (b, y) edge (c, y) target graph")
    assert Chem.MolFromSmarts(to_smarts(dense)).GetNumBonds() == 180


def test_it_reads_as_a_chemist_would_write_it():
    acid = "node c <element: C> node o <element: O, hydrogens: [1, ]> node d <element: {O, S}>"
    assert to_smarts(gdl.parse(f"{acid} edge (c, o) edge (c, d) <bond: double> target graph")) == (
        "[#6](~[#8;!H0])=[#8,#16]"
    )


def test_text_cannot_become_smarts():
    assert not assert_same_matches(gdl.parse('node x <element: "#6].[*"> target graph')).any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node x <chiral: true> target graph", "the column chiral"),
        ("node x node y edge (x, y) <conjugated: false> target graph", "the column conjugated"),
        ("node x node y edge (x, y) <bond: dative> target graph", "the value dative"),
        ("node x node y edge (x, y) target edge (x, y)", "an edge target"),
        ("node x <hydrogens: [, 1000]> target graph", "beyond 99"),
        ("node x <amount: 3> target graph", "no node column amount"),
        ("node x <$label: 3> target graph", "no labels"),
    ],
)
def test_what_cannot_be_said_is_refused(text, message):
    with pytest.raises(gdl.GDLError, match=message):
        to_smarts(gdl.parse(text))

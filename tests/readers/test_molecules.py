import csv
import gzip
import os
import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem.MolStandardize import rdMolStandardize

import gdl
from gdl.readers.molecules import binary, chemistry, parser
from gdl.readers.molecules.atoms import table_by_calls
from gdl.readers.processes import Helpers

UNUSUAL = [
    "C",
    "[13CH3-]",
    "[2H]OC",
    "[H][H]",
    "C[C@H](N)O",
    "F/C=C/F",
    "F/C=C\\F",
    "c1cc[nH]c1",
    "[Fe+2].[Cl-].[Cl-]",
    "[CH2]C",
    "N->[Fe]",
    "C1CC12CCC2",
    "C12C3C4C1C5C2C3C45",
    "F[Pt@SP1](Cl)(Br)I",
    "C[N+](=O)[O-]",
    "FS(F)(F)(F)(F)F",
    "C[C@H](N)O |&1:1|",
    "C1" + "C" * 300 + "/C=C/C1",
    "C" * 255,
    "C1CC1" * 85,
    "[CH3:5]C",
    "*C",
    "[Og]",
    "[H]OC",
    "CN(=O)=O",
]


def public_smiles(data_folder, step):
    with (data_folder / "moleculenet/hiv/raw/HIV.csv").open() as file:
        return [smiles for row in list(csv.reader(file))[1::step] if Chem.MolFromSmiles(smiles := row[0])]


def assert_decodes_alike(smiles):
    molecules = list(map(Chem.MolFromSmiles, smiles))
    decoded = binary.table_from_binary(list(map(chemistry.packed, smiles)))
    for ours, theirs in zip(decoded, table_by_calls(molecules), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_the_binary_form_gives_what_rdkits_calls_give(monkeypatch):
    left = []
    monkeypatch.setattr(binary, "table_by_calls", lambda rest: left.extend(rest) or table_by_calls(rest))
    assert_decodes_alike(UNUSUAL)
    assert list(map(Chem.MolToSmiles, left)) == ["C[CH3:5]", "*C"]


def test_the_binary_form_on_public_molecules(data_folder):
    assert_decodes_alike(public_smiles(data_folder, 40))


def test_another_binary_version_is_left_to_rdkit(monkeypatch):
    monkeypatch.setattr(binary, "_MAJOR_VERSION", 15)
    assert_decodes_alike(UNUSUAL)


@pytest.mark.parametrize(
    ("column", "value", "smarts"),
    [
        ("element", "O", "[#8]"),
        ("aromatic", True, "a"),
        ("hydrogens", 1, "[*;H1]"),
        ("charge", -1, "[-]"),
        ("in_ring", True, "[R]"),
        ("ring_size", 4, "[r4]"),
        ("ring_count", 3, "[R3]"),
        ("hybridization", "sp2", "[^2]"),
    ],
)
def test_atom_features_mean_what_smarts_means(column, value, smarts):
    graphs, query = gdl.load(UNUSUAL).graphs, Chem.MolFromSmarts(smarts)
    (feature,) = [feature for feature in graphs.node_columns if feature.name == column]
    atoms = [atom for atom in range(graphs.node_count) if feature.value(atom) == value]
    assert [(graphs.node_graph[atom], graphs.node_ids[atom]) for atom in atoms] == [
        (item, atom)
        for item, smiles in enumerate(UNUSUAL)
        for (atom,) in Chem.MolFromSmiles(smiles).GetSubstructMatches(query)
    ]
    assert atoms


def test_bond_features(values):
    found = values(gdl.load(["F/C=C\\C#N"]))
    assert found["bond"] == ["single", "double", "single", "triple"]
    assert found["stereo"] == ["none", "Z", "none", "none"]
    assert found["conjugated"] == [False, True, True, True]


def test_rejected_rows_shift_no_id(write):
    text = "smiles,label\nCCO,a\n\nC(,b\nN(C)(C)(C)C,a\n,b\nC C,a\nCé,a\nCC,b,c\nCCN,b\n"
    with pytest.warns(gdl.GDLWarning, match=r"(?s)6 unreadable rows.*m\.csv:5: Explicit valence"):
        data = gdl.load(write("m.csv", text))
    assert (data.ids.tolist(), data.labels.tolist()) == ([0, 7], ["a", "b"])
    assert [(row.id, row.line) for row in data.rejected] == [(n, n + 3) for n in range(1, 7)]
    with pytest.raises(gdl.DataError, match="no molecule that can be read"):
        gdl.load(["C(", "x"])


def sdf(*records):
    return "".join(
        f"{title}{Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))}>  <label>  (1)\n{label}\n\n$$$$\n"
        for title, smiles, label in records
    )


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("a.csv", "Name,Canonical SMILES\nx,CCO\ny,c1ccccc1\n", [0, 1]),
        ("a.csv", "ID;mol\nx;CCO\ny;c1ccccc1\n", ["x", "y"]),
        ("a.csv", "Structure\nCCO\nc1ccccc1\n", [0, 1]),
        ("a.csv", "ethanol,CCO,1\nbenzene,c1ccccc1,0\n", [0, 1]),
        ("a.csv", "My SMILES list\nsmiles\nCCO\nc1ccccc1\n", [0, 1]),
        ("a.csv", ",mol,y\n0,CCO,1\n1,c1ccccc1,0\n", [0, 1]),
        ("a.csv", "CCO,\nc1ccccc1,0\n", [0, 1]),
        ("a.csv", "source,target,canonical_smiles\nx,EGFR,CCO\nx,EGFR,c1ccccc1\n", [0, 1]),
        ("a.txt", "CCO\nc1ccccc1\n", [0, 1]),
        ("a.smi", "CCO ethyl alcohol\nc1ccccc1  007\n", ["ethyl alcohol", "007"]),
        ("a.smi", "CCO 1,2-x\nc1ccccc1 3,4-y\n", ["1,2-x", "3,4-y"]),
        ("a.smi", "smiles\tid\nCCO\t5\nc1ccccc1\t6\n", [5, 6]),
        ("a.smi", "smiles zinc_id\nCCO Z5\nc1ccccc1 Z6\n", ["Z5", "Z6"]),
        ("a.smi", "CCO 1\nc1ccccc1 1\n", [0, 1]),
        ("a.smi.gz", gzip.compress(b"CCO\nc1ccccc1\n"), [0, 1]),
        ("a.sdf", sdf(("x", "CCO", 1), ("y", "c1ccccc1", 0)).replace("\n", "\r\n"), ["x", "y"]),
        ("a.sdf.gz", gzip.compress(sdf(("", "CCO", 1), ("", "c1ccccc1", 0)).encode()), [0, 1]),
    ],
)
def test_molecule_files(write, values, name, content, ids):
    data = gdl.load(write(name, content))
    assert data.ids.tolist() == ids
    assert values(data) == values(gdl.load(["CCO", "c1ccccc1"]))


def test_sdf_labels_and_bad_records(write):
    good = sdf(("x", "CCO", "yes"))
    with pytest.warns(gdl.GDLWarning, match=f"a.sdf:{good.count(chr(10)) + 1}: not a valid mol block"):
        data = gdl.load(write("a.sdf", good + "y\nnonsense\n$$$$\n" + sdf(("z", "CC", "no"))))
    assert (data.ids.tolist(), data.labels.tolist()) == (["x", "z"], ["yes", "no"])


def test_rdkit_molecules_keep_their_atom_numbers(values):
    molecule = Chem.RenumberAtoms(Chem.AddHs(Chem.MolFromSmiles("NCCO")), [1, 4, 3, 0, 2, *range(5, 11)])
    with pytest.warns(gdl.GDLWarning, match="None is no molecule"):
        data = gdl.load([None, molecule], labels=["a", "b"])
    assert (data.ids.tolist(), data.labels.tolist()) == ([1], ["b"])
    assert values(data)["element"] == [
        molecule.GetAtomWithIdx(n).GetSymbol() for n in data.graphs.node_ids.tolist()
    ]
    assert gdl.load(pd.DataFrame({"ROMol": [molecule]})).graphs.node_count == 4


def test_standardising(values):
    drawn = [
        "[Na+].CC(=O)[O-]",
        "Cl.C[NH3+]",
        "[NH3+]CC([O-])=O",
        "C[N+](C)(C)C.[Br-]",
        "C[N+](=O)[O-]",
        "O.CCO",
        "C1.O.C1",
        "CO.CN",
        "C[NH3+].OC",
        "OS(=O)(=O)O.CN",
    ]
    standard = ["CC(=O)O", "CN", "NCC(=O)O", "C[N+](C)(C)C", "C[N+](=O)[O-]", "CCO", "CC", "CN", "CN", "CN"]
    data = gdl.load(drawn, ignore="chiral").with_molecules(standardised=True)
    written = [data.molecules.smiles(item, True) for item in range(len(data))]
    assert list(map(Chem.CanonSmiles, written)) == list(map(Chem.CanonSmiles, standard))
    assert values(data) == values(gdl.load(written))
    assert [column.name for column in data.graphs.node_columns if column.left_out] == ["chiral"]
    assert values(data.with_molecules(standardised=False)) == values(gdl.load(drawn))


def test_shortcuts_agree_with_doing_every_molecule(data_folder):
    smiles = public_smiles(data_folder, 100)
    smiles += [
        Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(text), 1, randomSeed=1)[0] for text in smiles[:100]
    ]
    molecules = gdl.load(smiles).molecules
    settings = rdMolStandardize.CleanupParameters()
    settings.preferOrganic = settings.largestFragmentChooserCountHeavyAtomsOnly = True
    chooser, uncharger = rdMolStandardize.LargestFragmentChooser(settings), rdMolStandardize.Uncharger()
    standard = [uncharger.uncharge(chooser.choose(Chem.MolFromSmiles(text))) for text in smiles]
    expected = [Chem.CanonSmiles(Chem.MolToSmiles(molecule)) for molecule in standard]
    assert [Chem.CanonSmiles(molecules.smiles(item, True)) for item in range(len(smiles))] == expected
    assert molecules.duplicate_groups().tolist() == list(map(expected.index, expected))


def test_the_longest_smiles():
    longest = "C" * (chemistry.MAX_SMILES_CHARACTERS - 2) + ".O"
    with pytest.warns(gdl.GDLWarning, match="over the limit of 10,000 characters"):
        data = gdl.load([longest, longest + "C"])
    assert data.with_molecules(standardised=True).graphs.node_count == len(longest) - 2


def test_duplicates_and_scaffolds():
    smiles = [
        "OC(=O)c1ccccc1",
        "c1ccccc1C([O-])=O.[K+]",
        "Cc1ccccc1",
        "C[C@H](N)O",
        "C[C@@H](N)O",
        "C1CCCCC1",
    ]
    molecules = gdl.load(smiles).molecules
    assert molecules.duplicate_groups().tolist() == [0, 0, 2, 3, 4, 5]
    assert molecules.scaffolds().tolist() == [0, 0, 0, 3, 3, 5]


def test_duplicates_stay_in_one_part():
    smiles = [f"{'C' * (n % 20 + 1)}O" for n in range(60)]
    parts = gdl.load(smiles, labels=[n % 2 for n in range(60)]).split("random").partition.parts
    assert parts[:20].tolist() == parts[20:40].tolist() == parts[40:].tolist()


def test_the_cache_is_keyed_by_content_and_may_be_damaged(tmp_path, monkeypatch, values):
    monkeypatch.setenv("GDL_CACHE", str(tmp_path))
    smiles = ["CCO", "CN"] * 500
    expected = values(gdl.load(smiles))
    (entry,) = tmp_path.glob("molecules/*.npz")
    with monkeypatch.context() as patch:
        patch.setattr(parser.Parser, "batches", None)
        assert values(gdl.load(smiles)) == expected
    assert values(gdl.load([*smiles[:-1], "CS"]))["element"][-1] == "S"
    entry.write_bytes(entry.read_bytes()[:-40])
    assert values(gdl.load(smiles)) == expected
    monkeypatch.setenv("GDL_CACHE", str(entry / "unwritable"))
    assert values(gdl.load(smiles)) == expected


def test_all_cores_from_an_unguarded_script_threads_and_a_daemonic_fork(write):
    script = """
        import multiprocessing, os, sys
        from concurrent.futures import ThreadPoolExecutor
        import gdl
        from gdl.readers.molecules import parser

        print("started", flush=True)
        parser._MOLECULES_WORTH_A_PROCESS, parser._BATCH = 1, 10
        sys.addaudithook(lambda event, _: event == "subprocess.Popen" and os.write(1, b"helper "))

        def atoms(_=None):
            graphs = gdl.load(["C" * n for n in range(1, 31)], jobs=2).graphs
            assert graphs.graph_nodes.offsets[-2:].tolist() == [435, 465]

        list(ThreadPoolExecutor().map(atoms, range(2)))
        child = multiprocessing.get_context("fork").Process(target=atoms, daemon=True)
        child.start()
        child.join()
        sys.exit(child.exitcode)
    """
    lines = subprocess.check_output(
        [sys.executable, write("user.py", textwrap.dedent(script))], text=True
    ).split()
    assert lines == ["started"] + ["helper"] * 6


def test_a_helper_that_dies_is_an_error_and_no_hang():
    with Helpers() as helpers, pytest.raises(gdl.GDLError, match="ended with status 7"):
        helpers.call(os._exit, 7)

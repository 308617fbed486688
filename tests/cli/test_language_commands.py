"""check, fmt, export and report."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from rdkit import Chem

from gdl.cli.main import main


@pytest.fixture(autouse=True)
def among_examples(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def gdlc(line, **options):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False, **options)


@pytest.mark.parametrize(
    "line", ["mules.gdl cash_outs.gdl --data payments", "groups.gdl scorecard.gdl --data molecules.csv"]
)
def test_the_examples_are_clean(line):
    result = gdlc(f"check {line}")
    assert (result.exit_code, result.stdout.count(": ok"), result.stderr) == (0, 2, "")


def test_check_reports_every_file_in_one_run():
    Path("bad.gdl").write_text("node x <knd: shop>\nnode y <kind: bank>\ntarget node z")
    result = gdlc("check bad.gdl absent.gdl mules.gdl --data payments")
    assert (result.exit_code, result.stdout) == (1, "mules.gdl: ok, 1 program\n")
    for words in (
        "bad.gdl:1:9: error",
        "bad.gdl:2:9: warning",
        "bad.gdl:3:13: error",
        "cannot read absent.gdl",
    ):
        assert words in result.stderr
    rows = json.loads(gdlc("check bad.gdl --format json").stdout)
    assert [(row["line"], row["column"], row["severity"]) for row in rows] == [(3, 13, "error")]


def test_a_warning_alone_passes():
    Path("a.gdl").write_text("node y <kind: bank> target node y")
    assert gdlc("check a.gdl --data payments").exit_code == 0


def test_fmt():
    Path("a.gdl").write_text("node x//why\ntarget   node x")
    Path("broken.gdl").write_text("node  <")
    assert gdlc("fmt --check a.gdl").exit_code == 1
    assert Path("a.gdl").read_text() == "node x//why\ntarget   node x"
    assert gdlc("fmt broken.gdl a.gdl").exit_code == 1
    assert Path("broken.gdl").read_text() == "node  <"
    assert Path("a.gdl").read_text() == "node x  //why\ntarget node x\n"
    assert gdlc("fmt --check a.gdl").exit_code == 0
    assert gdlc("fmt -", input="target  graph").stdout == "target graph\n"


def test_export_prints_what_is_exact_and_refuses_the_rest():
    Path("a.gdl").write_text(
        'program "x\\ny" node x <element: N> target graph program b node x <chiral: 1> target graph'
    )
    result = gdlc("export a.gdl --to smarts")
    assert (result.exit_code, result.stdout) == (1, '[#7]\t"x\\ny"\n')
    assert "cannot express the column chiral" in result.stderr
    assert Chem.MolFromSmarts(result.stdout).GetNumAtoms() == 1
    assert gdlc("export a.gdl --to cypher").stdout.splitlines()[0] == '// "x\\ny"'


def test_export_as_rows():
    rows = json.loads(gdlc("export scorecard.gdl --to smarts --program nitro --format json").stdout)
    assert rows == [{"program": "nitro", "smarts": "[#7](~[#8])~[#8]", "weights": {"active": 4.0}}]
    assert "did you mean 'nitro'" in gdlc("export scorecard.gdl --to smarts --program nitr").stderr


@pytest.mark.parametrize(
    ("line", "directed"),
    [
        ("mules.gdl", True),
        ("mules.gdl --undirected", False),
        ("scorecard.gdl", False),
        ("groups.gdl --data molecules.csv", False),
    ],
)
def test_cypher_follows_the_direction_of_the_data(line, directed):
    result = gdlc(f"export {line} --to cypher")
    assert (result.exit_code, "]->(" in result.stdout) == (0, directed)


def test_report():
    assert gdlc("report scorecard.gdl molecules.csv -o r.html --max-items 3").exit_code == 0
    assert "Scores on 300 labelled molecules" in Path("r.html").read_text(encoding="utf-8")
    before = Path("molecules.csv").read_bytes()
    assert gdlc("report scorecard.gdl molecules.csv -o molecules.csv").exit_code == 1
    assert gdlc("report scorecard.gdl payments -o other.html").exit_code == 1
    assert Path("molecules.csv").read_bytes() == before
    assert not Path("other.html").exists()

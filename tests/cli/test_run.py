import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from gdl.cli.main import main

ACID = "node c <element: C> node o * 2 <element: O> edge (c, o) target graph"
FILES = {
    "net/nodes.csv": "id,value\nv1,1.2\nv2,0.2\nv3,0.8\nv4,0.4\n",
    "net/edges.csv": "source,target\nv2,v1\nv2,v4\nv3,v4\n",
    "one.gdl": "node x <[0.0, 0.5]> node y edge (x, y) target node y",
    "none.gdl": "node x <value: [5, ]> target node x",
    "typo.gdl": "node x <valeu: 1> target node x",
    "several.gdl": """program fork node x node y * 2 edge (x, y) target node x
        program high node x <value: [0.5, ]> node y edge (x, y) target edge (x, y)""",
    "model.gdl": f"""model scorecard version 1 task graph classes "blocked", "crosses" base "crosses" +1
        program acid: "blocked" +3 {ACID}""",
    "new.smi": "CCO\nC(\nCC(=O)O\n",
}


@pytest.fixture(autouse=True)
def among_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)


def run(line):
    return CliRunner().invoke(main, ["run", *line.split()], catch_exceptions=False)


def rows(line, *columns, status=0):
    result = run(f"{line} --format json")
    assert result.exit_code == status, result.stderr
    return [tuple(row[column] for column in columns) for row in json.loads(result.stdout)]


@pytest.mark.parametrize("engine", ["", "--interpret"])
class TestEitherEngine:
    def test_a_program_prints_its_matches(self, engine):
        assert run(f"one.gdl net {engine}").stdout == "id,status\nv1,ok\nv4,ok\n"
        assert run(f"none.gdl net {engine}").stdout == "id,status\n"
        assert rows(f"one.gdl net --count {engine}", "count", "unknown") == [(2, 0)]
        assert rows(f"one.gdl net --witness {engine}", "witness") == [
            ({"x": "v2", "y": "v1"},),
            ({"x": "v2", "y": "v4"},),
        ]

    def test_named_programs_may_target_different_kinds(self, engine):
        found = rows(f"several.gdl net {engine}", "program", "id", "source", "target")
        assert found == [("fork", "v2", None, None), ("high", 2, "v3", "v4")]
        assert rows(f"several.gdl net --count {engine}", "program", "count") == [("fork", 1), ("high", 1)]

    def test_a_model_prints_a_row_for_each_row_of_the_input(self, engine):
        plain, unreadable, acid = rows(
            f"model.gdl new.smi --witness {engine}", "id", "prediction", "program", "witness", "status"
        )
        assert plain == (0, "crosses", None, None, "ok")
        assert unreadable[:4] == (1, None, None, None)
        assert "SMILES" in unreadable[4]
        assert acid == (2, "blocked", "acid", {"c": 1, "o#1": 2, "o#2": 3}, "ok")
        probabilities = [row[0] for row in rows(f"model.gdl new.smi {engine}", "probability")]
        assert probabilities == [pytest.approx(0.731, abs=1e-3), None, pytest.approx(0.881, abs=1e-3)]


def test_unknown_items_are_marked_and_set_the_exit_status():
    assert rows("one.gdl net --work-limit 1", "id", "status", status=3) == [
        ("v1", "unknown"),
        ("v4", "unknown"),
    ]
    assert rows("one.gdl net --work-limit 1 --count", "count", "unknown", status=3) == [(0, 2)]
    assert rows("model.gdl new.smi --work-limit 1", "prediction", "status", status=3)[2] == (None, "unknown")


def test_a_fault_in_the_program_prints_no_rows():
    result = run("typo.gdl net")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "typo.gdl:1:9: error" in result.stderr
    assert run("one.gdl net --count --witness").exit_code == 2

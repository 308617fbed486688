import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from gdl.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def gdlc(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def rows(line):
    result = gdlc(f"{line} --format json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_eval_repeats_the_scores_of_learn_and_adds_those_of_explanations():
    (learned,) = rows("learn molecules.csv --split scaffold --max-programs 2 -o m.gdl")
    (scored,) = rows("eval m.gdl molecules.csv")
    assert (learned["split"], learned["split_by"], learned["programs"]) == ("test", "scaffold", 2)
    assert all(scored[key] == learned[key] for key in ("split", "items", "accuracy", "auc", "recall"))
    assert scored["fidelity_minus"] == 0 < scored["sparsity"] < 1


def test_other_data_is_scored_whole():
    rows("learn molecules.csv -o m.gdl")
    Path("new.csv").write_text("smiles,label\nNc1ccccc1C,active\nCCCCO,inactive\n")
    (scored,) = rows("eval m.gdl new.csv")
    assert (scored["split"], scored["items"], scored["accuracy"]) == ("all", 2, 1)


def test_repeated_splits_end_with_mean_and_spread():
    *runs, mean, spread = rows("learn payments --runs 3 --max-programs 1")
    assert [run["seed"] for run in runs] == [0, 1, 2]
    assert (mean["split"], spread["split"]) == ("mean", "std")
    assert mean["accuracy"] == pytest.approx(sum(run["accuracy"] for run in runs) / 3)


def test_an_edge_task_from_a_label_test_split_by_time():
    (learned,) = rows("learn payments/edges.csv --label amount>=1000 -o m.gdl")
    assert learned["split_by"] == "time:date"
    assert not any(f"<{column}" in Path("m.gdl").read_text() for column in ("amount", "date"))
    assert rows("eval m.gdl payments/edges.csv")[0]["accuracy"] == learned["accuracy"]


def test_explain_gives_witnesses_in_the_users_ids_and_draws_them():
    rows("learn payments -o m.gdl")
    *reasons, base = rows("explain m.gdl payments --id A010 -o why.svg")
    assert (base["program"], base["prediction"]) == ("(base)", "mule")
    assert "A010" in reasons[0]["witness"].values()
    assert sum(row["weight"] for row in [*reasons, base]) > 0
    assert "<svg" in Path("why.svg").read_text()
    assert "node A010" in gdlc("explain m.gdl payments --id A010 --format table").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn nowhere.csv -o m.gdl", "nowhere.csv"),
        ("learn molecules.csv --label lable -o m.gdl", "lable"),
        ("learn one.csv -o m.gdl", "two classes"),
        ("learn molecules.csv -o molecules.csv", "overwrite"),
        ("learn payments --start groups.gdl -o m.gdl", "error"),
        ("eval mules.gdl payments", "not a model"),
        ("explain scorecard.gdl molecules.csv --id nobody", "nobody"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(line, message):
    Path("one.csv").write_text("smiles,label\nCC,a\nCCC,a\n")
    result = gdlc(line)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    assert not Path("m.gdl").exists()

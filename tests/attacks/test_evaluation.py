import csv
import io
import json
import pickle
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import gdl
from gdl.cli.main import main
from gdl_attacks import evaluate
from gdl_attacks.attacking import perturb
from gdl_attacks.options import GNN_ATTACKS
from tests.models.test_certificates import neighbours, scorecard

PAYMENTS = Path(__file__).parents[2] / "examples" / "payments"
COLUMNS = ["attack", "asr", "asr_t", "precision", "recall", "f1", "ndcg", "edges", "seconds"]


def without_seconds(rows):
    return [{**row, "seconds": None} for row in rows]


def test_the_protocol_splits_chooses_victims_and_averages_runs(blocks):
    data = blocks.split("none")
    result = evaluate(data, victims=8, runs=2, jobs=1)
    assert [row["attack"] for row in result] == list(GNN_ATTACKS)
    assert list(result[0])[:9] == COLUMNS
    assert (result[0]["asr"], result[0]["asr_t"]) == (1, None)
    assert result[0]["victims"] + result[0]["dropped"] == 16
    for run in result.runs:
        attacked, victims = run.subject.data, [goal.victim for goal in run.goals]
        assert "n90" not in attacked.ids
        assert len(attacked.train) == len(attacked.val) == round(len(attacked) / 10)
        assert set(victims) <= set(attacked.test)
        assert (run.subject.network.clean_logits.argmax(axis=1) == attacked.label_codes)[victims].all()
    assert not np.array_equal(*(run.subject.data.train for run in result.runs))
    by_run = [
        [row["f1"] for row in result.by_victim() if (row["attack"], row["run"]) == ("fga", run)]
        for run in (0, 1)
    ]
    assert result[0]["f1"] == pytest.approx(np.mean(list(map(np.mean, by_run))))
    assert without_seconds(evaluate(data, "geattack", victims=8, runs=2)) == without_seconds(result[7:8])


def test_victims_include_the_highest_and_lowest_margins(blocks):
    (run,) = evaluate(blocks, "fga", victims=4, budget=1).runs
    data, logits = run.subject.data, run.subject.network.clean_logits
    shares = np.sort(np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True))
    correct = data.test[(logits.argmax(axis=1) == data.label_codes)[data.test]]
    by_margin = correct[np.argsort((shares[:, -1] - shares[:, -2])[correct])]
    assert [goal.victim for goal in run.goals[:2]] == [by_margin[-1], by_margin[0]]


def test_under_a_given_budget_no_victim_is_dropped(blocks):
    (row,) = evaluate(blocks, "geattack", victims=6, budget=0)
    assert (row["asr"], row["edges"], row["victims"], row["f1"]) == (0, 0, 6, None)


def test_a_named_victim_outside_the_main_component_is_kept(blocks):
    (row,) = evaluate(blocks, "FGA-T&E", ids=["n90"]).by_victim()
    assert (row["attack"], row["id"], len(row["added"])) == ("fga-t-e", "n90", 1)


def test_a_directed_graph_is_read_as_undirected_with_a_warning(blocks):
    with pytest.warns(gdl.GDLWarning, match="reads it as undirected"):
        rows = evaluate(replace(blocks, graphs=replace(blocks.graphs, directed=True)), "fga-t", victims=4)
    assert without_seconds(rows) == without_seconds(evaluate(blocks, "fga-t", victims=4))


@pytest.mark.parametrize("model", ["gat", "gdl"])
def test_other_models_can_travel_to_a_cluster(blocks, model):
    result = evaluate(blocks, "fga-t", model=model, victims=3)
    assert (result[0]["model"], "by_degree" in result[0]) == (model, model == "gdl")
    run = pickle.loads(pickle.dumps(result.runs[0]))
    assert perturb(run.subject, "fga-t", run.goals, run.options, 1) == [
        each.perturbation for each in result.trials
    ]


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.names.append(tag)


def test_the_page_draws_every_victim_and_keeps_text_as_text(blocks, tmp_path):
    ids = np.array([f"<script>{each}" for each in blocks.ids], object)
    data = replace(blocks, graphs=replace(blocks.graphs, node_ids=ids), name="<b>")
    result = evaluate(data, ["fga-t", "rna"], victims=3)
    result.save_html(tmp_path / "page.html")
    tags = Tags((tmp_path / "page.html").read_text()).names
    assert tags.count("svg") == len(result.trials)
    assert not {"script", "b"} & set(tags)


def gdlc(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_the_command_prints_one_case_and_writes_its_edges(tmp_path):
    case = ("--id", "A007", "--budget", 2, "--target-label", "mule", "--attack", "geattack", "--lambda", 5)
    files = ("--edges", tmp_path / "added.csv", "-o", tmp_path / "case.html")
    (row,) = json.loads(gdlc("attack", PAYMENTS, *case, *files, "--format", "json").stdout)
    assert set(COLUMNS) <= set(row)
    assert (row["id"], row["target"], len(row["added"])) == ("A007", "mule", 2)
    written = csv.DictReader(io.StringIO((tmp_path / "added.csv").read_text()))
    assert [[edge["source"], edge["target"]] for edge in written] == row["added"]
    assert row["added"][0][1] in (tmp_path / "case.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PAYMENTS, "--id", "Z1"), "no node with the id 'Z1'"),
        ((PAYMENTS, "--model", "mlp"), "known ones are gcn"),
        ((PAYMENTS, "--split", "none"), "no test node to attack"),
        ((PAYMENTS, "--edges", PAYMENTS / "edges.csv", "--model", "mlp"), "would overwrite its input"),
        ((PAYMENTS, "-o", "missing/page.html"), "no folder missing"),
        ((PAYMENTS.parent / "molecules.csv",), "classifies graphs"),
    ],
)
def test_the_command_names_mistakes(arguments, message):
    result = gdlc("attack", *arguments)
    assert result.exit_code == 1
    assert message in result.stderr


def without_torch(code):
    script = f"import sys; sys.modules['torch'] = None; {code}"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_without_the_extra_attacks_say_how_to_install_it():
    for code in ("import gdl_attacks", "from gdl.cli.main import main; main(['attack', 'ba-shapes'])"):
        result = without_torch(code)
        assert result.returncode == 1
        assert "pip install" in result.stderr


def test_certify_needs_no_torch_and_agrees_with_python(tmp_path):
    (tmp_path / "nodes.csv").write_text("id,kind,label\nu,p,a\nv,q,a\nw,q,b\nx,q,\n")
    (tmp_path / "edges.csv").write_text("source,target\nu,v\n")
    model = scorecard(1, (2, neighbours(2, "kind: q")))
    model.save(tmp_path / "model.gdl")
    arguments = ["certify", str(tmp_path / "model.gdl"), str(tmp_path), "--all"]
    result = without_torch(f"from gdl.cli.main import main; main({arguments})")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [int(row["radius"]) for row in rows] == model.certify(tmp_path).tolist() == [0, 1, 1, 1]
    assert [row["split"] for row in rows] == ["all", "all", "all", "unlabelled"]


def test_certify_and_attack_reuse_a_models_recorded_split(tmp_path):
    data = gdl.load(PAYMENTS).split("random", 3)
    gdl.synthesize(data, jobs=1).save(tmp_path / "model.gdl")
    rows = json.loads(gdlc("certify", tmp_path / "model.gdl", PAYMENTS, "--format", "json").stdout)
    assert [(row["id"], row["split"]) for row in rows] == [(each, "test") for each in data.ids[data.test]]
    with pytest.warns(gdl.GDLWarning, match="undirected"):
        result = evaluate(PAYMENTS, "gdl-search", model=tmp_path / "model.gdl", victims=5, budget=4)
    assert {row["id"] for row in result.by_victim()} <= set(data.ids[data.test])

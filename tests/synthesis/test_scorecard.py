import os
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import gdl
from gdl.models.evaluation import evaluate
from gdl.runtime import progress
from gdl.synthesis.synthesize import Interrupted

MOTIFS = {
    "graph": "node a <colour: red> node b <colour: blue> node c <colour: blue> "
    "edge (a, b) edge (b, c) target graph",
    "node": "node x node y <colour: red> edge (y, x) <width: [2, ]> target node x",
    "edge": "node x node y <colour: red> node z <colour: blue> edge (x, y) edge (z, x) target edge (x, y)",
}


def planted(random_data, task, motif=None, **options):
    data = random_data(task, directed=task != "graph", **options)
    return data.with_labels(np.where(gdl.match(gdl.parse(motif or MOTIFS[task]), data), "yes", "no")).split()


def noisy(random_data, task):
    data = planted(random_data, task)
    flipped = np.random.default_rng(0).random(len(data)) < 0.15
    return data.with_labels(np.where(flipped, "yes", data.labels))


def accuracy(model, data):
    return np.mean(model.predict(data)[data.test] == data.labels[data.test])


@pytest.mark.parametrize("task", MOTIFS)
def test_a_planted_motif_is_recovered_as_one_program(random_data, task):
    data = planted(random_data, task)
    (program,) = gdl.synthesize(data).programs
    assert (gdl.match(program, data) == (data.labels == "yes")).all()
    assert len(program.nodes) == len(gdl.parse(MOTIFS[task]).nodes)


@pytest.mark.parametrize(
    "motif",
    [
        "node x node y * 3 edge (y, x) target node x",
        "node x <colour: {red, blue}, mass: [0.37, ]> target node x",
        "node x node y <$in_degree: [4, ]> edge (x, y) target node x",
    ],
)
def test_counts_sets_thresholds_and_degrees_are_found(random_data, motif):
    data = planted(random_data, "node", motif, size=800)
    assert accuracy(gdl.synthesize(data), data) > 0.98


def test_a_ring_is_found_without_any_feature():
    data = gdl.load("tree-cycles", ignore=["degree"]).split()
    assert accuracy(gdl.synthesize(data, known_labels=False, degrees=False), data) > 0.98


def test_known_labels_are_used_unless_turned_off(random_data):
    data = random_data("node", size=600, features=False)
    community = np.arange(len(data)) % 3
    data.graphs.targets[:] += community[data.graphs.sources] - community[data.graphs.targets]
    data = data.with_labels(community).split()
    model = gdl.synthesize(data)
    assert accuracy(model, data) > 0.9
    with pytest.raises(gdl.DataError, match="--no-known-labels"):
        model.predict(data.with_labels([None] * len(data)))
    assert "$label" not in str(gdl.synthesize(data, known_labels=False))


@pytest.mark.parametrize(
    ("task", "hubs"), [("graph", False), ("node", False), ("node", True), ("edge", True)]
)
def test_random_labels_give_a_nearly_empty_model(random_data, task, hubs):
    data = random_data(task, hubs=hubs, size=600)
    data = data.with_labels(np.random.default_rng(5).integers(2, size=len(data))).split()
    model = gdl.synthesize(data)
    assert len(model.programs) <= 2
    assert abs(accuracy(model, data) - 0.5) < 0.15


@pytest.mark.parametrize("method", ["scorecard", "top-down", "bottom-up"])
@pytest.mark.parametrize("task", MOTIFS)
def test_neither_test_labels_nor_jobs_change_the_model(random_data, task, method):
    data = noisy(random_data, task)
    labels = data.labels.astype(object)
    labels[data.test] = np.random.default_rng(1).permutation(labels[data.test])
    labels[data.test[0]] = "a class of its own"
    shuffled = data.with_labels(labels)
    model = gdl.synthesize(data, method, known_labels=True, jobs=1)
    other = gdl.synthesize(shuffled, method, known_labels=True, jobs=3)
    assert len(model.programs) > 0
    assert str(model) == str(other)
    assert (model.predict_proba(data) == other.predict_proba(shuffled)).all()


def test_max_programs_bounds_the_model(random_data):
    data = random_data("graph")
    reds = np.bincount(data.graphs.node_graph, np.nan_to_num(data.graphs.node_columns[1].values))
    data = data.with_labels(reds > 0)
    assert len(gdl.synthesize(data, max_programs=3).programs) == 3 < len(gdl.synthesize(data).programs)


def test_a_threshold_raises_the_recall_of_a_rare_class(random_data, tmp_path):
    data = planted(random_data, "node", size=1200)
    data = data.with_labels((data.labels == "yes") & (np.random.default_rng(0).random(len(data)) < 0.3))
    model = gdl.synthesize(data, positive="True")
    model.save(tmp_path / "m.gdl")
    chances = model.predict_proba(data)[:, 1]
    assert (
        gdl.load_model(tmp_path / "m.gdl").predict(data) == (chances >= model.tree.threshold.amount)
    ).all()
    assert evaluate(model, data)["recall"] > 0.3 + evaluate(gdl.synthesize(data), data)["recall"]
    assert evaluate(model, data)["fidelity_minus"] == 0


def test_starting_programs_are_kept_weighted_and_extended(random_data, tmp_path):
    (tmp_path / "mine.gdl").write_text("program hunch node x node y <colour: red> edge (y, x) target node x")
    data = planted(random_data, "node")
    model = gdl.synthesize(data, start=tmp_path / "mine.gdl")
    assert "hunch" in [program.name for program in model.programs]
    assert accuracy(model, data) == 1
    with pytest.raises(gdl.GDLError, match="targets graphs"):
        gdl.synthesize(data, start=gdl.parse("target graph"))


def test_a_time_limit_keeps_the_best_model_so_far(random_data):
    data = planted(random_data, "node")
    model = gdl.synthesize(data, time_limit=1e-9)
    assert "time_limit" in str(model)
    assert accuracy(model, data) > 0.8


def test_ctrl_c_keeps_the_best_model_so_far(random_data, monkeypatch):
    @contextmanager
    def interrupting(description, total=None):
        yield lambda _: description.startswith("Search") and os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(progress, "track", interrupting)
    data = planted(random_data, "node")
    with pytest.raises(Interrupted) as caught:
        gdl.synthesize(data)
    assert accuracy(caught.value.model, data) > 0.8
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_conflicting_duplicates_are_reported():
    data = gdl.load(["CCO", "OCC", "CCN", "CCC", "CCCl", "CCBr"]).with_labels([0, 1, 0, 1, 0, 1])
    with pytest.warns(gdl.GDLWarning, match="conflicting labels in 1 case, by id: 0 = 1"):
        gdl.synthesize(data)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a"], {}, "at least two classes"),
        ([None], {}, "no labelled items"),
        (["a", "b"], {"method": "sideways"}, "scorecard, top-down, bottom-up"),
        (["a", "b"], {"positive": "c"}, "its classes are a, b"),
        (["a", "b", "c", "d"], {"positive": "c"}, "needs two classes"),
        (["a", "b"], {"max_programs": 0}, "at least 1"),
    ],
)
def test_what_cannot_be_learned_is_refused(random_data, labels, options, message):
    data = random_data("node", size=20)
    with pytest.raises(gdl.GDLError, match=message):
        gdl.synthesize(data.with_labels(labels * (20 // len(labels))), **options)


@pytest.mark.parametrize(("name", "least"), [("bbbp", 0.868), ("cora", 0.84)])
@pytest.mark.filterwarnings("ignore::gdl.GDLWarning")
def test_the_paper_is_beaten_on_its_own_split(data_folder, name, least):
    data = gdl.load(name).split(data_folder / "splits" / f"{name}.json")
    assert accuracy(gdl.synthesize(data), data) > least


@pytest.mark.parametrize("task", MOTIFS)
def test_noise_in_the_labels_adds_no_programs(random_data, task):
    data = planted(random_data, task, seed=2, size=600)
    flipped = np.random.default_rng(11).random(len(data)) < 0.1
    assert len(gdl.synthesize(data.with_labels((data.labels == "yes") ^ flipped)).programs) == 1


def test_a_bound_on_a_date_is_spelled_out(tmp_path):
    rows = [f"{day},{day + 1},2024-01-{day:02},{day % 7 == 0 or day > 16}" for day in range(1, 32)]
    (tmp_path / "edges.csv").write_text("\n".join(["source,target,opened,label", *rows]))
    assert " is 2024-01-1" in str(gdl.synthesize(gdl.load(tmp_path / "edges.csv")))


def test_labels_that_follow_a_short_rule_give_a_short_model():
    data = gdl.load(Path(__file__).parents[2] / "examples" / "molecules.csv").split()
    model = gdl.synthesize(data)
    assert len(model.programs) <= 8
    assert accuracy(model, data) > 0.95

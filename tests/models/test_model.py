from pathlib import Path

import numpy as np
import pytest

import gdl
from gdl.matching.outcomes import NO, UNKNOWN, YES
from gdl.models.decisions import decide_by_best_rule
from gdl.models.metrics import scores
from gdl.models.provenance import held_out

PAYMENTS = Path(__file__).parents[2] / "examples" / "payments"


@pytest.fixture(scope="module")
def payments():
    return gdl.load(PAYMENTS)


@pytest.mark.parametrize("method", ["scorecard", "top-down"])
def test_saving_and_loading_changes_nothing(payments, method, tmp_path):
    model = gdl.synthesize(payments, method)
    model.save(tmp_path / "m.gdl")
    loaded = gdl.load_model(tmp_path / "m.gdl")
    assert str(loaded) == str(model)
    assert (loaded.predict_proba(PAYMENTS) == model.predict_proba(payments)).all()


@pytest.mark.parametrize("listed", [False, True])
def test_the_recorded_split_comes_back_and_no_other_passes_for_it(payments, listed):
    ids = payments.ids.tolist()
    data = payments.split({"train": ids[:250], "test": ids[250:]} if listed else "random", seed=4)
    model = gdl.synthesize(data)
    _, items, name = held_out(model, PAYMENTS)
    assert (items.tolist(), name) == (data.test.tolist(), "test")
    with pytest.raises(gdl.DataError, match="learned from"):
        held_out(model, payments.split("random", seed=5))


def test_seen_items_are_never_called_test_items(payments):
    assert held_out(gdl.synthesize(payments), payments).name == "train"


def test_a_model_refuses_data_without_its_columns(payments):
    with pytest.raises(gdl.DataError, match=r"reads the \w+ column"):
        gdl.synthesize(payments, known_labels=False).predict(gdl.load("ba-shapes"))


def test_a_rule_is_unknown_only_where_a_better_one_is_unsettled():
    outcomes = np.array([[UNKNOWN, YES, NO], [YES, UNKNOWN, YES], [YES, YES, YES]], np.uint8)
    predictions = decide_by_best_rule(outcomes, np.array([1, 0, 0]), np.array([0.9, 0.9, 0.0]), 2)
    assert predictions.unknown.tolist() == [True, False, False]
    assert predictions.codes.tolist()[1:] == [1, 0]


def test_scores_by_hand():
    chances = np.array([0.1, 0.2, 0.7, 0.6, 0.9])
    measured = scores(np.array([0, 0, 0, 1, 1]), (chances > 0.5).astype(int), np.c_[1 - chances, chances])
    expected = {"accuracy": 0.8, "auc": 5 / 6, "largest_class": 0.6, "precision": 2 / 3, "recall": 1}
    assert measured == pytest.approx(expected | {"average_precision": 5 / 6})


def test_a_sorted_or_relabelled_copy_of_the_training_data_is_recognised(payments, tmp_path):
    model = gdl.synthesize(payments.split("random"))
    for name in ("nodes.csv", "edges.csv"):
        header, *rows = (PAYMENTS / name).read_text().splitlines()
        (tmp_path / name).write_text("\n".join([header, *reversed(rows)]))
    for changed in (gdl.load(tmp_path), payments.with_labels(payments.labels[::-1])):
        with pytest.warns(gdl.GDLWarning, match="not held out"):
            assert held_out(model, changed).name == "seen"
        with pytest.raises(gdl.DataError, match="fair test"):
            held_out(model, changed.split("random", seed=1))


def test_a_starting_model_may_not_have_seen_the_test_items(payments):
    first = gdl.synthesize(payments.split("random", seed=0))
    assert gdl.synthesize(payments.split("random", seed=0), start=first).programs
    with pytest.raises(gdl.DataError, match="starting model"):
        gdl.synthesize(payments.split("random", seed=1), start=first)


def test_labels_match_classes_in_any_letter_case(payments):
    model = gdl.synthesize(payments)
    shouted = payments.with_labels([label.upper() for label in payments.labels])
    assert (model.true_codes(shouted) == payments.label_codes).all()


def test_an_unreadable_molecule_keeps_its_place_in_a_list():
    model = gdl.load_model(PAYMENTS.parent / "scorecard.gdl")
    with pytest.warns(gdl.GDLWarning):
        predicted = model.predict(["bad(", "O=[N+]([O-])c1ccccc1", "worse)", "CCO"])
    assert predicted.tolist() == [None, "active", None, "inactive"]


@pytest.mark.parametrize("line", ["molecules: standardized", "molecule: standardised"])
def test_a_slip_in_an_input_setting_is_an_error(line, tmp_path):
    text = (PAYMENTS.parent / "scorecard.gdl").read_text().replace("molecules: standardised", line)
    (tmp_path / "m.gdl").write_text(text)
    with pytest.raises(gdl.GDLError, match="molecules"):
        gdl.load_model(tmp_path / "m.gdl")

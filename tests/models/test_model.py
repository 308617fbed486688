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
    with pytest.raises(gdl.DataError, match="labels or times have changed"):
        held_out(gdl.synthesize(payments.split("random")), payments.with_labels(payments.labels[::-1]))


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

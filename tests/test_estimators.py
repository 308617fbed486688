import csv
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import gdl

with (Path(__file__).parents[1] / "examples/molecules.csv").open() as file:
    _, SMILES, LABELS = map(list, zip(*list(csv.reader(file))[1:161], strict=True))


def test_cross_validation_and_grid_search():
    assert cross_val_score(gdl.GDLClassifier(), SMILES, LABELS, cv=2, scoring="roc_auc").min() > 0.85
    search = GridSearchCV(gdl.GDLClassifier(), {"max_programs": [1, 2]}, cv=2).fit(np.array(SMILES), LABELS)
    assert len(search.best_estimator_.model_.programs) <= search.best_params_["max_programs"]


def test_clone_and_pickle():
    fitted = gdl.GDLClassifier(max_programs=4).fit(SMILES, LABELS)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(SMILES)
    assert str(clone(fitted).fit(SMILES, LABELS).model_) == str(fitted.model_)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fitted)).predict_proba(SMILES), fitted.predict_proba(SMILES)
    )


def test_a_bad_smiles_keeps_its_row():
    labels = np.array([label == "active" for label in LABELS])
    with pytest.warns(gdl.GDLWarning, match="not valid SMILES"):
        fitted = gdl.GDLClassifier(max_programs=4).fit(["C(", *SMILES[1:]], labels)
        probabilities = fitted.predict_proba([SMILES[0], "C(", SMILES[1]])
        assert fitted.predict(["C("]).tolist() == [False]
    np.testing.assert_allclose(probabilities[1], [1 - labels.mean(), labels.mean()])
    np.testing.assert_array_equal(probabilities[[0, 2]], fitted.predict_proba(SMILES[:2]))


def test_labels_are_taken_as_they_are():
    labels = ["NA" if label == "active" else "na" for label in LABELS]
    assert set(gdl.GDLClassifier(max_programs=4).fit(SMILES, labels).predict(SMILES)) == {"NA", "na"}


def test_networkx_graphs():
    graphs = [make(size) for size in range(4, 24) for make in (nx.path_graph, nx.star_graph)]
    fitted = gdl.GDLClassifier().fit(graphs, [0, 1] * 20)
    assert fitted.predict([nx.star_graph(30), nx.path_graph(30)]).tolist() == [1, 0]


def test_learned_features_in_a_pipeline():
    pipeline = make_pipeline(gdl.GDLFeatures(max_programs=8), LogisticRegression()).fit(
        SMILES[:120], LABELS[:120]
    )
    assert pipeline.score(SMILES[120:], LABELS[120:]) > 0.8
    assert pipeline[0].get_feature_names_out().tolist() == [program.name for program in pipeline[0].programs_]


def test_given_features():
    features = gdl.GDLFeatures([f"node a <element: {element}> target graph" for element in ("O", "Na")])
    assert clone(features).fit_transform(["CO", "C[O-].[Na+]", "C"]).tolist() == [[1, 0], [1, 1], [0, 0]]
    with pytest.raises(gdl.DataError, match="target graph"):
        gdl.GDLFeatures(["node a target node a"]).fit(["C"])

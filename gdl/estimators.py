"""scikit-learn estimators over whole graphs: lists of SMILES, RDKit molecules, networkx or PyG graphs."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, column_or_1d

from gdl.errors import DataError
from gdl.graphs.arrays import Array, Bools, Floats
from gdl.graphs.dataset import Dataset
from gdl.language.parser import parse
from gdl.language.syntax import Program
from gdl.matching.matcher import match
from gdl.models.model import Model
from gdl.readers.load import load, load_for
from gdl.synthesis.synthesize import synthesize


def _readable(data: Dataset) -> Bools:
    """Which rows of the input are items."""
    readable = np.ones(len(data) + len(data.rejected), bool)
    readable[[row.position for row in data.rejected]] = False
    return readable


def _by_row(data: Dataset, values: Array, filler: Any) -> Array:
    """scikit-learn wants a row out for every row in, also for a SMILES that cannot be read."""
    readable = _readable(data)
    rows = np.full((len(readable), values.shape[1]), filler, values.dtype)
    rows[readable] = values
    return rows


class _Learner(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        method: str = "scorecard",
        max_programs: int | None = None,
        as_drawn: bool = False,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.max_programs = max_programs
        self.as_drawn = as_drawn
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags

    def _learn(self, graphs: Any, y: Any) -> Model:
        if y is None:
            raise DataError("learning programs needs the labels y")
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        data = load(graphs, task="graph", labels=np.zeros(len(labels), int), jobs=self.n_jobs)
        # Set afterwards, since loading reads labels as it would a table's cells.
        data = data.with_labels(labels[_readable(data)] if len(labels) != len(data) else labels).split("none")
        seed = self.random_state
        return synthesize(
            data,
            method=self.method,
            seed=int(seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31)),
            max_programs=self.max_programs,
            as_drawn=self.as_drawn,
            jobs=self.n_jobs,
        )


class GDLClassifier(ClassifierMixin, _Learner):  # type: ignore[misc]
    """A GDL model as a classifier. After `fit`, `model_` is the model, to print, explain or save.

    A SMILES that cannot be read is warned about, and gets the classes' shares in the training data.
    """

    def fit(self, X: Any, y: Any) -> Self:
        self.model_ = self._learn(X, y)
        self.classes_, counts = np.unique(column_or_1d(y), return_counts=True)
        self.class_prior_ = counts / counts.sum()
        return self

    def _by_class(self, X: Any, *, decided: bool) -> Floats:
        check_is_fitted(self)
        data = self.model_.prepare(load_for(X, self.model_.tree, jobs=self.n_jobs))
        classes = self.classes_.tolist()
        if decided:
            scores = (self.model_.predict(data, self.n_jobs)[:, None] == self.classes_).astype(float)
        else:
            scores = np.zeros((len(data), len(classes)))
            scores[:, list(map(classes.index, self.model_.classes))] = self.model_.predict_proba(
                data, self.n_jobs
            )
        return _by_row(data, scores, self.class_prior_)

    def predict(self, X: Any) -> Array:
        best = self._by_class(X, decided=True).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        return self._by_class(X, decided=False)


class GDLFeatures(TransformerMixin, _Learner):  # type: ignore[misc]
    """From graphs to a 0/1 column for each program: the given `programs`, or ones that `fit` learns.

    Given programs see molecules as drawn. A SMILES that cannot be read is warned about, and matches none.
    """

    def __init__(
        self,
        programs: list[str | Program] | None = None,
        *,
        method: str = "scorecard",
        max_programs: int | None = None,
        as_drawn: bool = False,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            method=method,
            max_programs=max_programs,
            as_drawn=as_drawn,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.programs = programs

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.programs is None:
            self.model_: Model | None = self._learn(X, y)
            self.programs_ = self.model_.programs
        else:
            given = [self.programs] if isinstance(self.programs, str | Program) else self.programs
            self.model_ = None
            self.programs_ = tuple(
                parse(program) if isinstance(program, str) else program for program in given
            )
            if any(program.target.kind != "graph" for program in self.programs_):
                raise DataError("GDLFeatures gives a row for each graph, so its programs need `target graph`")
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        if self.model_ is None:
            data = load_for(X, self.programs_, task="graph", jobs=self.n_jobs)
        else:
            data = self.model_.prepare(load_for(X, self.model_.tree, jobs=self.n_jobs))
        matches = (
            match(self.programs_, data, jobs=self.n_jobs) if self.programs_ else np.zeros((len(data), 0))
        )
        return _by_row(data, matches.astype(np.float32), 0)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([program.name or f"program{at}" for at, program in enumerate(self.programs_)], object)

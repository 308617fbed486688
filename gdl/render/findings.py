"""What a report measures: a model's every match on one data set, and what follows from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import TRAIN, VAL
from gdl.matching.outcomes import NO, YES
from gdl.models.decisions import Predictions, decide_by_weights, favour
from gdl.models.metrics import scores
from gdl.models.model import Model
from gdl.models.provenance import held_out

_PART_WORDS = {"test": "test", "all": "labelled", "seen": "labelled", "train": "training"}
_CHART_POINTS = 24


class Support(NamedTuple):
    """How a program fares on one part of the data."""

    part: str
    matches: int
    items: int
    precision: float | None
    """The share of its matches that have the class it favours."""
    prevalence: float
    """The share of that class in the whole part."""


@dataclass(frozen=True, eq=False)
class Findings:
    model: Model
    data: Dataset
    scored: Ints
    """The items on which the model may fairly be scored."""
    split_name: str
    outcomes: Array
    predictions: Predictions

    @classmethod
    def of(cls, model: Model, source: Any, jobs: int | None) -> "Findings":
        data, scored, name = held_out(model, source)
        outcomes = model.outcomes(data, jobs=jobs)
        return cls(model, data, scored, name, outcomes, model.decide(outcomes))

    @cached_property
    def truth(self) -> Ints:
        return self.model.true_codes(self.data)

    @cached_property
    def parts(self) -> dict[str, Ints]:
        """Every item under the name of its part: the scored ones first, then those to predict."""
        left = np.ones(len(self.data), bool)
        left[self.scored] = False
        parts = {
            _PART_WORDS[self.split_name]: self.scored,
            "unlabelled": np.flatnonzero(left & (self.truth < 0)),
        }
        left &= self.truth >= 0
        if self.data.partition is not None:
            for name, code in (("validation", VAL), ("training", TRAIN)):
                parts.setdefault(name, np.flatnonzero(left & (self.data.partition.parts == code)))
                left[parts[name]] = False
        parts["unused"] = np.flatnonzero(left)
        return {name: items for name, items in parts.items() if len(items)}

    @property
    def scored_part(self) -> str:
        return _PART_WORDS[self.split_name]

    @cached_property
    def favoured(self) -> Ints:
        """The class that each program speaks for."""
        model = self.model
        return model.rule_labels if model.kind == "rules" else favour(model.weights).argmax(axis=1)

    def confusion(self) -> Ints:
        """True classes by predicted ones, with a last row for labels that the model does not know."""
        count = len(self.model.classes)
        cells = self.truth[self.scored] * count + self.predictions.codes[self.scored]
        return np.bincount(cells, minlength=(count + 1) * count).reshape(count + 1, count)

    def support(self, number: int) -> list[Support]:
        found = []
        for part in dict.fromkeys(("training", self.scored_part)):
            if (items := self.parts.get(part)) is not None:
                agree = self.truth[items] == self.favoured[number]
                agreeing = agree[self.outcomes[number, items] == YES]
                precision = float(agreeing.mean()) if len(agreeing) else None
                found.append(Support(part, len(agreeing), len(items), precision, float(agree.mean())))
        return found

    def by_size(self) -> tuple[list[int], dict[str, list[float]]]:
        """Scores with only the first so many programs. A catch-all rule always stays, and a scorecard's base
        takes on what each later program adds on average."""
        model = self.model
        rates = (self.outcomes[:, self.parts.get("training", self.scored)] == YES).mean(axis=1)
        total = len(model.programs) - (model.kind == "rules")
        sizes = sorted(
            {0, *np.rint(np.geomspace(1, total, _CHART_POINTS) if total else []).astype(int).tolist()}
        )
        outcomes = self.outcomes[:, self.scored]
        measured = []
        for size in reversed(sizes):
            outcomes[size:total] = NO
            if model.kind == "rules":
                predictions = model.decide(outcomes)
            else:
                base = model.base + rates[size:] @ model.weights[size:]
                predictions = decide_by_weights(outcomes[:size], base, model.weights[:size], model.handicap)
            measured.append(scores(self.truth[self.scored], predictions.codes, predictions.probabilities))
        series = {
            name: [share for row in reversed(measured) if (share := row[key]) is not None]
            for name, key in (("accuracy", "accuracy"), ("AUC", "auc"))
        }
        return sizes, {name: shares for name, shares in series.items() if shares}

    def examples(self, number: int, count: int) -> Ints:
        """Matches to draw: a seeded sample of the scored items, among those small enough to read."""
        matches = np.concatenate(
            [items[self.outcomes[number, items] == YES] for items in self.parts.values()] or [self.scored]
        )
        scored = int((self.outcomes[number, self.scored] == YES).sum())
        pool = matches[: max(scored, 4 * count)]
        if self.data.task == "graph":
            sizes = np.diff(self.data.graphs.graph_nodes.offsets)[pool]
            pool = pool[np.sort(np.argsort(sizes, kind="stable")[: max(count, len(pool) // 2)])]
        return np.random.RandomState(number).permutation(pool)[:count]

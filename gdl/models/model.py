"""A model: GDL text, and what it can do with data."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gdl.errors import DataError, GDLError, MatchLimitError
from gdl.graphs.arrays import Array, Floats, Ints
from gdl.graphs.columns import spelling
from gdl.graphs.dataset import Dataset, label_array
from gdl.language.parser import read_file
from gdl.language.printer import print_model
from gdl.language.schema import ItemKind
from gdl.language.syntax import ModelTree, Program, Value, Weight
from gdl.matching.matcher import match_outcomes
from gdl.models.binding import bind
from gdl.models.decisions import Predictions, decide_by_best_rule, decide_by_weights
from gdl.runtime.files import write_text

if TYPE_CHECKING:
    from gdl.models.explanations import Explanation


@dataclass(frozen=True, repr=False)
class Model:
    """A scorecard or a list of rules. Its tree is all that it holds, so saving and loading change nothing.

    Wherever a method takes data, that is a `Dataset` or anything that `gdl.load` reads.
    """

    tree: ModelTree

    def __str__(self) -> str:
        return print_model(self.tree)

    def __repr__(self) -> str:
        return (
            f"<Model: {self.kind} of {len(self.programs)} programs on {self.task}s, classes {self.classes}>"
        )

    def _repr_html_(self) -> str:
        from gdl.render.notebook import model_html

        return model_html(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_text(path, str(self))

    @property
    def kind(self) -> str:
        return self.tree.kind

    @property
    def task(self) -> ItemKind:
        return self.tree.task

    @property
    def classes(self) -> tuple[Value, ...]:
        return self.tree.classes

    @property
    def programs(self) -> tuple[Program, ...]:
        return self.tree.programs

    def _by_class(self, weights: tuple[Weight, ...]) -> Floats:
        amounts = np.zeros(len(self.classes))
        for weight in weights:
            amounts[self.classes.index(weight.label)] += weight.amount
        return amounts

    @cached_property
    def base(self) -> Floats:
        return self._by_class(self.tree.base)

    @cached_property
    def weights(self) -> Floats:
        """Programs by classes. A rule has its score under its label."""
        rows = [self._by_class(program.weights) for program in self.programs]
        return np.array(rows).reshape(len(rows), len(self.classes))

    @cached_property
    def handicap(self) -> Floats:
        """What a decision threshold adds to the scores before the highest is taken."""
        if (threshold := self.tree.threshold) is None:
            return np.zeros(len(self.classes))
        share = min(max(threshold.amount, 1e-300), 1 - 1e-16)
        # The last term gives a tie to the threshold's class.
        return self._by_class((Weight(threshold.label, math.log((1 - share) / share) + 1e-8),))

    @cached_property
    def rule_labels(self) -> Ints:
        return np.array([self.classes.index(rule.weights[0].label) for rule in self.programs])

    def prepare(self, data: Any) -> Dataset:
        """The data as this model sees it; refuses data that lacks what the model reads."""
        return bind(self.tree, data)

    def decide(self, outcomes: Array) -> Predictions:
        """Predictions from the programs-by-items outcomes of matching."""
        if self.kind == "rules":
            return decide_by_best_rule(
                outcomes, self.rule_labels, self.weights.max(axis=1), len(self.classes)
            )
        return decide_by_weights(outcomes, self.base, self.weights, self.handicap)

    def outcomes(self, data: Any, items: Ints | None = None, jobs: int | None = None) -> Array:
        data = self.prepare(data)
        if not self.programs:
            return np.zeros((0, len(data if items is None else items)), np.uint8)
        return match_outcomes(self.programs, data, items, jobs=jobs)

    def apply(self, data: Any, items: Ints | None = None, jobs: int | None = None) -> Predictions:
        """Predictions for the items at these positions, or all, with the unsettled ones marked."""
        return self.decide(self.outcomes(data, items, jobs))

    def _settled(self, source: Any, jobs: int | None) -> tuple[Ints, Floats]:
        """Without a `Dataset` the caller cannot know which rows were unreadable, so they keep a place."""
        data = self.prepare(source)
        codes, probabilities, _, unknown = self.apply(data, jobs=jobs)
        if unknown.any():
            raise MatchLimitError(
                f"matching reached its work limit on {unknown.sum():,} {self.task}s; "
                "`model.apply(data)` predicts the others and marks these"
            )
        rejected = () if isinstance(source, Dataset) else data.rejected
        gaps = np.array([row.position - before for before, row in enumerate(rejected)], int)
        return np.insert(codes, gaps, -1), np.insert(probabilities, gaps, np.nan, axis=0)

    def predict(self, data: Any, jobs: int | None = None) -> Array:
        """One label an item. A file or a list also has None for each row that cannot be read."""
        return label_array(self.classes, self._settled(data, jobs)[0])

    def predict_proba(self, data: Any, jobs: int | None = None) -> Floats:
        """Rows as for `predict`; columns follow `classes`."""
        return self._settled(data, jobs)[1]

    def true_codes(self, data: Dataset) -> Ints:
        """Each item's label as a position in `classes`: -1 without one, `len(classes)` for a new class."""
        codes: dict[Value, int] = {
            spelling(label).casefold(): code for code, label in enumerate(self.classes)
        }
        codes |= {label: code for code, label in enumerate(self.classes)}
        found = [
            codes.get(label, codes.get(spelling(label).casefold(), len(self.classes)))
            for label in data.classes
        ]
        if found and min(found) == len(self.classes):
            theirs, ours = (", ".join(map(repr, classes[:5])) for classes in (data.classes, self.classes))
            raise DataError(
                f"the labels of {data.name} ({theirs}) are none of the model's classes ({ours}); "
                "name the right column with --label"
            )
        return np.array([*found, -1])[data.label_codes]

    def explain(self, data: Any, item_id: Any, *, near_misses: bool = False) -> "Explanation":
        """Why the item with this id got its label."""
        from gdl.models.explanations import explain_items

        data = self.prepare(data)
        return explain_items(self, data, np.array([data.position(item_id)]), near_misses=near_misses)[0]

    def certify(self, data: Any) -> Any:
        """For each node, a number of added edges at it that provably cannot change its prediction."""
        from gdl.models.certificates import certify

        return certify(self, self.prepare(data))


def load_model(path: str | os.PathLike[str]) -> Model:
    tree = read_file(path)
    if not isinstance(tree, ModelTree):
        raise GDLError(f"{path} holds programs, not a model; `gdlc learn DATA -o FILE` makes a model")
    return Model(tree)

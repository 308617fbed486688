"""The labelled items as a learner may see them."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gdl.errors import DataError, GDLWarning
from gdl.graphs.arrays import Array, Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.known_labels import NEVER
from gdl.graphs.splits import UNUSED, Split, stratified_parts, time_parts
from gdl.graphs.splitting import duplicate_groups
from gdl.language.syntax import Program
from gdl.matching.matcher import match_outcomes

FOLDS = 20
_MANY_CLASSES = 20
_ENOUGH_VALIDATION = 150
_OUTCOMES_AT_ONCE = 50_000_000
_WORK_LIMIT = 2_000_000


def learning_view(data: Dataset, seed: int) -> Dataset:
    """The data without its test labels, with a validation part, and with known labels hidden fold by fold.

    Hiding only an item's own label would leak it: next to a hub with k training neighbours of one class,
    exactly the items of that class see k - 1.
    """
    usable = np.zeros(len(data), bool)
    usable[data.train] = usable[data.val] = True
    if data.classes and not len(data.train):
        raise DataError(f"the split of {data.name} leaves no labelled item to train on")
    if data.label_column is None or not data.classes:
        raise DataError(
            f"{data.name} has no labelled items to learn from; name the labels' column with --label"
        )
    view = replace(data, label_column=replace(data.label_column, missing=~usable))
    if len(view.classes) < 2:
        raise DataError(
            f"{data.name}: every training label is {view.classes[0]!r}; learning needs at least two classes"
        )
    if len(view.classes) > max(_MANY_CLASSES, len(view.labelled) / 2):
        raise DataError(
            f"{data.name} has {len(view.classes):,} different labels on {len(view.labelled):,} items; "
            "a model learns classes, so turn a continuous label into a test such as 'value>=7'"
        )
    view = replace(view, partition=_with_enough_validation(view, seed))
    known = view.known_labels
    if known is None or (view.partition is not None and view.partition.time_ranks is not None):
        return view  # an item that sees only earlier labels learns nothing of its own from them
    groups = np.arange(FOLDS, FOLDS + len(view), dtype=np.int32)
    _, twins = np.unique(duplicate_groups(view)[usable], return_inverse=True)
    groups[usable] = np.random.default_rng([seed, 1]).permutation(len(twins))[twins] % FOLDS
    # Weights are fitted on both parts, so both are as visible as they will be to the test items.
    horizon = np.full(len(view), NEVER, np.int32)
    return replace(view, fixed_known_labels=replace(known, group=groups, horizon=horizon))


def warn_of_conflicts(data: Dataset) -> None:
    if data.molecules is None:
        return
    items, codes = data.labelled, data.label_codes[data.labelled]
    _, first, group_of = np.unique(duplicate_groups(data)[items], return_index=True, return_inverse=True)
    clashing = np.unique(group_of[codes != codes[first[group_of]]])
    if len(clashing):
        shown = "; ".join(
            " = ".join(map(str, data.ids[items[group_of == group]][:4])) for group in clashing[:10]
        )
        warnings.warn(
            f"{data.name}: duplicate molecules have conflicting labels in {len(clashing):,} "
            f"case{'s' if len(clashing) > 1 else ''}, by id: {shown}{'; ...' if len(clashing) > 10 else ''}",
            GDLWarning,
            stacklevel=3,
        )


def _with_enough_validation(data: Dataset, seed: int) -> Split:
    """A few dozen items cannot tell a sound model from noise, and the final fit gets them all back anyway."""
    split = data.partition or Split(np.full(len(data), UNUSED, np.int8), "random")
    train, parts = data.train, split.parts.copy()
    count = len(train) + len(data.val)
    wanted = (
        min(count / 4, _ENOUGH_VALIDATION)
        if len(data.val)
        else max(min(count / 4, _ENOUGH_VALIDATION), count / 9)
    )
    if wanted <= len(data.val):
        return split
    ends = (1 - (wanted - len(data.val)) / len(train),)
    if split.time_ranks is None:
        parts[train] = stratified_parts(data.label_codes[train], duplicate_groups(data)[train], seed, ends)
    else:
        parts[train] = time_parts(split.time_ranks[train], ends)
    return replace(split, parts=parts)


@dataclass(frozen=True)
class Examples:
    """Training and validation items, in that order, on which programs are matched exactly."""

    data: Dataset
    items: Ints
    training_count: int
    jobs: int | None

    @classmethod
    def of(cls, data: Dataset, jobs: int | None, most: int | None = None, seed: int = 0) -> "Examples":
        """With `most`, a random sample of about that many."""
        parts = [data.train, data.val]
        if most is not None and len(data.labelled) > most:
            random, share = np.random.default_rng([seed, 2]), most / len(data.labelled)
            parts = [part[random.random(len(part)) < share] for part in parts]
        return cls(data, np.concatenate(parts), len(parts[0]), jobs)

    def among(self, items: Ints) -> "Examples":
        kept = np.isin(self.items, items)
        return replace(self, items=self.items[kept], training_count=int(kept[: self.training_count].sum()))

    @property
    def codes(self) -> Ints:
        return self.data.label_codes[self.items]

    def outcomes(self, programs: Sequence[Program], items: Ints | None = None) -> Iterator[Array]:
        """Each program's outcomes. The low work limit keeps programs that are slow to match out of models."""
        items = self.items if items is None else items
        at_once = max(1, _OUTCOMES_AT_ONCE // max(1, len(items)))
        for start in range(0, len(programs), at_once):
            batch = programs[start : start + at_once]
            yield from match_outcomes(batch, self.data, items, jobs=self.jobs, work_limit=_WORK_LIMIT)

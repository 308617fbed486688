"""Ways to divide labelled items into training, validation and test parts."""

from dataclasses import dataclass

import numpy as np

from gdl.graphs.arrays import Array, Ints

TRAIN, VAL, TEST, UNUSED = 0, 1, 2, 3
PART_NAMES = ("train", "val", "test")
_PART_ENDS = (0.8, 0.9)


@dataclass(frozen=True, eq=False)
class Split:
    parts: Ints
    """TRAIN, VAL, TEST or UNUSED for each item, as int8."""
    recipe: str
    """`random`, `scaffold`, `time:COLUMN`, `given:K`, or `listed` for a split by ids."""
    seed: int = 0
    time_ranks: Ints | None = None
    """In a split by time, each item's place in time; equal times share one."""


def _random_state(seed: int) -> np.random.RandomState:
    # Models record a recipe and a seed, and NumPy freezes the stream of this generator alone.
    return np.random.RandomState(seed % 2**32)


def stratified_parts(codes: Ints, groups: Ints, seed: int, ends: tuple[float, ...] = _PART_ENDS) -> Ints:
    """Parts that end at the given shares of each class. The items of a group stay together."""
    _, first, group_of, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    random = _random_state(seed)
    order = random.permutation(len(first))
    place = np.empty(len(first))
    for code in np.unique(codes[first]):
        members = order[codes[first[order]] == code]
        place[members] = (np.cumsum(sizes[members]) - sizes[members] * random.uniform()) / sizes[
            members
        ].sum()
        place[members[0]] = 0  # every class is trained on
    order = np.argsort(place, kind="stable")
    parts = np.empty(len(first), np.int8)
    parts[order] = np.searchsorted(np.multiply(ends, len(codes)), np.cumsum(sizes[order]) - sizes[order] / 2)
    parts[place == 0] = TRAIN
    return parts[group_of]


def scaffold_parts(scaffolds: Array, seed: int) -> Ints:
    """The commonest scaffolds train. Seed 0 is MoleculeNet's order; others shuffle those of equal size."""
    _, first, group_of, sizes = np.unique(
        scaffolds, return_index=True, return_inverse=True, return_counts=True
    )
    ties = _random_state(seed).permutation(len(first)) if seed else first
    parts = np.empty(len(first), np.int8)
    filled = [0, 0, 0]
    train_end, val_end = (end * len(scaffolds) for end in _PART_ENDS)
    for group in np.lexsort((ties, sizes))[::-1]:
        grown = filled[TRAIN] + sizes[group]
        part = (
            TRAIN
            if grown <= train_end or not filled[TRAIN]
            else VAL
            if grown + filled[VAL] <= val_end
            else TEST
        )
        parts[group] = part
        filled[part] += sizes[group]
    return parts[group_of]


def time_parts(ranks: Ints, ends: tuple[float, ...] = _PART_ENDS) -> Ints:
    """The earliest items train and the latest test. Items of one moment stay together."""
    earlier = np.searchsorted(np.sort(ranks), ranks)
    return np.searchsorted(np.multiply(ends, len(ranks)), earlier, side="right").astype(np.int8)

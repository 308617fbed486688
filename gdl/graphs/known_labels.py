"""Which labels `$label` may read while an item is matched."""

from dataclasses import dataclass

import numpy as np

from gdl.graphs.arrays import Bools, Ints
from gdl.graphs.columns import Column
from gdl.language.schema import ItemKind

NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class KnownLabels:
    """The labels of a task's nodes or edges, with int32 arrays of one entry an item.

    An item sees another's label when `rank[other] < horizon[item]` and their groups differ. That one rule
    covers parts of a split, time order, the item's own label (each item is a group) and folds while learning.
    """

    owner: ItemKind
    labels: Column
    """Missing wherever the rank is NEVER, so that no test label is in here at all."""
    rank: Ints
    horizon: Ints
    group: Ints
    outside_horizon: int
    """The horizon of a target that is not one of the task's items, such as a whole graph."""

    def sees(self, item: int, other: int) -> bool:
        return bool(self.rank[other] < self.horizon[item] and self.group[other] != self.group[item])

    def seen_by(self, item: int | None) -> Bools:
        if item is None:
            return self.rank < self.outside_horizon
        seen: Bools = (self.rank < self.horizon[item]) & (self.group != self.group[item])
        return seen

    def take(self, items: Ints) -> "KnownLabels":
        return KnownLabels(
            self.owner,
            self.labels.take(items),
            self.rank[items],
            self.horizon[items],
            self.group[items],
            self.outside_horizon,
        )

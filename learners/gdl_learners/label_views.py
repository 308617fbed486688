"""Which items know the same labels, and so can be classified in one pass."""

from dataclasses import replace

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.graphs.known_labels import NEVER, KnownLabels

_FOLDS, _PERIODS = 16, 32


def view_numbers(known: KnownLabels, items: Ints) -> Ints:
    """Equal numbers from 0 for items whose horizons admit the same labels, and whose groups hide the same."""
    earliest = np.full(known.group.max() + 1, NEVER)
    np.minimum.at(earliest, known.group, known.rank)
    horizons, groups = known.horizon[items], known.group[items]
    hiding = np.where(earliest[groups] < horizons, groups + 1, 0)
    admitted = np.searchsorted(np.sort(known.rank), horizons)
    return np.unique(admitted << 32 | hiding, return_inverse=True)[1]


def with_few_views(known: KnownLabels) -> KnownLabels:
    """Training items also forgo the labels of their fold, or of their period. Others know what they did."""
    training = known.rank < known.outside_horizon
    horizons = np.sort(known.horizon[training])
    if not len(horizons):
        return known
    if horizons[0] == horizons[-1]:
        return replace(known, group=np.where(training, known.group % _FOLDS, known.group + _FOLDS))
    starts = horizons[:: len(horizons) // _PERIODS + 1]
    earlier = starts[np.searchsorted(starts, known.horizon, side="right") - 1]
    return replace(known, horizon=np.where(training, earlier, known.horizon))

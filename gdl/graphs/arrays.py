"""Array types, and the few index operations that every layer needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]


def offsets_of(sizes: Ints) -> Ints:
    """Where each of several runs starts when they are laid end to end, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def gather_runs(offsets: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The positions inside the chosen runs, and for each the index into `runs` that it came from."""
    sizes = offsets[runs + 1] - offsets[runs]
    owners = np.repeat(np.arange(len(runs)), sizes)
    return np.arange(len(owners)) + (offsets[runs] - offsets_of(sizes)[:-1])[owners], owners

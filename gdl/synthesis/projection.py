"""Choosing the few programs whose weighted sum comes closest to given scores."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from gdl.graphs.arrays import Floats


class Projection:
    """Weighted ridge regression, grown one program at a time with every weight refitted.

    `matches` is dense, programs by items, and is overwritten. A program's gain counts at its `appeal`.
    The ridge pulls each weight towards its `prior`, for where items are too few to tell programs apart.
    """

    def __init__(
        self,
        matches: Floats,
        scores: Floats,
        importance: Floats,
        appeal: Floats,
        ridge: Floats,
        prior: Floats,
    ) -> None:
        self._ridge = ridge
        shares, roots = (importance / importance.sum()).astype(np.float32), np.sqrt(importance)
        matches -= (matches @ shares)[:, None]
        matches *= roots.astype(np.float32)
        scores = scores - scores.mean(axis=1, keepdims=True)
        scores = (scores - shares @ scores) * roots[:, None]
        self._appeal = appeal
        self._pulls = (matches @ scores.astype(np.float32)).astype(float) + ridge[:, None] * (
            prior - prior.mean(axis=1, keepdims=True)
        )
        self._norms = np.einsum("ij,ij->i", matches, matches) + self._ridge
        self._overlaps = cache(lambda program: (matches @ matches[program]).astype(float))

    def grow(self, most: int, first: Sequence[int] = ()) -> Iterator[tuple[int, float]]:
        """Each next program, and by how much it lowers half the squared error."""
        pulls, norms = self._pulls.copy(), self._norms.astype(float)
        appeal = self._appeal.copy()
        basis = np.empty((min(most, len(norms)), len(norms)))
        for count in range(len(basis)):
            gains = np.einsum("ij,ij->i", pulls, pulls) / norms / 2
            best = first[count] if count < len(first) else int((gains * appeal - (appeal == 0)).argmax())
            yield best, float(gains[best])
            root = np.sqrt(norms[best])
            basis[count] = (self._overlaps(best) - basis[:count, best] @ basis[:count]) / root
            pulls -= np.outer(basis[count], pulls[best] / root)
            norms = np.maximum(norms - basis[count] ** 2, self._ridge)
            appeal[best] = 0

    def swap(self, chosen: list[int], kept: int) -> bool:
        """Make the best exchange of one chosen program, after the first `kept`, for another, if any helps."""
        overlaps = np.array([self._overlaps(program) for program in chosen])
        inverse = np.linalg.inv(overlaps[:, chosen] + np.diag(self._ridge[chosen]))
        weights, loads, own = inverse @ self._pulls[chosen], inverse @ overlaps, np.diag(inverse)[:, None]
        pulls = self._pulls - overlaps.T @ weights
        norms = np.maximum(self._norms - np.einsum("ij,ij->j", overlaps, loads), self._ridge)
        # Row i holds each program's gain once the chosen program i is gone.
        worth, freed = (weights**2).sum(axis=1, keepdims=True), loads / own
        gains = ((pulls**2).sum(axis=1) + freed * (2 * weights @ pulls.T + freed * worth)) / (
            norms + freed * loads
        )
        lost = worth / own
        changes = np.minimum(gains * self._appeal / self._appeal[chosen][:, None], gains) - lost * 1.01
        changes[:kept] = changes[:, chosen] = 0
        place, program = np.unravel_index(changes.argmax(), changes.shape)
        if changes[place, program] <= 0:
            return False
        chosen[place] = int(program)
        return True

"""The softmax loss's gradients, for the thousands of small updates that boosting makes."""

import numpy as np

from gdl.graphs.arrays import Array, Floats, Ints
from gdl.runtime.jit import kernel

_LEAST_CURVATURE = 1e-4


@kernel
def refresh(scores: Floats, base: Floats, codes: Ints, items: Ints, weights: Array) -> Array:
    """Set `weights[class, item]` to gradient + 1j * curvature for the items that train, and sum them by class.

    An item trains if its code is not negative.
    """
    odds, totals = np.empty(len(base)), np.zeros(len(base), np.complex128)
    for item in items:
        if codes[item] < 0:
            continue
        highest, mass = -np.inf, 0.0
        for code in range(len(base)):
            highest = max(highest, scores[item, code] + base[code])
        for code in range(len(base)):
            odds[code] = np.exp(scores[item, code] + base[code] - highest)
            mass += odds[code]
        for code in range(len(base)):
            chance = odds[code] / mass
            weight = complex((codes[item] == code) - chance, max(chance * (1 - chance), _LEAST_CURVATURE))
            weights[code, item] = weight
            totals[code] += weight
    return totals


@kernel
def shift(scores: Floats, items: Ints, step: Floats) -> None:
    for item in items:
        for code in range(len(step)):
            scores[item, code] += step[code]

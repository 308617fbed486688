"""The softmax loss's gradients and gains, for the thousands of small steps that boosting takes."""

import numpy as np

from gdl.graphs.arrays import Array, Floats, Ints
from gdl.runtime.jit import kernel, lean_kernel

_LEAST_CURVATURE = 1e-4


@kernel
def refresh(scores: Floats, base: Floats, codes: Ints, items: Ints, weights: Array) -> Array:
    """Set `weights[class, item]` to gradient + 1j * curvature for the items that train; sum them by class.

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


@lean_kernel
def best_cells(
    histogram: Array, whole: complex, own: complex, damping: float, cells: Ints, gains: Floats
) -> None:
    """The cells with the highest gains, best first, without those that change nothing or repeat another."""
    for rank in range(len(cells)):
        cells[rank], gains[rank] = -1, 0.0
    mean, last = whole.real / whole.imag, len(cells) - 1
    for cell in range(len(histogram)):
        curvature = histogram[cell].imag
        if curvature == 0.0:
            continue
        pull = (histogram[cell].real - mean * curvature) ** 2
        spread = curvature * (1.0 - curvature / whole.imag) + damping
        if pull <= gains[last] * spread or curvature >= own.imag * (1 - 1e-9):
            continue
        gain, rank = pull / spread, last
        while rank > 0 and gains[rank - 1] < gain:
            rank -= 1
        if (rank > 0 and gains[rank - 1] < gain * (1 + 1e-9)) or gains[rank] > gain * (1 - 1e-9):
            continue
        for place in range(last, rank, -1):
            cells[place], gains[place] = cells[place - 1], gains[place - 1]
        cells[rank], gains[rank] = cell, gain

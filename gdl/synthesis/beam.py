"""One beam search for the patterns that best fit the current gradients."""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.runtime.threads import StopFlag
from gdl.synthesis.patterns import Pattern
from gdl.synthesis.scan_kernels import Scratch, best_cells
from gdl.synthesis.scanning import Scan, Scanner

import os
WIDTH = int(os.environ.get("WIDTH", 2))
DEPTH = int(os.environ.get("DEPTH", 8))
DAMPING = float(os.environ.get("DAMP", 1.0))
CHARGE = float(os.environ.get("CHARGE", 0.04))
"""The share of its gain that a pattern pays for each thing there is to read in it."""
_LEAST_SUPPORT = 2
PATIENT = int(os.environ.get("PATIENT", 0))
LOOSE = int(os.environ.get("LOOSE", 1))
_MOST_ABANDONED = 0.002


class Found(NamedTuple):
    merit: float
    pattern: Pattern


def merit(gain: float, size: int) -> float:
    return gain / (1 + CHARGE * size)


def too_costly(abandoned: int, item_count: int) -> bool:
    """A pattern that is hard to settle here would be slow, or unknown, in the model too."""
    return abandoned > _MOST_ABANDONED * item_count


class Beam:
    """Searches on one thread. Weights are gradients plus 1j times curvatures, over a sample of items."""

    def __init__(self, scanner: Scanner, scratch: Scratch, items: Ints, weights: Array, stop: StopFlag) -> None:
        self._scanner, self._scratch, self._items, self._weights, self._stop = scanner, scratch, items, weights, stop
        self._whole = complex(weights[items].sum())
        self.work = 0

    def _gain(self, weight: complex) -> float:
        whole = self._whole
        pull = weight.real - weight.imag * whole.real / whole.imag
        return pull**2 / (weight.imag * (1 - weight.imag / whole.imag) + DAMPING)

    def expand(self, pattern: Pattern, items: Ints, most: int) -> tuple[float, Ints, list[Found]]:
        """A pattern's own merit and matches among the items, and its best refinements."""
        scan = self._scanner.scan(pattern, items, self._scratch, self._stop, self._weights)
        self.work += scan.work
        if len(scan.matched) < _LEAST_SUPPORT or too_costly(scan.abandoned, 10 * len(self._items)):
            return 0.0, scan.matched, []
        return merit(self._gain(scan.weight), pattern.size), scan.matched, self.children(pattern, scan, most)

    def children(self, pattern: Pattern, scan: Scan, most: int) -> list[Found]:
        cells, gains = np.empty(most, np.int64), np.empty(most)
        if not LOOSE and pattern.anchors == 0 and pattern.variables:
            scan.histogram[: self._scanner._tally_cells] = 0
        best_cells(scan.histogram, self._whole, scan.weight, DAMPING, cells, gains)
        size = pattern.size
        children = []
        for cell, gain in zip(cells.tolist(), gains.tolist(), strict=True):
            if cell >= 0 and (step := self._scanner.step(pattern, cell)):
                added = 1 + (step.kind == "grow" and bool(step.node_literals or step.edge_literals))
                children.append(Found(merit(gain, size + added), pattern.refined(step)))
        return children

    def wander(self, pattern: Pattern, random: np.random.Generator) -> Pattern:
        """A refinement drawn from those of one item, which is the likelier the worse it is predicted."""
        errors = np.cumsum(np.abs(self._weights[self._items].real))
        place = min(int(errors.searchsorted(random.random() * errors[-1])), len(errors) - 1)
        scan = self._scanner.scan(pattern, self._items[place : place + 1], self._scratch, self._stop, self._weights)
        cells = np.flatnonzero(scan.histogram.imag)
        if len(cells):  # rarer literals lead to less trodden ground
            for cell in cells[random.integers(len(cells), size=20)].tolist():
                step = self._scanner.step(pattern, cell)
                if step and (pattern.anchors or (step.copies == 1 and (step.place >= 0 or not pattern.variables))):
                    return pattern.refined(step)
        return pattern

    def search(self, start: Pattern) -> list[Pattern]:
        """The best pattern found, after those that it was refined from."""
        frontier: list[tuple[list[Pattern], Ints]] = [([start], self._items)]
        best_merit, best_line = 0.0, []
        for _ in range(DEPTH):
            candidates: dict[float, tuple[list[Pattern], Ints]] = {}
            improved = False
            for line, items in frontier:
                own, matched, children = self.expand(line[-1], items, WIDTH + 1)
                if own > best_merit:
                    best_merit, best_line, improved = own, line, True
                # Equal merits mark one pattern reached in two orders.
                candidates |= {round(child.merit, 9): ([*line, child.pattern], matched) for child in children}
            promised = sorted(candidates, reverse=True)[:WIDTH]
            if not promised or (promised[0] <= best_merit and not (improved and PATIENT)):
                break
            frontier = [candidates[key] for key in promised]
        return best_line

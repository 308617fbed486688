"""One search for the patterns that best fit the current gradients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.runtime.threads import StopFlag
from gdl.synthesis.gradient_kernels import best_cells
from gdl.synthesis.patterns import NOWHERE, Pattern
from gdl.synthesis.scanning import Scan, Scanner, Workspace

_MOST_STEPS = 6
_DAMPING = 1.0
_STEP_CHARGE = 0.015
_MOST_SAMPLED = 1000
_SAMPLED_SHARE = 0.7
_USUAL_COST = 100
"""A start that costs more than this is searched on fewer items."""
LEAST_SUPPORT = 2
_MOST_ABANDONED = 0.002
_PROBED = 100


class Match(NamedTuple):
    pattern: Pattern
    items: Ints
    cost: float = 1.0
    """The work of scanning for it, for each item tried."""


class Climber:
    """Searches on one thread. `weights` are gradient + 1j * curvature, 0 off the training items; `whole` is
    their sum."""

    def __init__(
        self,
        scanner: Scanner,
        workspace: Workspace,
        weights: Array,
        whole: complex,
        random: np.random.Generator,
        stop: StopFlag,
    ) -> None:
        self._scanner, self._workspace, self._weights, self._whole = scanner, workspace, weights, whole
        self._random, self._stop = random, stop
        self.work = 0

    def sample(self, items: Ints, most: float = _MOST_SAMPLED, share: float = _SAMPLED_SHARE) -> Ints:
        """Draw training items, mostly by their error, and give them weights that undo the bias."""
        weights = self._weights[items]
        if len(items) * share <= most:
            chances = (weights.imag > 0) * (share if len(items) > 20 else 1.0)
        else:
            need = np.sqrt(weights.real**2 + 0.1 * weights.imag)
            chances = np.minimum(1, need * (most / (need.sum() + 1e-12)))
        drawn = np.flatnonzero(self._random.random(len(items)) < chances)
        items = items[drawn]
        self._workspace.weights[items] = weights[drawn] / chances[drawn]
        return items

    def scan(self, pattern: Pattern, items: Ints, *, collect: bool = True) -> Scan:
        scan = self._scanner.scan(pattern, items, self._workspace, self._stop, collect=collect)
        self.work += scan.work
        return scan

    def _gain(self, weight: complex) -> float:
        """The usual gain of boosting, with the base refitted too."""
        whole = self._whole
        pull = weight.real - weight.imag * whole.real / whole.imag
        return pull**2 / (weight.imag * max(0, 1 - weight.imag / whole.imag) + _DAMPING)

    def refinements(self, pattern: Pattern, scan: Scan, most: int) -> list[tuple[float, Pattern]]:
        """The best single steps with their gains, as the histogram promises them."""
        cells, gains = np.empty(most + 2, np.int64), np.empty(most + 2)
        best_cells(scan.histogram, self._whole, scan.weight, _DAMPING, cells, gains)
        found: list[tuple[float, Pattern]] = []
        for cell, gain in zip(cells.tolist(), gains.tolist(), strict=True):
            if len(found) < most and cell >= 0 and (step := self._scanner.step(pattern, cell)):
                found.append((gain, pattern.refined(step)))
        return found

    def wander(self, pattern: Pattern, items: Ints) -> Pattern:
        """A random refinement that holds for one item, which is the likelier the worse it is predicted."""
        errors = np.cumsum(np.abs(self._workspace.weights[items].real))
        place = int(errors.searchsorted(self._random.random() * errors[-1]))
        cells = np.flatnonzero(self.scan(pattern, items[place : place + 1]).histogram.imag)
        for cell in cells[self._random.integers(len(cells), size=20)].tolist() if len(cells) else ():
            step = self._scanner.step(pattern, cell)
            if step and (step.place != NOWHERE or step.copies == 1):  # a repeated root cannot grow
                return pattern.refined(step)
        return pattern

    def climb(self, start: Match, *, wander: bool) -> list[Pattern]:
        """Refine while that gains. Returns the patterns on the way, without the start."""
        items = self.sample(start.items, _MOST_SAMPLED * min(1, _USUAL_COST / start.cost))
        if len(items) < LEAST_SUPPORT:
            return []
        line = [self.wander(start.pattern, items) if wander else start.pattern]
        for depth in range(_MOST_STEPS):
            pattern = line[-1] = self._scanner.rerooted(line[-1])
            scan = self.scan(pattern, items)
            items = scan.matched
            if len(items) < LEAST_SUPPORT or scan.abandoned > 10 * _MOST_ABANDONED * len(items):
                line.pop()
                break
            gain, refined = next(iter(self.refinements(pattern, scan, 1)), (0.0, pattern))
            if gain <= (self._gain(scan.weight) * (1 + _STEP_CHARGE) if depth else 0):
                break
            line.append(refined)
        return line[not wander :]

    def match(self, patterns: Sequence[Pattern], items: Ints, *, nested: bool = False) -> list[Match]:
        """The matches of the patterns that are neither too rare nor too hard to settle.

        Where patterns are nested, each refines the one before it.
        """
        matches = []
        for pattern in patterns:
            scan = self.scan(pattern, items, collect=False)
            if len(scan.matched) >= LEAST_SUPPORT and scan.abandoned <= _MOST_ABANDONED * len(items):
                matches.append(Match(pattern, scan.matched.copy(), scan.work / len(items)))
                items = matches[-1].items if nested else items
            elif nested:
                break
        return matches

    def probe(self, patterns: Sequence[Pattern], items: Ints) -> list[Match]:
        """Only the costs, from a few items, of the patterns that are not too hard to settle."""
        few = items[:: len(items) // _PROBED + 1].copy()
        scans = [self.scan(pattern, few, collect=False) for pattern in patterns]
        return [
            Match(pattern, scan.matched, scan.work / len(few))
            for pattern, scan in zip(patterns, scans, strict=True)
            if not scan.abandoned
        ]

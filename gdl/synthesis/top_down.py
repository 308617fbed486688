"""The top-down method of PL4XGL (Jeon, Park and Oh, 2024): from the most general program, specialise."""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.runtime.threads import StopFlag, map_threads
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.examples import Examples
from gdl.synthesis.patterns import Pattern, Step
from gdl.synthesis.rules import Rule, is_worth_keeping, rule_score
from gdl.synthesis.scanning import Scanner
from gdl.synthesis.vocabulary import Vocabulary

_MOST_STARTS = 20_000
_STEPS_CONSIDERED = 8


class _Position(NamedTuple):
    """Items that have taken the same steps share one pass over the training items."""

    pattern: Pattern
    candidates: Ints
    seekers: list[int]
    best_score: float
    steps_without_gain: int


class TopDown:
    def __init__(
        self, examples: Examples, vocabulary: Vocabulary, lookahead: int, deadline: Deadline
    ) -> None:
        self._data, self._jobs, self._lookahead, self._deadline = (
            examples.data,
            examples.jobs,
            lookahead,
            deadline,
        )
        train = np.random.default_rng(0).permutation(examples.items[: examples.training_count])
        self._scanner = Scanner(examples.data, vocabulary, train, counts=False)

    def __call__(self, epsilon: float) -> list[Rule]:
        codes = np.unique(self._data.label_codes[self._scanner.items]).tolist()
        found = map_threads(lambda code, stop: self._descend(code, epsilon, stop), codes, self._jobs)
        return [rule for rules in found for rule in rules]

    def _descend(self, code: int, epsilon: float, stop: StopFlag) -> list[Rule]:
        scanner, workspace = self._scanner, self._scanner.workspace()
        has_label = self._data.label_codes == code
        workspace.weights[:] = has_label + 1j
        share = float(has_label[scanner.items].mean())
        seekers = [
            item
            for item in scanner.items[:: len(scanner.items) // _MOST_STARTS + 1].tolist()
            if has_label[item]
        ]
        root = Pattern.most_general(self._data.task)
        positions, rules = [_Position(root, scanner.items, seekers, -1.0, 0)], []
        while positions and not stop[0] and not self._deadline.search_is_over():
            pattern, candidates, seekers, best_score, idle = positions.pop()
            scan = scanner.scan(pattern, candidates, workspace, stop)
            hits, matches = scan.weight.real, scan.weight.imag
            score = rule_score(hits, matches, epsilon)
            if score > best_score:
                best_score, idle = score, 0
                if is_worth_keeping(score, matches, share):
                    rules.append(Rule(pattern, code))
            elif (idle := idle + 1) >= self._lookahead:
                continue
            if rule_score(hits, hits, epsilon) <= best_score:  # even shedding every other label cannot win
                continue
            if pattern == root:
                rules += self._single_steps(root, scan.histogram, code, share, epsilon)
            moves: dict[Step, list[int]] = {}
            for seeker in seekers:
                own = scanner.scan(pattern, np.array([seeker], np.int32), workspace, stop).histogram
                cells = np.flatnonzero(own.imag)
                if step := self._best_step(pattern, cells, scan.histogram[cells], epsilon, best_score, idle):
                    moves.setdefault(step, []).append(seeker)
            positions += [
                _Position(pattern.refined(step), scan.matched, movers, best_score, idle)
                for step, movers in moves.items()
            ]
        return rules

    def _best_step(
        self, pattern: Pattern, cells: Ints, counts: Array, epsilon: float, best_score: float, idle: int
    ) -> Step | None:
        scores = rule_score(counts.real, counts.imag, epsilon)
        if len(scores) and scores.max() > best_score:
            for place in np.argsort(-scores, kind="stable")[:_STEPS_CONSIDERED]:
                if scores[place] > best_score and (step := self._scanner.step(pattern, int(cells[place]))):
                    return step
        if idle + 1 >= self._lookahead:
            return None
        # Nothing gains, so look further: only a new variable opens new steps, and the newest opens most.
        for place in np.lexsort((-cells, -scores)):
            if (step := self._scanner.step(pattern, int(cells[place]))) and step.kind == "grow":
                return step
        return None

    def _single_steps(
        self, root: Pattern, histogram: Array, code: int, share: float, epsilon: float
    ) -> list[Rule]:
        """Every good one-step program, for the items that no longer one matches."""
        good = is_worth_keeping(rule_score(histogram.real, histogram.imag, epsilon), histogram.imag, share)
        steps = (self._scanner.step(root, cell) for cell in np.flatnonzero(good).tolist())
        return [Rule(root.refined(step), code) for step in steps if step]

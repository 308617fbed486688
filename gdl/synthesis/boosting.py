"""Gradient boosting over programs, which gathers the pool that a scorecard is chosen from."""

import queue
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Floats, Ints
from gdl.graphs.structure import Graphs
from gdl.matching.outcomes import UNKNOWN, YES
from gdl.runtime import progress
from gdl.runtime.threads import StopFlag, map_threads
from gdl.synthesis.climbing import LEAST_SUPPORT, Climber, Match
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.examples import Examples
from gdl.synthesis.gradient_kernels import refresh, shift
from gdl.synthesis.patterns import Pattern
from gdl.synthesis.scanning import Scanner, Workspace
from gdl.synthesis.translation import Translator

_SEARCHES_AT_ONCE = 16
_RATE = 0.5
_DAMPING = 2.0
_RING_SIZES = (3, 4, 5, 6, 7, 8)
_FIRST_STEPS, _FIRST_STEPS_SHARE = 600, 0.2
_FROM_ROOT, _FROM_ONE_LITERAL, _FROM_RING = 0.05, 0.1, 0.02
"""Shares of the searches; the rest start from a pattern found before."""
_WANDERING = 0.4
_MOST_RING_COST, _MOST_RING_WORK = 1000, 3e7
_MANY_GRAPHS = 2500
_SOLVED = 0.02
"""The search ends once the model is this much less in doubt about the training items than at first."""


class Budget(NamedTuple):
    """In steps, not seconds, so that the model does not depend on the machine."""

    searches: float
    work: float

    @classmethod
    def of(cls, item_count: int, graphs: Graphs) -> "Budget":
        """Few items leave a long search only noise, many are sampled, and small graphs are soon known."""
        size = graphs.node_count + graphs.edge_count
        work = min(1.45e5 * item_count, 1.1e7 * item_count**0.5, 3.8e6 * size**0.5)
        return cls(max(160, min(0.6 * item_count, 20 * item_count**0.5)), max(5e7, work))


class _Findings(NamedTuple):
    matches: list[Match]
    work: float
    probed_only: bool


@dataclass
class Candidate:
    match: Match
    gain: float = 0.0
    """How much boosting with it has lowered the training loss."""


class Booster:
    def __init__(self, examples: Examples, scanner: Scanner, seed: int) -> None:
        data = examples.data
        self._examples, self._scanner, self._seed, self._jobs = examples, scanner, seed, examples.jobs
        self._translator = Translator(scanner.vocabulary)
        self._root = Match(Pattern.most_general(data.task), scanner.items)
        self._budget = Budget.of(len(scanner.items), data.graphs)
        self._codes = np.full(len(data), -1, np.int32)
        self._codes[data.train] = data.label_codes[data.train]
        class_count = len(data.classes)
        self._base = np.log(np.bincount(self._codes[data.train], minlength=class_count) + 0.5)
        self._scores = np.zeros((len(data), class_count))
        self._weights = np.zeros((class_count, len(data)), complex)
        self._wholes = refresh(self._scores, self._base, self._codes, self._root.items, self._weights)
        self._workspaces: queue.SimpleQueue[Workspace] = queue.SimpleQueue()
        self._restarts: list[Match] = []
        self._rings: list[Match] = []
        self._by_matches: dict[int, Candidate] = {}

    @property
    def pool(self) -> list[Candidate]:
        return list(self._by_matches.values())

    def _admit(self, match: Match) -> Candidate:
        """Of patterns with the same matches, the pool keeps the shortest."""
        key = zlib.crc32(match.items.data) << 32 | len(match.items)
        candidate = self._by_matches.setdefault(key, Candidate(match))
        if match.pattern.size < candidate.match.pattern.size:
            candidate.match = match
        return candidate

    def _newton_step(self, items: Ints) -> tuple[Floats, float]:
        """A damped step for these items' scores, and what it gains."""
        sums = refresh(self._scores, self._base, self._codes, items, self._weights)
        step = (sums.real / (sums.imag + _DAMPING)).clip(-4, 4) * (1 - 1 / len(sums))
        return step, float(sums.real @ step)

    def _boost(self, candidate: Candidate) -> None:
        items = self._scanner.smaller_side(candidate.match.items)
        step, gain = self._newton_step(items)
        shift(self._scores, items, _RATE * step)
        candidate.gain += gain

    def _refit_base(self) -> None:
        self._base += self._newton_step(self._root.items)[0]
        self._wholes = refresh(self._scores, self._base, self._codes, self._root.items, self._weights)

    @contextmanager
    def _climber(self, code: int, random: np.random.Generator, stop: StopFlag) -> Iterator[Climber]:
        try:
            workspace = self._workspaces.get_nowait()
        except queue.Empty:
            workspace = self._scanner.workspace()
        yield Climber(
            self._scanner, workspace, self._weights[code], complex(self._wholes[code]), random, stop
        )
        self._workspaces.put(workspace)

    def _restart(self, random: np.random.Generator) -> tuple[Match, bool]:
        """Where a search starts, and whether its first step is a random one."""
        draw = random.random()
        if draw < _FROM_ROOT + _FROM_ONE_LITERAL or not self._restarts:
            return self._root, draw >= _FROM_ROOT
        if draw > 1 - _FROM_RING and self._rings:
            return self._rings[random.integers(len(self._rings))], True
        # The cheaper of two; on nodes and edges, where long patterns mostly fit noise, also the shorter.
        drawn = [self._restarts[place] for place in random.integers(len(self._restarts), size=2)]
        start = min(
            drawn, key=lambda match: match.cost * (match.pattern.size if match.pattern.anchors else 1)
        )
        return start, random.random() < _WANDERING

    def _findings(
        self, climber: Climber, patterns: Sequence[Pattern], items: Ints, *, nested: bool
    ) -> _Findings:
        """Over thousands of small graphs the compiled matcher is faster, if it gets many programs at once."""
        if self._scanner.task != "graph" or len(items) < max(_MANY_GRAPHS, len(self._root.items) // 8):
            return _Findings(climber.match(patterns, items, nested=nested), climber.work, probed_only=False)
        probes = climber.probe(patterns, items)
        work = climber.work + len(self._root.items) * sum(1 + probe.cost / 10 for probe in probes)
        return _Findings(probes, work, probed_only=True)

    def _completed(self, findings: list[_Findings]) -> list[Match]:
        matches = [match for each in findings if not each.probed_only for match in each.matches]
        probes = [match for each in findings if each.probed_only for match in each.matches]
        programs, items = [self._translator.program(probe.pattern) for probe in probes], self._root.items
        for probe, outcomes in zip(probes, self._examples.outcomes(programs, items), strict=True):
            if len(matched := items[outcomes == YES]) >= LEAST_SUPPORT and outcomes.max() != UNKNOWN:
                matches.append(probe._replace(items=matched))
        return matches

    def _search(self, number: int, stop: StopFlag) -> _Findings:
        random = np.random.default_rng([self._seed, number])
        doubts = np.cumsum(self._wholes.imag)
        start, wander = self._restart(random)
        with self._climber(int(doubts.searchsorted(random.random() * doubts[-1])), random, stop) as climber:
            return self._findings(climber, climber.climb(start, wander=wander), start.items, nested=True)

    def _find_rings(self, _: None, stop: StopFlag) -> list[Pattern]:
        """No single step leads towards a ring, so searches also start from those that the data has."""
        items = self._root.items
        probe = items[:: max(1, len(items) // 300)].copy()
        rings = []
        with self._climber(0, np.random.default_rng(0), stop) as climber:
            for size in _RING_SIZES:
                ring = Pattern.ring(self._scanner.task, size)
                scan = climber.scan(ring, probe, collect=False)
                if scan.abandoned or scan.work / len(probe) > min(
                    _MOST_RING_COST, _MOST_RING_WORK / len(items)
                ):
                    break
                if len(scan.matched) > len(probe) // 10:
                    rings.append(ring)
        return rings

    def _first_steps(self, task: tuple[int, int], stop: StopFlag) -> list[Pattern]:
        code, most = task
        with self._climber(code, np.random.default_rng([self._seed, code]), stop) as climber:
            scan = climber.scan(self._root.pattern, climber.sample(self._root.items, 50_000, 1.0))
            return [pattern for _, pattern in climber.refinements(self._root.pattern, scan, most)]

    def _match_all(self, patterns: Sequence[Pattern]) -> tuple[list[Match], float]:
        def match(start: int, stop: StopFlag) -> _Findings:
            with self._climber(0, np.random.default_rng(0), stop) as climber:
                return self._findings(climber, patterns[start : start + 25], self._root.items, nested=False)

        findings = map_threads(match, range(0, len(patterns), 25), self._jobs)
        return self._completed(findings), sum(each.work for each in findings)

    def _seed_pool(self, start: Sequence[Pattern], deadline: Deadline) -> None:
        """With the user's programs, rings, and as many of the best single steps as the budget allows."""
        for match in self._match_all(start)[0]:
            self._restarts += [match] * 20
            self._boost(self._admit(match))
        self._rings, _ = self._match_all(*map_threads(self._find_rings, [None], 1))
        for match in self._rings:
            self._admit(match)
        codes = range(len(self._base) if len(self._base) > 2 else 1)
        tasks = [(code, max(4, _FIRST_STEPS // len(codes))) for code in codes]
        by_rank = zip_longest(*map_threads(self._first_steps, tasks, self._jobs))
        firsts = list(dict.fromkeys(pattern for rank in by_rank for pattern in rank if pattern))
        spare_work = _FIRST_STEPS_SHARE * self._budget.work
        for place in range(0, len(firsts), 100):
            matches, work = self._match_all(firsts[place : place + 100])
            for match in matches:
                self._admit(match)
            if (spare_work := spare_work - work) < 0 or deadline.search_is_over():
                break

    def run(self, start: Sequence[Pattern], deadline: Deadline) -> None:
        done, work = 0, 0.0
        with progress.track("Searching for programs", 1.0) as advance:
            self._seed_pool(start, deadline)
            reported, first_doubt = 0.0, self._wholes.imag.sum()
            while reported < 1 and not deadline.search_is_over():
                self._refit_base()
                numbers = range(done, done + _SEARCHES_AT_ONCE)
                findings = map_threads(self._search, numbers, self._jobs)
                for match in self._completed(findings):
                    self._boost(self._admit(match))
                    self._restarts.append(match)
                work += sum(each.work for each in findings)
                done += len(numbers)
                share = min(1.0, max(done / self._budget.searches, work / self._budget.work))
                share = 1.0 if self._wholes.imag.sum() < _SOLVED * first_doubt else share
                advance(share - reported)
                reported = share

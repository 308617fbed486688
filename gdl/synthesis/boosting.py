"""Gradient boosting over programs, which gathers the pool that a scorecard is chosen from."""

import os
import queue
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Floats, Ints
from gdl.graphs.dataset import Dataset
from gdl.models.decisions import softmax
from gdl.runtime import progress
from gdl.runtime.threads import StopFlag, map_threads
from gdl.synthesis.beam import Beam, too_costly
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.patterns import Pattern, Step
from gdl.synthesis.scan_kernels import Scratch
from gdl.synthesis.scanning import Scanner

E = lambda n, d: float(os.environ.get(n, d))
_SEARCHES_AT_ONCE = 8
_RATE = E("RATE", 0.25)
_DAMPING = E("BDAMP", 2.0)
_MOST_SAMPLED = int(E("SAMPLE", 3000))
_SAMPLED_SHARE = E("SHARE", 0.7)
_RING_SIZES = (3, 4, 5, 6, 7, 8)
_FIRST_STEPS = int(E("FIRST", 400))


class Budget(NamedTuple):
    searches: int
    work: float


class Match(NamedTuple):
    pattern: Pattern
    items: Ints


class Outcome(NamedTuple):
    matches: list[Match]
    """The last is the one to boost with."""
    prefixes: list[Pattern]
    work: int


@dataclass
class Candidate:
    pattern: Pattern
    items: Ints
    gain: float = 0.0
    """How much boosting with it has lowered the training loss."""


class Booster:
    def __init__(self, data: Dataset, scanner: Scanner, seed: int, jobs: int | None) -> None:
        codes = data.label_codes
        self._scanner, self._codes, self._seed, self._jobs = scanner, codes, seed, jobs
        self._root = Pattern.most_general(data.task)
        self._is_training = np.zeros(len(data), bool)
        self._is_training[data.train] = True
        self._items = np.sort(scanner.items)
        self._train = self._items[self._is_training[self._items]]
        self._val = self._items[~self._is_training[self._items]]
        self._class_count = int(codes.max()) + 1
        shares = np.bincount(codes[self._train], minlength=self._class_count) + 0.5
        self._base = np.log(shares / shares.sum())
        self._own_scores = np.zeros((len(data), self._class_count))
        self._whole_curvature = np.ones(self._class_count)
        self._scratches: queue.SimpleQueue[Scratch] = queue.SimpleQueue()
        self._restarts: list[Pattern] = []
        self._rings: list[Pattern] = []
        self._by_matches: dict[int, Candidate] = {}
        self.history = []

    @property
    def pool(self) -> list[Candidate]:
        return list(self._by_matches.values())

    def _gradients(self, items: Ints) -> tuple[Floats, Floats]:
        chances = softmax(self._own_scores[items] + self._base)
        curvatures = chances * (1 - chances)
        chances[np.arange(len(items)), self._codes[items]] -= 1
        return -chances, np.maximum(curvatures, 1e-4)

    def _validation_loss(self) -> float:
        chances = softmax(self.scores[self._val])[np.arange(len(self._val)), self._codes[self._val]]
        return float(-np.log(chances + 1e-12).sum() / max(1, len(chances)))

    def _admit(self, match: Match) -> Candidate:
        """Of patterns with the same matches, the pool keeps the shortest."""
        fresh = Candidate(match.pattern, match.items)
        candidate = self._by_matches.setdefault(zlib.crc32(match.items.data) << 32 | len(match.items), fresh)
        if match.pattern.size < candidate.pattern.size:
            candidate.pattern = match.pattern
        return candidate

    def _boost(self, candidate: Candidate) -> None:
        """A damped Newton step for the program and the base together. The base moves when the round ends."""
        items = candidate.items[self._is_training[candidate.items]]
        gradients, curvatures = self._gradients(items)
        pull, curvature = gradients.sum(axis=0), curvatures.sum(axis=0)
        share = np.minimum(curvature / self._whole_curvature, 1)
        step = np.clip(pull / (curvature * (1 - share) + _DAMPING), -4, 4) * _RATE * (1 - 1 / self._class_count)
        self._own_scores[candidate.items] += step
        self._base -= step * share
        candidate.gain += float(pull @ step)

    def _refit_base(self) -> tuple[Floats, Floats]:
        gradients, curvatures = self._gradients(self._train)
        self._whole_curvature = curvatures.sum(axis=0)
        self._base += gradients.sum(axis=0) / (self._whole_curvature + _DAMPING) / 2
        return self._gradients(self._train)

    @property
    def scores(self) -> Floats:
        return self._own_scores + self._base

    def _sample(self, gradients: Floats, curvatures: Floats, random: np.random.Generator, share: float = _SAMPLED_SHARE) -> tuple[Ints, Array]:
        """Items drawn mostly by their error, with weights that undo the bias."""
        weights = np.zeros(len(self._codes), complex)
        count = len(self._train)
        if count * share <= _MOST_SAMPLED:
            chances = np.full(count, share if count > 40 else 1.0)
        else:
            need = np.sqrt(gradients**2 + 0.1 * curvatures)
            chances = np.minimum(1, need * (_MOST_SAMPLED / need.sum()))
        drawn = np.flatnonzero(random.random(count) < chances)
        weights[self._train[drawn]] = (gradients[drawn] + 1j * curvatures[drawn]) * (chances[drawn].max() / chances[drawn])
        return self._train[drawn], weights

    def _match(
        self, patterns: Sequence[Pattern], scratch: Scratch, stop: StopFlag, *, nested: bool = False
    ) -> tuple[list[Match], int]:
        """Where patterns are nested, each refines the one before it."""
        matches: list[Match] = []
        work = 0
        for pattern in patterns:
            scan = self._scanner.scan(pattern, matches[-1].items if nested and matches else self._items, scratch, stop)
            work += scan.work
            if 1 < len(scan.matched) < len(self._items) and not too_costly(scan.abandoned, len(self._items)):
                matches.append(Match(pattern, scan.matched.copy()))
        return matches, work

    def _search(self, number: int, gradients: Floats, curvatures: Floats, stop: StopFlag) -> Outcome:
        random = np.random.default_rng([self._seed, number])
        scratch = self._scanner.scratch() if self._scratches.empty() else self._scratches.get()
        beam = Beam(self._scanner, scratch, *self._sample(gradients, curvatures, random), stop)
        draw = random.random()
        if draw < E("PROOT", 0.3):
            start = self._root
        elif draw < 0.6 or not self._restarts:
            start = beam.wander(self._root, random)
        elif draw < 0.6 + E("PRING", 0.04) and self._rings:
            start = beam.wander(self._rings[random.integers(len(self._rings))], random)
        else:
            start = self._restarts[random.integers(len(self._restarts))]
            if random.random() < 0.4:
                start = beam.wander(start, random)
        path = [pattern for pattern in beam.search(start) if pattern != self._root]
        kept = path if E("ALL", 0) else list(dict.fromkeys(path[:1] + path[len(path) // 2 :][:1] + path[-1:]))
        matches, work = self._match(kept, scratch, stop, nested=True)
        self._scratches.put(scratch)
        return Outcome(matches, path, beam.work + work)

    def _seed_pool(self, start: Sequence[Pattern], stop: StopFlag) -> None:
        """Rings, which no single step leads towards, and the best single steps for each class."""
        scratch = self._scanner.scratch()
        gradients, curvatures = self._refit_base()
        probe = self._train[:: max(1, len(self._train) // 300)]
        for size in _RING_SIZES:
            ring = Pattern.ring(self._scanner.task, size)
            scan = self._scanner.scan(ring, probe, scratch, stop)
            if scan.abandoned or scan.work > 1000 * len(probe):
                break
            if len(scan.matched) > len(probe) // 10:
                self._rings.append(ring)
        firsts: list[Pattern] = []
        codes = range(self._class_count if self._class_count > 2 else 1)
        hops = [
            self._root.refined(Step("grow", anchor, inward=inward))
            for anchor in range(self._root.anchors)
            for inward in (False, True)[: 1 + self._scanner.directed]
        ]
        for code in codes:
            items, weights = self._sample(gradients[:, code], curvatures[:, code], np.random.default_rng(code), 1.0)
            beam = Beam(self._scanner, scratch, items, weights, stop)
            most = max(4, _FIRST_STEPS // len(codes))
            firsts += [found.pattern for found in beam.expand(self._root, items, most)[2]]
            for hop in hops if E("HOPS", 0) else []:
                scan = self._scanner.scan(hop, items, scratch, stop, weights)
                scan.histogram[: self._scanner._tally_cells + self._scanner._width * (4 * self._root.anchors + 1)] = 0
                firsts += [found.pattern for found in beam.children(hop, scan, max(1, int(most * E("HOPS", 0) / len(hops))))]
        self._restarts += start
        for match in self._match([*self._rings, *dict.fromkeys(firsts)], scratch, stop)[0]:
            self._admit(match)
        for match in self._match(start, scratch, stop)[0]:
            for _ in range(4):
                self._boost(self._admit(match))

    def run(self, start: Sequence[Pattern], deadline: Deadline) -> None:
        budget = Budget(int(E("SEARCHES", 400)), E("WORK", 1e12))
        map_threads(self._seed_pool, [start], 1)
        random = np.random.default_rng([self._seed])
        done = work = 0
        with progress.track("Searching for programs", 1.0) as advance:
            reported = 0.0
            while done < budget.searches and work < budget.work and not deadline.search_is_over():
                gradients, curvatures = self._refit_base()
                errors = np.abs(gradients).sum(axis=0)
                codes = random.choice(self._class_count, _SEARCHES_AT_ONCE, p=errors / errors.sum())
                outcomes = map_threads(
                    lambda task, stop: self._search(*task, stop),
                    [(done + place, gradients[:, code], curvatures[:, code]) for place, code in enumerate(codes)],
                    self._jobs,
                )
                for outcome in outcomes:
                    admitted = [self._admit(match) for match in outcome.matches]
                    for candidate in admitted if E("BALL", 0) else admitted[-1:]:
                        self._boost(candidate)
                    self._restarts += outcome.prefixes
                    work += outcome.work
                done += len(outcomes)
                self.history.append((done, work, self._validation_loss()))
                share = min(1.0, max(done / budget.searches, work / budget.work))
                advance(share - reported)
                reported = share

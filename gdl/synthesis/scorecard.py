"""The default method: gather a pool of programs by boosting, choose a few, and tidy them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gdl.graphs.arrays import Array, Floats, Ints, offsets_of
from gdl.language.syntax import Program, Value, Weight
from gdl.matching.outcomes import UNKNOWN, YES
from gdl.models.decisions import softmax
from gdl.runtime import progress
from gdl.synthesis.boosting import Booster, Budget
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.examples import Examples
from gdl.synthesis.logistic import Fit
from gdl.synthesis.patterns import Pattern
from gdl.synthesis.presentation import weighted
from gdl.synthesis.scanning import Scanner
from gdl.synthesis.selection import Selector
from gdl.synthesis.simplification import simplify
from gdl.synthesis.translation import Translator
from gdl.synthesis.vocabulary import Vocabulary

MOST_PROGRAMS = 200
_MOST_POOLED_MATCHES = 60_000_000
_WEIGHT_DIGITS = 2
import time
T = {}


class Scorecard(NamedTuple):
    programs: list[Program]
    base: tuple[Weight, ...]
    threshold: Weight | None


def learn_scorecard(
    examples: Examples,
    vocabulary: Vocabulary,
    start: Sequence[Program],
    *,
    max_programs: int | None,
    positive: Value | None,
    seed: int,
    deadline: Deadline,
) -> Scorecard:
    data, most = examples.data, max_programs or max(MOST_PROGRAMS, len(start))
    translator = Translator(vocabulary, data)
    t0 = time.process_time()
    patterns = _gather(examples, vocabulary, [translator.pattern(program) for program in start], seed, deadline)
    t1 = time.process_time()
    with progress.track("Choosing programs", 3) as advance:
        matches, kept = _match_pool([*start, *map(translator.program, patterns)], len(start), examples)
        t2 = time.process_time()
        patterns = [patterns[place - len(start)] for place in kept[len(start) :]]
        advance(1)
        sizes = np.array([0] * len(start) + [pattern.size for pattern in patterns])
        selector = Selector(
            matches, examples.codes, len(data.classes), examples.training_count, sizes, len(start), seed, deadline
        )
        # A threshold is set on the validation items, so the weights must not have seen them.
        chosen, fit = selector.select(most, len(examples.items) if positive is None else examples.training_count)
        t3 = time.process_time()
        if os.environ.get("DEBUG") and "debug" in selector.__dict__:
            T["teacher"] = (selector.debug, list(map(translator.program, patterns)))
        advance(1)
        outcomes = matches[:, chosen].T.astype(np.uint8).toarray()
        found = [patterns[place - len(start)] for place in chosen[len(start) :]]
        found = simplify(found, outcomes[len(start) :], examples, translator, deadline)
        advance(1)
    T["times"] = (t1 - t0, t2 - t1, t3 - t2, time.process_time() - t3, len(patterns))
    return _written([*start, *map(translator.readable, found)], outcomes, fit, examples, positive, len(start))


def _gather(
    examples: Examples, vocabulary: Vocabulary, start: list[Pattern], seed: int, deadline: Deadline
) -> list[Pattern]:
    """The pool, the most useful first, and no larger than can be weighed in the memory and time left."""
    data = examples.data
    scanner = Scanner(data, vocabulary, np.random.default_rng([seed, 6]).permutation(examples.items), counts=True)
    booster = Booster(data, scanner, seed, examples.jobs)
    anchors = Pattern.most_general(data.task).anchors
    booster.run([each for each in start if each.anchors == anchors and scanner.can_scan(each)], deadline)
    pool = sorted(booster.pool, key=lambda candidate: -candidate.gain)
    loads = np.cumsum([len(candidate.items) for candidate in pool]) * len(examples.items) / len(scanner.items)
    room = _MOST_POOLED_MATCHES // (30 if deadline.cut_short else 1)
    return [candidate.pattern for candidate in pool[: max(20, int(np.searchsorted(loads, room)))]]


def _match_pool(programs: list[Program], required: int, examples: Examples) -> tuple[sparse.csr_array, list[int]]:
    """Exact matches, items by programs, of the programs that are settled and tell some items apart."""
    columns, kept, seen = [np.zeros(0, np.int32)], [], set()
    for place, outcomes in enumerate(examples.outcomes(programs)):
        matched = np.flatnonzero(outcomes == YES).astype(np.int32)
        packed = np.packbits(outcomes).tobytes()
        is_useful = 1 < len(matched) < len(outcomes) and outcomes.max() != UNKNOWN and packed not in seen
        if place < required or is_useful:
            seen.add(packed)
            columns.append(matched)
            kept.append(place)
    rows, ends = np.concatenate(columns), offsets_of(np.array([len(each) for each in columns[1:]], int))
    shape = len(examples.items), len(kept)
    return sparse.csc_array((np.ones(len(rows), np.float32), rows, ends.astype(np.int32)), shape).tocsr(), kept


def _written(
    programs: list[Program], outcomes: Array, fit: Fit, examples: Examples, positive: Value | None, required: int
) -> Scorecard:
    """With rounded weights, the program that moves the scores most first."""
    data, codes, train = examples.data, examples.codes, slice(examples.training_count)
    weights, shares = np.round(fit.weights, _WEIGHT_DIGITS), outcomes.mean(axis=1)
    base = fit.base + shares @ (fit.weights - weights)
    base = np.round(base - base.min(), _WEIGHT_DIGITS)

    def by_label(amounts: Floats) -> tuple[Weight, ...]:
        if len(amounts) == 2:  # reads as a vote for one class, not against the other
            amounts = amounts - amounts.min()
        order = np.argsort(-amounts, kind="stable")
        return tuple(Weight(data.classes[code], float(amounts[code])) for code in order if amounts[code])

    influence = np.ptp(weights, axis=1) * np.sqrt(shares * (1 - shares))
    written = [
        weighted(programs[place], by_label(weights[place]), data, codes[train][outcomes[place, train] == YES])
        for place in np.argsort(-influence, kind="stable")
        if influence[place] > 0 or place < required
    ]
    if positive is None:
        return Scorecard(written, by_label(base), None)
    held = slice(examples.training_count, None)
    chances = softmax(base + outcomes[:, held].T @ weights)[:, data.classes.index(positive)]
    threshold = _best_threshold(chances, codes[held] == data.classes.index(positive))
    return Scorecard(written, by_label(base), Weight(positive, threshold))


def _best_threshold(chances: Floats, is_positive: Ints) -> float:
    """The one with the best F1, halfway to the next lower probability."""
    if not is_positive.any():
        return 0.5
    levels, level_of = np.unique(-chances.round(9), return_inverse=True)
    f1 = np.cumsum(np.bincount(level_of, is_positive)) / (np.cumsum(np.bincount(level_of)) + is_positive.sum())
    high, low = np.r_[-levels, 0.0][f1.argmax() :][:2]
    middle = float(high + low) / 2
    return next((short for digits in range(2, 10) if low < (short := round(middle, digits)) < high), middle)

"""The default method: gather a pool of programs by boosting, choose a few, and tidy them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from gdl.graphs.arrays import Array, Floats, Ints, offsets_of
from gdl.language.syntax import Program, Value, Weight
from gdl.matching.outcomes import UNKNOWN, YES
from gdl.models.decisions import softmax
from gdl.runtime import progress
from gdl.synthesis.boosting import Booster
from gdl.synthesis.climbing import Match
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.examples import Examples
from gdl.synthesis.logistic import Fit
from gdl.synthesis.patterns import Pattern
from gdl.synthesis.presentation import Learned, weighted
from gdl.synthesis.scanning import Scanner
from gdl.synthesis.selection import Selector, fit_scorecard
from gdl.synthesis.simplification import simplify
from gdl.synthesis.translation import Translator
from gdl.synthesis.vocabulary import Vocabulary

MOST_PROGRAMS = 200
_MOST_POOLED_MATCHES = 25_000_000
_WEIGHT_DIGITS = 2
_FEW_POSITIVES = 20
# A graph's label lies in large fragments, or else in plain counts. Long patterns around a node or an edge
# mostly fit noise.
_SIZE_EXPONENTS = {"graph": (0.0, 4.0), "node": (2.0,), "edge": (2.0,)}


def learn_scorecard(
    examples: Examples,
    vocabulary: Vocabulary,
    start: Sequence[Program],
    *,
    max_programs: int | None,
    positive: Value | None,
    seed: int,
    deadline: Deadline,
) -> Learned:
    data, most = examples.data, max_programs or max(MOST_PROGRAMS, len(start))
    translator = Translator(vocabulary)
    scanner = Scanner(
        data, vocabulary, np.random.default_rng([seed, 6]).permutation(examples.items), counts=True
    )
    pool = _gather(examples, scanner, [translator.pattern(program) for program in start], seed, deadline)
    examples = examples.among(scanner.items)
    with progress.track("Choosing programs", 3) as advance:
        columns = [np.flatnonzero(outcomes == YES) for outcomes in examples.outcomes(start)]
        rows = np.zeros(len(data), np.int32)
        rows[examples.items] = np.arange(len(examples.items))
        matches = _match_matrix(
            columns + [rows[scanner.smaller_side(match.items)] for match in pool], len(examples.items)
        )
        sizes = np.array([0] * len(start) + [match.pattern.size for match in pool])
        selector = Selector(
            matches,
            examples.codes,
            len(data.classes),
            examples.training_count,
            sizes,
            _SIZE_EXPONENTS[data.task],
            len(start),
            seed,
            deadline,
        )
        # A threshold is set on the validation items, so the weights must not have seen them.
        chosen, targets, penalty = selector.select(
            most, len(examples.items) if positive is None else examples.training_count
        )
        advance(1)

        patterns = [pool[place - len(start)].pattern for place in chosen[len(start) :]]
        exact = list(examples.outcomes([*start, *map(translator.program, patterns)]))
        kept = _settled_and_distinct(exact, len(start))
        outcomes = np.array([exact[place] for place in kept], np.uint8).reshape(
            len(kept), len(examples.items)
        )
        fit = fit_scorecard((outcomes[:, : len(targets)] == YES).T.astype(np.float32), targets, penalty[kept])
        advance(1)
        patterns = [patterns[place - len(start)] for place in kept[len(start) :]]
        patterns = simplify(patterns, outcomes[len(start) :], examples, translator, deadline)
        advance(1)
    return _written(
        [*start, *map(translator.readable, patterns)], outcomes, fit, examples, positive, len(start)
    )


def _gather(
    examples: Examples, scanner: Scanner, start: list[Pattern], seed: int, deadline: Deadline
) -> list[Match]:
    """The pool, the most useful first, and no larger than can be weighed in the memory and time left."""
    booster = Booster(examples, scanner, seed)
    anchors = Pattern.most_general(scanner.task).anchors
    booster.run([each for each in start if each.anchors == anchors and scanner.can_scan(each)], deadline)
    pool = [candidate.match for candidate in sorted(booster.pool, key=lambda candidate: -candidate.gain)]
    pool = [match for match in pool if len(match.items) < len(scanner.items)]
    room = _MOST_POOLED_MATCHES // (30 if deadline.cut_short else 1)
    supports = np.array([len(match.items) for match in pool])
    loads = np.cumsum(np.minimum(supports, len(scanner.items) - supports))
    return pool[: max(20, int(np.searchsorted(loads, room)))]


def _match_matrix(columns: list[Ints], item_count: int) -> sparse.csr_array:
    rows = np.concatenate([np.zeros(0, np.int32), *columns], dtype=np.int32)
    ends = offsets_of(np.array([len(column) for column in columns], int)).astype(np.int32)
    return sparse.csc_array((np.ones(len(rows), np.float32), rows, ends), (item_count, len(columns))).tocsr()


def _settled_and_distinct(outcomes: list[Array], required: int) -> list[int]:
    first_with: dict[bytes, int] = {}
    return [
        place
        for place, found in enumerate(outcomes)
        if (first_with.setdefault(found.tobytes(), place) == place and found.max() != UNKNOWN)
        or place < required
    ]


def _written(
    programs: list[Program],
    outcomes: Array,
    fit: Fit,
    examples: Examples,
    positive: Value | None,
    required: int,
) -> Learned:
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
        return Learned(written, by_label(base))
    held = slice(examples.training_count, None)
    chances = softmax(base + outcomes[:, held].T @ weights)[:, data.classes.index(positive)]
    threshold = _best_threshold(chances, codes[held] == data.classes.index(positive))
    return Learned(written, by_label(base), Weight(positive, threshold))


def _best_threshold(chances: Floats, is_positive: Ints) -> float:
    """The one with the best F1, halfway to the next lower probability.

    A handful of positives would put it anywhere, so the fewer they are, the more the probabilities count.
    """
    if not len(chances):
        return 0.5
    trust = is_positive.sum() / (is_positive.sum() + _FEW_POSITIVES)
    truth = trust * is_positive + (1 - trust) * chances
    levels, level_of = np.unique(-chances.round(9), return_inverse=True)
    f1 = np.cumsum(np.bincount(level_of, truth)) / (np.cumsum(np.bincount(level_of)) + truth.sum())
    high, low = np.r_[-levels, 0.0][f1.argmax() :][:2]
    middle = float(high + low) / 2
    return next((short for digits in range(2, 10) if low < (short := round(middle, digits)) < high), middle)

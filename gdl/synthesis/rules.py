"""The paper's kind of model: of the programs that match, the one with the highest score decides."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.language.syntax import Program, Weight
from gdl.matching.outcomes import UNKNOWN, YES
from gdl.runtime import progress
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.examples import Examples
from gdl.synthesis.patterns import Pattern
from gdl.synthesis.presentation import weighted
from gdl.synthesis.translation import Translator

EPSILONS = (1.0, 0.1, 10.0)
_LEAST_LIFT = 1.2
_SCORE_DIGITS = 4


class Rule(NamedTuple):
    pattern: Pattern
    code: int


def rule_score(hits: Any, matches: Any, epsilon: float) -> Any:
    return hits / (matches + epsilon)


def is_worth_keeping(score: Any, matches: Any, label_share: Any) -> Any:
    return (matches > 1) & (score >= _LEAST_LIFT * label_share)


class _Scored(NamedTuple):
    score: float
    program: Program
    code: int
    matched: Ints
    """Positions in the items that the rules are tried on, which start with the examples."""


class _RuleList(NamedTuple):
    validation_hits: int
    rules: list[_Scored]
    default: int


def learn_rules(
    search: Callable[[float], list[Rule]],
    examples: Examples,
    translator: Translator,
    start: Sequence[Program],
    max_programs: int | None,
    deadline: Deadline,
) -> list[Program]:
    """Search with each epsilon, and keep the list that does best on the validation items."""
    data = examples.data
    lists = []
    with progress.track("Searching for rules", len(EPSILONS)) as advance:
        for epsilon in EPSILONS:
            if lists and deadline.search_is_over():
                break
            found = sorted(dict.fromkeys(search(epsilon)), key=lambda rule: rule.pattern.size)
            programs = [translator.readable(rule.pattern) for rule in found]
            scored = _scored(
                [*start, *programs], [None] * len(start) + [rule.code for rule in found], examples, epsilon
            )
            lists.append(_deciding(scored, examples, max_programs, start))
            advance(1)
    _, rules, default = max(lists, key=lambda rule_list: rule_list.validation_hits)
    codes = examples.codes[: examples.training_count]
    catch_all = translator.readable(Pattern.most_general(data.task))
    return [
        *(
            weighted(
                program, (Weight(data.classes[code], score),), data, codes[matched[matched < len(codes)]]
            )
            for score, program, code, matched in rules
        ),
        replace(catch_all, name="otherwise", weights=(Weight(data.classes[default], 0.0),)),
    ]


def _tried_items(examples: Examples) -> Ints:
    """A rule is worth keeping if it decides any node or edge of the graph, labelled or not."""
    data = examples.data
    if data.task == "graph" or len(examples.items) < len(data.labelled):
        return examples.items
    return np.concatenate(
        [examples.items, np.setdiff1d(np.arange(len(data)), examples.items)[: len(examples.items)]]
    )


def _scored(
    programs: list[Program], labels: list[int | None], examples: Examples, epsilon: float
) -> list[_Scored]:
    """Exact scores, best first. A user's program has no label yet, and takes its commonest."""
    codes, class_count = examples.codes[: examples.training_count], len(examples.data.classes)
    shares = np.bincount(codes, minlength=class_count) / len(codes)
    scored = []
    for program, label, outcomes in zip(
        programs, labels, examples.outcomes(programs, _tried_items(examples)), strict=True
    ):
        matched = np.flatnonzero(outcomes == YES).astype(np.int32)
        counts = np.bincount(codes[matched[matched < len(codes)]], minlength=class_count)
        code = int(counts.argmax()) if label is None else label
        score = round(float(rule_score(counts[code], counts.sum(), epsilon)), _SCORE_DIGITS)
        # A rule outranks the default however weak it is, so its label must at least be the commonest.
        is_sound = outcomes.max() != UNKNOWN and counts[code] == counts.max()
        if label is None or (is_sound and is_worth_keeping(score, counts.sum(), shares[code])):
            scored.append(_Scored(score, program, code, matched))
    return sorted(scored, key=lambda rule: -rule.score)


def _deciders(rules: list[_Scored], item_count: int) -> Ints:
    deciders = np.full(item_count, len(rules))
    for number in reversed(range(len(rules))):
        deciders[rules[number].matched] = number
    return deciders


def _deciding(
    rules: list[_Scored], examples: Examples, most: int | None, start: Sequence[Program]
) -> _RuleList:
    """Without the rules that never decide, and with the default that suits the validation items best."""
    item_count, training_count = len(_tried_items(examples)), examples.training_count
    decided = np.bincount(_deciders(rules, item_count), minlength=len(rules) + 1)[:-1]
    decided[[number for number, rule in enumerate(rules) if rule.program in start]] += item_count
    busiest = np.argsort(-decided, kind="stable")[: np.count_nonzero(decided)]
    rules = [rules[number] for number in np.sort(busiest if most is None else busiest[: most - 1])]

    codes = examples.codes
    predicted = np.array([*(rule.code for rule in rules), -1])[_deciders(rules, item_count)[: len(codes)]]
    # Undecided validation items choose the default; undecided training items, then all, break ties.
    votes = np.where(np.arange(len(codes)) < training_count, 1.0, len(codes)) * (predicted < 0) + 1 / len(
        codes
    )
    default = int(np.bincount(codes, votes).argmax())
    hits = np.where(predicted < 0, default, predicted) == codes
    return _RuleList(int(hits[training_count:].sum()), rules, default)

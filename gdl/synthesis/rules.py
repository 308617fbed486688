"""The paper's kind of model: of the programs that match, the one with the highest score decides."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.language.syntax import Program, Weight
from gdl.matching.outcomes import UNKNOWN, YES
from gdl.runtime import progress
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
    """A label too common for that lift needs a score halfway from its share to 1."""
    return (matches > 1) & (score >= np.minimum(_LEAST_LIFT * label_share, (1 + label_share) / 2))


class _Scored(NamedTuple):
    program: Program
    code: int
    matched: Ints
    """Positions in the items that the rules are tried on, which start with the examples."""
    hits: int
    training_matches: int
    required: bool
    score: float = 0.0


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
) -> list[Program]:
    """Search with each epsilon, then score all that was found with the one that validates best."""
    data = examples.data
    found: dict[Rule, None] = {}
    with progress.track("Searching for rules", len(EPSILONS) + 1) as advance:
        for epsilon in EPSILONS:
            found |= dict.fromkeys(search(epsilon))
            advance(1)
        shortest_first = sorted(found, key=lambda rule: rule.pattern.size)
        programs = [*start, *(translator.readable(rule.pattern) for rule in shortest_first)]
        labels = [None] * len(start) + [rule.code for rule in shortest_first]
        counted = list(_counted(programs, labels, examples))
        scored = [_scored(counted, examples, epsilon) for epsilon in EPSILONS]
        lists = [
            _deciding(each, examples, max_programs, strict=strict)
            for each in scored
            for strict in (True, False)
        ]
        advance(1)
    _, rules, default = max(lists, key=lambda each: (each.validation_hits, -len(each.rules)))
    codes = examples.codes[: examples.training_count]
    catch_all = translator.readable(Pattern.most_general(data.task))
    return [
        *(
            weighted(
                program, (Weight(data.classes[code], score),), data, codes[matched[matched < len(codes)]]
            )
            for program, code, matched, *_, score in rules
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


def _counted(programs: list[Program], labels: list[int | None], examples: Examples) -> Iterator[_Scored]:
    """Exact matches. A user's program has no label yet, and takes its commonest."""
    codes, class_count = examples.codes[: examples.training_count], len(examples.data.classes)
    matches = examples.outcomes(programs, _tried_items(examples))
    for program, label, outcomes in zip(programs, labels, matches, strict=True):
        matched = np.flatnonzero(outcomes == YES).astype(np.int32)
        counts = np.bincount(codes[matched[matched < len(codes)]], minlength=class_count)
        code = int(counts.argmax()) if label is None else label
        # A rule outranks the default however weak it is, so its label must at least be the commonest.
        if label is None or (outcomes.max() != UNKNOWN and counts[code] == counts.max()):
            yield _Scored(program, code, matched, int(counts[code]), int(counts.sum()), label is None)


def _scored(rules: list[_Scored], examples: Examples, epsilon: float) -> list[_Scored]:
    """The rules worth keeping, best first."""
    codes = examples.codes[: examples.training_count]
    shares = np.bincount(codes, minlength=len(examples.data.classes)) / len(codes)
    kept = []
    for rule in rules:
        score = round(rule_score(rule.hits, rule.training_matches, epsilon), _SCORE_DIGITS)
        if rule.required or is_worth_keeping(score, rule.training_matches, shares[rule.code]):
            kept.append(rule._replace(score=score))
    return sorted(kept, key=lambda rule: -rule.score)


def _deciders(rules: list[_Scored], item_count: int) -> Ints:
    deciders = np.full(item_count, len(rules))
    for number in reversed(range(len(rules))):
        deciders[rules[number].matched] = number
    return deciders


def _deciding(rules: list[_Scored], examples: Examples, most: int | None, *, strict: bool) -> _RuleList:
    """Without the rules that never decide, and with the default that suits the validation items best.

    If strict, a rule must also be right on most of the training items that it decides.
    """
    item_count, training_count = len(_tried_items(examples)), examples.training_count
    codes, undecided = examples.codes, np.ones(item_count, bool)
    decided = np.zeros(len(rules), int)
    for number, rule in enumerate(rules):
        items = rule.matched[undecided[rule.matched]]
        right = codes[items[items < training_count]] == rule.code
        if rule.required or not strict or 2 * right.sum() > len(right):
            decided[number] = len(items) + item_count * rule.required
            undecided[items] = False
    busiest = np.argsort(-decided, kind="stable")[: np.count_nonzero(decided)]
    rules = [rules[number] for number in np.sort(busiest if most is None else busiest[: most - 1])]

    predicted = np.array([*(rule.code for rule in rules), -1])[_deciders(rules, item_count)[: len(codes)]]
    # Undecided validation items choose the default; undecided training items, then all, break ties.
    votes = np.where(np.arange(len(codes)) < training_count, 1.0, len(codes)) * (predicted < 0) + 1 / len(
        codes
    )
    default = int(np.bincount(codes, votes).argmax())
    hits = np.where(predicted < 0, default, predicted) == codes
    return _RuleList(int(hits[training_count:].sum()), rules, default)

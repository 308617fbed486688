"""The bottom-up method of PL4XGL (Jeon, Park and Oh, 2024): from an item itself, generalise."""

from collections.abc import Generator, Iterator
from functools import cache

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.language.syntax import Interval, Key
from gdl.matching.outcomes import UNKNOWN, YES
from gdl.models.binding import Owner
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.examples import Examples
from gdl.synthesis.patterns import Link, Literals, Pattern, Removal, Variable
from gdl.synthesis.rules import EPSILONS, Rule, rule_score
from gdl.synthesis.translation import Translator
from gdl.synthesis.vocabulary import Vocabulary

_MOST_STARTS = 320
"""For each epsilon, on data of up to _USUAL_ITEMS; more on larger data."""
_USUAL_ITEMS = 2000
_SURE = 0.9
_STARTS_AT_ONCE = 64
_MOST_NODES = {"graph": 16, "node": 7, "edge": 7}
_FEW_VARIABLES, _FEW_BOUNDS = 4, 12

Climb = Generator[list[Pattern], list[float], Pattern]
"""Yields the patterns that it wants scored, and returns where it ended."""


def _climb(pattern: Pattern) -> Climb:
    """A large pattern sheds the first part that costs no score; a small one takes its best step."""
    (score,) = yield [pattern]
    while len(pattern.variables) > _FEW_VARIABLES:  # a jump over many removals that each keep the score
        smaller = pattern.keeping(list(range(max(_FEW_VARIABLES, len(pattern.variables) * 2 // 3))))
        (smaller_score,) = yield [smaller]
        if smaller_score < score:
            break
        pattern, score = smaller, smaller_score
    for place in reversed(range(pattern.anchors, len(pattern.variables))):  # from the rim inwards
        removal = Removal("variable", place)
        if len(pattern.variables) > _FEW_VARIABLES and pattern.holds_together_without(removal):
            (smaller_score,) = yield [smaller := pattern.generalised(removal)]
            if smaller_score >= score:
                pattern, score = smaller, smaller_score
    refused: set[Removal] = set()
    while True:
        for choice in _choices(pattern):
            removals = [each for each in choice if len(choice) > 1 or each not in refused]
            general = [pattern.generalised(removal) for removal in removals]
            scores = (yield general) if general else [-1.0]
            if max(scores) >= score:
                best = scores.index(max(scores))
                # A step that failed is tried again once the matches, or the numbering, have changed.
                if scores[best] > score or removals[best].kind in ("variable", "link"):
                    refused.clear()
                pattern, score = general[best], scores[best]
                break
            refused.update(removals)
        else:
            return pattern


def _choices(pattern: Pattern) -> Iterator[list[Removal]]:
    """Groups of steps, to be tried until one holds a step that keeps the score."""
    bounds = list(pattern.literal_removals())
    vectors = list(dict.fromkeys(Removal(removal.kind, removal.place) for removal in bounds))
    if len(pattern.variables) > _FEW_VARIABLES:
        yield from ([removal] for removal in [*vectors, *pattern.structural_removals()])
    else:
        yield [*(bounds if len(bounds) <= _FEW_BOUNDS else ()), *pattern.structural_removals(), *vectors]
    yield from ([removal] for removal in bounds)


class BottomUp:
    def __init__(self, examples: Examples, vocabulary: Vocabulary, seed: int, deadline: Deadline) -> None:
        self._examples, self._vocabulary, self._seed, self._deadline = examples, vocabulary, seed, deadline
        self._translator = Translator(vocabulary)
        self._train = examples.items[: examples.training_count]
        self._codes = examples.codes[: examples.training_count]
        self._class_counts: dict[Pattern, list[int]] = {}
        self._tightest = cache(self._tightest_of)

    def __call__(self, epsilon: float) -> list[Rule]:
        random = np.random.default_rng([self._seed, 3, EPSILONS.index(epsilon)])
        # Each label gets a like share of the starts.
        waiting = np.argsort(random.random(len(self._codes)) * np.bincount(self._codes)[self._codes])
        rules: list[Rule] = []
        for _ in range(int(_MOST_STARTS * max(1, len(self._train) / _USUAL_ITEMS) ** 0.5) // _STARTS_AT_ONCE):
            if not len(waiting) or self._deadline.search_is_over():
                break
            starts, waiting = waiting[:_STARTS_AT_ONCE], waiting[_STARTS_AT_ONCE:]
            found = list(dict.fromkeys(self._climb_together(starts, epsilon)))
            rules += found
            programs = [self._translator.program(rule.pattern) for rule in found]
            covered = np.zeros(len(self._train), bool)
            for rule, outcomes in zip(found, self._examples.outcomes(programs, self._train), strict=True):
                hits = (outcomes == YES) & (self._codes == rule.code)
                if hits.sum() >= _SURE * (outcomes == YES).sum():  # its items need no climb of their own
                    covered |= hits
            waiting = waiting[~covered[waiting]]
        return rules

    def _climb_together(self, starts: Ints, epsilon: float) -> list[Rule]:
        """The climbs move in step, so that the matcher gets their patterns in batches."""
        climbs = [
            (_climb(self._item_pattern(int(self._train[start]))), int(self._codes[start])) for start in starts
        ]
        asking = [(climb, code, next(climb)) for climb, code in climbs]
        rules = []
        while asking and not self._deadline.is_over():
            asked = dict.fromkeys(pattern for *_, patterns in asking for pattern in patterns)
            fresh = [pattern for pattern in asked if pattern not in self._class_counts]
            outcomes = self._examples.outcomes(
                [self._translator.program(each) for each in fresh], self._train
            )
            self._class_counts.update(zip(fresh, map(self._count_classes, outcomes), strict=True))
            answered, asking = asking, []
            for climb, code, patterns in answered:
                counts = [self._class_counts[pattern] for pattern in patterns]
                scores = [rule_score(each[code], sum(each), epsilon) for each in counts]
                try:
                    asking.append((climb, code, climb.send(scores)))
                except StopIteration as end:
                    rules.append(Rule(end.value, code))
        return rules

    def _count_classes(self, outcomes: Array) -> list[int]:
        """A pattern that is not settled on every item scores nothing."""
        matched = self._codes[outcomes == YES] if outcomes.max() != UNKNOWN else self._codes[:0]
        counts: list[int] = np.bincount(matched, minlength=len(self._examples.data.classes)).tolist()
        return counts

    def _tightest_of(self, held: Literals) -> Literals:
        """For each column, the category or the two nearest bounds: a point interval, as far as bins allow."""
        bounds: dict[tuple[Key, str], tuple[float, int]] = {}
        for literal in held:
            key, condition = (constraint := self._vocabulary.literals[literal]).key, constraint.condition
            if not isinstance(condition, Interval):
                side, tightness = "equal", float(-len(condition.values))
            elif condition.low is not None:
                side, tightness = "low", condition.low
            else:
                side, tightness = "high", -(condition.high or 0)
            bounds[key, side] = max(bounds.get((key, side), (-np.inf, 0)), (tightness, literal))
        is_bounded = {key for key, side in bounds if side == "low" and (key, "high") in bounds}
        return tuple(
            sorted(
                literal
                for (key, side), (_, literal) in bounds.items()
                if side != "equal" or key not in is_bounded
            )
        )

    def _literals(self, owner: Owner, row: int, item: int) -> Literals:
        data = self._examples.data
        held = self._vocabulary.held_by(owner, row)
        if data.task == owner and data.known_labels is not None and not data.known_labels.sees(item, row):
            held = [literal for literal in held if literal not in self._vocabulary.label_literals]
        return self._tightest(tuple(held))

    def _item_pattern(self, item: int) -> Pattern:
        """The item's graph or neighbourhood, breadth first, without the rim that would be shed anyway."""
        data, graphs = self._examples.data, self._examples.data.graphs
        random = np.random.default_rng([self._seed, 4, item])
        root = Pattern.most_general(data.task)
        if data.task == "graph":
            offsets, members = graphs.graph_nodes
            nodes = random.permutation(members[offsets[item] : offsets[item + 1]])[:1].tolist()
        else:
            nodes = [int(graphs.sources[item]), int(graphs.targets[item])] if data.task == "edge" else [item]
        if len(set(nodes)) < max(1, root.anchors):  # an empty graph, or a self-loop as an item
            return root
        edges = (
            {frozenset(nodes) if not graphs.directed else tuple(nodes): item} if data.task == "edge" else {}
        )
        offsets, neighbours, through = graphs.adjacent
        for node in nodes:
            for slot in random.permutation(np.arange(offsets[node], offsets[node + 1])).tolist():
                other, edge = int(neighbours[slot]), int(through[slot])
                if other not in nodes and len(nodes) < _MOST_NODES[data.task]:
                    nodes.append(other)
                if other in nodes:
                    ends = int(graphs.sources[edge]), int(graphs.targets[edge])
                    edges.setdefault(ends if graphs.directed else frozenset(ends), edge)
        variables = tuple(Variable(self._literals("node", node, item)) for node in nodes)
        links = tuple(
            Link(
                nodes.index(graphs.sources[edge]),
                nodes.index(graphs.targets[edge]),
                self._literals("edge", edge, item),
            )
            for edge in edges.values()
        )
        return Pattern(root.anchors, variables, links)

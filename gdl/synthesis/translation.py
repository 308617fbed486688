"""Between the search's patterns and programs that a person can read."""

import re
from collections import Counter
from functools import cache

from gdl.language.syntax import (
    Builtin,
    Condition,
    Constraint,
    Edge,
    Interval,
    Key,
    Node,
    OneOf,
    Program,
    Target,
)
from gdl.synthesis.patterns import Link, Literals, Pattern, Variable
from gdl.synthesis.vocabulary import Vocabulary


def _both(first: Condition, second: Condition) -> Condition:
    """Two conditions on one key that some value satisfies, as one."""
    if isinstance(first, Interval) and isinstance(second, Interval):
        low = max((each.low for each in (first, second) if each.low is not None), default=None)
        high = min((each.high for each in (first, second) if each.high is not None), default=None)
        return Interval(low, high)
    if isinstance(first, OneOf) and isinstance(second, OneOf):
        return OneOf(tuple(value for value in first.values if value in second.values) or first.values)
    return first if isinstance(first, OneOf) else second


class Translator:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.constraints = cache(self._constraints)

    def _constraints(self, literals: Literals) -> tuple[Constraint, ...]:
        merged: dict[Key, Condition] = {}
        for literal in literals:
            constraint = self._vocabulary.literals[literal]
            key, condition = constraint.key, constraint.condition
            merged[key] = _both(merged[key], condition) if key in merged else condition
        return tuple(Constraint(key, _plainest(condition)) for key, condition in merged.items())

    def program(self, pattern: Pattern, names: list[str] | None = None) -> Program:
        names = names or [f"v{place}" for place in range(len(pattern.variables))]
        nodes = [
            Node(name, self.constraints(literals), copies)
            for name, (literals, copies) in zip(names, pattern.variables, strict=True)
        ]
        edges = [
            Edge(names[source], names[target], self.constraints(held))
            for source, target, held in pattern.links
        ]
        return Program((*nodes, *edges), Target(tuple(names[: pattern.anchors])))

    def readable(self, pattern: Pattern) -> Program:
        """With variables named for what they are, such as `n1` and `o` for atoms."""
        symbols = [self._symbol(literals) for literals, _ in pattern.variables]
        plain = iter("xyzwuv" if symbols.count(None) <= 6 else "")
        stems = [symbol or next(plain, "v") for symbol in symbols]
        totals, used = Counter(stems), Counter[str]()
        names = []
        for stem in stems:
            used[stem] += 1
            names.append(stem if totals[stem] == 1 else f"{stem}{used[stem]}")
        return self.program(pattern, names)

    def _symbol(self, literals: Literals) -> str | None:
        for constraint in self.constraints(literals):
            condition = constraint.condition
            if (
                constraint.key is not Builtin.LABEL
                and isinstance(condition, OneOf)
                and len(condition.values) == 1
            ):
                (value,) = condition.values
                if isinstance(value, str) and re.fullmatch("[A-Z][a-z]?", value):
                    return value.lower()
        return None

    def pattern(self, program: Program) -> Pattern:
        """A user's program, whose constraints must all be in the vocabulary."""
        anchors = tuple(dict.fromkeys(program.target.variables))
        nodes = sorted(
            program.nodes, key=lambda node: anchors.index(node.name) if node.name in anchors else 2
        )
        places = {node.name: place for place, node in enumerate(nodes)}
        position = self._vocabulary.position
        variables = [
            Variable(tuple(sorted(position("node", each) for each in node.constraints)), node.count)
            for node in nodes
        ]
        links = [
            Link(
                places[edge.source],
                places[edge.target],
                tuple(sorted(position("edge", c) for c in edge.constraints)),
            )
            for edge in program.edges
        ]
        links.sort(key=lambda link: link[:2] != (0, 1))
        pattern = Pattern(len(anchors), tuple(variables), tuple(links))
        order = [place for piece in pattern.pieces() for place in piece]
        return pattern.keeping(sorted(order, key=lambda place: variables[place].copies > 1))


def _plainest(condition: Condition) -> Condition:
    if isinstance(condition, Interval) and condition.low is not None and condition.low == condition.high:
        return OneOf((condition.low,))
    return condition

"""A node program taken apart at its target.

Variables take distinct nodes, so an edge added at the target's node can serve only a description at the
target: a *spoke*. The rest of the program falls into *branches*, whose edges stay as they are. All that can
change in a branch is a built-in degree, by one, where its node gains the target's as a neighbour.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from gdl.language.syntax import Builtin, Condition, Constraint, Edge, Interval, Node, OneOf, Program, Target

Rewrite = Callable[[Condition], Condition]
_NO_DEGREE = OneOf((-1,))


def is_degree(constraint: Constraint) -> bool:
    return isinstance(constraint.key, Builtin) and constraint.key is not Builtin.LABEL


def _numbers(condition: OneOf) -> list[int | float]:
    return [value + 0 for value in condition.values if not isinstance(value, str)]


def _less_one(bound: int | float | None) -> int | float | None:
    return None if bound is None else bound - 1


def _one_of(degrees: Iterable[int | float]) -> OneOf:
    return OneOf(tuple(sorted(set(degrees))) or _NO_DEGREE.values)


def unchanged(condition: Condition) -> Condition:
    return condition


def after_rising(condition: Condition) -> Condition:
    """Holds for a degree d if the condition holds for d + 1."""
    if isinstance(condition, Interval):
        return Interval(_less_one(condition.low), _less_one(condition.high))
    return _one_of(degree - 1 for degree in _numbers(condition))


def either_way(condition: Condition) -> Condition:
    """Holds for d if the condition holds for d or d + 1."""
    if isinstance(condition, Interval):
        return Interval(_less_one(condition.low), condition.high)
    return _one_of(degree - less for degree in _numbers(condition) for less in (0, 1))


def both_ways(condition: Condition) -> Condition:
    """Holds for d only if the condition holds for d and d + 1."""
    if isinstance(condition, OneOf):
        return _one_of(degree for degree in _numbers(condition) if degree + 1 in _numbers(condition))
    low, high = condition.low, _less_one(condition.high)
    return _NO_DEGREE if low is not None and high is not None and low > high else Interval(low, high)


def with_degrees(node: Node, rewrite: Rewrite) -> Node:
    constraints = tuple(
        replace(each, condition=rewrite(each.condition)) if is_degree(each) else each
        for each in node.constraints
    )
    return replace(node, constraints=constraints)


def pattern(nodes: Iterable[Node], edges: Iterable[Edge], target: str) -> Program:
    return Program((*nodes, *edges), Target((target,)))


class Spoke(NamedTuple):
    """The descriptions that join the target to one variable, in one direction. A loop ends at the target."""

    end: Node
    inward: bool
    edges: tuple[Edge, ...]


class Anatomy:
    def __init__(self, program: Program, directed: bool) -> None:
        self.program = program
        self._nodes = {node.name: node for node in program.nodes}
        whole = self._nodes[program.target.variables[0]]
        self.degree_constraints = tuple(filter(is_degree, whole.constraints))
        self.centre = replace(
            whole, constraints=tuple(each for each in whole.constraints if not is_degree(each))
        )
        """The target without its degrees."""
        self.others = tuple(node for node in program.nodes if node is not whole)
        self._branch_edges = [edge for edge in program.edges if whole.name not in (edge.source, edge.target)]
        grouped: dict[tuple[str, bool], list[Edge]] = {}
        for edge in program.edges:
            if edge.source == whole.name:
                grouped.setdefault((edge.target, False), []).append(edge)
            elif edge.target == whole.name:
                grouped.setdefault((edge.source, directed), []).append(edge)
        self.spokes = tuple(
            Spoke(self._nodes[end], inward, tuple(edges)) for (end, inward), edges in grouped.items()
        )

    def is_loop(self, spoke: Spoke) -> bool:
        return spoke.end.name == self.centre.name

    def branch(self, node: Node) -> tuple[list[Node], list[Edge]]:
        """The other variables and the edges of this variable's branch."""
        names: set[str] = set()
        grown = {node.name}
        while grown != names:
            names = grown
            edges = [edge for edge in self._branch_edges if edge.source in names or edge.target in names]
            grown = names | {end for edge in edges for end in (edge.source, edge.target)}
        return [other for other in self.others if other.name in names and other.name != node.name], edges

    def body(self, rewrite_of: Callable[[Node], Rewrite]) -> Program:
        """The program without the target's degrees, and with those of the others rewritten."""
        others = (with_degrees(node, rewrite_of(node)) for node in self.others)
        return pattern((self.centre, *others), self.program.edges, self.centre.name)

    def places(self, node: Node, rewrite: Rewrite) -> Program:
        """Denotes every node that this variable could take, judged by its branch alone."""
        rest, edges = self.branch(node)
        own = replace(with_degrees(node, rewrite), count=1)
        return pattern((own, *(with_degrees(other, either_way) for other in rest)), edges, node.name)

    def closes_ring(self, spoke: Spoke) -> bool:
        """Whether the spoke's branch has another spoke, so that only nodes near the target can serve it."""
        if self.is_loop(spoke):
            return False
        rest = {node.name for node in self.branch(spoke.end)[0]}
        return any(other.end.name in rest for other in self.spokes)

    def served(self, spoke: Spoke, copies: int, rewrite: Rewrite) -> Program:
        """Matches wherever the present edges could serve this many copies of the spoke."""
        centre = Node(self.centre.name)
        if self.is_loop(spoke):
            return pattern((centre,), spoke.edges, centre.name)
        branch = self.places(spoke.end, rewrite)
        own, *rest = branch.nodes
        return pattern(
            (centre, replace(own, count=copies), *rest), (*spoke.edges, *branch.edges), centre.name
        )

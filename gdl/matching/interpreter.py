"""The meaning of GDL in plain Python: slow, and the reference that the kernels are held to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Bools
from gdl.graphs.columns import Column, find_column, spelling
from gdl.graphs.dataset import Dataset
from gdl.language.checker import require_valid
from gdl.language.expansion import expand
from gdl.language.syntax import Builtin, Condition, Constraint, Edge, Interval, Node, Program, Value


class Witness(NamedTuple):
    """The node for each of `expand(program).nodes`, and the edge for each of its `.edges`."""

    nodes: tuple[int, ...]
    edges: tuple[int, ...]


def interpret(program: Program, data: Dataset) -> Bools:
    """Whether the program denotes each node, edge or graph, as `gdl.match` answers it."""
    return np.array([witness is not None for witness in witnesses(program, data)], bool)


def witnesses(
    program: Program, data: Dataset, items: Iterable[int] | None = None
) -> Iterator[Witness | None]:
    """A witness for each item, or None where the program does not denote it."""
    require_valid(program, data.schema)
    interpreter, expanded = Interpreter(data), expand(program)
    for item in range(len(data.graphs.ids(program.target.kind))) if items is None else items:
        yield interpreter.witness(expanded, item)


def satisfies(value: Value | None, condition: Condition, names: tuple[str, ...] = ()) -> bool:
    """`names` are those of a column of codes."""
    if isinstance(condition, Interval):
        low, high = condition.low, condition.high
        if value is None or isinstance(value, str):
            return condition.unbounded
        return (low is None or low <= value) and (high is None or value <= high)
    if isinstance(value, str):
        return value in map(spelling, condition.values)
    name = names[value] if isinstance(value, int) and 0 <= value < len(names) else None
    return value is not None and (value in condition.values or name in condition.values)


class Interpreter:
    def __init__(self, data: Dataset) -> None:
        self.graphs, self.known = data.graphs, data.known_labels
        self.graph_of: list[int] = self.graphs.node_graph.tolist()
        self.members: dict[int, list[int]] = defaultdict(list)
        for node, graph in enumerate(self.graph_of):
            self.members[graph].append(node)
        self.edges_between: dict[tuple[int, int], list[int]] = defaultdict(list)
        self.successors: dict[int, set[int]] = defaultdict(set)
        self.predecessors: dict[int, set[int]] = defaultdict(set)
        for edge in range(self.graphs.edge_count):
            for source, target in self.orientations(edge):
                self.edges_between[source, target].append(edge)
                self.successors[source].add(target)
                self.predecessors[target].add(source)

    def orientations(self, edge: int) -> list[tuple[int, int]]:
        """An undirected edge serves both ways."""
        ends = int(self.graphs.sources[edge]), int(self.graphs.targets[edge])
        return [ends] if self.graphs.directed or ends[0] == ends[1] else [ends, (ends[1], ends[0])]

    def holds(self, description: Node | Edge, row: int, program: Program, item: int) -> bool:
        """Whether a node or an edge satisfies a description's vector while `item` is matched."""
        owner = "node" if isinstance(description, Node) else "edge"
        viewer = item if self.known and program.target.kind == self.known.owner else None
        return all(self._meets(constraint, owner, row, viewer) for constraint in description.constraints)

    def _meets(self, constraint: Constraint, owner: str, row: int, viewer: int | None) -> bool:
        key = constraint.key
        column: Column | None = None
        if key is Builtin.LABEL:
            if self.known and self.known.owner == owner and self.known.seen_by(viewer)[row]:
                column = self.known.labels
        elif isinstance(key, Builtin):
            return satisfies(self._degree(key, row), constraint.condition)
        else:
            column = find_column(
                self.graphs.node_columns if owner == "node" else self.graphs.edge_columns, key
            )
        if column is None:
            return satisfies(None, constraint.condition)
        return satisfies(column.value(row), constraint.condition, column.categories)

    def _degree(self, key: Builtin, node: int) -> int:
        if self.graphs.kept_degrees:
            return int(self.graphs.kept_degrees[key][node])
        sources = set() if key is Builtin.OUT_DEGREE else self.predecessors[node]
        targets = set() if key is Builtin.IN_DEGREE else self.successors[node]
        return len((sources | targets) - {node})

    def witness(self, program: Program, item: int) -> Witness | None:
        """Depth-first search for distinct nodes that satisfy a program without counts."""
        target, nodes, edges = program.target, program.nodes, program.edges
        starts: list[tuple[int, ...]] = [(item,)] if target.kind == "node" else [()]
        if target.kind == "edge":
            loop = target.variables[0] == target.variables[1]
            starts = [ends for ends in self.orientations(item) if loop == (ends[0] == ends[1])]

        def serving(edge: Edge, bound: dict[str, int]) -> int | None:
            """Each edge description is judged alone, but an edge target is one particular edge."""
            between = self.edges_between.get((bound[edge.source], bound[edge.target]), [])
            choices = [item] if edge.variables == target.variables else between
            return next((choice for choice in choices if self.holds(edge, choice, program, item)), None)

        def extensions(bound: dict[str, int], start: tuple[int, ...]) -> Iterator[dict[str, int]]:
            """Bind one more variable: the target's first, then one next to a bound one if there is any."""
            given = dict(zip(target.variables, start, strict=True))
            options: list[tuple[str, Iterable[int]]] = [(name, [node]) for name, node in given.items()]
            options += [(e.target, self.successors[bound[e.source]]) for e in edges if e.source in bound]
            options += [(e.source, self.predecessors[bound[e.target]]) for e in edges if e.target in bound]
            options += [
                (node.name, self.members[self.graph_of[start[0]] if start else item]) for node in nodes
            ]
            name, candidates = next(option for option in options if option[0] not in bound)
            description = next(node for node in nodes if node.name == name)
            closed = [e for e in edges if name in e.variables and {*e.variables} <= {name, *bound}]
            for node in candidates:
                if node not in bound.values() and self.holds(description, node, program, item):
                    extended = {**bound, name: node}
                    if all(serving(edge, extended) is not None for edge in closed):
                        yield extended

        for start in starts:
            stack: list[Iterator[dict[str, int]]] = [iter([{}])]
            while stack:
                if (bound := next(stack[-1], None)) is None:
                    stack.pop()
                elif len(bound) < len(nodes):
                    stack.append(extensions(bound, start))
                else:
                    served = tuple(found for edge in edges if (found := serving(edge, bound)) is not None)
                    return Witness(tuple(bound[node.name] for node in nodes), served)
        return None

"""Generating programs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st

from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language import syntax
from gdl.language.schema import ItemKind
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
    Value,
)
from gdl.testing.choices import KINDS, bounded, intervals, one_in, pick, texts, values
from gdl.testing.graph_strategies import datasets

_VARIABLE_NAMES = ("x", "y", "z", "node", "target", "inf", "nodex", "_0", "größe", "edge")


@st.composite
def programs(
    draw: st.DrawFn, data: Dataset | None = None, *, target: ItemKind | None = None, max_variables: int = 5
) -> Program:
    """Programs that pass the checker, with every construct of the language.

    With `data`, they fit its columns, and are mostly traced from a part of it, so that many match.
    Without, their keys and values are arbitrary.
    """
    kind = target or pick(draw, KINDS if data is None else (data.task, *KINDS))
    graphs = None if data is None else data.graphs
    nodes, edges = _shape(draw, graphs, kind, max_variables)
    names = draw(st.permutations([*_VARIABLE_NAMES, *(f"v{i}" for i in range(10, max_variables))]))
    aim = {"graph": (), "node": (0,), "edge": edges[0][:2] if edges else ()}[kind]
    counts = [1] * len(nodes)
    spare = max_variables + 1 - len(nodes)
    for variable in sorted(set(range(len(nodes))) - set(aim)):
        others = [end for edge in edges if variable in edge[:2] for end in edge[:2] if end != variable]
        free = others or not _is_large(graphs)
        odds = 3 if len(others) == 1 else 8  # copies of a leaf are the likeliest to be found
        if spare and free and all(counts[other] == 1 for other in others) and one_in(draw, odds):
            counts[variable] += min(spare, pick(draw, (1, 1, 1, 2)))
            spare -= counts[variable] - 1
    descriptions: list[Node | Edge] = []
    for variable, row in enumerate(nodes):
        constraints, positional = _vector(draw, data, "node", row, on_target=aim == (variable,))
        descriptions.append(Node(names[variable], constraints, counts[variable], positional))
    for source, end, row in edges:
        vector = _vector(draw, data, "edge", row, on_target=aim == (source, end))
        descriptions.append(Edge(names[source], names[end], *vector))
    if one_in(draw, 3):
        descriptions = draw(st.permutations(descriptions))
    return Program(tuple(descriptions), syntax.Target(tuple(names[variable] for variable in aim)))


def _is_large(graphs: Graphs | None) -> bool:
    """Whether the interpreter, which tries every node for each separate part of a program, needs mercy."""
    return graphs is not None and np.bincount(graphs.node_graph).max(initial=0) > 12


def _shape(
    draw: st.DrawFn, graphs: Graphs | None, kind: ItemKind, max_variables: int
) -> tuple[list[int | None], list[tuple[int, int, int | None]]]:
    """For each variable the node that it was traced from, if any; and the edges, each with its own."""
    nodes: list[int | None] = []
    edges: list[tuple[int, int, int | None]] = []

    def variable_at(node: int | None) -> int:
        if node is None or node not in nodes:
            nodes.append(node)
            return len(nodes) - 1
        return nodes.index(node)

    def start_part() -> None:
        unused: list[int] = []
        if graphs is not None:
            home = graphs.node_graph[nodes[0] or 0] if nodes else graphs.node_graph
            unused = [
                node for node in np.flatnonzero(graphs.node_graph == home).tolist() if node not in nodes
            ]
        variable_at(pick(draw, unused) if unused else None)

    def add_edge() -> None:
        at = draw(st.integers(0, len(nodes) - 1))
        node, room = nodes[at], len(nodes) < max_variables
        if graphs and node is not None and not one_in(draw, 8):
            offsets, neighbours, rows = graphs.adjacent
            slots = [s for s in range(offsets[node], offsets[node + 1]) if room or neighbours[s] in nodes]
            if slots:
                row = int(rows[pick(draw, slots)])
                ends = variable_at(int(graphs.sources[row])), variable_at(int(graphs.targets[row]))
                turned = not graphs.directed and draw(st.booleans())
                edges.append((ends[turned], ends[not turned], row))
                return
        other = variable_at(None) if room and draw(st.booleans()) else draw(st.integers(0, len(nodes) - 1))
        edges.append((at, other, None) if draw(st.booleans()) else (other, at, None))

    if kind == "graph" and one_in(draw, 20):
        return nodes, edges
    start_part()
    parts_left = 2 if not _is_large(graphs) else int(kind == "graph")
    for step in range(draw(st.integers(kind == "edge", max_variables)) + pick(draw, (1, 0, 2))):
        if (step or kind != "edge") and parts_left and len(nodes) < max_variables and one_in(draw, 6):
            parts_left -= 1
            start_part()
        else:
            add_edge()
    return nodes, edges


def _vector(
    draw: st.DrawFn, data: Dataset | None, owner: str, row: int | None, *, on_target: bool
) -> tuple[tuple[Constraint, ...], bool]:
    """Constraints, which the traced row mostly satisfies, and whether they are positional."""
    style = pick(draw, ("bare", "named", "bare", "named", "positional"))
    if style == "bare":
        return (), False
    degrees = [key for key in Builtin if key is not Builtin.LABEL and owner == "node"]
    if data is None:
        if style == "positional":
            return tuple(Constraint(i, draw(intervals())) for i in range(2 + (owner == "node"))), True
        builtins = degrees if on_target else [*degrees, Builtin.LABEL]
        keys = st.one_of(texts(), st.integers(0, 4000), *map(st.just, builtins))
        conditions = intervals() | st.lists(values(), min_size=1, max_size=3).map(tuple).map(OneOf)
        drawn = draw(st.dictionaries(keys, conditions, min_size=1, max_size=3))
        return tuple(Constraint(*entry) for entry in drawn.items()), False
    columns: Sequence[Column] = getattr(data.graphs, f"{owner}_columns")
    if style == "positional" and columns:
        bounds = (_condition(draw, column, row, interval=True) for column in columns)
        return tuple(Constraint(*entry) for entry in enumerate(bounds)), True
    readable: dict[Key, Column] = {key: data.graphs.degree(key) for key in degrees}
    for position, column in enumerate(columns):
        readable |= {position: column, position if column.name is None else column.name: column}
    keys_offered = list(reversed(readable))
    if data.known_labels and data.task == owner and not on_target:
        readable[Builtin.LABEL] = data.known_labels.labels
        keys_offered = [Builtin.LABEL] * (1 + len(keys_offered)) + keys_offered
    chosen = dict.fromkeys(pick(draw, keys_offered) for _ in range(1 + one_in(draw, 3)) if keys_offered)
    return tuple(Constraint(key, _condition(draw, readable[key], row)) for key in chosen), False


def _condition(draw: st.DrawFn, column: Column, row: int | None, *, interval: bool = False) -> Condition:
    def some_value() -> Value | None:
        return column.value(draw(st.integers(0, column.size - 1))) if column.size else None

    seen = some_value() if row is None or one_in(draw, 8) else column.value(row)
    if column.left_out or (interval and (column.kind == "text" or seen is None or one_in(draw, 2))):
        return Interval()
    if seen is None:
        return OneOf((0 if draw(st.booleans()) else "never",)) if draw(st.booleans()) else Interval()
    if isinstance(seen, str) or (not interval and draw(st.booleans())):
        aliases: dict[Value, Value] = {"1": 1, "true": True} if isinstance(seen, str) else {}
        aliases |= dict(enumerate(column.categories)) if column.kind == "code" else {}
        seen = aliases.get(seen, seen) if draw(st.booleans()) else seen
        other = some_value() if draw(st.booleans()) else None
        return OneOf((seen,) if other is None else (other, seen))
    number = int(seen) if isinstance(seen, bool) else seen
    below, above = (math.nextafter(number, toward) for toward in (-math.inf, math.inf))
    low = pick(draw, (number, None, number, number - 1, number - 0.5, above))
    high = pick(draw, (number, None, number, None, number + 1, below))
    return bounded(low, high)


@st.composite
def cases(draw: st.DrawFn, /, *, target: ItemKind | None = None, **options: Any) -> tuple[Program, Dataset]:
    """A program and the data that it fits. `options` go to `datasets`."""
    data = draw(datasets(**options))
    return draw(programs(data, target=target)), data

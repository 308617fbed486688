"""Hypothesis strategies for data sets, programs and models. They need the extra `testing`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar, get_args

import numpy as np
from hypothesis import strategies as st

from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language import syntax
from gdl.language.schema import ColumnKind, ItemKind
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

__all__ = ["WORD_BOUNDARY_SIZES", "cases", "datasets", "models", "programs", "values"]

Choice = TypeVar("Choice")
WORD_BOUNDARY_SIZES = (31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257)

_KINDS: tuple[ItemKind, ...] = ("node", "edge", "graph")
# Few values a column, so that constraints often hold; and those that careless comparisons get wrong.
_POOLS: dict[str, Any] = {
    "count": np.array([0, 1, 2], np.int8),
    "element": ["C", "N", "1", "true", None],
    "mass": np.array([0.1, 0.7, 12, np.nan], np.float32),
    "aromatic": [False, True, None],
    "serial": [2**53, 2**53 + 1, -1, None],
    "first seen": np.array([-0.5, 0, 0.1 + 0.2, np.inf]),
    "type": np.array([0, 1, 2], np.int32),
    "sparse": np.array([0, 0, 1, 0.5], np.float32),
}
_LABEL_POOLS: list[list[Value | None]] = [[0, 1], ["spam", "ham", "<b>", None], [False, True, None]]
_VARIABLE_NAMES = ("x", "y", "z", "node", "target", "inf", "nodex", "_0", "größe", "edge")


def _pick(draw: st.DrawFn, choices: Sequence[Choice]) -> Choice:
    return choices[draw(st.integers(0, len(choices) - 1))]


def _one_in(draw: st.DrawFn, odds: int) -> bool:
    return draw(st.integers(1, odds)) == odds


@st.composite
def datasets(
    draw: st.DrawFn,
    *,
    task: ItemKind | None = None,
    directed: bool | None = None,
    max_nodes: int = 7,
    max_graphs: int = 3,
    large_sizes: Sequence[int] = WORD_BOUNDARY_SIZES,
) -> Dataset:
    """Small graphs with self-loops, parallel edges, isolated nodes, columns of every type, missing values,
    labels and splits. In about one of five, a graph is padded to one of `large_sizes` with sparse nodes."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    owners: list[int] = []
    ends: list[Any] = []
    graph_count = draw(st.integers(1, max_graphs))
    padded = draw(st.integers(0, graph_count - 1)) if large_sizes and _one_in(draw, 5) else None
    for graph in range(graph_count):
        core = max_nodes - draw(st.integers(0, max_nodes - (graph == 0)))
        size = max(core, _pick(draw, large_sizes)) if graph == padded else core
        places = len(owners) + random.permutation(size)
        if core:
            node = st.integers(0, core - 1)
            ends += [places[list(pair)] for pair in draw(st.lists(st.tuples(node, node), max_size=core))]
            ends += list(random.choice(places[:core], (core * _pick(draw, (1, 2, 0)), 2)))
        if size > core:
            ends += list(random.choice(places, (size, 2)))
        owners += [graph] * size
    order = random.permutation(len(owners)) if _one_in(draw, 4) else np.arange(len(owners))
    sources, targets = np.argsort(order)[np.array(ends, int).reshape(-1, 2)].T
    graphs = Graphs.from_edges(
        len(owners),
        sources,
        targets,
        directed=draw(st.booleans()) if directed is None else directed,
        node_columns=_columns(draw, len(owners), random),
        edge_columns=_columns(draw, len(ends), random),
        node_graph=np.array(owners)[order],
        graph_count=graph_count,
    )
    return _with_labels(draw, Dataset(graphs, task or _pick(draw, _KINDS)), random)


def _columns(draw: st.DrawFn, size: int, random: np.random.Generator) -> tuple[Column, ...]:
    columns = []
    for name in draw(st.permutations(list(_POOLS)))[: _pick(draw, (1, 2, 3, 0))]:
        pool, picks = _POOLS[name], random.integers(len(_POOLS[name]), size=size)
        column = Column.of(name, pool[picks] if isinstance(pool, np.ndarray) else [pool[i] for i in picks])
        if name == "type":
            column = replace(column, kind="code", categories=("C", "N", "O"))
        elif name == "sparse":
            rows = np.flatnonzero(column.values).astype(np.int32)
            column = replace(column, name=None, values=column.values[rows], rows=rows)
        columns.append(column)
    return tuple(columns)


def _with_labels(draw: st.DrawFn, data: Dataset, random: np.random.Generator) -> Dataset:
    pool = _pick(draw, _LABEL_POOLS)
    labelled = data.with_labels([pool[i] for i in random.integers(len(pool), size=len(data))])
    how = _pick(draw, ("unsplit", "listed", "time", "folds", "unlabelled"))
    if how == "unlabelled" or not labelled.classes:
        return data
    if how == "listed":
        parts = random.choice(["train", "train", "val", "test"], len(data))
        return labelled.split({part: data.ids[parts == part].tolist() for part in ("train", "val", "test")})
    if how == "time" and data.task != "graph":
        field = f"{data.task}_columns"
        timed: Any = {
            field: (*getattr(data.graphs, field), Column.of("time", random.integers(6, size=len(data))))
        }
        return replace(labelled, graphs=replace(data.graphs, **timed)).split("time:time")
    if how == "folds" and (known := labelled.known_labels):
        folds = random.integers(3, size=len(data), dtype=np.int32)
        return replace(labelled, fixed_known_labels=replace(known, group=folds))
    return labelled


@st.composite
def programs(
    draw: st.DrawFn, data: Dataset | None = None, *, target: ItemKind | None = None, max_variables: int = 5
) -> Program:
    """Programs that pass the checker, with every construct of the language.

    With `data`, they fit its columns, and are mostly traced from a part of it, so that many match.
    Without, their keys and values are arbitrary.
    """
    kind = target or _pick(draw, _KINDS if data is None else (data.task, *_KINDS))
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
        if spare and free and all(counts[other] == 1 for other in others) and _one_in(draw, odds):
            counts[variable] += min(spare, _pick(draw, (1, 1, 1, 2)))
            spare -= counts[variable] - 1
    descriptions: list[Node | Edge] = []
    for variable, row in enumerate(nodes):
        constraints, positional = _vector(draw, data, "node", row, on_target=aim == (variable,))
        descriptions.append(Node(names[variable], constraints, counts[variable], positional))
    for source, end, row in edges:
        vector = _vector(draw, data, "edge", row, on_target=aim == (source, end))
        descriptions.append(Edge(names[source], names[end], *vector))
    if _one_in(draw, 3):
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
        variable_at(_pick(draw, unused) if unused else None)

    def add_edge() -> None:
        at = draw(st.integers(0, len(nodes) - 1))
        node, room = nodes[at], len(nodes) < max_variables
        if graphs and node is not None and not _one_in(draw, 8):
            offsets, neighbours, rows = graphs.adjacent
            slots = [s for s in range(offsets[node], offsets[node + 1]) if room or neighbours[s] in nodes]
            if slots:
                row = int(rows[_pick(draw, slots)])
                ends = variable_at(int(graphs.sources[row])), variable_at(int(graphs.targets[row]))
                turned = not graphs.directed and draw(st.booleans())
                edges.append((ends[turned], ends[not turned], row))
                return
        other = variable_at(None) if room and draw(st.booleans()) else draw(st.integers(0, len(nodes) - 1))
        edges.append((at, other, None) if draw(st.booleans()) else (other, at, None))

    if kind == "graph" and _one_in(draw, 20):
        return nodes, edges
    start_part()
    parts_left = 2 if not _is_large(graphs) else int(kind == "graph")
    for step in range(draw(st.integers(kind == "edge", max_variables)) + _pick(draw, (1, 0, 2))):
        if (step or kind != "edge") and parts_left and len(nodes) < max_variables and _one_in(draw, 6):
            parts_left -= 1
            start_part()
        else:
            add_edge()
    return nodes, edges


def _vector(
    draw: st.DrawFn, data: Dataset | None, owner: str, row: int | None, *, on_target: bool
) -> tuple[tuple[Constraint, ...], bool]:
    """Constraints, which the traced row mostly satisfies, and whether they are positional."""
    style = _pick(draw, ("bare", "named", "bare", "named", "positional"))
    if style == "bare":
        return (), False
    degrees = [key for key in Builtin if key is not Builtin.LABEL and owner == "node"]
    if data is None:
        if style == "positional":
            return tuple(Constraint(i, draw(_intervals())) for i in range(2 + (owner == "node"))), True
        builtins = degrees if on_target else [*degrees, Builtin.LABEL]
        keys = st.one_of(_texts(), st.integers(0, 4000), *map(st.just, builtins))
        conditions = _intervals() | st.lists(values(), min_size=1, max_size=3).map(tuple).map(OneOf)
        drawn = draw(st.dictionaries(keys, conditions, min_size=1, max_size=3))
        return tuple(Constraint(*entry) for entry in drawn.items()), False
    columns: Sequence[Column] = getattr(data.graphs, f"{owner}_columns")
    if style == "positional" and columns:
        intervals = (_condition(draw, column, row, interval=True) for column in columns)
        return tuple(Constraint(*entry) for entry in enumerate(intervals)), True
    readable: dict[Key, Column] = {key: data.graphs.degree(key) for key in degrees}
    for position, column in enumerate(columns):
        readable |= {position: column, position if column.name is None else column.name: column}
    keys_offered = list(reversed(readable))
    if data.known_labels and data.task == owner and not on_target:
        readable[Builtin.LABEL] = data.known_labels.labels
        keys_offered = [Builtin.LABEL] * (1 + len(keys_offered)) + keys_offered
    chosen = dict.fromkeys(_pick(draw, keys_offered) for _ in range(1 + _one_in(draw, 3)) if keys_offered)
    return tuple(Constraint(key, _condition(draw, readable[key], row)) for key in chosen), False


def _condition(draw: st.DrawFn, column: Column, row: int | None, *, interval: bool = False) -> Condition:
    def some_value() -> Value | None:
        return column.value(draw(st.integers(0, column.size - 1))) if column.size else None

    seen = some_value() if row is None or _one_in(draw, 8) else column.value(row)
    if column.left_out or (interval and (column.kind == "text" or seen is None or _one_in(draw, 2))):
        return Interval()
    if seen is None:
        return OneOf((_pick(draw, (0, "never")),)) if draw(st.booleans()) else Interval()
    if isinstance(seen, str) or (not interval and draw(st.booleans())):
        aliases: dict[Value, Value] = {"1": 1, "true": True} if isinstance(seen, str) else {}
        aliases |= dict(enumerate(column.categories)) if column.kind == "code" else {}
        seen = aliases.get(seen, seen) if draw(st.booleans()) else seen
        other = some_value() if draw(st.booleans()) else None
        return OneOf((seen,) if other is None else (other, seen))
    number = int(seen) if isinstance(seen, bool) else seen
    below, above = (math.nextafter(number, toward) for toward in (-math.inf, math.inf))
    low = _pick(draw, (number, None, number, number - 1, number - 0.5, above))
    high = _pick(draw, (number, None, number, None, number + 1, below))
    return _interval(low, high)


def _interval(low: syntax.Number | None, high: syntax.Number | None) -> Interval:
    if low is not None and high is not None and low > high:
        low, high = high, low
    return Interval(None if low == -math.inf else low, None if high == math.inf else high)


def _numbers() -> st.SearchStrategy[syntax.Number]:
    return st.integers() | st.floats(allow_nan=False)


def _intervals() -> st.SearchStrategy[Interval]:
    return st.builds(_interval, st.none() | _numbers(), st.none() | _numbers())


def _texts() -> st.SearchStrategy[str]:
    awkward = (
        "inf",
        "true",
        "node",
        "007",
        "$label",
        'a"b',
        "//",
        "a\nb",
        "=1+1",
        "<script>",
        "\\",
        "\x1b[2J",
    )
    return st.sampled_from(awkward) | st.text(max_size=4)


def values() -> st.SearchStrategy[Value]:
    """Any value that GDL can write, with texts that look like keywords, numbers or markup."""
    return st.one_of(_texts(), _numbers(), st.booleans())


@st.composite
def cases(draw: st.DrawFn, /, *, target: ItemKind | None = None, **options: Any) -> tuple[Program, Dataset]:
    """A program and the data that it fits. `options` go to `datasets`."""
    data = draw(datasets(**options))
    return draw(programs(data, target=target)), data


@st.composite
def models(draw: st.DrawFn, data: Dataset | None = None, *, max_programs: int = 4) -> syntax.ModelTree:
    """The trees of scorecards and rules with arbitrary weights; with `data`, for its task and classes."""
    task = _pick(draw, _KINDS) if data is None else data.task
    classes = data.classes if data is not None else ()
    if len(classes) < 2:
        classes = tuple(draw(st.lists(values(), min_size=2, max_size=3, unique=True)))
    rules = draw(st.booleans())

    def weights(least: int, most: int) -> tuple[syntax.Weight, ...]:
        labels = draw(st.lists(st.sampled_from(classes), min_size=least, max_size=most, unique=True))
        return tuple(
            syntax.Weight(label, draw(st.integers(1 if rules else -100, 100)) / 100) for label in labels
        )

    found = [
        replace(
            draw(programs(data, target=task)), name=name, weights=weights(1, 1 if rules else len(classes))
        )
        for name in draw(st.lists(_texts(), max_size=max_programs, unique=True))
    ]
    if rules:
        ends = {"graph": (), "node": ("x",), "edge": ("x", "y")}[task]
        shape: tuple[Node | Edge, ...] = (*map(Node, ends), *([Edge("x", "y")] if task == "edge" else []))
        found.append(Program(shape, syntax.Target(ends), "otherwise", (syntax.Weight(classes[0], 0.0),)))
    model = syntax.ModelTree("rules" if rules else "scorecard", task, classes, tuple(found))
    if not rules:
        threshold = syntax.Weight(classes[1], 0.3) if len(classes) == 2 and _one_in(draw, 3) else None
        model = replace(model, base=weights(0, len(classes)), threshold=threshold)
    if data is not None:
        return model
    column = st.builds(
        syntax.ColumnRead,
        st.sampled_from(("node", "edge")),
        _texts() | st.integers(0, 9),
        st.sampled_from(get_args(ColumnKind)),
    )
    setting = st.builds(syntax.Setting, _texts(), st.lists(values(), max_size=3).map(tuple))
    settings = st.lists(setting, max_size=2, unique_by=lambda entry: entry.name).map(tuple)
    reads = draw(st.lists(column, max_size=3, unique_by=lambda entry: (entry.owner, entry.key)))
    return replace(model, reads=tuple(reads), input=draw(settings), learned=draw(settings))

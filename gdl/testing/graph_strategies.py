"""Generating data sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.schema import ItemKind
from gdl.language.syntax import Value
from gdl.testing.choices import KINDS, one_in, pick

WORD_BOUNDARY_SIZES = (31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257)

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
    padded = draw(st.integers(0, graph_count - 1)) if large_sizes and one_in(draw, 5) else None
    for graph in range(graph_count):
        core = max_nodes - draw(st.integers(0, max_nodes - (graph == 0)))
        size = max(core, pick(draw, large_sizes)) if graph == padded else core
        places = len(owners) + random.permutation(size)
        if core:
            node = st.integers(0, core - 1)
            ends += [places[list(pair)] for pair in draw(st.lists(st.tuples(node, node), max_size=core))]
            ends += list(random.choice(places[:core], (core * pick(draw, (1, 2, 0)), 2)))
        if size > core:
            ends += list(random.choice(places, (size, 2)))
        owners += [graph] * size
    order = random.permutation(len(owners)) if one_in(draw, 4) else np.arange(len(owners))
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
    return _with_labels(draw, Dataset(graphs, task or pick(draw, KINDS)), random)


def _columns(draw: st.DrawFn, size: int, random: np.random.Generator) -> tuple[Column, ...]:
    columns = []
    for name in draw(st.permutations(list(_POOLS)))[: pick(draw, (1, 2, 3, 0))]:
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
    pool = pick(draw, _LABEL_POOLS)
    labelled = data.with_labels([pool[i] for i in random.integers(len(pool), size=len(data))])
    how = pick(draw, ("unsplit", "listed", "time", "folds", "unlabelled"))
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

"""networkx graphs. Their attributes become columns, typed as a table's would be."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.schema import ItemKind
from gdl.readers.options import ReadOptions
from gdl.readers.tables.cells import Cells, id_array, object_fields
from gdl.readers.tables.table import Table


def _table(place: str, rows: Sequence[Mapping[Any, Any]]) -> Table:
    fields: dict[str, Cells] = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        fields |= object_fields(str(name), [row.get(name) for row in rows])
    return Table(place, fields, np.arange(1, len(rows) + 1))


def read_networkx(graphs: Sequence[Any], place: str, options: ReadOptions, *, many: bool) -> Dataset:
    if len({graph.is_directed() for graph in graphs}) > 1:
        raise DataError(f"{place}: some are directed and some are not")
    names: list[Any] = []
    ends: list[tuple[int, int]] = []
    rows: dict[ItemKind, list[Any]] = {
        "node": [],
        "edge": [],
        "graph": [graph.graph for graph in graphs if many],
    }
    for graph in graphs:
        positions = {node: position for position, node in enumerate(graph, len(names))}
        names += positions
        rows["node"] += graph.nodes.values()
        for source, target, attributes in graph.edges(data=True):
            ends.append((positions[source], positions[target]))
            rows["edge"].append(attributes)
    if not names:
        raise DataError(f"{place} is empty: it has no nodes")
    sources, targets = np.array(ends, np.int32).reshape(-1, 2).T
    structure = Graphs.from_edges(
        len(names),
        sources,
        targets,
        directed=graphs[0].is_directed(),
        node_graph=np.repeat(np.arange(len(graphs)), list(map(len, graphs))),
        graph_count=len(graphs),
    )
    plain = all(isinstance(name, int | np.integer) for name in names)
    ids = {"node": id_array(list(map(str, names))) if plain else np.fromiter(names, object, len(names))}
    columns: dict[ItemKind, tuple[Column, ...]] = {}
    for owner, attributes in rows.items():
        table = _table(f"{place}, {owner}s", attributes)
        id_name = table.find(options.fitted_to(table.fields).id_column or "") if owner != "edge" else None
        if id_name:
            table.require_distinct(table.keys(id_name), "id")
            ids[owner] = id_array(table.keys(id_name).rows())
        columns[owner] = table.columns(owner, options, but=[id_name])
    structure = replace(
        structure,
        node_ids=ids["node"],
        graph_ids=ids.get("graph", structure.graph_ids),
        node_columns=columns["node"],
        edge_columns=columns["edge"],
    )
    return Dataset(structure, "graph" if many else "node", name=place, side_columns=columns["graph"])

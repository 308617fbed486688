"""Graphs from a table of edges, with tables of nodes and of graphs where there are any."""

from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.readers.files import format_suffix
from gdl.readers.options import ReadOptions, listing
from gdl.readers.tables.cells import Cells, distinct_texts, id_array
from gdl.readers.tables.formats import TABLE_SUFFIXES, read_table
from gdl.readers.tables.headers import GRAPH_NAMES, NODE_ID_NAMES, end_names
from gdl.readers.tables.table import Table

TABLE_NAMES = ("edges", "nodes", "graphs")


def find_tables(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        role = path.name.partition(".")[0].lower()
        if role in TABLE_NAMES and format_suffix(path) in TABLE_SUFFIXES:
            if role in found:
                raise DataError(f"{folder} has both {found[role].name} and {path.name}; keep one")
            found[role] = path
    return found


def read_network(sources: dict[str, object], place: str, options: ReadOptions) -> Dataset:
    """`sources` has a path or a data frame for `edges`, and perhaps for `nodes` and `graphs`."""
    headed = replace(options, columns=())
    tables = {
        role: read_table(source, options if role == "edges" else headed, f"the {role} table")
        for role, source in sources.items()
    }
    return network_dataset(place, options, **tables)


def positions_in(known: Cells, wanted: Cells) -> Ints:
    """For each wanted row, the row of `known` with the same text, or -1."""
    rows = dict(zip(known.rows(), range(len(known.codes)), strict=True))
    return np.fromiter(map(rows.get, wanted.texts, repeat(-1)), np.int32, len(wanted.texts))[wanted.codes]


def _looked_up(table: Table, wanted: Cells, known: Cells, what: str, home: Table) -> Ints:
    positions = positions_in(known, wanted)
    if len(unknown := np.flatnonzero(positions < 0)):
        raise DataError(
            f"{table.at(unknown[0])}: unknown {what} {wanted.texts[wanted.codes[unknown[0]]]!r}, which "
            f"{home.place} does not list" + (f" ({len(unknown):,} such rows)" if len(unknown) > 1 else "")
        )
    return positions


def _in_order_met(*columns: Cells) -> tuple[Cells, list[Ints]]:
    """The distinct texts of some columns, read row by row, and each column's positions among them."""
    texts, shared = distinct_texts([text for column in columns for text in column.texts])
    starts = np.cumsum([0, *(len(column.texts) for column in columns)])
    codes = np.column_stack(
        [shared[start + column.codes] for start, column in zip(starts, columns, strict=False)]
    )
    first = np.full(len(texts), codes.size)
    np.minimum.at(first, codes.ravel(), np.arange(codes.size))
    order = np.argsort(first)
    ranks = np.argsort(order).astype(np.int32)
    return Cells(texts, order), [ranks[column] for column in codes.T]


def _within(graph: Cells, nodes: Cells) -> Cells:
    return distinct_texts([f"{owner}:{node}" for owner, node in zip(graph.rows(), nodes.rows(), strict=True)])


def _key_name(table: Table, given: str | None, usual: tuple[str, ...]) -> str:
    return table.require(given or table.find(*usual) or "id", "for the ids (name another with --id-column)")


def _end_names(edges: Table, options: ReadOptions) -> tuple[str, str]:
    if names := end_names(edges.fields, options):
        return names
    for given in filter(None, (options.source_column, options.target_column)):
        edges.require(given, "for the edges' ends")
    raise DataError(
        f"{edges.place} has no source and target columns; its columns are: {listing(list(edges.fields))}. "
        "Name them with --source and --target, or molecules with --smiles. If the first row is data, "
        "name all columns with --columns, as in --columns source,target"
    )


def network_dataset(
    place: str, options: ReadOptions, edges: Table, nodes: Table | None = None, graphs: Table | None = None
) -> Dataset:
    (edges if nodes is None else nodes).require_rows()
    tables = [table for table in (edges, nodes, graphs) if table is not None]
    for table in tables:
        table.require_sound_rows()
    options = options.fitted_to(name for table in tables for name in table.fields)
    given_id = options.id_column
    if given_id and not any(table.find(given_id) for table in tables):
        (edges if nodes is None else nodes).require(given_id, "to take ids from")
    given_id = given_id or "id"
    source_name, target_name = _end_names(edges, options)
    ends = [edges.keys(source_name), edges.keys(target_name)]
    edge_graph, edge_id = edges.find(*GRAPH_NAMES), edges.find(given_id, "id", "edge_id")

    node_id = node_graph = owners = None
    if nodes is None:
        if edge_graph:
            ends = [_within(edges.keys(edge_graph), end) for end in ends]
        node_keys, (sources, targets) = _in_order_met(*ends)
        if edge_graph:
            graph_cells, rows = edges.keys(edge_graph), np.empty(len(node_keys.codes), np.int64)
            rows[sources] = rows[targets] = np.arange(len(edges))
            owners = edges.take(rows), Cells(graph_cells.texts, graph_cells.codes[rows])
    else:
        node_id, node_graph = _key_name(nodes, nodes.find(given_id), NODE_ID_NAMES), nodes.find(*GRAPH_NAMES)
        node_keys = nodes.keys(node_id)
        owners = (nodes, nodes.keys(node_graph)) if node_graph else None
        if owners and edge_graph and len(node_keys.texts) < len(nodes):  # each graph numbers its own nodes
            node_keys = _within(owners[1], node_keys)
            ends = [_within(edges.keys(edge_graph), end) for end in ends]
        nodes.require_distinct(node_keys, "id")
        sources, targets = (_looked_up(edges, end, node_keys, "node", nodes) for end in ends)

    edge_ids = np.arange(len(edges))
    if edge_id:
        edges.require_distinct(edges.keys(edge_id), "id")
        edge_ids = id_array(edges.keys(edge_id).rows())
    structure = Graphs(
        np.zeros(len(node_keys.codes), np.int32),
        sources,
        targets,
        True,
        id_array(node_keys.rows()),
        edge_ids,
        np.arange(1),
        () if nodes is None else nodes.columns("node", options, but=[node_id, node_graph]),
        edges.columns("edge", options, but=[source_name, target_name, edge_graph, edge_id]),
    )
    data = Dataset(structure, "node", name=place)
    if owners:
        return _as_many_graphs(data, options, edges, *owners, graphs)
    if graphs is not None:
        raise DataError(
            f"{place} has a table of graphs, so its nodes need a 'graph' column that says whose they are"
        )
    return data


def _as_many_graphs(
    data: Dataset, options: ReadOptions, edges: Table, nodes: Table, owners: Cells, graphs: Table | None
) -> Dataset:
    if graphs is None:
        keys, (node_graph,) = _in_order_met(owners)
    else:
        name = _key_name(graphs, graphs.find(*GRAPH_NAMES), (options.id_column or "id", "id"))
        keys = graphs.keys(name)
        graphs.require_distinct(keys, "id")
        node_graph = _looked_up(nodes, owners, keys, "graph", graphs)
        data = replace(data, side_columns=graphs.columns("graph", options, but=[name]))
    if len(crossing := np.flatnonzero(node_graph[data.graphs.sources] != node_graph[data.graphs.targets])):
        raise DataError(f"{edges.at(crossing[0])}: the edge joins nodes of two different graphs")
    structure = replace(data.graphs, node_graph=node_graph, graph_ids=id_array(keys.rows()))
    return replace(data, graphs=structure, task="graph")

"""GraphML and GML files, which networkx parses."""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx

from gdl.errors import DataError
from gdl.graphs.dataset import Dataset
from gdl.readers.files import format_suffix, read_text, reading
from gdl.readers.networkx_graphs import read_networkx
from gdl.readers.options import ReadOptions
from gdl.readers.tables.cells import id_array


def read_markup(path: Path, options: ReadOptions) -> Dataset:
    is_gml = format_suffix(path) == ".gml"
    with reading(path, "GML" if is_gml else "GraphML"):
        graphs = [_gml(read_text(path))] if is_gml else _graphml(path)
    if not graphs:
        raise DataError(f"{path} holds no graph")
    data = read_networkx(graphs, str(path), options, many=len(graphs) > 1)
    node_ids = id_array(list(map(str, data.graphs.node_ids.tolist())))
    return replace(data, graphs=replace(data.graphs, node_ids=node_ids))


def _gml(text: str) -> Any:
    """A node's `label` is its name, and so its id wherever the names tell the nodes apart."""
    # networkx refuses parallel edges unless the file announces them, and most writers do not.
    graph = nx.parse_gml(
        re.sub(r"(?m)^(\s*graph\s*\[)(?![^\[]*\bmultigraph\b)", r"\1 multigraph 1 ", text, count=1),
        label="id",
    )
    names = {node: attributes.pop("label", None) for node, attributes in graph.nodes(data=True)}
    if None not in names.values() and len(set(map(str, names.values()))) == len(names):
        return nx.relabel_nodes(graph, names)
    nx.set_node_attributes(graph, {node: name for node, name in names.items() if name is not None}, "name")
    return graph


class _GraphMLReader(nx.GraphMLReader):  # type: ignore[misc]
    """Takes every value as text, to be typed as a table's cells are, and checks the ids."""

    def construct_types(self) -> None:
        super().construct_types()
        self.python_type.update(dict.fromkeys(self.python_type, str))

    def add_node(self, graph: Any, element: Any, *rest: Any) -> None:
        if element.get("id") is None or element.get("id") in graph:
            raise ValueError(f"a node has a missing or duplicate id, {element.get('id')!r}")
        super().add_node(graph, element, *rest)

    def add_edge(self, graph: Any, element: Any, *rest: Any) -> None:
        for end in (element.get("source"), element.get("target")):
            if end not in graph:
                raise ValueError(f"an edge leads to the unknown node {end!r}")
        element.attrib.pop("id", None)  # networkx would merge parallel edges that share one
        super().add_edge(graph, element, *rest)


def _graphml(path: Path) -> list[Any]:
    text = read_text(path).lstrip()
    if "<!ENTITY" in text:
        raise DataError(f"{path} declares XML entities, which GraphML does not need and which are refused")
    text = text.replace("<graphml>", f'<graphml xmlns="{nx.GraphMLReader.NS_GRAPHML}">', 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No key type")
        graphs = list(_GraphMLReader(force_multigraph=True)(string=text))
    for graph in graphs:
        for rows, defaults in ((graph.nodes, "node_default"), (graph.edges, "edge_default")):
            for attributes in rows.values():
                attributes.update(graph.graph[defaults] | attributes)
    return graphs

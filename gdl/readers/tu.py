"""The text format of TUDataset: many undirected graphs, with a file for each array."""

import re
from pathlib import Path

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Array
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.readers.files import read_text, reading
from gdl.readers.matrices import check_ends, check_size, matrix_columns
from gdl.readers.undirected import merge_mirrored


def read_tu(edge_file: Path, place: str) -> Dataset:
    prefix = edge_file.name.removesuffix("A.txt")

    def file(part: str) -> Path:
        return edge_file.with_name(f"{prefix}{part}.txt")

    readmes = [path for path in sorted(edge_file.parent.iterdir()) if "readme" in path.name.lower()]
    readme = "\n".join(map(read_text, readmes))

    def columns(owner: str, size: int) -> tuple[Column, ...]:
        found: tuple[Column, ...] = ()
        if file(f"{owner}_labels").exists():
            codes = _numbers(file(f"{owner}_labels"), np.int64, size, owner)
            first = codes[:, 0].copy()
            found = (Column("type", "code", first, size, categories=_code_names(readme, owner, first)),)
            found += matrix_columns(codes[:, 1:])
        if file(f"{owner}_attributes").exists():
            found += matrix_columns(_numbers(file(f"{owner}_attributes"), np.float64, size, owner))
        return found

    graph_numbers, node_graph = np.unique(
        _numbers(file("graph_indicator"), np.int64)[:, 0], return_inverse=True
    )
    count = len(graph_numbers)
    if graph_numbers[0] != 1 or graph_numbers[-1] != count:
        raise DataError(f"{file('graph_indicator')}: graphs must be numbered from 1, without gaps")
    ends = _numbers(edge_file, np.int64)
    check_ends(str(edge_file), ends, len(node_graph), first=1)
    sources, targets = (ends - 1).T
    if len(crossing := np.flatnonzero(node_graph[sources] != node_graph[targets])):
        raise DataError(f"{edge_file}:{crossing[0] + 1}: the edge joins two different graphs")
    graphs = Graphs.from_edges(
        len(node_graph),
        sources,
        targets,
        directed=True,
        node_columns=columns("node", len(node_graph)),
        edge_columns=columns("edge", len(ends)),
        node_graph=node_graph,
    )
    labels = None
    if file("graph_labels").exists():
        labels = Column.of("label", _numbers(file("graph_labels"), np.int64, count, "graph")[:, 0])
    return merge_mirrored(Dataset(graphs, "graph", labels, place))


def _numbers(path: Path, dtype: type, rows: int | None = None, owner: str = "") -> Array:
    with reading(path, "numbers with commas between"):
        lines = list(filter(str.strip, read_text(path).splitlines()))
        if not lines:
            raise DataError(f"{path} is empty")
        numbers: Array = np.loadtxt(lines, dtype, delimiter=",", comments=None, ndmin=2)
    if rows is not None:
        check_size(str(path), "lines", len(numbers), rows, f"{owner}s")
    return numbers


def _code_names(readme: str, owner: str, codes: Array) -> tuple[str, ...]:
    """The names that a readme lists under `Node labels` or `Edge labels`, if they cover the codes."""
    section = re.search(
        rf"^{owner} labels[^\n]*:\s*(?:Component 0:\s*)?^((?:[ \t]*\d+[ \t]+\S[^\n]*(?:\n|\Z))+)",
        readme,
        re.IGNORECASE | re.MULTILINE,
    )
    entries = [line.split(None, 1) for line in section[1].strip().split("\n")] if section else []
    names = tuple(entry[-1].strip() for entry in entries)
    in_order = [entry[0] for entry in entries] == [str(code) for code in range(len(names))]
    # A name such as "2" for the code 1 would be mistaken for the code 2.
    distinct = len(set(names)) == len(names) and not any(name.isdecimal() for name in names)
    return names if in_order and distinct and codes.min() >= 0 and codes.max() < len(names) else ()

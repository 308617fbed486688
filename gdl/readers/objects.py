"""Choosing the reader for a Python object. Each is known by its attributes, so no library is imported."""

from collections.abc import Iterable, Mapping
from typing import Any

from gdl.errors import DataError
from gdl.graphs.dataset import Dataset
from gdl.readers.networks import TABLE_NAMES, read_network
from gdl.readers.options import ReadOptions
from gdl.readers.paths import table_dataset
from gdl.readers.tables.frames import frame_table, is_frame


def _is_networkx(source: object) -> bool:
    return hasattr(source, "is_multigraph")


def _is_pyg(source: object) -> bool:
    return hasattr(source, "edge_stores")


def read_object(source: Any, options: ReadOptions) -> Dataset:
    if is_frame(source):
        return table_dataset(frame_table(source, "the data frame"), options)
    if isinstance(source, Mapping) and "edges" in source and set(source) <= set(TABLE_NAMES):
        return read_network(dict(source), "the tables", options)
    single = _is_networkx(source) or _is_pyg(source) or hasattr(source, "GetAtoms")
    if hasattr(source, "to_data_list"):
        source, single = source.to_data_list(), False
    listable = isinstance(source, Iterable) or hasattr(source, "__getitem__")
    if not single and (not listable or isinstance(source, Mapping | bytes)):
        raise _unreadable(source)
    if len(getattr(source, "shape", ())) == 2 and source.shape[1] == 1:  # a column, as scikit-learn passes it
        source = source[:, 0]
    items = [source] if single else list(source)
    if not items:
        raise DataError("the list is empty")
    if all(map(_is_networkx, items)):
        from gdl.readers.networkx_graphs import read_networkx

        return read_networkx(items, "the graph" if single else "the graphs", options, many=not single)
    if all(map(_is_pyg, items)):
        from gdl.readers.pyg import read_pyg

        return read_pyg(items, options, many=not single)
    if any(isinstance(item, str) or hasattr(item, "GetAtoms") for item in items):
        from gdl.readers.molecules.sources import read_molecule_list

        return read_molecule_list(items, options)
    raise _unreadable(items[0], "a list of ")


def _unreadable(source: object, prefix: str = "") -> DataError:
    return DataError(
        f"cannot load {prefix}{type(source).__name__}; give a path, a benchmark's name, a data frame, "
        "a dict of 'edges' and 'nodes' tables, PyG or networkx graphs, or a list of SMILES or molecules"
    )

"""Planetoid's citation graphs, which come as pickles."""

import pickle
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gdl.errors import DataError
from gdl.graphs.dataset import Dataset
from gdl.readers.files import read_text, reading
from gdl.readers.matrices import check_size, node_dataset, parts_from_masks

_VALIDATION_NODES = 500


class _Inert:
    """Stands in for a class of NumPy or SciPy, and only keeps what the pickle says about it.

    NumPy's own unpickling trusts the state that it is given, so even its classes are never called.
    """

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


_ALLOWED = {
    "numpy.ndarray": _Inert,
    "numpy.dtype": _Inert,
    "numpy.core.multiarray._reconstruct": _Inert,
    "numpy._core.multiarray._reconstruct": _Inert,
    "scipy.sparse.csr.csr_matrix": _Inert,
    "scipy.sparse._csr.csr_matrix": _Inert,
    "collections.defaultdict": defaultdict,
    "__builtin__.list": list,
    "builtins.list": list,
    "_codecs.encode": lambda text, _: text,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, and data may not run code")
        return _ALLOWED[f"{module}.{name}"]


def _array(pickled: _Inert) -> Any:
    if isinstance(pickled.state, dict):
        parts = tuple(_array(pickled.state[name]) for name in ("data", "indices", "indptr"))
        matrix = sparse.csr_array(parts, shape=pickled.state["_shape"])
        matrix.check_format()
        return matrix
    _, shape, dtype, by_column, content = pickled.state
    content = content.encode("latin1") if isinstance(content, str) else content
    values = np.frombuffer(content, np.dtype(dtype.arguments[0]).newbyteorder(dtype.state[1]))
    return values.reshape(shape, order="F" if by_column else "C")


def _unpickle(path: Path) -> Any:
    with reading(path, "a Planetoid file"), path.open("rb") as file:
        content = _Unpickler(file, encoding="latin1").load()
        return _array(content) if isinstance(content, _Inert) else content


def read_planetoid(graph_file: Path, place: str) -> Dataset:
    """Nodes that the files skip (CiteSeer has 15) get no features and class 0, as in PyG."""
    y, allx, ally, tx, ty, graph = (
        _unpickle(graph_file.with_suffix(f".{part}")) for part in ("y", "allx", "ally", "tx", "ty", "graph")
    )
    with reading(place, "a Planetoid data set"):
        test_nodes = np.array(read_text(graph_file.with_suffix(".test.index")).split(), np.int64)
        check_size(place, "test indices", len(test_nodes), len(ty), "test nodes")
        nodes = np.r_[np.arange(len(ally)), test_nodes]
        if len(np.unique(nodes)) < len(nodes) or nodes.min() < 0 or nodes.max() >= 2 * len(nodes):
            raise DataError(f"{place}: the test indices must be distinct, and follow the other nodes")
        count = int(nodes.max()) + 1
        stacked = sparse.vstack([allx, tx]).tocoo()
        features = sparse.coo_array((stacked.data, (nodes[stacked.row], stacked.col)), (count, allx.shape[1]))
        labels = np.zeros(count, np.int64)
        labels[nodes] = np.vstack([ally, ty]).argmax(axis=1)
        ends = np.array([(node, other) for node, others in graph.items() for other in others], np.int64)
        position = np.arange(count)
        validation = (position >= len(y)) & (position < min(len(ally), len(y) + _VALIDATION_NODES))
        split = parts_from_masks(place, (position < len(y), validation, np.isin(position, test_nodes)), count)
        return node_dataset(place, ends.reshape(-1, 2), features, labels, directed=False, splits=[split])

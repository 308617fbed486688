"""Node tasks in `.npz` files: CSR matrices as in the attack literature, or edge and feature arrays."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Array
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import PART_NAMES
from gdl.readers.files import check_archive, reading
from gdl.readers.matrices import check_size, node_dataset, parts_from_masks
from gdl.readers.options import listing


def read_arrays(path: Path) -> Mapping[str, Array]:
    """Arrays are read on demand, so pickled ones that nothing needs do no harm."""
    check_archive(path, holds_text=False)
    arrays: Mapping[str, Array] = np.load(io.BytesIO(path.read_bytes()), allow_pickle=False)
    return arrays


def read_npz(path: Path, place: str, *, largest_component: bool = False) -> Dataset:
    with reading(path, "NumPy arrays"):
        arrays = read_arrays(path)
        if {"adj_data", "labels"} <= set(arrays):
            return _from_csr(arrays, place, largest_component)
        if {"edges", "node_labels"} <= set(arrays):
            labels = arrays["node_labels"]
            masks = [np.atleast_2d(arrays[key]) for part in PART_NAMES if (key := f"{part}_masks") in arrays]
            splits = [parts_from_masks(place, three, len(labels)) for three in zip(*masks, strict=True)]
            features = arrays.get("node_features")
            return node_dataset(place, arrays["edges"], features, labels, directed=False, splits=splits)
        raise DataError(
            f"{path} must hold adj_data, adj_indices, adj_indptr, adj_shape and labels, or edges and "
            f"node_labels; it holds {listing(list(arrays)) or 'nothing'}"
        )


def _csr(arrays: Mapping[str, Array], prefix: str) -> Any:
    from scipy.sparse import csr_array

    parts = tuple(arrays[f"{prefix}_{part}"] for part in ("data", "indices", "indptr"))
    matrix = csr_array(parts, shape=tuple(arrays[f"{prefix}_shape"]))
    matrix.check_format()
    return matrix


def _from_csr(arrays: Mapping[str, Array], place: str, largest_component: bool) -> Dataset:
    links, labels = _csr(arrays, "adj"), arrays["labels"]
    check_size(place, "labels", len(labels), links.shape[0], "nodes")
    features = _csr(arrays, "attr") if "attr_data" in arrays else arrays.get("attr_matrix")
    if largest_component:
        from scipy.sparse.csgraph import connected_components

        component = connected_components(links, directed=False)[1]
        kept = np.flatnonzero(component == np.bincount(component).argmax())
        links, labels, features = (
            links[kept][:, kept],
            labels[kept],
            None if features is None else features[kept],
        )
    return node_dataset(place, np.column_stack(links.nonzero()), features, labels, directed=False)

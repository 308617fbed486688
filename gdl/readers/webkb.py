"""The text format of Geom-GCN, in which WebKB and Actor come."""

from pathlib import Path

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Array, Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import PART_NAMES
from gdl.readers.files import read_text, reading
from gdl.readers.matrices import node_dataset, parts_from_masks
from gdl.readers.npz import read_arrays

_MAX_WORDS = 1 << 20


def read_webkb(edge_file: Path, place: str) -> Dataset:
    node_file = edge_file.with_name("out1_node_feature_label.txt")
    with reading(node_file, "lines of id, features and label"):
        header, *lines = filter(str.strip, read_text(node_file).splitlines())
        rows = sorted((int(node), words, int(label)) for node, words, label in map(str.split, lines))
        if [row[0] for row in rows] != list(range(len(rows))):
            raise DataError(f"{node_file}: the ids must be 0 to {len(rows) - 1}, each once")
        words = [row[1] for row in rows]
        # Actor lists the positions of its words, and says so in its header.
        features = _from_positions(words) if "feature_amount" in header else _from_vectors(words)
        labels = np.array([row[2] for row in rows], np.int64)
    with reading(edge_file, "pairs of nodes"):
        numbers = read_text(edge_file).split()
        ends = np.array([word for word in numbers if word != "node_id"], np.int64).reshape(-1, 2)
    split_files = sorted(edge_file.parent.glob("*_split_*.npz"), key=lambda path: (len(path.name), path))
    splits = [_read_split(path, len(rows)) for path in split_files]
    return node_dataset(place, np.unique(ends, axis=0), features, labels, directed=True, splits=splits)


def _from_vectors(lines: list[str]) -> Array:
    return np.loadtxt(lines, np.float32, delimiter=",", comments=None, ndmin=2)


def _from_positions(lines: list[str]) -> Array:
    positions = np.array(",".join(lines).split(","), np.int64)
    if positions.min() < 0 or positions.max() >= _MAX_WORDS:
        raise ValueError(f"a word's position is not between 0 and {_MAX_WORDS:,}")
    features = np.zeros((len(lines), positions.max() + 1), np.uint8)
    features[np.repeat(np.arange(len(lines)), [line.count(",") + 1 for line in lines]), positions] = 1
    return features


def _read_split(path: Path, size: int) -> Ints:
    with reading(path, "a split"):
        arrays = read_arrays(path)
        return parts_from_masks(str(path), [arrays[f"{part}_mask"] for part in PART_NAMES], size)

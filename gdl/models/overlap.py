"""Recognising a model's training items in data that has been sorted, trimmed or added to."""

import zlib

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import Builtin

_SKETCH_SIZE = 12


def _mixed(values: Array) -> Array:
    """SplitMix64's finaliser."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    finished: Array = mixed ^ mixed >> np.uint64(31)
    return finished


def _hashed(texts: list[object]) -> Array:
    return _mixed(np.array([zlib.crc32(str(text).encode(errors="replace")) for text in texts]))


def _item_keys(data: Dataset) -> Array:
    """A hash of each item and its surroundings that no order of rows, atoms or edge ends changes."""
    graphs = data.graphs
    if data.task != "graph":
        names = _hashed(graphs.node_ids.tolist())
    else:
        names = _mixed(graphs.degree(Builtin.DEGREE).values)
        for column in graphs.node_columns[:1]:
            values = np.nan_to_num(column.dense().astype(float)).view(np.uint64)
            names += (
                _hashed([*column.categories])[column.values]
                if column.kind == "text" and column.categories
                else values
            )
    highest, lowest = np.zeros_like(names), ~np.zeros_like(names)
    for here, there in ((graphs.sources, graphs.targets), (graphs.targets, graphs.sources)):
        np.maximum.at(highest, here, names[there])
        np.minimum.at(lowest, here, names[there])
    keys = _mixed(names + _mixed(highest + _mixed(lowest)))
    if data.task != "graph":
        return keys if data.task == "node" else _mixed(keys[graphs.sources] + keys[graphs.targets])
    totals = np.zeros(len(data), np.uint64)
    np.add.at(totals, graphs.node_graph, keys)
    return _mixed(totals)


def _tags(data: Dataset, items: Ints) -> Array:
    return _item_keys(data)[items] & np.uint64(2**44 - 1)


def sketch(data: Dataset, items: Ints) -> tuple[str, ...]:
    """The hashes of a few of the items, chosen by their hashes and so as good as at random."""
    return tuple(f"{tag:011x}" for tag in np.unique(_tags(data, items))[-_SKETCH_SIZE:].tolist())


def share_found(sketched: tuple[str, ...], data: Dataset, items: Ints) -> float:
    """Roughly, the share of the sketched items that are among these."""
    wanted = [int(tag, 16) for tag in sketched if len(tag) == 11 and not tag.strip("0123456789abcdef")]
    return float(np.isin(np.array(wanted, np.uint64), _tags(data, items)).mean()) if wanted else 0.0

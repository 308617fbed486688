"""How a model was made, so that no later command passes its training items off as test items."""

import base64
import hashlib
import textwrap
import warnings
import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gdl.errors import DataError, GDLError, GDLWarning
from gdl.graphs.arrays import Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import TEST, TRAIN, UNUSED, Split
from gdl.language.syntax import Setting, Value
from gdl.models.binding import setting
from gdl.models.model import Model
from gdl.models.overlap import share_found, sketch

_NOTABLE_OVERLAP = 0.2


class HeldOut(NamedTuple):
    data: Dataset
    items: Ints
    name: str
    """`test`; `all` on other data; `train` where the model has seen every item, `seen` where unknown ones."""


def _digest(*parts: bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:16]


def fingerprint(data: Dataset) -> str:
    """Of the items and edges. Labels and features stay out: editing them does not make an item unseen."""
    graphs = data.graphs if data.molecules is None else data.molecules.as_drawn()
    ids = "\n".join(map(str, data.ids.tolist())).encode(errors="replace")
    return _digest(
        ids, *(ends.astype("<i4").tobytes() for ends in (graphs.node_graph, graphs.sources, graphs.targets))
    )


def learned_settings(data: Dataset, method: str, seed: int) -> tuple[Setting, ...]:
    settings: dict[str, tuple[Value, ...]] = {"method": (method,), "seed": (seed,)}
    if data.label_column is not None and data.label_column.name is not None:
        settings["label"] = (data.label_column.name,)
    settings["fingerprint"] = (fingerprint(data),)
    settings["seen"] = sketch(data, np.concatenate([data.train, data.val]))
    split = data.partition
    settings["split"] = ("none" if split is None else split.recipe,)
    if split is not None and split.recipe == "listed":  # no recipe can make it again
        packed = base64.b64encode(zlib.compress(split.parts.tobytes(), 9)).decode()
        settings["split_parts"] = tuple(textwrap.wrap(packed, 96))
    elif split is not None:
        settings |= {"split_seed": (split.seed,), "split_fingerprint": (_digest(split.parts.tobytes()),)}
    return tuple(Setting(name, values) for name, values in settings.items())


def _with_recorded_split(model: Model, data: Dataset) -> Dataset | None:
    """None where labels or times have changed so that the recipe gives another split."""

    def recorded(name: str) -> str:
        return "".join(map(str, setting(model.tree.learned, name)))

    if recorded("split") == "listed":
        try:
            packed = zlib.decompressobj().decompress(base64.b64decode(recorded("split_parts")), len(data) + 1)
            return replace(data, partition=Split(np.frombuffer(packed, np.int8).reshape(len(data)), "listed"))
        except (ValueError, zlib.error) as error:
            raise GDLError(
                "the model's `split_parts` setting is damaged; restore it, or learn again"
            ) from error

    def is_recorded(split: Split | None) -> bool:
        return recorded("split_fingerprint") == ("" if split is None else _digest(split.parts.tobytes()))

    if is_recorded(data.partition):
        return data
    seed = recorded("split_seed")
    again = data.split(recorded("split") or "none", int(seed) if seed.lstrip("-").isdecimal() else 0)
    return again if is_recorded(again.partition) else None


def _other_data(model: Model, data: Dataset) -> HeldOut:
    seen = tuple(map(str, setting(model.tree.learned, "seen")))
    if (share := share_found(seen, data, np.arange(len(data)))) < _NOTABLE_OVERLAP or not data.classes:
        return HeldOut(data, data.test, "test") if len(data.test) else HeldOut(data, data.labelled, "all")
    overlap = (
        f"{data.name} holds {'all' if share == 1 else 'some'} of the items that the model was learned from, "
        "but has changed since, so they cannot be told from the others"
    )
    if len(data.test):
        raise DataError(f"{overlap}, and no part of it is a fair test; leave the split out, or learn again")
    warnings.warn(f"{overlap}; scores on it are not held out", GDLWarning, stacklevel=3)
    return HeldOut(data, data.labelled, "seen")


def held_out(model: Model, source: Any) -> HeldOut:
    """The items on which a model may fairly be scored, and the data as they must see it."""
    data = model.prepare(source)
    is_own = data.classes and setting(model.tree.learned, "fingerprint") == (fingerprint(data),)
    if (recorded := _with_recorded_split(model, data) if is_own else None) is None:
        return _other_data(model, data)
    if len(data.test):
        parts = np.full(len(data), TRAIN) if recorded.partition is None else recorded.partition.parts
        if seen := int(np.isin(parts[data.test], (TEST, UNUSED), invert=True).sum()):
            raise DataError(
                f"the model learned from {seen:,} of the {len(data.test):,} test items of this split; "
                "use the split and seed that it records"
            )
        return HeldOut(data, data.test, "test")
    if len(recorded.test):
        return HeldOut(recorded, recorded.test, "test")
    return HeldOut(recorded, recorded.labelled, "train")

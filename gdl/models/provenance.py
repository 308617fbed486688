"""How a model was made, so that no later command passes its training items off as test items."""

import base64
import hashlib
import textwrap
import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gdl.errors import DataError, GDLError
from gdl.graphs.arrays import Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import TEST, TRAIN, UNUSED, Split
from gdl.language.syntax import Setting, Value
from gdl.models.binding import setting
from gdl.models.model import Model


class HeldOut(NamedTuple):
    data: Dataset
    items: Ints
    name: str
    """`test`; `all` on other data; `train` where the model has seen every labelled item."""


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
    split = data.partition
    settings["split"] = ("none" if split is None else split.recipe,)
    if split is not None and split.recipe == "listed":  # no recipe can make it again
        packed = base64.b64encode(zlib.compress(split.parts.tobytes(), 9)).decode()
        settings["split_parts"] = tuple(textwrap.wrap(packed, 96))
    elif split is not None:
        settings |= {"split_seed": (split.seed,), "split_fingerprint": (_digest(split.parts.tobytes()),)}
    return tuple(Setting(name, values) for name, values in settings.items())


def _with_recorded_split(model: Model, data: Dataset) -> Dataset:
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
    if not is_recorded(again.partition):
        raise DataError(
            f"the model was learned from {data.name}, but its labels or times have changed since, so the "
            "training items cannot be told from the test items; learn again, or use the data as it was"
        )
    return again


def held_out(model: Model, source: Any) -> HeldOut:
    """The items on which a model may fairly be scored, and the data as they must see it."""
    data = model.prepare(source)
    if setting(model.tree.learned, "fingerprint") != (fingerprint(data),):
        return HeldOut(data, data.test, "test") if len(data.test) else HeldOut(data, data.labelled, "all")
    if not data.classes:
        return HeldOut(data, data.labelled, "all")
    recorded = _with_recorded_split(model, data)
    if len(data.test):
        parts = np.full(len(data), TRAIN) if recorded.partition is None else recorded.partition.parts
        if seen := int(np.isin(parts[data.test], (TEST, UNUSED), invert=True).sum()):
            raise DataError(
                f"the model learned from {seen:,} of the {len(data.test):,} test items of this split; "
                "leave the split out, and the model's own is used"
            )
        return HeldOut(data, data.test, "test")
    if len(recorded.test):
        return HeldOut(recorded, recorded.test, "test")
    return HeldOut(recorded, recorded.labelled, "train")

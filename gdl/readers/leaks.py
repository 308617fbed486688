"""Columns that would only seem to predict the label: ids, and the label itself in another form."""

import math
import re

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.language.schema import ItemKind
from gdl.readers.owners import graph_of, lifted
from gdl.readers.tables.cells import Dates, Unclear

_FEWEST_ROWS = 20
_ID_NAME = re.compile(
    r"(?i:(?:^|[\s_.-])(?:id|idx|index|key|no|nr|num|number|row|uuid)\b)|[a-z]I[dD]$|^Unnamed: \d+$"
)
_ERRORS_LEFT = 0.02
"""A column gives the label away if it mends all but this share of the largest class's mistakes."""
_SURPRISE = 12
"""The nats of information that the labels must hold, so that such a fit is no accident."""
_ITEMS_A_VALUE = 5


def why_unfit(data: Dataset, owner: ItemKind, column: Column) -> str | None:
    if column.name != data.time_column and _is_id(column):
        return "it is just an id, different in nearly every row"
    graphs = data.graphs
    views: list[Column | None] = []
    if owner == data.task:
        views = [column]
    elif data.task == "graph":
        views = [lifted(column, graph_of(data, owner), len(data))]
    elif data.task == "node":
        views = [lifted(column, ends, len(data)) for ends in (graphs.sources, graphs.targets)]
    for view in filter(None, views):
        # An item without parts has no value, which is a fact of the graph and not of the column.
        items = data.labelled if view is column else data.labelled[view.present()[data.labelled]]
        if _gives_away(view.take(items), data.label_codes[items]):
            return "it gives the label away"
    return None


def _is_id(column: Column) -> bool:
    values = column.dense()[column.present()]
    if len(values) < _FEWEST_ROWS or isinstance(column, Dates | Unclear):
        return False
    if column.kind == "text":
        return len(column.categories) >= 0.9 * len(values)
    if values.dtype.kind not in "iu":
        return False
    counts_rows = bool((np.diff(values) == 1).all())
    return counts_rows or bool(
        _ID_NAME.search(column.name or "") and len(np.unique(values)) >= 0.9 * len(values)
    )


def _gives_away(column: Column, labels: Ints) -> bool:
    sizes = np.bincount(labels)
    sizes = sizes[sizes > 0]
    if len(sizes) < 2 or math.lgamma(len(labels) + 1) - sum(map(math.lgamma, sizes + 1)) < _SURPRISE:
        return False
    allowed = _ERRORS_LEFT * (len(labels) - sizes.max())
    present = column.present()
    groups = np.zeros(len(labels), np.int64)  # missing values are group 0, and the others follow in order
    groups[present] = np.unique(column.dense()[present], return_inverse=True)[1] + 1
    errors, usual = _errors_by_group(groups, labels)
    if errors > allowed:
        return False
    if len(usual) * _ITEMS_A_VALUE <= len(labels):
        return True
    if _errors_by_group(present.astype(np.int64), labels)[0] <= allowed:
        return True
    # With many values, any label is a function of them; a leak shows in classes that lie in few long runs.
    changes = np.count_nonzero(np.diff(usual))
    return column.kind == "number" and errors + (changes - len(sizes) + present.all()) / 2 <= allowed


def _errors_by_group(groups: Ints, labels: Ints) -> tuple[int, Array]:
    """The mistakes made by giving each group its commonest label, and those labels."""
    pairs, counts = np.unique(groups << 32 | labels, return_counts=True)
    order = np.lexsort((counts, pairs >> 32))
    best = order[np.r_[np.diff(pairs[order] >> 32) != 0, True]]
    return len(labels) - int(counts[best].sum()), pairs[best] & 0xFFFFFFFF

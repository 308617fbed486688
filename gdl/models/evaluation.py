"""A model's scores on held-out items, as a row of a table."""

from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Ints
from gdl.graphs.dataset import Dataset
from gdl.models.explanation_metrics import explanation_scores
from gdl.models.metrics import rarer_class, scores
from gdl.models.model import Model
from gdl.models.provenance import held_out


def score_items(
    model: Model, data: Dataset, items: Ints, name: str, jobs: int | None = None
) -> dict[str, Any]:
    """An item whose match is unknown is scored as if that program did not match, and counted."""
    truth = model.true_codes(data)
    if model.tree.threshold is None:
        rare = rarer_class(truth[data.labelled], len(model.classes))
    else:
        rare = model.classes.index(model.tree.threshold.label)
    predictions = model.apply(data, items, jobs)
    measured = scores(truth[items], predictions.codes, predictions.probabilities, rare)
    return {
        "split": name,
        "items": len(items),
        **{key: measured.pop(key) for key in ("accuracy", "auc")},
        "programs": len(model.programs),
        "largest_class": measured.pop("largest_class"),
        "rare_class": model.classes[rare],
        **measured,
        "unknown": int(predictions.unknown.sum()),
    }


MOST_EXPLAINED = 5000


def evaluate(model: Model, source: Any, *, hops: int = 2, jobs: int | None = None) -> dict[str, Any]:
    """Held-out scores, with the explanation metrics of an even sample of at most MOST_EXPLAINED items."""
    data, items, name = held_out(model, source)
    if not len(items):
        raise DataError(f"{data.name} has no labels to score against; name their column with --label")
    sample = items[np.unique(np.linspace(0, len(items) - 1, min(len(items), MOST_EXPLAINED)).astype(int))]
    settled = sample[~model.apply(data, sample, jobs).unknown]
    return score_items(model, data, items, name, jobs) | explanation_scores(model, data, settled, hops, jobs)

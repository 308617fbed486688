"""How well predictions agree with labels."""

import numpy as np

from gdl.graphs.arrays import Floats, Ints

Scores = dict[str, float | None]


def rarer_class(true_codes: Ints, class_count: int) -> int:
    """The least common class among those that occur; the later one on a tie."""
    counts = np.bincount(true_codes, minlength=class_count)[:class_count]
    return class_count - 1 - int(np.where(counts > 0, counts, len(true_codes) + 1)[::-1].argmin())


def scores(true_codes: Ints, predicted_codes: Ints, probabilities: Floats, rare: int | None = None) -> Scores:
    """Fractions, with None where one is undefined. AUC is the mean over classes, each against the rest.

    `precision`, `recall` and `average_precision` are those of the class `rare`, by default the rarest here.
    """
    from sklearn.metrics import average_precision_score, roc_auc_score

    class_count = probabilities.shape[1]
    rare = rarer_class(true_codes, class_count) if rare is None else rare
    counts = np.bincount(true_codes, minlength=class_count)
    ranked = [code for code in range(class_count) if 0 < counts[code] < len(true_codes)]
    areas = [roc_auc_score(true_codes == code, probabilities[:, code]) for code in ranked]
    is_rare, called_rare = true_codes == rare, predicted_codes == rare
    return {
        "accuracy": mean_or_none(true_codes == predicted_codes),
        "auc": mean_or_none(np.array(areas)),
        "largest_class": float(counts.max() / len(true_codes)) if len(true_codes) else None,
        "precision": mean_or_none(is_rare[called_rare]),
        "recall": mean_or_none(called_rare[is_rare]),
        "average_precision": (
            float(average_precision_score(is_rare, probabilities[:, rare])) if is_rare.any() else None
        ),
    }


def mean_or_none(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None

"""Ridge-penalised softmax regression on program matches, with hard or soft targets."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from gdl.graphs.arrays import Bools, Floats
from gdl.models.decisions import softmax

Matches = Any
"""A SciPy sparse or NumPy float32 matrix of items by programs."""


class Fit(NamedTuple):
    """With two classes only the second has weights."""

    base: Floats
    weights: Floats

    def scores(self, matches: Matches) -> Floats:
        scores: Floats = matches @ self.weights.astype(np.float32) + self.base
        return scores


def losses(scores: Floats, targets: Floats) -> Floats:
    """Each item's cross-entropy."""
    each: Floats = -(targets * np.log(softmax(scores) + 1e-12)).sum(axis=1)
    return each


def fit(
    matches: Matches,
    targets: Floats,
    penalty: float | Floats,
    start: Fit | None = None,
    allowed: Bools | None = None,
) -> Fit:
    """`allowed` marks the weights, programs by classes, that may differ from 0."""
    (item_count, program_count), class_count = matches.shape, targets.shape[1]
    free = slice(1, 2) if class_count == 2 else slice(None)
    transposed = matches.T
    means = np.asarray(transposed @ np.ones(item_count, np.float32), float) / item_count
    penalties = np.r_[np.broadcast_to(penalty, program_count), 1e-3][:, None]
    # Centred and scaled columns condition the problem, and L-BFGS then needs a few dozen steps.
    shares = targets.mean(axis=0)[free]
    scale = (
        np.r_[means * (1 - means), 1.0][:, None] * (item_count * shares * (1 - shares) / 2 + 0.1) + penalties
    ) ** -0.5
    if allowed is not None:
        scale[:-1] *= allowed[:, free]
    # Classes run along the first axis here, where NumPy sums over them fastest.
    wanted = np.ascontiguousarray(targets.T)
    scores = np.zeros((class_count, item_count))

    def objective(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled.reshape(scale.shape) * scale
        scores[free] = (matches @ weights[:-1].astype(np.float32)).T
        scores[free] += (weights[-1] - means @ weights[:-1])[:, None]
        shifted = scores - scores.max(axis=0)
        odds = np.exp(shifted)
        totals = odds.sum(axis=0)
        errors = (odds / totals - wanted)[free]
        excess = errors.sum(axis=1)
        gradient = np.vstack([transposed @ errors.T.astype(np.float32) - np.outer(means, excess), excess])
        loss = np.log(totals).sum() - np.vdot(wanted, shifted) + np.vdot(weights, penalties * weights) / 2
        return float(loss), ((gradient + penalties * weights) * scale).ravel()

    if start is None:
        prior = np.log(targets.sum(axis=0) + 0.5)
        start = Fit(prior - prior[0], np.zeros((program_count, class_count)))
    initial = np.vstack([start.weights, start.base + means @ start.weights])[:, free]
    initial = np.divide(initial, scale, out=np.zeros_like(scale), where=scale > 0)
    options = {"maxiter": 80, "ftol": 2e-5, "maxcor": 8}
    solved = minimize(objective, initial.ravel(), jac=True, method="L-BFGS-B", options=options).x
    weights = np.zeros((program_count + 1, class_count))
    weights[:, free] = solved.reshape(scale.shape) * scale
    return Fit(weights[-1] - means @ weights[:-1], weights[:-1])

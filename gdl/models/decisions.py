"""From which programs match an item to its label: the two kinds of model, as arithmetic."""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Bools, Floats, Ints
from gdl.matching.outcomes import UNKNOWN, YES

SCORE_DIGITS = 9
"""Scores are rounded to this before they are compared, so that the order of a sum never breaks a tie."""
_ITEMS_AT_ONCE = 16384


class Predictions(NamedTuple):
    codes: Ints
    """Positions in the model's classes."""
    probabilities: Floats
    top_program: Ints
    """The deciding rule, or the matching program that most favours the prediction; -1 if there is none."""
    unknown: Bools
    """Where the prediction rests on a match that was not settled within the work limit."""


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def favour(weights: Floats) -> Floats:
    """How much each program raises each class above the mean of the others."""
    lead: Floats = weights - (weights.sum(axis=1, keepdims=True) - weights) / max(1, weights.shape[1] - 1)
    return lead


def decide_by_weights(outcomes: Array, base: Floats, weights: Floats, handicap: Floats) -> Predictions:
    """The class with the highest sum wins, after a threshold's handicap, which leaves probabilities alone."""
    item_count = outcomes.shape[1]
    scores = np.empty((item_count, len(base)))
    codes, top = np.empty(item_count, np.int64), np.empty(item_count, np.int64)
    lead = favour(weights)
    for start in range(0, item_count, _ITEMS_AT_ONCE):
        block = slice(start, start + _ITEMS_AT_ONCE)
        matched = outcomes[:, block] == YES
        scores[block] = np.round(base + matched.T.astype(float) @ weights, SCORE_DIGITS)
        codes[block] = np.round(scores[block] + handicap, SCORE_DIGITS).argmax(axis=1)
        support = np.vstack([np.zeros(matched.shape[1]), matched * lead[:, codes[block]]])
        top[block] = support.argmax(axis=0) - 1
    return Predictions(codes, softmax(scores), top, (outcomes == UNKNOWN).any(axis=0))


def decide_by_best_rule(outcomes: Array, labels: Ints, scores: Floats, class_count: int) -> Predictions:
    """The matching rule with the highest score wins, and the earlier one on a tie."""
    item_count = outcomes.shape[1]
    top = np.full(item_count, -1)
    unknown = np.zeros(item_count, bool)
    for rule in np.argsort(-scores, kind="stable")[::-1]:
        matched = outcomes[rule] == YES
        top[matched] = rule
        unknown = (unknown & ~matched) | (outcomes[rule] == UNKNOWN)
    # A score estimates precision. The floor keeps the decided label the likeliest under the catch-all's 0.
    confidence = np.maximum(scores[top], 1 / class_count + 1e-3)
    probabilities = np.repeat(((1 - confidence) / max(1, class_count - 1))[:, None], class_count, axis=1)
    probabilities[np.arange(item_count), labels[top]] = confidence
    return Predictions(labels[top], probabilities, top, unknown)

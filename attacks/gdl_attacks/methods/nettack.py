"""Nettack (Zügner, Akbarnejad and Günnemann 2018), adding edges only and aimed at a label."""

import numpy as np

from gdl.graphs.arrays import Floats, Ints
from gdl_attacks.methods.case import Case
from gdl_attacks.networks.two_layer import TwoLayerGCN

_LEAST_DEGREE = 2
_MOST_LIKELIHOOD_RATIO = 0.004


def nettack(case: Case) -> Ints:
    network = case.network
    assert isinstance(network, TwoLayerGCN)

    def costs(added: Ints) -> Floats:
        logits = network.pooled_after_adding(case.victim, added, linear=True) @ network.layers.output
        margins = np.delete(logits, case.target, axis=1).max(axis=1) - logits[:, case.target]
        noticed = likelihood_ratios(network.degrees, case.victim, added) >= _MOST_LIKELIHOOD_RATIO
        return np.where(noticed, np.inf, margins)

    return case.grow(costs)


def likelihood_ratios(clean_degrees: Ints, victim: int, added: Ints) -> Floats:
    """For one more edge to each node: the test statistic for "the degrees follow another power law now"."""
    degrees = clean_degrees.copy()
    degrees[added] += 1
    degrees[victim] += len(added) + 1
    before, now = _tail(clean_degrees).sum(axis=1, keepdims=True), _tail(degrees)
    after = now.sum(axis=1, keepdims=True) - now + _tail(degrees + 1)
    ratios: Floats = 2 * (_log_likelihood(before) + _log_likelihood(after) - _log_likelihood(before + after))
    return ratios


def _tail(degrees: Ints) -> Floats:
    """What each node adds to the number of degrees in the tail, and to the sum of their logarithms."""
    counted = degrees >= _LEAST_DEGREE
    return np.array([counted, np.log(np.where(counted, degrees, 1))])


def _log_likelihood(tail: Floats) -> Floats:
    count, log_sum = tail
    exponent = 1 + count / np.maximum(log_sum - count * np.log(_LEAST_DEGREE - 0.5), 1e-12)
    likelihood: Floats = (
        count * (np.log(exponent) + exponent * np.log(_LEAST_DEGREE)) - (exponent + 1) * log_sum
    )
    return likelihood

"""GEAttack (Fan et al. 2023): flip the victim while GNNExplainer's unrolled steps pass over the new edges."""

from collections.abc import Iterator

import numpy as np

from gdl.graphs.arrays import Floats, Ints
from gdl_attacks.methods.case import Case
from gdl_attacks.networks.network import NO_EDGES

_DOUBLINGS = 12
_BISECTIONS = 6


def geattack(case: Case) -> Ints:
    """Without a given lambda, take the best hidden of the flips that the search for the largest one meets.

    The largest alone can do worse than 0: its flip is narrow, so the explainer's loss stays steep.
    """
    if case.stealth_weight is not None:
        return _with_weight(case, case.stealth_weight)
    plain = _with_weight(case, 0.0)
    distinct = {frozenset(added.tolist()): added for added in _towards_largest_weight(case, plain)}
    flips = case.inspect_flips([*reversed(distinct.values()), plain])
    return min(flips, key=lambda flip: flip.exposure).added if flips else plain


def _with_weight(case: Case, weight: float, start: Ints = NO_EDGES) -> Ints:
    def costs(added: Ints) -> Floats:
        penalty = case.network.mask_gradient(case.victim, added, case.target, case.unrolling)
        return case.gradient(added) + weight * penalty

    return case.grow(costs if weight else case.gradient, start)


def _towards_largest_weight(case: Case, plain: Ints) -> Iterator[Ints]:
    """The penalty pulls against the attack, so bracket the lambda where the flip is lost, and bisect."""
    flipping, failing = (0.0, plain), (np.inf, NO_EDGES)
    weight = 1 / (case.unrolling.rate * case.unrolling.steps)  # where the two terms are of a size
    bisections = 0
    for _ in range(_DOUBLINGS + _BISECTIONS):
        # Costs are linear in lambda, so edges that both ends of the bracket chose are chosen between them.
        added = _with_weight(case, weight, _common_start(flipping[1], failing[1]))
        if case.flips(added):
            flipping = weight, added
            yield added
        else:
            failing = weight, added
        bisections += flipping[0] > 0 and failing[0] < np.inf
        if bisections > _BISECTIONS:
            break
        weight = min(2 * weight, (flipping[0] + failing[0]) / 2)


def _common_start(first: Ints, second: Ints) -> Ints:
    length = min(len(first), len(second))
    return first[:length][np.logical_and.accumulate(first[:length] == second[:length])]

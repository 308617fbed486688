"""`geattack-rescored`: shortlist edges by gradient, and let the real inspector choose among them."""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Ints
from gdl_attacks.inspectors import exposure
from gdl_attacks.methods.baselines import fga_targeted_until_flipped
from gdl_attacks.methods.case import Case, lowest
from gdl_attacks.methods.geattack import geattack

_PASSES = 2
_SHORTLIST = 16
_SAFE_DEPTH = 2
"""An edge ranked this many times the inspector's top is hidden from other seeds too."""


class _Flip(NamedTuple):
    exposure: float
    added: Ints
    exposed: list[int]
    """The far ends of the edges that are worth replacing, the highest ranked first."""


def rescored(case: Case) -> Ints:
    # An edge to a hub is weak, and brings many edges for the inspector to rank above it.
    network = case.network
    hub_costs = np.where(network.clean_logits.argmax(axis=1) == case.target, -network.degrees, np.inf)
    hub_costs[case.barred] = np.inf
    hubs = lowest(hub_costs, _SHORTLIST + case.budget)

    direct = fga_targeted_until_flipped(case)
    flips = _rescore(
        case, [direct, geattack(case), case.grow(lambda _: hub_costs.copy(), until_flipped=True)]
    )
    if not flips:
        return direct
    best = min(flips, key=lambda flip: flip.exposure)
    for _ in range(_PASSES):
        before = best
        for end in before.exposed:
            if end not in best.exposed:
                continue
            others = best.added[best.added != end]
            costs = case.gradient(others)
            costs[case.barred] = costs[best.added] = np.inf
            shortlist = np.union1d(lowest(costs, _SHORTLIST), hubs[~np.isin(hubs, best.added)][:_SHORTLIST])
            trials = [others, *(np.append(others, other) for other in shortlist)]
            best = min([best, *_rescore(case, trials)], key=lambda flip: flip.exposure)
        if best is before:
            break
    return best.added


def _rescore(case: Case, trials: list[Ints]) -> list[_Flip]:
    trials, top = list(filter(case.flips, trials)), case.inspector.top
    flips = []
    for added, ranking in zip(
        trials, case.inspector.rank(case.network, case.victim, trials, case.target), strict=True
    ):
        exposed = ranking.ends[np.flatnonzero(ranking.added[: _SAFE_DEPTH * top]), 1]
        flips.append(_Flip(exposure(ranking, top), added, exposed.tolist()))
    return flips

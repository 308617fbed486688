"""`geattack-rescored`: shortlist edges by gradient, and let the real inspector choose among them."""

import numpy as np

from gdl.graphs.arrays import Ints
from gdl_attacks.methods.baselines import fga, fga_targeted_until_flipped
from gdl_attacks.methods.case import Case, Flip, lowest
from gdl_attacks.methods.geattack import geattack
from gdl_attacks.networks.network import NO_EDGES

_PASSES = 2
_SHORTLIST = 16
_SAFE_DEPTH = 2
"""An edge ranked this many times the inspector's top is hidden from other seeds too."""
_MOST_EDGES_EXPLAINED = 4_000_000


def rescored(case: Case) -> Ints:
    # An edge to a hub is weak, and brings many edges for the inspector to rank above it.
    degrees = case.network.degrees
    hub_costs = np.where(case.network.clean_logits.argmax(axis=1) == case.target, -degrees, np.inf)
    direct, by_hubs = (
        fga_targeted_until_flipped(case),
        case.grow(lambda _: hub_costs.copy(), until_flipped=True),
    )
    flips = case.inspect_flips([direct, geattack(case), by_hubs, fga(case)])
    if not flips:
        return direct
    best, explained = min(flips, key=lambda flip: flip.exposure), 0
    for _ in range(_PASSES):
        before = best
        for end in _exposed_ends(case, before):
            if explained > _MOST_EDGES_EXPLAINED or end not in _exposed_ends(case, best):
                continue
            others = best.added[best.added != end]
            gradient = case.gradient(others)
            shortlist = NO_EDGES
            for costs in (gradient, hub_costs, gradient * (degrees + 1)):
                costs = costs.copy()
                costs[case.barred] = costs[best.added] = costs[shortlist] = np.inf
                shortlist = np.append(shortlist, lowest(costs, _SHORTLIST))
            flips = case.inspect_flips([others, *(np.append(others, other) for other in shortlist)])
            explained += sum(len(flip.ranking.added) for flip in flips)
            best = min([best, *flips], key=lambda flip: flip.exposure)
        if best is before:
            break
    return best.added


def _exposed_ends(case: Case, flip: Flip) -> list[int]:
    """The far ends of the edges that are worth replacing, the highest ranked first."""
    ranks = np.flatnonzero(flip.ranking.added[: _SAFE_DEPTH * case.inspector.top])
    return [int(end) for end in flip.ranking.ends[ranks, 1]]

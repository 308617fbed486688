"""The attacks that GEAttack's paper compares with, apart from Nettack."""

from dataclasses import replace

import numpy as np

from gdl.graphs.arrays import Ints
from gdl_attacks.methods.case import Case, lowest
from gdl_attacks.networks.network import NO_EDGES


def fga(case: Case) -> Ints:
    """The fast gradient attack, away from the clean label."""
    label = case.clean_label
    return case.grow(lambda added: -case.network.gradient(case.victim, added, label))


def fga_targeted(case: Case) -> Ints:
    return case.grow(case.gradient)


def fga_targeted_until_flipped(case: Case) -> Ints:
    return case.grow(case.gradient, until_flipped=True)


def fga_targeted_evading(case: Case) -> Ints:
    """FGA-T that links to no node of the clean graph's explanation."""
    (shown,) = case.inspector.rank(case.network, case.victim, [NO_EDGES], case.clean_label)
    return fga_targeted(replace(case, barred=np.union1d(case.barred, shown.ends[: case.inspector.top])))


def random_attack(case: Case) -> Ints:
    """Link to random nodes that the network puts in the target class."""
    candidates = case.candidates
    in_class = candidates[case.network.clean_logits.argmax(axis=1)[candidates] == case.target]
    return np.random.default_rng([case.unrolling.seed, case.victim]).permutation(in_class)[: case.budget]


def integrated_gradients(case: Case) -> Ints:
    """IG-Attack (Wu et al. 2019): rank edges once, by the gradient integrated from weight 0 to 1.

    Along one edge's path that integral is the change in the loss, so it needs no quadrature.
    """
    candidates = case.candidates
    after = case.network.losses_after_adding(case.victim, case.target, candidates, case.budget)
    return candidates[lowest(after, case.budget)]

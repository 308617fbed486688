"""GEAttack, its baselines, and attacks on GDL models: how robust a model is to edges added to its graph.

This is part of the extra `gnn`.
"""

from gdl_learners import extra as extra  # first, so that a missing torch is reported with its remedy

# isort: split
from gdl_attacks.attacking import Finding, Perturbation, attack, inspect
from gdl_attacks.options import ATTACKS, INSPECTORS
from gdl_attacks.protocol import Evaluation, evaluate

__all__ = ["ATTACKS", "INSPECTORS", "Evaluation", "Finding", "Perturbation", "attack", "evaluate", "inspect"]

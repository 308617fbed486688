"""GNNs and their explainers, to set beside GDL. This is the extra `gnn`."""

from gdl_learners import extra as extra  # first, so that a missing torch is reported with its remedy
from gdl_learners.comparison.results import Comparison
from gdl_learners.comparison.running import compare
from gdl_learners.explainers.gnnexplainer import GNNExplainer
from gdl_learners.explainers.pyg_models import PyGModel
from gdl_learners.explainers.subgraphx import SubgraphX
from gdl_learners.settings import GNNS, Settings
from gdl_learners.trained import TrainedGNN
from gdl_learners.training import train

__all__ = [
    "GNNS",
    "Comparison",
    "GNNExplainer",
    "PyGModel",
    "Settings",
    "SubgraphX",
    "TrainedGNN",
    "compare",
    "train",
]

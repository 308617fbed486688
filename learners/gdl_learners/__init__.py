"""GNNs and their explainers, to set beside GDL. This is the extra `gnn`."""

from importlib.util import find_spec

from gdl.errors import GDLError


class MissingExtraError(GDLError, ModuleNotFoundError):
    """torch or PyTorch Geometric is not installed."""


if not (find_spec("torch") and find_spec("torch_geometric")):
    raise MissingExtraError(
        "GNNs need torch and PyTorch Geometric. Install them with: pip install 'gdlc[gnn]'"
    )

from gdl_learners.settings import GNNS, Settings
from gdl_learners.trained import TrainedGNN
from gdl_learners.training import train

__all__ = ["GNNS", "Settings", "TrainedGNN", "train"]

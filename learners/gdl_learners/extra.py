"""Importing this says how to install the extra `gnn`, if it is missing."""

from gdl.errors import GDLError


class MissingExtraError(GDLError, ModuleNotFoundError):
    """Callers may catch it as either."""


try:
    import torch  # noqa: F401
    import torch_geometric  # noqa: F401
except ModuleNotFoundError as error:
    raise MissingExtraError(
        f"GNNs need the extra gdlc[gnn] ({error}). In a clone of gdlc, run: pip install '.[gnn]'"
    ) from error

"""The GNNs by name, their settings, and the few that a search tries."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from gdl.errors import GDLError
from gdl.language.schema import ItemKind

GNNS = ("gcn", "gat", "chebynet", "jknet", "graphsage", "gin", "dgcn")


@dataclass(frozen=True)
class Settings:
    """The defaults are the textbook's: with `gcn` on nodes, Kipf and Welling's two layers."""

    layers: int = 2
    hidden: int = 64
    dropout: float = 0.5
    input_dropout: float = 0.0
    skip: bool = False
    """Add a linear map of each layer's input to its output. ChebyNet and GraphSAGE always do."""
    batch_norm: bool = False
    degrees: bool = False
    """Give the built-in degrees as node features."""
    known_labels: bool = True
    """Read known labels where `train` offers them. That costs supervision, so a search tries both."""
    learning_rate: float = 0.01
    weight_decay: float = 5e-4
    epochs: int = 200
    patience: int | None = None
    """Stop after this many epochs without a better validation score."""
    averaging: float = 0.0
    """Validate and keep a moving average of the weights, which decays by this much a step."""
    heads: int = 4
    """GAT's attention heads."""
    kernels: int = 1
    """DGCN's kernels, and the weights of its losses that push them apart and keep their offsets small."""
    separation: float = 0.0
    focus: float = 0.0

    def __post_init__(self) -> None:
        for name in ("layers", "hidden", "epochs", "heads", "kernels"):
            if getattr(self, name) < 1:
                raise GDLError(f"{name} must be at least 1, not {getattr(self, name)}")
        for name in ("dropout", "input_dropout", "averaging"):
            if not 0 <= getattr(self, name) < 1:
                raise GDLError(f"{name} must be at least 0 and below 1, not {getattr(self, name)}")


def known_name(name: str, known: Collection[str], kind: str) -> str:
    if name.lower() not in known:
        raise GDLError(f"there is no {kind} named {name!r}; the known ones are {', '.join(known)}")
    return name.lower()


def gnns_for(task: ItemKind) -> tuple[str, ...]:
    return tuple(name for name in GNNS if name != "dgcn" or task == "node")


def gnn_name(name: str, task: ItemKind) -> str:
    name = known_name(name, GNNS, "GNN")
    if name not in gnns_for(task):
        raise GDLError(f"{name} classifies nodes, not {task}s; use one of {', '.join(gnns_for(task))}")
    return name


def candidates(name: str, task: ItemKind, wide: bool) -> tuple[Settings, ...]:
    """What the search tries. `wide` features, such as words, need regularising; narrow ones need depth."""
    base = Settings(degrees=True, epochs=400, patience=40, averaging=0.9)
    if name == "dgcn":
        base = replace(base, weight_decay=5e-5, epochs=500)
        return base, replace(base, weight_decay=5e-4, input_dropout=0.5 * wide, known_labels=False)
    deep = replace(base, layers=3, skip=True, batch_norm=True, dropout=0.1, weight_decay=1e-5)
    if task == "graph":
        deep = replace(deep, learning_rate=0.006, epochs=100, patience=8, averaging=0.95)
        return deep, replace(deep, layers=4, dropout=0.25)
    if wide:
        base = replace(base, input_dropout=0.5, weight_decay=5e-3)
        normalised = replace(deep, layers=2, dropout=0.5, input_dropout=0.3)
        return base, normalised, replace(base, skip=True, known_labels=False)
    return deep, replace(deep, layers=2, dropout=0.3), replace(deep, known_labels=False)

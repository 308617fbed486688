"""The attacks and inspectors by name, and what a caller may set."""

import math
from dataclasses import dataclass

from gdl.errors import GDLError
from gdl.language.syntax import Value
from gdl_learners.settings import known_name

GNN_ATTACKS = (
    "fga",
    "rna",
    "fga-t",
    "fga-t-stopped",
    "nettack",
    "ig-attack",
    "fga-t-e",
    "geattack",
    "geattack-rescored",
)
GDL_SEARCH = "gdl-search"
ATTACKS = (*GNN_ATTACKS, GDL_SEARCH)
GDL_INSPECTOR = "gdl"
INSPECTORS = ("gnnexplainer", "gnnexplainer-pyg", "leave-one-out", GDL_INSPECTOR)
_SPELLINGS = {
    "fga-t&e": "fga-t-e",
    "fga-te": "fga-t-e",
    "ig": "ig-attack",
    "leave-one-edge-out": "leave-one-out",
}


def _name(name: str, known: tuple[str, ...], kind: str) -> str:
    return known_name(_SPELLINGS.get(name.lower(), name), known, kind)


def attack_name(name: str, *, on_gdl: bool) -> str:
    name = _name(name, ATTACKS, "attack")
    if name == GDL_SEARCH and not on_gdl:
        raise GDLError(
            f"{GDL_SEARCH} attacks a GDL model (--model gdl); for a GNN use {', '.join(GNN_ATTACKS)}"
        )
    return name


def inspector_name(name: str | None, *, on_gdl: bool) -> str:
    if name is None:
        return GDL_INSPECTOR if on_gdl else INSPECTORS[0]
    name = _name(name, INSPECTORS, "inspector")
    if on_gdl and name != GDL_INSPECTOR:
        raise GDLError(
            f"a GDL model is inspected by its own explanation, not by {name}; leave the inspector out"
        )
    if name == GDL_INSPECTOR and not on_gdl:
        raise GDLError(f"the inspector {name} needs a GDL model (--model gdl)")
    return name


@dataclass(frozen=True)
class Options:
    target_label: Value | None = None
    budget: int | None = None
    """The most edges to add. The default is the victim's degree, and 1 for an isolated victim."""
    inspector: str | None = None
    top: int = 15
    """How many of the inspector's edges are looked at."""
    stealth_weight: float | None = None
    """GEAttack's lambda. The default is to search for it, for each victim."""
    inner_steps: int = 3
    inner_rate: float = 0.01
    seed: int = 0

    def __post_init__(self) -> None:
        least = {
            "the budget": (self.budget, 0),
            "top": (self.top, 1),
            "lambda": (self.stealth_weight, 0),
            "the number of inner steps": (self.inner_steps, 1),
            "the inner rate": (self.inner_rate, 1e-9),
        }
        for name, (value, bound) in least.items():
            if value is not None and not bound <= value < math.inf:
                raise GDLError(f"{name} must be at least {bound} and finite, not {value}")

    def seed_for(self, role: int) -> int:
        """The attacker's (0) and the defender's (1) random numbers differ."""
        return 2 * (self.seed % 2**32) + role

"""Graph learning whose models a person can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gdl.errors import DataError, GDLError, GDLWarning, MatchLimitError

if TYPE_CHECKING:
    from gdl.estimators import GDLClassifier, GDLFeatures
    from gdl.graphs.dataset import Dataset
    from gdl.language.parser import parse
    from gdl.language.syntax import Program
    from gdl.matching.matcher import match
    from gdl.models.model import Model, load_model
    from gdl.readers.load import load
    from gdl.synthesis.synthesize import synthesize

# Imported on first use, so that `gdlc check` never pays for NumPy, Numba or scikit-learn.
_HOMES = {
    "Dataset": "gdl.graphs.dataset",
    "GDLClassifier": "gdl.estimators",
    "GDLFeatures": "gdl.estimators",
    "Model": "gdl.models.model",
    "Program": "gdl.language.syntax",
    "load": "gdl.readers.load",
    "load_model": "gdl.models.model",
    "match": "gdl.matching.matcher",
    "parse": "gdl.language.parser",
    "synthesize": "gdl.synthesis.synthesize",
}

__all__ = [
    "DataError",
    "Dataset",
    "GDLClassifier",
    "GDLError",
    "GDLFeatures",
    "GDLWarning",
    "MatchLimitError",
    "Model",
    "Program",
    "load",
    "load_model",
    "match",
    "parse",
    "synthesize",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gdl' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__

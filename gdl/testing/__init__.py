"""Hypothesis strategies for data sets, programs and models. They need the extra `testing`."""

from gdl.testing.choices import values
from gdl.testing.graph_strategies import WORD_BOUNDARY_SIZES, datasets
from gdl.testing.model_strategies import models
from gdl.testing.program_strategies import cases, programs

__all__ = ["WORD_BOUNDARY_SIZES", "cases", "datasets", "models", "programs", "values"]

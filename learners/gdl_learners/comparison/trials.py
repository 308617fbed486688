"""One model in one run. It gets one core, so that times compare and results repeat on any machine."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch_geometric.explain import ExplainerAlgorithm

from gdl.graphs.arrays import Floats, Ints
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import Value
from gdl.models.explanation_metrics import explanation_scores
from gdl.models.explanations import explain_items
from gdl.models.metrics import Scores, scores
from gdl.models.subgraphs import Subgraph
from gdl.synthesis.synthesize import synthesize
from gdl_learners.comparison.sweeps import explain_at_sizes, make_explainer, motif_agreement, subgraph_scores
from gdl_learners.trained import TrainedGNN
from gdl_learners.training import train

GDL, WITNESS = "gdl", "witness"
MAX_WORK = 1e7
"""For SubgraphX on one item: a second or less."""
Result = TypeVar("Result")


@dataclass(frozen=True)
class Protocol:
    """What every trial of a comparison has in common."""

    sizes: tuple[int, ...]
    explainers: Mapping[str, str | ExplainerAlgorithm] = field(default_factory=dict)
    sample: int = 10
    max_work: float = MAX_WORK
    hops: int = 2
    method: str = "scorecard"
    max_programs: int | None = None
    known_labels: bool = True
    as_drawn: bool = False
    device: str = "cpu"
    clock: Callable[[], float] = time.perf_counter

    def timed(self, work: Callable[[], Result]) -> tuple[Result, float]:
        started = self.clock()
        return work(), self.clock() - started

    def explained(self, data: Dataset, seed: int) -> Ints:
        """The test items that every model explains."""
        return np.random.default_rng(seed).permutation(data.test)[: self.sample]


class Point(NamedTuple):
    """One explainer at one size. GDL's witnesses have no size to choose."""

    explainer: str
    size: int | None
    scores: Scores
    subgraphs: list[Subgraph]


class Trial(NamedTuple):
    scores: Scores
    points: list[Point]
    predictions: list[Value]
    """For the explained items."""
    reasons: tuple[tuple[str, ...], ...] = ()
    """For each of them, the names of the programs whose witnesses make GDL's subgraph."""


def run_trial(model: str, data: Dataset, protocol: Protocol, seed: int) -> Trial:
    if model == GDL:
        return gdl_trial(data, protocol, seed)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        gnn, measured = gnn_scores(model, data, protocol, seed)
        items = protocol.explained(data, seed)
        return Trial(measured, gnn_points(gnn, protocol, seed), gnn.predict(items=items).tolist())
    finally:
        torch.set_num_threads(threads)


def _test_scores(data: Dataset, truth: Ints, codes: Ints, probabilities: Floats, *seconds: float) -> Scores:
    measured = scores(truth[data.test], codes, probabilities)
    kept = {name: measured[name] for name in ("accuracy", "auc", "largest_class")}
    return kept | dict(zip(("train_seconds", "classify_seconds"), seconds, strict=True))


def gdl_trial(data: Dataset, protocol: Protocol, seed: int) -> Trial:
    model, training = protocol.timed(
        lambda: synthesize(
            data,
            method=protocol.method,
            seed=seed,
            max_programs=protocol.max_programs,
            known_labels=protocol.known_labels and data.task != "graph",
            as_drawn=protocol.as_drawn,
            jobs=1,
        )
    )
    found, classifying = protocol.timed(lambda: model.apply(data, data.test, jobs=1))
    measured = _test_scores(
        data, model.true_codes(data), found.codes, found.probabilities, training, classifying
    )
    items = protocol.explained(data, seed)
    items = items[~np.isin(items, data.test[found.unknown])]
    if not len(items):
        return Trial(measured, [], [])
    explanations, explaining = protocol.timed(lambda: explain_items(model, data, items, jobs=1))
    subgraphs = [each.subgraph for each in explanations]
    quality = explanation_scores(model, data, items, protocol.hops, jobs=1)
    kept = {name: quality[name] for name in ("fidelity_minus", "sparsity", "by_default")}
    kept |= motif_agreement(data, subgraphs) | {"explain_seconds": explaining / len(items)}
    reasons = tuple(
        tuple(str(why.program.name) for why in each.reasons if why.in_subgraph) for each in explanations
    )
    return Trial(
        measured, [Point(WITNESS, None, kept, subgraphs)], [each.prediction for each in explanations], reasons
    )


def gnn_scores(name: str, data: Dataset, protocol: Protocol, seed: int) -> tuple[TrainedGNN, Scores]:
    gnn, training = protocol.timed(
        lambda: train(
            data,
            name,
            seed=seed,
            known_labels=protocol.known_labels,
            as_drawn=protocol.as_drawn,
            device=protocol.device,
        )
    )
    probabilities, classifying = protocol.timed(lambda: gnn.predict_proba(items=data.test))
    return gnn, _test_scores(
        data, data.label_codes, probabilities.argmax(1), probabilities, training, classifying
    )


def gnn_points(gnn: TrainedGNN, protocol: Protocol, seed: int) -> list[Point]:
    items, points = protocol.explained(gnn.data, seed), []
    predicted = gnn.predict_proba(items=items).argmax(1)
    for name, explainer in protocol.explainers.items() if len(items) else ():
        if isinstance(explainer, str):
            explainer = make_explainer(explainer, seed, min(protocol.sizes), protocol.max_work)
        (swept, cut_short), seconds = protocol.timed(
            partial(explain_at_sizes, explainer, gnn, items, protocol.sizes, seed)
        )
        cost = {"explain_seconds": seconds / len(items), "cut_short": cut_short}
        for size, subgraphs in swept.items():
            points.append(
                Point(name, size, subgraph_scores(gnn, subgraphs, predicted, protocol.hops) | cost, subgraphs)
            )
    return points

"""For each node, a number of added edges at it that provably cannot change a model's prediction."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gdl.errors import GDLError
from gdl.graphs.arrays import Ints, offsets_of
from gdl.graphs.dataset import Dataset
from gdl.graphs.known_labels import NEVER
from gdl.models.decisions import SCORE_DIGITS
from gdl.models.switch_search import Rival, rule_out
from gdl.models.switches import Switches
from gdl.runtime import progress
from gdl.runtime.threads import StopFlag, map_threads

if TYPE_CHECKING:
    from gdl.models.model import Model

DEFAULT_LIMIT = 100
WORK_LIMIT = 4_000_000
"""Steps of search for one node, rival and number of edges."""
_MOST_LIMIT = 1000
_ITEMS_AT_ONCE = 8192
_ITEMS_A_TASK = 64


def require_node_model(model: "Model") -> None:
    if model.task != "node":
        raise GDLError(f"certificates are for models of nodes, and this one classifies {model.task}s")


def certify(
    model: "Model",
    data: Any,
    items: Ints | None = None,
    *,
    limit: int = DEFAULT_LIMIT,
    jobs: int | None = None,
) -> Ints:
    """The radius of each node, or of those at the positions `items`, up to `limit`.

    No set of that many edges, or fewer, between the node and nodes of its graph changes its prediction,
    whatever their ends, directions and features. The radius is 0 where the prediction itself is unknown.
    """
    require_node_model(model)
    if not 1 <= limit <= _MOST_LIMIT:
        raise GDLError(f"the limit must be from 1 to {_MOST_LIMIT:,} edges, not {limit}")
    data = model.prepare(data)
    items = np.arange(len(data)) if items is None else np.asarray(items, np.int64)
    predictions = model.apply(data, items, jobs)
    radii = np.where(predictions.unknown, 0, limit)
    if not model.programs:
        return radii
    rivals = [_rivals(model, code) for code in range(len(model.classes))]
    views = _label_views(data, items)
    with progress.track("Certifying", len(items)) as advance:
        for view in np.unique(views):
            places = np.flatnonzero((views == view) & ~predictions.unknown)
            if not len(places):
                continue
            switches = Switches(model.programs, data, items[places], jobs)
            places = places[np.argsort(predictions.codes[places], kind="stable")]
            for block in np.array_split(places, len(places) // _ITEMS_AT_ONCE + 1):
                radii[block] = _radii(
                    switches, data, items[block], predictions.codes[block], rivals, limit, jobs
                )
                advance(len(block))
    return radii


def _label_views(data: Dataset, items: Ints) -> Ints:
    """Equal for items that see much the same known labels: those of training, or of validation too."""
    if (known := data.known_labels) is None:
        return np.zeros(len(items), np.int64)
    return np.searchsorted([known.outside_horizon, NEVER], known.horizon[items], side="right")


def _rivals(model: "Model", code: int) -> list[Rival]:
    """Every way to lose this class. What helps a rival counts if it may match; what hurts, if it must."""
    rivals = []
    if model.kind == "rules":
        guards: list[int] = []
        for rule in np.argsort(-model.weights.max(axis=1), kind="stable").tolist():
            if model.rule_labels[rule] == code:
                guards.append(2 * rule + 1)
            else:
                rivals.append(Rival(np.array([2 * rule, *guards]), np.r_[1.0, -np.ones(len(guards))], 0.5))
        return rivals
    start = model.base + model.handicap
    for other in range(len(start)):
        if other != code:
            leads = model.weights[:, other] - model.weights[:, code]
            programs = np.flatnonzero(leads)
            # Scores are rounded before they are compared, so what is close to a tie counts as lost.
            deficit = start[code] - start[other] - 3 * 10.0**-SCORE_DIGITS
            rivals.append(Rival(2 * programs + (leads[programs] < 0), leads[programs], float(deficit)))
    return rivals


def _radii(
    switches: Switches,
    data: Dataset,
    items: Ints,
    codes: Ints,
    rivals: list[list[Rival]],
    limit: int,
    jobs: int | None,
) -> Ints:
    """`codes`, the predictions, are in ascending order."""
    clauses = switches.clauses(data, items, limit)
    none = np.zeros(0, np.int64)
    barred = [none if switches.repeats_matter else switches.barred(data, item) for item in items.tolist()]

    def search(rows: slice, stop: StopFlag) -> Ints:
        own = clauses._replace(low=clauses.low[rows], high=clauses.high[rows])
        own_barred = offsets_of(np.array([len(each) for each in barred[rows]])), np.concatenate(barred[rows])
        safe, radii = np.ones(len(own.low), bool), np.zeros(len(own.low), np.int64)
        for size in range(1, limit + 1):
            for rival in rivals[codes[rows.start]]:
                rule_out(switches.moves, own, own_barred, rival, size, safe, WORK_LIMIT, stop)
            if stop[0] or not safe.any():
                break
            radii += safe
        return radii

    starts = np.union1d(np.arange(0, len(items), _ITEMS_A_TASK), np.flatnonzero(np.diff(codes)) + 1).tolist()
    return np.concatenate(map_threads(search, map(slice, starts, [*starts[1:], len(items)]), jobs))

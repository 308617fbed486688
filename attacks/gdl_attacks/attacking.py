"""Attack some victims of a trained model, and inspect what was done."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gdl.errors import GDLError
from gdl.graphs.arrays import Ints
from gdl.graphs.columns import spelling
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import Value
from gdl.models.model import Model
from gdl.runtime import progress
from gdl.runtime.threads import StopFlag, map_threads
from gdl_attacks.edits import imitated_edges, move_ends, with_edges
from gdl_attacks.inspectors import Ranking, detection
from gdl_attacks.networks.network import NO_EDGES
from gdl_attacks.options import Options, attack_name, inspector_name
from gdl_attacks.subjects import GDLSubject, Subject, subject_of
from gdl_learners import TrainedGNN

Item = TypeVar("Item")
Result = TypeVar("Result")


class Goal(NamedTuple):
    """Positions of a victim and its target, which may be left to the attack."""

    victim: int
    target: int | None = None


@dataclass(frozen=True)
class Perturbation:
    """What one attack did to one victim, in the user's ids and labels."""

    id: Any
    attack: str
    before: Value
    after: Value
    target: Value | None
    """None for FGA, which takes any other label."""
    budget: int
    edges: tuple[tuple[Any, Any], ...]
    imitated: tuple[Any, ...] = field(repr=False)
    """For each added edge, the id of the old edge whose features it has, or None if they are missing."""
    victim: int = field(repr=False)
    moves: Ints = field(repr=False, compare=False)

    @property
    def flipped(self) -> bool:
        return self.after != self.before

    @property
    def status(self) -> str:
        if self.before == self.target:
            return "already in the target class"
        if self.flipped:
            return "flipped" if self.target in (None, self.after) else "flipped to another class"
        return "held" if self.edges else "no edge to add" if self.budget else "no budget"

    def apply(self, data: Dataset) -> Dataset:
        """A copy of the data that was attacked, with the edges added."""
        return with_edges(data, self.victim, self.moves)


@dataclass(frozen=True)
class Finding:
    """How well an inspector's top edges find the added ones."""

    inspector: str
    precision: float
    recall: float
    f1: float
    ndcg: float
    edges: tuple[tuple[Any, Any], ...]
    """The top edges, the most suspect first."""
    shows_added_edge: bool
    """Among a GNN inspector's top edges, or anywhere in a GDL model's explanation."""
    by_degree: bool
    """A GDL model's flip that would not happen if its built-in degrees stayed as they were."""
    top: Ranking = field(repr=False, compare=False)


def attack(
    model: TrainedGNN | Model,
    data: Any,
    victim_ids: Iterable[Any],
    method: str = "geattack",
    *,
    jobs: int | None = None,
    **options: Any,
) -> list[Perturbation]:
    """Add edges at each victim, each time to the clean graph. `options` are the fields of `Options`."""
    subject, chosen = subject_of(model, data), Options(**options)
    victims = positions_of(subject.data, victim_ids)
    target = class_position(subject.classes, chosen.target_label)
    return perturb(subject, method, [Goal(victim, target) for victim in victims.tolist()], chosen, jobs)


def inspect(
    model: TrainedGNN | Model,
    data: Any,
    perturbations: Iterable[Perturbation],
    inspector: str | None = None,
    *,
    top: int = Options.top,
    seed: int = 0,
    jobs: int | None = None,
) -> list[Finding]:
    """Explain each victim's prediction on its perturbed graph, and look for the added edges."""
    options = Options(inspector=inspector, top=top, seed=seed)
    return examine(subject_of(model, data), list(perturbations), options, jobs)


def positions_of(data: Dataset, ids: Any) -> Ints:
    listed = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else ids
    return np.array([data.position(each) for each in listed], np.int64)


def class_position(classes: Sequence[Value], label: Value | None) -> int | None:
    """A label is found by its value or by its spelling, as the command line gives it."""
    if label is None:
        return None
    spellings = [spelling(each) for each in classes]
    if spelling(label) in spellings:
        return spellings.index(spelling(label))
    if label not in classes:
        raise GDLError(f"the model has no class {label!r}; its classes are {', '.join(spellings)}")
    return classes.index(label)


def budget_of(data: Dataset, victim: int, options: Options) -> int:
    if options.budget is not None:
        return options.budget
    offsets, neighbours, _ = data.graphs.adjacent
    return max(1, len(set(neighbours[offsets[victim] : offsets[victim + 1]].tolist()) - {victim}))


def _each(
    title: str, work: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> list[Result]:
    def counted(item: Item, _: StopFlag) -> Result:
        result = work(item)
        advance(1)
        return result

    with progress.track(title, len(items)) as advance:
        return map_threads(counted, items, jobs)


def _id_pairs(data: Dataset, ends: Ints) -> tuple[tuple[Any, Any], ...]:
    return tuple(map(tuple, data.ids[ends].tolist()))


def perturb(
    subject: Subject, method: str, goals: Sequence[Goal], options: Options, jobs: int | None
) -> list[Perturbation]:
    on_gdl = isinstance(subject, GDLSubject)
    method = attack_name(method, on_gdl=on_gdl)
    inspector_name(options.inspector, on_gdl=on_gdl)
    subject.prepare(method, np.array([goal.victim for goal in goals], np.int64), options)
    return _each(method, lambda goal: _perturb_one(subject, method, goal, options), goals, jobs)


def _perturb_one(subject: Subject, method: str, goal: Goal, options: Options) -> Perturbation:
    (victim, target), data = goal, subject.data
    budget, before = budget_of(data, victim, options), subject.predict(victim, NO_EDGES)
    usable = min(budget, len(data) * (1 + data.graphs.directed))
    if method == "fga":
        target = None
    elif target is None:
        target = subject.default_target(victim, usable, options)
    idle = target == before or not budget
    moves = NO_EDGES if idle else subject.search(method, victim, target, usable, options)
    return outcome(subject, method, Goal(victim, target), budget, before, moves)


def outcome(subject: Subject, method: str, goal: Goal, budget: int, before: int, moves: Ints) -> Perturbation:
    """What the subject makes of these moves, however they were found."""
    (victim, target), data, graphs, classes = goal, subject.data, subject.data.graphs, subject.classes
    return Perturbation(
        data.ids[[victim]].tolist()[0],
        method,
        classes[before],
        classes[subject.predict(victim, moves) if len(moves) else before],
        None if target is None else classes[target],
        budget,
        _id_pairs(data, move_ends(graphs, victim, moves)),
        tuple(
            None if edge < 0 else graphs.edge_ids[[edge]].tolist()[0]
            for edge in imitated_edges(graphs, moves)
        ),
        victim,
        moves,
    )


def examine(
    subject: Subject, perturbations: Sequence[Perturbation], options: Options, jobs: int | None
) -> list[Finding]:
    return _each("Inspecting", lambda done: _examine_one(subject, done, options), perturbations, jobs)


def _examine_one(subject: Subject, done: Perturbation, options: Options) -> Finding:
    name = inspector_name(options.inspector, on_gdl=isinstance(subject, GDLSubject))
    ranking = subject.rank(done.victim, done.moves, subject.classes.index(done.after), options)
    top = Ranking(ranking.ends[: options.top], ranking.scores[: options.top], ranking.added[: options.top])
    shown, by_degree = top.added, False
    if isinstance(subject, GDLSubject):
        shown = ranking.added
        if done.flipped:
            by_degree = (
                subject.classes[subject.predict_with_clean_degrees(done.victim, done.moves)] == done.before
            )
    found = detection(ranking.added, len(done.moves), options.top)
    return Finding(name, *found, _id_pairs(subject.data, top.ends), bool(shown.any()), by_degree, top)

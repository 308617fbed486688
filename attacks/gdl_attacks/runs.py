"""One run of the protocol: split the data, train a model, and choose victims and their targets."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from gdl.errors import DataError, GDLWarning
from gdl.graphs.arrays import Bools, Floats, Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import UNUSED, Split, stratified_parts
from gdl.models.model import Model
from gdl_attacks.attacking import Goal, class_position, perturb
from gdl_attacks.edits import simple_undirected
from gdl_attacks.options import Options
from gdl_attacks.subjects import GDLSubject, GNNSubject, Subject, train_plain

_PART_ENDS = (0.1, 0.2)


@dataclass(frozen=True)
class Run:
    subject: Subject
    options: Options
    goals: list[Goal]
    dropped: int
    """How many of the chosen victims FGA could not flip."""
    accuracy: float | None
    """Of the model on the clean graph's test nodes."""

    def prepare(self, attack: str) -> None:
        self.subject.prepare(attack, np.array([goal.victim for goal in self.goals]), self.options)


def with_split(data: Dataset, seed: int) -> Dataset:
    """10:10:80 at random, unless the data is split already."""
    if data.partition is not None:
        return data
    if not data.classes:
        raise DataError(
            f"{data.name} has no labels to train on; name the column that holds them with --label"
        )
    parts, labelled = np.full(len(data), UNUSED, np.int8), data.labelled
    parts[labelled] = stratified_parts(data.label_codes[labelled], labelled, seed, _PART_ENDS)
    return replace(data, partition=Split(parts, "listed", seed))


def start_run(
    data: Dataset, model: str | Model, options: Options, victims: int | Ints, jobs: int | None = None
) -> Run:
    """`data` is split. `victims` is how many to choose, or their positions."""
    test = data.test
    correct = np.ones(len(test), bool)
    if isinstance(model, str) and model != "gdl":
        subject: Subject
        subject = chooser = GNNSubject(train_plain(data, model, options.seed))
    else:
        if isinstance(model, str):
            from gdl.synthesis.synthesize import synthesize

            model = synthesize(data, seed=options.seed, jobs=jobs)
        chooser = GNNSubject(train_plain(simple_undirected(data), "gcn", options.seed))
        subject = GDLSubject(model, data, chooser)
        correct = model.apply(data, test, jobs).codes == model.true_codes(data)[test]
    logits = chooser.network.clean_logits[test]
    both_correct = correct & (logits.argmax(axis=1) == data.label_codes[test])
    accuracy = float((both_correct if subject is chooser else correct).mean()) if len(test) else None
    target = class_position(subject.classes, options.target_label)
    if not isinstance(victims, int):
        return Run(subject, options, [Goal(victim, target) for victim in victims.tolist()], 0, accuracy)

    if target is not None:
        both_correct &= data.labels[test] != subject.classes[target]
    chosen = test[_choose(data, logits, both_correct, victims, options.seed_for(0))]
    goals = [Goal(victim, target) for victim in chosen.tolist()]
    if target is None and options.budget is None:  # under a budget of the user's, holding is a result
        flips = [
            done
            for done in perturb(chooser, "fga", goals, replace(options, inspector=None), jobs)
            if done.flipped and done.after in subject.classes
        ]
        if flips:
            goals = [Goal(done.victim, class_position(subject.classes, done.after)) for done in flips]
        else:
            warnings.warn("FGA flips no victim within the budget, so none is dropped", GDLWarning, 2)
    return Run(subject, options, goals, len(chosen) - len(goals), accuracy)


def _choose(data: Dataset, logits: Floats, eligible: Bools, count: int, seed: int) -> Ints:
    """A quarter with the highest margin, a quarter with the lowest, and the rest at random."""
    places = np.flatnonzero(eligible)
    if not len(places):
        raise DataError(
            f"{data.name} has no test node to attack: one must be classified correctly, and not be of "
            "the target class. Use another --split, or name victims with --id"
        )
    odds = np.exp(np.sort(logits[places] - logits[places].max(axis=1, keepdims=True), axis=1))
    doubt = (odds[:, :-1].sum(axis=1) + odds[:, -2]) / odds.sum(axis=1)  # 1 - (best p - second p), unrounded
    places = places[np.argsort(doubt, kind="stable")]
    if len(places) <= count:
        return places
    quarter, end = count // 4, len(places) - count // 4
    middle = np.random.default_rng(seed).choice(places[quarter:end], count - 2 * quarter, replace=False)
    return np.concatenate([places[:quarter], places[end:], middle])

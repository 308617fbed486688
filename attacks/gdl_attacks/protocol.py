"""Train, attack, inspect and tabulate."""

import os
import statistics
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from gdl.errors import GDLError
from gdl.execution.tasks import map_tasks
from gdl.graphs.dataset import Dataset, SplitSpec
from gdl.models.model import Model, load_model
from gdl.models.provenance import held_out
from gdl.readers.load import load
from gdl.runtime import progress
from gdl_attacks.attacking import Finding, Perturbation, class_position, examine, perturb, positions_of
from gdl_attacks.edits import main_component, simple_undirected
from gdl_attacks.options import ATTACKS, GNN_ATTACKS, Options, attack_name, inspector_name
from gdl_attacks.runs import Run, start_run, with_split
from gdl_attacks.subjects import require_nodes
from gdl_learners import GNNS
from gdl_learners.settings import known_name

Row = dict[str, Any]
_SPREAD_COLUMNS = ("asr", "asr_t", "f1", "ndcg")


class Trial(NamedTuple):
    run: int
    perturbation: Perturbation
    finding: Finding
    seconds: float
    """The attack's time, shared equally among its victims."""


class Evaluation(list[Row]):
    """A row for each attack, with means over the runs. `trials` holds what happened to each victim."""

    def __init__(self, model: str, runs: list[Run], trials: list[Trial]) -> None:
        self.model, self.runs, self.trials = model, runs, trials
        super().__init__(map(self._row, dict.fromkeys(trial.perturbation.attack for trial in trials)))

    def _row(self, attack: str) -> Row:
        trials = [trial for trial in self.trials if trial.perturbation.attack == attack]
        by_run = [summary([each for each in trials if each.run == run]) for run in range(len(self.runs))]
        row: Row = {"attack": attack} | {name: _mean(run[name] for run in by_run) for name in by_run[0]}
        for name in _SPREAD_COLUMNS if len(by_run) > 1 else ():
            values = [run[name] for run in by_run if run[name] is not None]
            row[f"{name}_std"] = statistics.stdev(values) if len(values) > 1 else None
        return row | {
            "victims": len(trials),
            "dropped": sum(run.dropped for run in self.runs),
            "model": self.model,
            "inspector": trials[0].finding.inspector,
        }

    def by_victim(self) -> list[Row]:
        """A row for each run, attack and victim."""
        return [
            {"attack": done.attack, "run": trial.run, "id": done.id}
            | {"before": done.before, "target": done.target, "after": done.after, "status": done.status}
            | summary([trial])
            | {"inspector": trial.finding.inspector, "added": [list(edge) for edge in done.edges]}
            for trial in self.trials
            for done in [trial.perturbation]
        ]

    def added_edges(self) -> list[Row]:
        """A row for each added edge, with its rank if it is among the inspector's top edges."""
        rows = []
        for run, done, finding, _ in self.trials:
            ranks = {frozenset(edge): rank for rank, edge in reversed(list(enumerate(finding.edges, 1)))}
            rows += [
                {"attack": done.attack, "run": run, "victim": done.id, "source": source, "target": target}
                | {
                    "status": done.status,
                    "rank": ranks.get(frozenset((source, target))),
                    "features_of": imitated,
                }
                for (source, target), imitated in zip(done.edges, done.imitated, strict=True)
            ]
        return rows

    def save_html(self, path: str | os.PathLike[str]) -> None:
        from gdl_attacks.page import write_page

        write_page(self, path)


def _mean(values: Iterable[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return statistics.fmean(present) if present else None


def summary(trials: Sequence[Trial]) -> Row:
    """Detection is averaged over the victims that got edges, and `shown` and `by_degree` over the flips."""
    done = [trial.perturbation for trial in trials]
    found = [trial.finding for trial in trials if trial.perturbation.edges]
    flips = [trial.finding for trial in trials if trial.perturbation.flipped]
    row = {
        "asr": _mean(each.flipped for each in done),
        "asr_t": _mean(each.after == each.target for each in done if each.target is not None),
        **{
            name: _mean(getattr(each, name) for each in found)
            for name in ("precision", "recall", "f1", "ndcg")
        },
        "edges": _mean(len(each.edges) for each in done),
        "seconds": _mean(trial.seconds for trial in trials),
        "shown": _mean(each.shows_added_edge for each in flips),
    }
    if trials[0].finding.inspector == "gdl":
        row["by_degree"] = _mean(each.by_degree for each in flips)
    return row


def model_named(model: str | os.PathLike[str] | Model) -> str | Model:
    """A name of a model to train, or the GDL model in a file."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str) and (
        model.lower() in (*GNNS, "gdl") or not (Path(model).suffix or Path(model).is_file())
    ):
        return known_name(model, (*GNNS, "gdl"), "model")
    return load_model(model)


def evaluate(
    data: Any,
    attacks: str | Iterable[str] = (),
    *,
    model: str | os.PathLike[str] | Model = "gcn",
    victims: int = 40,
    ids: Iterable[Any] = (),
    runs: int = 1,
    split: SplitSpec = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Evaluation:
    """Run attacks, by default all, on a model that is trained anew for each run, or on a given GDL model.

    `ids` names victims in place of the `victims` that the protocol chooses. `options` are those of `attack`.
    """
    model, chosen = model_named(model), Options(**options)
    on_gdl = isinstance(model, Model) or model == "gdl"
    asked = [attacks] if isinstance(attacks, str) else list(attacks) or (ATTACKS if on_gdl else GNN_ATTACKS)
    names = list(dict.fromkeys(attack_name(name, on_gdl=on_gdl) for name in asked))
    inspector_name(chosen.inspector, on_gdl=on_gdl)
    if min(victims, runs) < 1:
        raise GDLError(f"there must be at least one victim and one run, not {victims} and {runs}")
    data = require_nodes(model.prepare(data) if isinstance(model, Model) else load(data))
    named = data.ids[positions_of(data, ids)].tolist()
    if data.classes:
        class_position(model.classes if isinstance(model, Model) else data.classes, chosen.target_label)

    if not on_gdl:
        data = simple_undirected(data)
    started = []
    for number in range(runs):
        seeded = replace(chosen, seed=chosen.seed + number)
        ready = protocol_data(data, model, split, seeded.seed, named)
        started.append(
            start_run(ready, model, seeded, positions_of(ready, named) if named else victims, jobs)
        )
        for name in names:  # all training is done here, so that a cluster's machines cannot change a result
            started[-1].prepare(name)
    trials: list[Trial] = []
    tasks = list(product(range(runs), names))
    with progress.track("Attacking", len(tasks)) as advance:
        for some in map_tasks(partial(_trials, started, jobs), tasks, scheduler):
            trials += some
            advance(1)
    return Evaluation(model if isinstance(model, str) else "gdl", started, trials)


def _trials(runs: list[Run], jobs: int | None, task: tuple[int, str]) -> list[Trial]:
    number, attack = task
    run, start = runs[number], time.perf_counter()
    done = perturb(run.subject, attack, run.goals, run.options, jobs)
    seconds = (time.perf_counter() - start) / len(done)
    findings = examine(run.subject, done, run.options, jobs)
    return [Trial(number, *pair, seconds) for pair in zip(done, findings, strict=True)]


def protocol_data(
    data: Dataset, model: str | Model, split: SplitSpec, seed: int, named: Sequence[Any] = ()
) -> Dataset:
    """A given model keeps its graph and its recorded split. One to be trained gets the main component."""
    if isinstance(model, Model):
        return held_out(model, data if split is None else data.split(split, seed)).data
    if split is not None:  # a split may list nodes of any component
        data = data.split(split, seed)
    data = main_component(data, positions_of(data, named))
    return data if split is not None else with_split(data, seed)

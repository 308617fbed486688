"""`compare`: every model in every run, here or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

from torch_geometric.explain import ExplainerAlgorithm

from gdl.errors import DataError, GDLError
from gdl.execution.tasks import map_tasks
from gdl.graphs.dataset import Dataset, SplitSpec
from gdl.readers.load import load
from gdl.runtime import progress
from gdl.runtime.threads import job_count
from gdl.synthesis.methods import METHODS
from gdl_learners.comparison.results import Comparison
from gdl_learners.comparison.sweeps import default_sizes, explainer_name
from gdl_learners.comparison.trials import GDL, MAX_WORK, Protocol, Trial, run_trial
from gdl_learners.inputs import find_device
from gdl_learners.settings import gnn_name, gnns_for, known_name

Explainer: TypeAlias = str | ExplainerAlgorithm
Task = tuple[str, int]
"""A model and a run."""


def compare(
    data: Any,
    gnns: str | Iterable[str] = ("gcn", "graphsage", "gin"),
    explainers: Explainer | Iterable[Explainer] | Mapping[str, Explainer] = ("gnnexplainer", "subgraphx"),
    *,
    runs: int = 3,
    split: SplitSpec = None,
    sample: int = 10,
    size: int | None = None,
    max_work: float = MAX_WORK,
    hops: int = 2,
    method: str = "scorecard",
    max_programs: int | None = None,
    known_labels: bool | None = None,
    as_drawn: bool = False,
    seed: int = 0,
    device: str = "cpu",
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Learn a GDL model and some GNNs on the same splits, and score them and their explanations.

    Data that is split already keeps its split; otherwise each run draws its own. In each run all models
    explain the same `sample` of test items. An explainer is a name or any PyG `ExplainerAlgorithm`, and its
    row is at `size` nodes, by default the size at which it is as sparse as GDL.
    """
    for name, value, least in (
        ("runs", runs, 1),
        ("sample", sample, 0),
        ("size", size, 1),
        ("max_work", max_work, 1),
        ("hops", hops, 1),
        ("seed", seed, 0),
    ):
        if value is not None and value < least:
            raise GDLError(f"{name} must be at least {least}, not {value}")
    named, method = _named(explainers), known_name(method, METHODS, "method")
    if scheduler is None:
        find_device(device)
    data = load(data).with_molecules(standardised=not as_drawn)
    asked = [gnns] if isinstance(gnns, str) else gnns
    expanded = (each for name in asked for each in (gnns_for(data.task) if name.lower() == "all" else [name]))
    models = [GDL, *dict.fromkeys(gnn_name(name, data.task) for name in expanded)]
    first = _split_for(data, split, seed, 0)
    protocol = Protocol(
        tuple(sorted({*default_sizes(data.task), *([size] if size else [])})),
        named,
        sample,
        max_work,
        hops,
        method,
        max_programs,
        method == "scorecard" if known_labels is None else known_labels,
        as_drawn,
        str(device),
    )
    tasks = [(model, run) for run in range(runs) for model in models]
    work = partial(_run_task, data, split, protocol, seed)
    trials: dict[str, list[Trial]] = {model: [] for model in models}
    progress.announce(f"Comparing {', '.join(models)} on {data.name}.")
    with progress.track("Comparing", len(tasks)) as advance:
        # A GPU is one device, whatever the number of cores.
        results = _map(work, tasks, jobs if protocol.device == "cpu" else 1, scheduler)
        for (model, run), trial in zip(tasks, results, strict=True):
            trials[model].append(trial)
            progress.announce(f"Run {run + 1} of {runs}: {model} has accuracy {trial.scores['accuracy']:.3f}")
            advance(1)
    return Comparison(first, trials, protocol, size)


def _named(explainers: Any) -> dict[str, Explainer]:
    def checked(explainer: Any) -> Explainer:
        return explainer if isinstance(explainer, ExplainerAlgorithm) else explainer_name(str(explainer))

    if isinstance(explainers, Mapping):
        return {name: checked(explainer) for name, explainer in explainers.items()}
    named: dict[str, Explainer] = {}
    for explainer in map(
        checked, [explainers] if isinstance(explainers, str | ExplainerAlgorithm) else explainers
    ):
        name = explainer if isinstance(explainer, str) else type(explainer).__name__.lower()
        if named.setdefault(name, explainer) != explainer:
            raise GDLError(f"two explainers are called {name}; give a dict that names each")
    return named


def _split_for(data: Dataset, split: SplitSpec, seed: int, run: int) -> Dataset:
    if isinstance(split, str) and split.lower() == "given" and data.given_splits:
        split = f"given:{run % len(data.given_splits)}"
    if split is not None or data.partition is None:
        data = data.split(split, seed + run)
    if not len(data.test):
        raise DataError(f"a comparison needs test items, and this split of {data.name} has none; see --split")
    return data


def _run_task(data: Dataset, split: SplitSpec, protocol: Protocol, seed: int, task: Task) -> Trial:
    model, run = task
    return run_trial(model, _split_for(data, split, seed, run), protocol, seed + run)


def _map(
    work: Callable[[Task], Trial], tasks: list[Task], jobs: int | None, scheduler: str | None
) -> Iterator[Trial]:
    workers = min(job_count(jobs), len(tasks))
    # A worker spends seconds importing torch, which two trials do not repay.
    if scheduler is not None or workers == 1 or len(tasks) <= 2:
        return map_tasks(work, tasks, scheduler)
    from joblib import Parallel, delayed

    # Processes, because small networks spend most of their time holding the GIL.
    pool = Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None)
    results: Iterator[Trial] = pool(delayed(work)(task) for task in tasks)
    return results

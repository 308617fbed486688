"""Learning on one split after another, to see how much a score owes to the split."""

import statistics
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from gdl.execution.tasks import map_tasks
from gdl.graphs.dataset import Dataset, SplitSpec
from gdl.models.evaluation import score_items
from gdl.models.model import Model
from gdl.synthesis.synthesize import Interrupted, synthesize


class Run(NamedTuple):
    model: Model
    scores: dict[str, Any]
    """On the test items or, where the split has none, on those that the model was learned from."""
    interrupted: bool


def learn_runs(
    data: Dataset,
    split: SplitSpec = None,
    *,
    seed: int = 0,
    runs: int = 1,
    scheduler: str | None = None,
    **options: Any,
) -> Iterator[Run]:
    """Run k splits and learns with `seed + k`; the split `given` takes the data's own splits in turn."""
    return map_tasks(partial(_run, data, split, seed, options), range(runs), scheduler)


def _run(data: Dataset, split: SplitSpec, seed: int, options: dict[str, Any], number: int) -> Run:
    if split == "given" and data.given_splits:
        split = f"given:{number % len(data.given_splits)}"
    data = data.split(split, seed + number)
    try:
        model, interrupted = synthesize(data, seed=seed + number, **options), False
    except Interrupted as interruption:
        model, interrupted = interruption.model, True
    items, name = (data.test, "test") if len(data.test) else (data.labelled, "train")
    scores = score_items(model, data, items, name, options.get("jobs"))
    recipe = "none" if data.partition is None else data.partition.recipe
    return Run(
        model,
        {"split": name, "split_by": recipe, "task": data.task, "seed": seed + number} | scores,
        interrupted,
    )


def summary(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Two more rows: the mean and the standard deviation of each score."""
    scores = {
        key: [row[key] for row in rows if row[key] is not None]
        for key in rows[0]
        if key not in ("split", "split_by", "task", "seed", "rare_class")
    }
    return [
        {"split": name} | {key: float(measure(values)) for key, values in scores.items() if len(values) > 1}
        for name, measure in (("mean", statistics.mean), ("std", statistics.stdev))
    ]

"""The trials of all runs, summed up as rows."""

import os
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gdl.graphs.dataset import Dataset
from gdl.models.metrics import Scores
from gdl.runtime.files import write_text
from gdl_learners.comparison.trials import GDL, Protocol, Trial

Row = dict[str, Any]
_SIZE_WITHOUT_GDL = 5
_COLUMNS = (
    *("model", "explainer", "accuracy", "accuracy_std", "auc", "auc_std", "size"),
    *("fidelity_minus", "fidelity_minus_std", "sparsity", "motif_precision", "motif_recall"),
    *("train_seconds", "classify_seconds", "explain_seconds"),
    *("by_default", "cut_short", "largest_class", "split", "runs", "explained"),
)


def _over_runs(runs: Sequence[Scores]) -> Row:
    """Means, with the spread of the main scores. Times are medians, as a first run may load kernels."""
    row: Row = {}
    for name in runs[0]:
        values = [value for run in runs if (value := run[name]) is not None]
        average = statistics.median if name.endswith("_seconds") else statistics.fmean
        row[name] = average(values) if values else None
        if name in ("accuracy", "auc", "fidelity_minus"):
            row[f"{name}_std"] = statistics.stdev(values) if len(values) > 1 else None
    return row


def nearest_in_sparsity(curve: Iterable[Row], wanted: float | None) -> Row:
    """The point of a sweep that is as sparse as GDL, so that their fidelities compare."""
    if wanted is None:
        return min(curve, key=lambda row: abs((row["size"] or 0) - _SIZE_WITHOUT_GDL))
    return min(curve, key=lambda row: abs(row["sparsity"] - wanted))


class Comparison(list[Row]):
    """A row for each model and explainer. `sweep` holds such rows for every size that was tried."""

    def __init__(
        self, data: Dataset, trials: Mapping[str, Sequence[Trial]], protocol: Protocol, size: int | None
    ) -> None:
        """`data` has the first run's split."""
        assert data.partition is not None
        self.data, self.trials, self.protocol = data, trials, protocol
        self.curves: dict[tuple[str, str | None], list[Row]] = defaultdict(list)
        for model, runs in trials.items():
            shared = _over_runs([trial.scores for trial in runs])
            by_point: dict[tuple[str | None, int | None], list[Scores]] = defaultdict(list)
            explained = sum(len(trial.predictions) for trial in runs)
            for point in (point for trial in runs for point in trial.points):
                by_point[point.explainer, point.size].append(point.scores)
            for (explainer, limit), measured in (by_point or {(None, None): [{}]}).items():
                row = {
                    "model": model,
                    "explainer": explainer,
                    "size": limit,
                    **_over_runs(measured),
                    **shared,
                }
                row |= {
                    "split": data.partition.recipe,
                    "runs": len(runs),
                    "explained": explained if explainer else 0,
                }
                self.curves[model, explainer].append(row)
        names = [name for name in _COLUMNS if data.motif_edges is not None or not name.startswith("motif")]
        for curve in self.curves.values():
            curve[:] = [{name: row.get(name) for name in names} for row in curve]
        wanted = next(row["sparsity"] for row in self.sweep if row["model"] == GDL)
        for curve in self.curves.values():
            asked = [row for row in curve if row["size"] in (size, None)]
            self.append(asked[0] if asked else nearest_in_sparsity(curve, wanted))

    @property
    def sweep(self) -> list[Row]:
        return [row for curve in self.curves.values() for row in curve]

    @property
    def summary(self) -> str:
        """What the figures rest on."""
        row, tested = self[0], f"{len(self.data.test):,} test {self.data.task}s"
        text = f"Split: {row['split']}, with {tested}, {row['largest_class']:.1%} in the largest class."
        text += f" Runs: {row['runs']}."
        if row["explained"]:
            text += f" Explained: {row['explained']:,} test items over all runs"
            text += f", of which GDL's default alone decided {row['by_default']:.0%}."
        if shares := [row["cut_short"] for row in self if row["cut_short"] is not None]:
            text += f" Searches by SubgraphX that a limit cut short: {statistics.fmean(shares):.0%}."
        return text

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """One offline page: the table, the fidelity-sparsity curves, and sample explanations side by side."""
        from gdl_learners.comparison.report import comparison_page

        write_text(path, comparison_page(self))

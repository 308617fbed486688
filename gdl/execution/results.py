"""The rows of `gdlc run`: programs' matches or a model's predictions on one data set, column by column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.graphs.dataset import Dataset, label_array
from gdl.language.expansion import expand
from gdl.language.schema import ItemKind
from gdl.language.syntax import ModelTree, Program
from gdl.matching import interpreter
from gdl.matching.matcher import find_witnesses, match_outcomes
from gdl.matching.outcomes import DEFAULT_WORK_LIMIT, NO, UNKNOWN, YES
from gdl.models.model import Model

OK, UNKNOWN_STATUS = "ok", "unknown"


@dataclass(frozen=True)
class RunOptions:
    witness: bool = False
    count: bool = False
    interpret: bool = False
    jobs: int | None = None
    work_limit: int = DEFAULT_WORK_LIMIT


class Results(NamedTuple):
    columns: dict[str, Any]
    """A list or an array for each column."""
    unknown: int
    """How many answers the work limit left open."""


def run(document: Sequence[Program] | ModelTree, data: Dataset, options: RunOptions) -> Results:
    if isinstance(document, ModelTree):
        model = Model(document)
        return _predictions(model, model.prepare(data), options)
    return _counts(document, data, options) if options.count else _matches(document, data, options)


def _outcomes(programs: Sequence[Program], data: Dataset, options: RunOptions) -> Array:
    if options.interpret and programs:
        return np.array([interpreter.interpret(program, data) for program in programs], np.uint8)
    return match_outcomes(programs, data, jobs=options.jobs, work_limit=options.work_limit)


def _witnesses(
    programs: Sequence[Program], data: Dataset, numbers: Ints, items: Ints, options: RunOptions
) -> list[dict[str, Any] | None]:
    """Each variable's node by the user's id, for pairs of a program and an item; -1 is no program."""
    asked = np.flatnonzero(numbers >= 0)
    bound: dict[int, Sequence[int]] = {}
    if options.interpret:
        for number in np.unique(numbers[asked]):
            own = np.flatnonzero(numbers == number)
            witnesses = interpreter.witnesses(programs[number], data, items[own].tolist())
            bound |= {row: each.nodes for row, each in zip(own.tolist(), witnesses, strict=True) if each}
    else:
        found = find_witnesses(
            programs, data, numbers[asked], items[asked], jobs=options.jobs, work_limit=options.work_limit
        )
        settled = found.outcomes == YES
        bound = dict(zip(asked[settled].tolist(), found.nodes[settled].tolist(), strict=True))
    names = [[node.name for node in expand(program).nodes] for program in programs]
    ids = data.graphs.node_ids.tolist()
    return [
        {name: ids[node] for name, node in zip(names[number], bound[row], strict=False)}
        if row in bound
        else None
        for row, number in enumerate(numbers.tolist())
    ]


def _identities(data: Dataset, kind: ItemKind, items: Ints) -> dict[str, Any]:
    graphs = data.graphs
    columns = {"id": graphs.ids(kind)[items]}
    if kind == "edge":
        columns["source"] = graphs.node_ids[graphs.sources[items]]
        columns["target"] = graphs.node_ids[graphs.targets[items]]
    if kind != "graph" and (graphs.graph_count > 1 or data.molecules is not None):
        nodes = items if kind == "node" else graphs.sources[items]
        columns["graph"] = graphs.graph_ids[graphs.node_graph[nodes]]
    return columns


def _by_kind(programs: Sequence[Program]) -> dict[ItemKind, list[Program]]:
    groups: dict[ItemKind, list[Program]] = {}
    for program in programs:
        groups.setdefault(program.target.kind, []).append(program)
    return groups


def _counts(programs: Sequence[Program], data: Dataset, options: RunOptions) -> Results:
    rows: dict[int, Array] = {}
    for group in _by_kind(programs).values():
        rows |= dict(zip(map(id, group), _outcomes(group, data, options), strict=True))
    columns: dict[str, Any] = {"program": [program.name for program in programs]} if programs[0].name else {}
    for name, outcome in (("count", YES), ("unknown", UNKNOWN)):
        columns[name] = [int(np.count_nonzero(rows[id(program)] == outcome)) for program in programs]
    return Results(columns, sum(columns["unknown"]))


def _matches(programs: Sequence[Program], data: Dataset, options: RunOptions) -> Results:
    """A row for each item and program that matches it or may, in the order of the items."""
    parts, unknown = [], 0
    for kind, group in _by_kind(programs).items():
        outcomes = _outcomes(group, data, options)
        items, numbers = np.nonzero(outcomes.T != NO)
        open_rows = outcomes[numbers, items] == UNKNOWN
        unknown += int(open_rows.sum())
        columns = _identities(data, kind, items)
        if programs[0].name:
            columns["program"] = np.array([program.name for program in group], object)[numbers]
        columns["status"] = np.array([OK, UNKNOWN_STATUS], object)[open_rows.view(np.uint8)]
        if options.witness:
            columns["witness"] = _witnesses(group, data, np.where(open_rows, -1, numbers), items, options)
        parts.append(columns)
    return Results(parts[0] if len(parts) == 1 else _stacked(parts), unknown)


def _stacked(parts: list[dict[str, Any]]) -> dict[str, Any]:
    names = sorted({name for part in parts for name in part}, key=_COLUMN_ORDER.index)
    return {
        name: [cell for part in parts for cell in listed(part.get(name, [None] * len(part["id"])))]
        for name in names
    }


_COLUMN_ORDER = ("id", "source", "target", "graph", "program", "status", "witness")


def listed(column: Any) -> list[Any]:
    cells: list[Any] = column.tolist() if isinstance(column, np.ndarray) else column
    return cells


def _predictions(model: Model, data: Dataset, options: RunOptions) -> Results:
    """A row for each row of the input. One that was not read, or not settled, has no prediction."""
    predictions = model.decide(_outcomes(model.programs, data, options))
    items, unknown = np.arange(len(data)), predictions.unknown
    codes, top = np.where(unknown, -1, predictions.codes), np.where(unknown, -1, predictions.top_program)
    if options.count:
        tally = Counter(codes.tolist())
        totals = {
            "prediction": [*model.classes, None, None],
            "count": [*(tally[code] for code in range(len(model.classes))), tally[-1], len(data.rejected)],
            "status": [*(OK for _ in model.classes), UNKNOWN_STATUS, "unreadable"],
        }
        return Results(totals, tally[-1])
    columns = _identities(data, data.task, items) | {
        "prediction": label_array(model.classes, codes),
        "probability": np.where(unknown, np.nan, predictions.probabilities[items, codes].round(6)),
        "program": np.array([*(program.name for program in model.programs), None], object)[top],
        "status": np.array([OK, UNKNOWN_STATUS], object)[unknown.view(np.uint8)],
    }
    if options.witness:
        columns["witness"] = _witnesses(model.programs, data, top, items, options)
    return Results(_with_rejected(columns, data), int(unknown.sum()))


def _with_rejected(columns: dict[str, Any], data: Dataset) -> dict[str, Any]:
    if not data.rejected:
        return columns
    rejected = sorted(data.rejected, key=lambda row: row.position)
    places = np.minimum([row.position - earlier for earlier, row in enumerate(rejected)], len(data))
    order = np.insert(np.arange(len(data)), places, len(data) + np.arange(len(rejected))).tolist()
    extra = {"id": [row.id for row in rejected], "status": [row.reason for row in rejected]}
    merged = {
        name: listed(column) + extra.get(name, [None] * len(rejected)) for name, column in columns.items()
    }
    return {name: [cells[row] for row in order] for name, cells in merged.items()}

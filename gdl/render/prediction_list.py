"""The predictions of a report, as data for its script to search and show."""

from typing import Any

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.matching.matcher import find_witnesses
from gdl.matching.outcomes import YES
from gdl.models.decisions import favour
from gdl.render.findings import Findings
from gdl.render.pictures import Part, picture_of
from gdl.render.svg import class_colour, shown
from gdl.render.wording import class_name
from gdl.runtime import progress

_LIST_BYTES = 3_000_000
_PICTURE_BYTES = 2_500_000
_MOST_PICTURES = 500
_PICTURED_REASONS = 12


def witness_parts(findings: Findings, numbers: Ints, items: Ints, jobs: int | None) -> list[Part]:
    """A witness of program `numbers[i]` on `items[i]`."""
    if not len(items):
        return []
    found = find_witnesses(findings.model.programs, findings.data, numbers, items, jobs=jobs)
    return [
        (nodes[nodes >= 0], edges[edges >= 0]) for nodes, edges in zip(found.nodes, found.edges, strict=True)
    ]


def prediction_list(findings: Findings, most: int | None, jobs: int | None) -> dict[str, Any]:
    """A row is `[id, part, label, prediction, probability, programs, smiles]`; the prediction is -1 where it
    rests on an unknown match. Without `most`, rows stop where they would make the page slow to open."""
    model = findings.model
    leads = favour(model.weights) if model.kind == "scorecard" else model.weights
    rows: list[list[Any]] = []
    items, size = [], 0
    for part, item in _by_interest(findings):
        if len(rows) == most or (most is None and size > _LIST_BYTES):
            break
        rows.append(_row(findings, part, item, leads))
        items.append(item)
        size += len(repr(rows[-1]))
    return {
        "classes": [
            [shown(class_name(label)), class_colour(code)] for code, label in enumerate(model.classes)
        ],
        "parts": list(findings.parts),
        "base": np.round(favour(model.base[None])[0], 3).tolist() if model.kind == "scorecard" else None,
        "leads": np.round(leads, 3).tolist(),
        "rows": rows,
        "pictures": _pictures(
            findings, items, [row[5][:_PICTURED_REASONS] for row in rows[:_MOST_PICTURES]], jobs
        ),
    }


def _by_interest(findings: Findings) -> list[tuple[int, int]]:
    """Within a part, the classes take turns, each from its most confident prediction down. So a rare class
    is on the first page, and among the rows that get a picture."""
    codes, ordered = findings.predictions.codes, []
    for part, items in enumerate(findings.parts.values()):
        items = items[np.lexsort((-findings.predictions.probabilities[items, codes[items]], codes[items]))]
        turns = np.arange(len(items)) - np.searchsorted(codes[items], codes[items])
        ordered += [(part, item) for item in items[np.argsort(turns, kind="stable")].tolist()]
    return ordered


def _row(findings: Findings, part: int, item: int, leads: Any) -> list[Any]:
    data, predictions = findings.data, findings.predictions
    code, truth = int(predictions.codes[item]), int(findings.truth[item])
    if findings.model.kind == "rules":
        reasons = [int(predictions.top_program[item]) % len(leads)]
    else:
        matched = np.flatnonzero(findings.outcomes[:, item] == YES)
        reasons = matched[np.argsort(-np.abs(leads[matched, code]), kind="stable")].tolist()
    detail = "" if data.molecules is None else data.molecules.smiles(item, data.standardised)
    if data.task == "edge":
        ends = data.graphs.node_ids[[data.graphs.sources[item], data.graphs.targets[item]]]
        detail = (" → " if data.graphs.directed else " \u2013 ").join(map(shown, ends))
    return [
        shown(data.ids[item]),
        part,
        shown(data.labels[item]) if truth == len(findings.model.classes) else truth,
        -1 if predictions.unknown[item] else code,
        round(float(predictions.probabilities[item, code]), 3),
        reasons,
        detail,
    ]


def _pictures(findings: Findings, items: list[int], reasons: list[list[int]], jobs: int | None) -> list[str]:
    """A picture for each of the first rows, with a layer for each of its strongest reasons."""
    counts = list(map(len, reasons))
    numbers = np.array([number for row in reasons for number in row], int)
    parts = iter(witness_parts(findings, numbers, np.repeat(items[: len(reasons)], counts).astype(int), jobs))
    pictures: list[str] = []
    size = 0
    with progress.track("Drawing predictions", len(reasons)) as advance:
        for item, count in zip(items, counts, strict=False):
            if size > _PICTURE_BYTES:
                break
            picture = picture_of(findings.data, item, [next(parts) for _ in range(count)], findings.truth)
            pictures.append(str(picture.layered().svg()))
            size += len(pictures[-1])
            advance(1)
    return pictures

"""A model and its predictions as one HTML file that works offline."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from gdl.models.evaluation import score_items
from gdl.models.model import Model
from gdl.render.cards import card_of
from gdl.render.charts import size_chart
from gdl.render.findings import Findings
from gdl.render.page import asset, fragment, page
from gdl.render.pictures import picture_of
from gdl.render.prediction_list import prediction_list, witness_parts
from gdl.render.svg import shown
from gdl.render.wording import Domain
from gdl.runtime import progress

_EXAMPLES = 3
_PROGRAMS_WITH_EXAMPLES = 300


class Report(NamedTuple):
    html: str
    unknown: int
    """How many predictions rest on a match that reached the work limit."""


class Example(NamedTuple):
    picture: Markup
    id: Any
    label: Any
    code: int


def report(model: Model, source: Any, *, max_items: int | None = None, jobs: int | None = None) -> Report:
    """Scores are those of held-out items. `max_items` sets how many predictions are listed."""
    findings = Findings.of(model, source, jobs)
    data, domain = findings.data, Domain.of_data(findings.data)
    scored = len(findings.scored) > 0
    predictions = prediction_list(findings, max_items, jobs)
    unknown = int(findings.predictions.unknown.sum())
    body = fragment(
        "report.html",
        model=model,
        data=data,
        findings=findings,
        noun=domain.noun(model.task),
        scores=score_items(model, data, findings.scored, findings.split_name, jobs) if scored else None,
        confusion=findings.confusion().tolist(),
        chart=size_chart(*findings.by_size()).svg("Scores against model size") if scored else None,
        cards=[card_of(program, domain, model.classes) for program in model.programs],
        examples=list(_examples(findings, jobs)),
        programs_with_examples=_PROGRAMS_WITH_EXAMPLES,
        listed=len(predictions["rows"]),
        pictured=len(predictions["pictures"]),
        unknown=unknown,
        predictions=_inert_json(predictions),
    )
    title = (
        f"{data.name}: {'a scorecard' if model.kind == 'scorecard' else 'a list'} of {len(model.programs):,} "
    )
    title += ("program" if model.kind == "scorecard" else "rule") + "s" * (len(model.programs) != 1)
    return Report(page(title, body, subtitle=_subtitle(findings, domain), script=asset("report.js")), unknown)


def _subtitle(findings: Findings, domain: Domain) -> str:
    data = findings.data
    sizes = ", ".join(f"{len(items):,} {name}" for name, items in findings.parts.items())
    facts = [f"{len(data):,} {domain.noun(data.task)}s ({sizes})"]
    if data.label_column is not None and data.label_column.name:
        facts.append(f"label: {shown(data.label_column.name)}")
    if data.partition is not None:
        facts.append(f"{data.partition.recipe} split")
    if data.molecules is not None:
        facts.append("standardised" if data.standardised else "as drawn")
    if data.rejected:
        facts.append(f"unreadable rows left out: {len(data.rejected):,}")
    return " · ".join(facts)


def _examples(findings: Findings, jobs: int | None) -> Iterator[list[Example]]:
    data, count = findings.data, len(findings.model.programs)
    chosen = [
        findings.examples(number, _EXAMPLES * (number < _PROGRAMS_WITH_EXAMPLES)) for number in range(count)
    ]
    numbers = np.repeat(np.arange(count), list(map(len, chosen)))
    parts = iter(witness_parts(findings, numbers, np.concatenate([*chosen, np.empty(0, int)]), jobs))
    with progress.track("Drawing programs", count) as advance:
        for items in chosen:
            yield [
                Example(
                    picture_of(data, item, [part], findings.truth)
                    .showing(0)
                    .svg(f"A match on {shown(data.ids[item])}"),
                    data.ids[item],
                    data.classes[data.label_codes[item]] if data.label_codes[item] >= 0 else None,
                    int(findings.truth[item]),
                )
                for item, part in zip(items.tolist(), islice(parts, len(items)), strict=True)
            ]
            advance(1)


def _inert_json(value: Any) -> Markup:
    """JSON that cannot end its script element. Jinja's `tojson` escapes more, and doubles the pictures."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))

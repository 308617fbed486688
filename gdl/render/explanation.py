"""An explanation as one picture."""

import textwrap
from collections.abc import Sequence

from markupsafe import Markup

from gdl.language.printer import print_label
from gdl.models.decisions import favour
from gdl.models.explanations import Explanation, Reason
from gdl.render.pictures import picture_of
from gdl.render.programs import program_drawing
from gdl.render.sentences import sentence
from gdl.render.svg import INK, LINE, MUTED, Drawing, class_colour, element, joined, path, shown
from gdl.render.wording import Domain, class_name

_WIDTH, _MARGIN, _ROW_HEIGHT, _COLUMN = 940, 20, 190, 300
_LINE_HEIGHT = 16
_MOST_DRAWN = 8


def explanation_svg(explanation: Explanation) -> str:
    """The item with its deciding part highlighted, then the strongest reasons, each with its witness."""
    model, data = explanation.model, explanation.data
    domain, item = Domain.of_data(data), explanation.subgraph.item
    codes = model.true_codes(data)
    drawn = sorted(explanation.reasons, key=lambda reason: -abs(reason.weight))[:_MOST_DRAWN]
    drawn.sort(key=lambda reason: -reason.weight)
    picture = picture_of(data, item, [(explanation.subgraph.nodes, explanation.subgraph.edges)], codes)
    headline = f"{domain.noun(data.task).capitalize()} {shown(explanation.id, 40)}: "
    colour = class_colour(model.classes.index(explanation.prediction))
    verdict = element("tspan", shown(class_name(explanation.prediction), 40), fill=colour)
    summary = f"Probability {explanation.probability:.1%}. " + (
        "The model gives this label when nothing speaks against it."
        if explanation.by_default
        else "The highlighted part alone gets the same label."
    )
    height = min(picture.drawing.height, 340)
    shapes = [
        element("text", headline, verdict, x=_MARGIN, y=36, font_size=20, font_weight="bold", fill=INK),
        _lines([summary], _MARGIN, 58, MUTED),
        picture.showing(*([] if explanation.by_default else [0])).placed(0, 72, _WIDTH, height),
    ]
    top = 88 + height
    for reason in drawn:
        witness = picture_of(data, item, [(reason.nodes, reason.edges)], codes).showing(0)
        shapes.append(_row(explanation, reason, witness, top))
        top += _ROW_HEIGHT
    footnotes = _footnotes(explanation, drawn)
    shapes.append(_lines(footnotes, _MARGIN, top + 20, MUTED))
    bottom = top + _LINE_HEIGHT * len(footnotes) + _MARGIN
    paper = element("rect", width=_WIDTH, height=bottom, fill="#fff")
    return str(
        Drawing(_WIDTH, bottom, joined([paper, *shapes])).svg(headline + shown(explanation.prediction))
    )


def _row(explanation: Explanation, reason: Reason, witness: Drawing, top: float) -> Markup:
    model, domain = explanation.model, Domain.of_data(explanation.data)
    label = shown(class_name(explanation.prediction), 20)
    if model.kind == "rules":
        effect = f"score {reason.weight:g} for {label}"
    else:
        effect = f"{abs(reason.weight):.2f} {'for' if reason.weight >= 0 else 'against'} {label}"
    colour = class_colour(model.classes.index(explanation.prediction)) if reason.weight >= 0 else MUTED
    words = textwrap.wrap(shown(sentence(reason.program, domain)), 46, max_lines=8, placeholder=" …")
    frame = (top + 6, _COLUMN - 10, _ROW_HEIGHT - 12)
    return joined(
        [
            element(
                "path",
                d=path("M{}L{}", (_MARGIN, top), (_WIDTH - _MARGIN, top)),
                stroke=LINE,
                stroke_width=0.5,
            ),
            element("text", effect, x=_MARGIN, y=top + 26, font_size=15, font_weight="bold", fill=colour),
            _lines([shown(reason.program.name or "", 44)], _MARGIN, top + 45, MUTED),
            _lines(words, _MARGIN, top + 64, INK),
            program_drawing(reason.program, domain, model.classes).placed(_MARGIN + _COLUMN, *frame),
            witness.placed(_MARGIN + 2 * _COLUMN, *frame),
        ]
    )


def _footnotes(explanation: Explanation, drawn: Sequence[Reason]) -> list[str]:
    model, notes = explanation.model, []
    if rest := len(explanation.reasons) - len(drawn):
        total = sum(reason.weight for reason in explanation.reasons) - sum(reason.weight for reason in drawn)
        notes.append(f"Weaker programs that match, {rest:,} in all, add {total:+.2f}.")
    if model.kind == "scorecard":
        start = favour(model.base[None])[0, model.classes.index(explanation.prediction)]
        notes.append(f"The base adds {start:+.2f}.")
    if threshold := model.tree.threshold:
        notes.append(
            f"The model says {print_label(threshold.label)} from a probability of {threshold.amount:.1%}."
        )
    if explanation.near_misses:
        names = ", ".join(program.name or "" for program in explanation.near_misses)
        notes.append(f"Near misses, which fail only on a degree's upper bound: {shown(names, 80)}")
    return notes


def _lines(lines: Sequence[str], x: float, y: float, colour: str) -> Markup:
    return joined(
        element("text", line, x=x, y=y + _LINE_HEIGHT * row, font_size=13, fill=colour)
        for row, line in enumerate(lines)
    )

"""What is said about each program of a model, in a report and in a notebook alike."""

from dataclasses import replace
from typing import NamedTuple

from markupsafe import Markup

from gdl.language.printer import print_program
from gdl.language.syntax import Program, Value
from gdl.render.programs import program_drawing
from gdl.render.sentences import sentence
from gdl.render.wording import Domain


class Card(NamedTuple):
    name: str
    weights: list[tuple[int, Value, float]]
    """Each weight's class, as a position and as a label, and its amount; the largest first."""
    sentence: str
    drawing: Markup
    source: str


def card_of(program: Program, domain: Domain, classes: tuple[Value, ...] = ()) -> Card:
    words = sentence(program, domain)
    weights = sorted(program.weights, key=lambda weight: -weight.amount) if classes else []
    return Card(
        program.name or "",
        [(classes.index(weight.label), weight.label, weight.amount) for weight in weights],
        words,
        program_drawing(program, domain, classes).svg(words),
        print_program(replace(program, name=None, comments=())),
    )

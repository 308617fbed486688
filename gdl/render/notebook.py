"""How programs, models and explanations draw themselves in Jupyter."""

from typing import TYPE_CHECKING

from markupsafe import Markup

from gdl.language.syntax import Program
from gdl.render.cards import card_of
from gdl.render.page import asset, fragment
from gdl.render.wording import Domain

if TYPE_CHECKING:
    from gdl.models.explanations import Explanation
    from gdl.models.model import Model

_MOST_PROGRAMS = 20


def program_html(program: Program) -> str:
    return _cell(fragment("programs.html", model=None, cards=[card_of(program, Domain.of_program(program))]))


def model_html(model: "Model") -> str:
    domain = Domain.of_model(model.tree)
    cards = [card_of(program, domain, model.classes) for program in model.programs[:_MOST_PROGRAMS]]
    return _cell(fragment("programs.html", model=model, noun=domain.noun(model.task), cards=cards))


def explanation_html(explanation: "Explanation") -> str:
    from gdl.render.explanation import explanation_svg

    return _cell(Markup(explanation_svg(explanation)))


def _cell(body: Markup) -> str:
    return str(Markup('<style>{}</style><div class="gdl cell">{}</div>').format(asset("style.css"), body))

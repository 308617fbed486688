"""What can be wrong with a model, beyond its programs."""

import math
from collections.abc import Iterator

from gdl.errors import Diagnostic
from gdl.language.printer import print_label, print_value
from gdl.language.program_checks import repeats
from gdl.language.syntax import ModelTree, Setting, Value, Weight

_INPUT_SETTINGS: dict[str, tuple[Value, ...]] = {
    "molecules": ("standardised", "as_drawn"),
    "undirected": (True, False),
    **dict.fromkeys(("id_column", "smiles", "source_column", "target_column", "columns"), ()),
}


def check_model(model: ModelTree) -> Iterator[Diagnostic]:
    if not model.classes:
        yield Diagnostic("this model has no classes", 'list them, as in: classes "no", "yes"', model.span)
        return
    for label in repeats(model.classes, lambda label: label):
        yield Diagnostic(f"the class {print_label(label)} is listed twice", "remove one of them", model.span)
    yield from _check_weights(model.base, model)
    for program in model.programs:
        yield from _check_weights(program.weights, model)
        if program.target.kind != model.task:
            message = f"this target is of kind {program.target.kind}, and the model classifies {model.task}s"
            yield Diagnostic(message, f"every program needs: target {model.task}", program.target.span)
    if model.threshold is not None:
        yield from _check_weights((model.threshold,), model)
        yield from _check_share(model.threshold, "a threshold")
        if len(model.classes) != 2:
            hint = "remove it; to favour a class, raise its base"
            yield Diagnostic("a threshold needs exactly two classes", hint, model.threshold.span)
    for column in repeats(model.reads, lambda column: (column.owner, column.key)):
        yield Diagnostic("this column is listed twice", "remove one of them", column.span)
    for settings in model.input, model.learned:
        for setting in repeats(settings, lambda setting: setting.name):
            yield Diagnostic(f"{setting.name!r} is stated twice", "remove one of them", setting.span)
    for setting in model.input:
        yield from _check_input(setting)
    if model.kind == "rules":
        yield from _check_rules(model)


def _check_input(setting: Setting) -> Iterator[Diagnostic]:
    """A slip here would change how data is read, and so the predictions, without a word."""
    if setting.name not in _INPUT_SETTINGS:
        hint = f"the input settings are {', '.join(_INPUT_SETTINGS)}"
        yield Diagnostic(f"there is no input setting {setting.name!r}", hint, setting.span)
    elif (choices := _INPUT_SETTINGS[setting.name]) and setting.values not in [(each,) for each in choices]:
        hint = f"write {' or '.join(map(print_value, choices))}"
        yield Diagnostic(f"this is no value of {setting.name!r}", hint, setting.span)


def _check_weights(weights: tuple[Weight, ...], model: ModelTree) -> Iterator[Diagnostic]:
    for weight in weights:
        if weight.label not in model.classes:
            hint = f"the classes are {', '.join(map(print_label, model.classes[:20]))}"
            yield Diagnostic(f"{print_label(weight.label)} is not a class of this model", hint, weight.span)
        if not math.isfinite(weight.amount):
            yield Diagnostic("a weight must be finite", "20 already outweighs nearly anything", weight.span)
    for weight in repeats(weights, lambda weight: weight.label):
        yield Diagnostic(f"{print_label(weight.label)} has two weights here", "add them up", weight.span)


def _check_share(weight: Weight, what: str) -> Iterator[Diagnostic]:
    if not 0 <= weight.amount <= 1:
        yield Diagnostic(f"{what} lies between 0 and 1", "write 0.85 for 85%", weight.span)


def _check_rules(model: ModelTree) -> Iterator[Diagnostic]:
    for weight in (*model.base[:1], *filter(None, [model.threshold])):
        hint = "the last rule gives the default class"
        yield Diagnostic("a model of rules has no base and no threshold", hint, weight.span)
    for program in model.programs:
        if len(program.weights) != 1:
            hint = 'write it as in: program acid: "blocked" 0.85'
            yield Diagnostic("a rule has exactly one class and score", hint, program.span)
        for weight in program.weights:
            yield from _check_share(weight, "a rule's score")
    last = model.programs[-1] if model.programs else None
    if last is None or any(
        description.constraints or not set(description.variables) <= set(last.target.variables)
        for description in last.descriptions
    ):
        hint = f"end with a rule of score 0 that describes only its target {model.task}"
        yield Diagnostic("the last rule must be a catch-all", hint, last.span if last else model.span)

"""Statements to programs and models."""

import re
from collections.abc import Iterator
from typing import Any

from gdl.errors import Diagnostic, Span
from gdl.language.comments import code_end, comments_above
from gdl.language.statements import FAULT, Reading
from gdl.language.syntax import Document, Edge, ModelTree, Node, Program, Statement, Target, Weight

_DESCRIPTIONS = ("node", "edge")
_PROGRAM_KEYWORDS = (*_DESCRIPTIONS, "target", "program", FAULT)
_STATED_ONCE = ("model", "task", "classes", "threshold")
_TARGET_HINT = "end it with: target node x, target edge (x, y), or target graph"


def assemble(reading: Reading) -> Document:
    """The file's programs or model. What is out of order is added to the reading's diagnostics."""
    statements = reading.statements
    damaged = any(statement.keyword == FAULT for statement in statements)
    groups = list(_program_groups(statements))
    programs = tuple(program for group in groups if (program := _program(group, reading)))
    facts = [statement for statement in statements if statement.keyword not in _PROGRAM_KEYWORDS]
    if damaged:  # what a model lacks may be what was passed over, so only its programs are checked
        return programs
    if not statements:
        hint = "the shortest one is: target graph"
        reading.diagnostics.append(Diagnostic("there is no program here", hint, Span(reading.source, 0, 0)))
    is_model = bool(statements) and statements[0].keyword == "model"
    if is_model or len(groups) > 1:
        hint = "give each program a line such as: program first"
        reading.diagnostics.extend(
            Diagnostic("this program needs a name, as it is not alone in its file", hint, group[0].span)
            for group in groups
            if group[0].keyword != "program"
        )
    if is_model:
        return _model(facts, programs, reading)
    hint = "a model starts with a line such as: model scorecard version 1"
    if facts:
        reading.diagnostics.append(Diagnostic(f"'{facts[0].keyword}' is out of place", hint, facts[0].span))
    elif weight := next((weight for program in programs for weight in program.weights), None):
        reading.diagnostics.append(Diagnostic("only a model's programs have weights", hint, weight.span))
    return programs


def _program_groups(statements: list[Statement]) -> Iterator[list[Statement]]:
    group: list[Statement] = []
    for statement in statements:
        in_program = statement.keyword in _PROGRAM_KEYWORDS
        starts = statement.keyword == "program" or (
            statement.keyword == FAULT and statement.content.startswith("program")
        )
        if group and (starts or not in_program):
            yield group
            group = []
        if in_program:
            group.append(statement)
    if group:
        yield group


def _program(group: list[Statement], reading: Reading) -> Program | None:
    first = group[0]
    assert first.span is not None
    name, weights = first.content if first.keyword == "program" else (None, ())
    descriptions = [statement.content for statement in group if statement.keyword in _DESCRIPTIONS]
    targets = [place for place, statement in enumerate(group) if statement.keyword == "target"]
    skipped = " ".join(statement.content for statement in group if statement.keyword == FAULT)
    target = group[targets[0]].content if targets else Target()
    if skipped:
        if len(targets) > 1:
            return None
        descriptions += _stand_ins(descriptions, target, skipped)
    elif not targets:
        last = group[-1]
        if last is reading.statements[-1]:
            end = code_end(reading.source.text)
            last = last._replace(span=Span(reading.source, end, end))
        reading.diagnostics.append(Diagnostic("this program has no target", _TARGET_HINT, last.span))
    elif targets[0] < len(group) - 1:
        hint = "the one target comes last; to hold several programs, start each with: program NAME"
        late = group[targets[0] + 1]
        reading.diagnostics.append(Diagnostic(f"'{late.keyword}' follows the target", hint, late.span))
        if len(targets) > 1:
            return None
    comments = comments_above(reading.source.text, first.span.start)
    return Program(tuple(descriptions), target, name, weights, comments, span=first.span)


def _stand_ins(descriptions: list[Node | Edge], target: Target, skipped: str) -> list[Node | Edge]:
    """What faulty text may have declared, so that one fault is not reported as several."""
    edges = {(edge.source, edge.target) for edge in descriptions if isinstance(edge, Edge)}
    used = {*target.variables, *(name for ends in edges for name in ends)}
    declared = {node.name for node in descriptions if isinstance(node, Node)}
    words = set(re.findall(r"\w+", skipped))
    stand_ins: list[Node | Edge] = [Node(name) for name in sorted((used - declared) & words)]
    if target.kind == "edge" and target.variables not in edges:
        stand_ins.append(Edge(target.variables[0], target.variables[1], span=target.span))
    return stand_ins


def _model(facts: list[Statement], programs: tuple[Program, ...], reading: Reading) -> ModelTree:
    stated: dict[str, list[Any]] = {}
    for keyword, content, span in facts:
        if keyword in stated and keyword in _STATED_ONCE:
            reading.diagnostics.append(Diagnostic(f"'{keyword}' is stated twice", "remove one of them", span))
        stated.setdefault(keyword, []).append(content)
    kind, version = stated["model"][0]
    span = facts[0].span
    assert span is not None
    threshold: Weight | None = stated.get("threshold", [None])[0]
    return ModelTree(
        kind,
        stated.get("task", [programs[0].target.kind if programs else "graph"])[0],
        stated.get("classes", [()])[0],
        programs,
        base=tuple(weight for weights in stated.get("base", ()) for weight in weights),
        threshold=threshold,
        reads=tuple(column for columns in stated.get("reads", ()) for column in columns),
        input=tuple(stated.get("input", ())),
        learned=tuple(stated.get("learned", ())),
        version=version,
        comments=comments_above(reading.source.text, span.start),
        span=span,
    )

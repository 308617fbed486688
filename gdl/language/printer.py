"""Trees to text that parses back to the same trees."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from gdl.language.syntax import (
    Builtin,
    Condition,
    Constraint,
    Edge,
    Interval,
    Key,
    ModelTree,
    Node,
    Program,
    Statement,
    Value,
    Weight,
)

INDENT = "  "
_WIDTH = 100
_PLAIN_NAME = re.compile(r"(?!(?:inf|true|false)\Z)[^\W\d]\w*")


def print_program(program: Program) -> str:
    """The program's text, without a final line break."""
    return "\n".join(_program_lines(program, program.name, signed=True))


def print_model(model: ModelTree) -> str:
    """A whole model file. Programs without a name get one."""
    head = [
        Statement("model", (model.kind, model.version)),
        Statement("task", model.task),
        Statement("classes", model.classes),
        Statement("base", model.base),
        Statement("threshold", model.threshold),
    ]
    tail = [
        *(Statement("reads", tuple(run)) for _, run in groupby(model.reads, lambda column: column.owner)),
        *(Statement("input", setting) for setting in model.input),
        *(Statement("learned", setting) for setting in model.learned),
    ]
    signed = model.kind == "scorecard"
    blocks = [
        [*_comment_lines(model.comments), *(print_statement(entry) for entry in head if entry.content)],
        *(
            _program_lines(program, f"p{number}" if program.name is None else program.name, signed=signed)
            for number, program in enumerate(model.programs, 1)
        ),
        list(map(print_statement, tail)),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def print_heading(program: Program) -> str:
    """A program's name and weights, on one line."""
    weights = ", ".join(_weight(weight, signed=True) for weight in program.weights)
    return print_value(program.name or "") + (f": {weights}" if weights else "")


def _program_lines(program: Program, name: str | None, *, signed: bool) -> list[str]:
    lines = list(_comment_lines(program.comments))
    if name is not None:
        lines.append(print_statement(Statement("program", (name, program.weights)), signed=signed))
    body = [Statement("node" if isinstance(entry, Node) else "edge", entry) for entry in program.descriptions]
    indent = "" if name is None else INDENT
    return lines + [print_statement(entry, indent) for entry in (*body, Statement("target", program.target))]


def _comment_lines(comments: Iterable[str]) -> Iterator[str]:
    for comment in comments:
        for line in comment.splitlines() or [""]:
            yield f"// {printable(line.expandtabs())}".rstrip()


def print_statement(statement: Statement, indent: str = "", *, signed: bool = True) -> str:
    """One statement, over several lines if it is long. `signed` writes a program's weights with a plus."""
    keyword, content, _ = statement
    head, items = "", []
    match keyword:
        case "node":
            head = content.name + (f" * {content.count}" if content.count != 1 else "")
            items = _vector_items(content)
        case "edge":
            head, items = f"({content.source}, {content.target})", _vector_items(content)
        case "target":
            names = ", ".join(content.variables)
            head = {"graph": "graph", "node": f"node {names}", "edge": f"edge ({names})"}[content.kind]
        case "program":
            items = [_weight(weight, signed=signed) for weight in content[1]]
            head = print_value(content[0]) + (":" if items else "")
        case "model":
            head = "{} version {}".format(*content)
        case "task":
            head = content
        case "classes":
            items = list(map(print_label, content))
        case "base":
            items = [_weight(weight, signed=True) for weight in content]
        case "threshold":
            head = _weight(content, signed=False)
        case "reads":
            head, items = content[0].owner, [f"{print_key(column.key)}: {column.kind}" for column in content]
        case _:
            items = list(map(print_value, content.values))
            head = print_value(content.name) + (":" if items else "")
    return _wrap(f"{indent}{keyword} {head}".rstrip(), items, indent + 2 * INDENT)


def _wrap(head: str, items: list[str], indent: str) -> str:
    lines = [head]
    for place, item in enumerate(items):
        word = item if place == len(items) - 1 else f"{item},"
        if place and len(lines[-1]) + 1 + len(word) > _WIDTH:
            lines.append(indent + word)
        else:
            lines[-1] += f" {word}"
    return "\n".join(lines)


def _vector_items(description: Node | Edge) -> list[str]:
    items = [
        print_condition(constraint.condition) if description.positional else print_constraint(constraint)
        for constraint in description.constraints
    ]
    if items:
        items[0] = f"<{items[0]}"
        items[-1] += ">"
    return items


def _weight(weight: Weight, *, signed: bool) -> str:
    return f"{print_label(weight.label)} {weight.amount:{'+' if signed else ''}}"


def print_constraint(constraint: Constraint) -> str:
    return f"{print_key(constraint.key)}: {print_condition(constraint.condition)}"


def print_condition(condition: Condition) -> str:
    if isinstance(condition, Interval):
        low = "" if condition.low in (None, -math.inf) else str(condition.low)
        high = "" if condition.high in (None, math.inf) else str(condition.high)
        return f"[{low}, {high}]" if low or high else "[,]"
    values = ", ".join(map(print_value, condition.values))
    return values if len(condition.values) == 1 else f"{{{values}}}"


def print_key(key: Key) -> str:
    return key.value if isinstance(key, Builtin) else print_value(key)


def print_value(value: Value) -> str:
    """A value as it stands in a constraint: text is quoted unless it is a plain name."""
    return value if isinstance(value, str) and _PLAIN_NAME.fullmatch(value) else print_label(value)


def print_label(value: Value) -> str:
    """A value with text always quoted, as a model writes its classes."""
    if isinstance(value, str):
        return printable(json.dumps(value, ensure_ascii=False))
    return str(value).lower()


def printable(text: str) -> str:
    """Text with JSON's escapes for whatever could break a line, hide, or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in text)

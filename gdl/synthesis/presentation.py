"""Giving learned programs the names and comments that make a model readable."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.graphs.columns import find_column, spelling
from gdl.graphs.dataset import Dataset
from gdl.language.printer import print_label
from gdl.language.syntax import Builtin, Constraint, Interval, Node, OneOf, Program, Weight
from gdl.readers.tables.cells import Dates

_LONGEST_NAME = 28


class Learned(NamedTuple):
    """What a method gives. Rules have neither a base nor a threshold."""

    programs: list[Program]
    base: tuple[Weight, ...] = ()
    threshold: Weight | None = None


def _word(constraint: Constraint) -> str:
    key, condition = constraint.key, constraint.condition
    name = key.value if isinstance(key, Builtin) else f"feature{key}" if isinstance(key, int) else key
    if not isinstance(condition, OneOf):
        is_high = condition.high is None and condition.low != 1
        return f"low_{name}" if condition.low is None else f"high_{name}" if is_high else name
    value = condition.values[0]
    if len(condition.values) > 1:
        return name if len(condition.values) > 2 else "_or_".join(map(spelling, condition.values))
    if key is not Builtin.LABEL and isinstance(value, str):
        return value
    if key is not Builtin.LABEL and value in (0, 1):
        return name if value else f"not_{name}" if value is False else f"no_{name}"
    return f"{name}_{spelling(value)}"


def _vagueness(constraint: Constraint) -> int:
    if isinstance(constraint.key, Builtin):
        return 0 if constraint.key is Builtin.LABEL else 2
    return (
        0
        if isinstance(constraint.condition, OneOf) and isinstance(constraint.condition.values[0], str)
        else 1
    )


def _words(program: Program) -> Iterator[str]:
    constraints = [each for description in program.descriptions for each in description.constraints]
    if len(program.edges) >= len(program.nodes) > 2:
        yield "ring"
    elif not constraints:
        yield "neighbours" if program.edges else "nodes"
    yield from map(_word, sorted(constraints, key=_vagueness))


def _name(program: Program) -> str:
    name = ""
    for word in dict.fromkeys(_words(program)):
        word = re.sub("[^a-z0-9]+", "_", word.lower()).strip("_")[:_LONGEST_NAME]
        if word and len(name) + len(word) <= _LONGEST_NAME:
            name = f"{name}_{word}" if name else word
    copies = max((node.count for node in program.nodes), default=1)
    name = name if name[:1].isalpha() else f"pattern_{name}".rstrip("_")
    return f"{name}_x{copies}" if copies > 1 else name


def with_unique_names(programs: Sequence[Program]) -> tuple[Program, ...]:
    """A program that has a name keeps it."""
    taken = {program.name for program in programs}
    tried: dict[str, int] = {}
    named = []
    for program in programs:
        name = program.name
        if name is None:
            name = stem = _name(program)
            while name in taken:
                tried[stem] = tried.get(stem, 1) + 1
                name = f"{stem}_{tried[stem]}"
            taken.add(name)
        named.append(replace(program, name=name))
    return tuple(named)


def weighted(program: Program, weights: tuple[Weight, ...], data: Dataset, matched_codes: Ints) -> Program:
    """With its weights, and a comment on the training items that it matches."""
    comment = f"{len(matched_codes):,} training {data.task}{'' if len(matched_codes) == 1 else 's'}"
    if len(matched_codes) and weights:
        label = max(weights, key=lambda weight: weight.amount).label
        share = np.mean(matched_codes == data.classes.index(label))
        comment += f", {share:.0%} {print_label(label)}"
    own = (line for line in program.comments if not re.match(r"\s*[\d,]+ training \w+", line))
    return replace(
        program, weights=weights, comments=(*dict.fromkeys([*own, *_dates(program, data)]), comment)
    )


def _dates(program: Program, data: Dataset) -> Iterator[str]:
    """A date is a number of seconds to the language, and nothing to a reader."""
    for description in program.descriptions:
        columns = data.graphs.node_columns if isinstance(description, Node) else data.graphs.edge_columns
        for constraint in description.constraints:
            key, condition = constraint.key, constraint.condition
            if isinstance(key, str) and isinstance(find_column(columns, key), Dates):
                bounds = (
                    (condition.low, condition.high) if isinstance(condition, Interval) else condition.values
                )
                yield from (
                    f"{each} is {Dates.written(each)}" for each in bounds if isinstance(each, int | float)
                )

"""What can be wrong with programs on particular data."""

from collections.abc import Iterator, Sequence
from typing import Literal

from gdl.errors import Diagnostic, Span
from gdl.language.printer import print_key, print_value
from gdl.language.schema import ColumnSchema, Schema
from gdl.language.suggestions import nearest
from gdl.language.syntax import Builtin, ColumnRead, Constraint, Interval, Key, Node, Program, Value

Owner = Literal["node", "edge"]


class DataChecker:
    def __init__(self, schema: Schema, *, warn: bool) -> None:
        self.schema = schema
        self.warn = warn
        self.columns = {"node": schema.node_columns, "edge": schema.edge_columns}
        self.named = {
            owner: {column.name: column for column in reversed(columns) if column.name is not None}
            for owner, columns in self.columns.items()
        }
        self.taken: dict[tuple[Owner, Key, str], bool] = {}

    def check(self, programs: Sequence[Program], reads: Sequence[ColumnRead] | None) -> Iterator[Diagnostic]:
        """`reads` are a model's. Its programs repeat each other, so each of its faults is reported once."""
        reported = set()
        for diagnostic in self._check_all(programs, reads or ()):
            if reads is None or diagnostic.message not in reported:
                reported.add(diagnostic.message)
                yield diagnostic

    def _check_all(self, programs: Sequence[Program], reads: Sequence[ColumnRead]) -> Iterator[Diagnostic]:
        for read in reads:
            column = self._find(read.owner, read.key)
            kinds = {read.kind, column.kind} if column else set()
            if column and "text" in kinds and kinds & {"number", "boolean"}:
                yield Diagnostic(
                    f"the {read.owner} column {print_key(read.key)} is of type {column.kind}, "
                    f"and the model was learned on {read.kind}",
                    "look in that column for a stray word or unit",
                    read.span,
                )
        for program in programs:
            for description in program.descriptions:
                owner: Owner = "node" if isinstance(description, Node) else "edge"
                constraints = description.constraints
                if description.positional and len(constraints) != len(self.columns[owner]):
                    yield Diagnostic(
                        f"this vector has length {len(constraints)}, "
                        f"and the data's {owner} vectors have {len(self.columns[owner])}",
                        self._listing(owner),
                        constraints[0].span,
                    )
                    continue
                for constraint in constraints:
                    yield from self._check_constraint(constraint, owner)

    def _find(self, owner: Owner, key: str | int) -> ColumnSchema | None:
        if isinstance(key, str):
            return self.named[owner].get(key)
        return self.columns[owner][key] if 0 <= key < len(self.columns[owner]) else None

    def _check_constraint(self, constraint: Constraint, owner: Owner) -> Iterator[Diagnostic]:
        key, condition, span = constraint.key, constraint.condition, constraint.span
        if key is Builtin.LABEL:
            column = self.schema.labels if self.schema.task == owner else None
        elif isinstance(key, Builtin):
            if self.warn and not isinstance(condition, Interval):
                words = [value for value in condition.values if isinstance(value, str)]
                yield from (_never(key, word, "a degree is a whole number", span) for word in words)
            return
        else:
            column = self._find(owner, key)
        if column is None:
            yield self._absent(key, owner, span)
        elif isinstance(condition, Interval) and condition.unbounded:
            return
        elif column.left_out and key is not Builtin.LABEL:
            message = f"the {owner} column {print_key(column.name or key)} is no feature: {column.left_out}"
            yield Diagnostic(message, "drop the constraint, or name the column with --feature", span)
        elif isinstance(condition, Interval):
            if column.kind == "text":
                message = f"{print_key(column.name or key)} holds text, which has no intervals"
                yield Diagnostic(message, "give a value, or several as in {N, O}", span)
        elif self.warn:
            for value in condition.values:
                if not self._takes(owner, key, column, value):
                    yield _never(key, value, _value_hint(column, value), span)

    def _takes(self, owner: Owner, key: Key, column: ColumnSchema, value: Value) -> bool:
        question = (owner, key, repr(value))
        if question not in self.taken:
            self.taken[question] = column.takes(value)
        return self.taken[question]

    def _absent(self, key: Key, owner: Owner, span: Span | None) -> Diagnostic:
        if key is Builtin.LABEL:
            hint = "name the column of labels with --label"
            if self.schema.labels is not None:
                hint = f"this data has labels on its {self.schema.task}s"
            return Diagnostic(f"the data's {owner}s have no labels for $label to read", hint, span)
        other = "edge" if owner == "node" else "node"
        hint = self._listing(owner)
        if isinstance(key, str):
            if key in self.named[other]:
                hint = f"{print_key(key)} is a column of the {other}s"
            elif meant := nearest(key, self.named[owner]):
                hint = f"did you mean {print_key(meant)}?"
            elif meant := nearest(f"${key}", [builtin.value for builtin in Builtin]):
                hint = f"did you mean the built-in {meant}? Otherwise, {hint}"
        return Diagnostic(f"the data has no {owner} column {print_key(key)}", hint, span)

    def _listing(self, owner: Owner) -> str:
        columns = self.columns[owner]
        if not columns:
            return f"its {owner}s have no columns"
        if not self.named[owner]:
            return f"its {owner} columns have no names, only the positions 0 to {len(columns) - 1}"
        names = [print_key(column.name or position) for position, column in enumerate(columns[:20])]
        return f"its {owner} columns are {', '.join(names)}{', ...' if len(columns) > 20 else ''}"


def _never(key: Key, value: Value, hint: str, span: Span | None) -> Diagnostic:
    return Diagnostic(f"{print_key(key)} is never {print_value(value)} in this data", hint, span, "warning")


def _value_hint(column: ColumnSchema, value: Value) -> str:
    if meant := nearest(str(value), column.categories[:10_000]):
        return f"did you mean {print_value(meant)}?"
    if column.categories:
        shown = ", ".join(map(print_value, column.categories[:12]))
        return f"its values are {shown}{', ...' if len(column.categories) > 12 else ''}"
    if isinstance(value, str):
        return "it holds true or false" if column.kind == "boolean" else "it holds numbers, not text"
    return "nothing matches this value; for a range, write [low, high]"

"""Programs as Cypher queries that return the ids of exactly the same items."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from gdl.graphs.columns import spelling
from gdl.language.checker import require_valid
from gdl.language.expansion import expand
from gdl.language.printer import print_value
from gdl.language.schema import ColumnKind, Schema
from gdl.language.syntax import (
    Builtin,
    ColumnRead,
    Condition,
    Constraint,
    Edge,
    Interval,
    Located,
    Node,
    Program,
    Value,
)
from gdl.matching.interpreter import satisfies
from gdl.render.refusal import refusal

_refusal = partial(refusal, "Cypher")
_NEEDS_DATA = "give the data with --data"


@dataclass(frozen=True)
class Database:
    """How the graph is stored. Nodes and edges have an `id`, and a property for each column."""

    node_label: str = "Node"
    edge_type: str = "Edge"
    label_property: str = "label"
    """What `$label` reads. It is null where the label is not known."""
    directed: bool = True
    """Otherwise each edge is stored once, in either direction."""
    many_graphs: bool = True
    """Whether nodes have a property `graph`, the id of the graph that they belong to."""
    schema: Schema | None = None
    """The columns' positions and types. Without it or `reads`, a column has the type of the value given."""
    reads: Sequence[ColumnRead] = ()


def to_cypher(program: Program, database: Database | None = None) -> str:
    """A query with one column, `id`. Raises GDLError where Cypher cannot say the same."""
    database = database or Database()
    require_valid(program, database.schema)
    return "\n".join(_Query(expand(program), database).clauses())


class _Query:
    def __init__(self, program: Program, database: Database) -> None:
        self.program, self.database = program, database
        # The user's names might be Cypher's keywords, or differ only in letter case.
        self.names = {node.name: f"n{number}" for number, node in enumerate(program.nodes)}
        self.node_label = _name(database.node_label, program)
        self.edge_type = _name(database.edge_type, program)
        self.arrow = ">" if database.directed else ""
        self.bound: list[str] = []

    def clauses(self) -> Iterator[str]:
        program, target = self.program, self.program.target
        # One MATCH for each description, because inside one no relationship may serve twice.
        if target.kind == "edge":
            own = [edge for edge in program.edges if edge.variables == target.variables]
            yield from self._match(own, "e")
        waiting = [edge for edge in program.edges if edge.variables != target.variables]
        for number in range(len(waiting)):
            edge = next((edge for edge in waiting if {*edge.variables} & {*self.bound}), waiting[0])
            waiting.remove(edge)
            yield from self._match([edge], f"e{number}")
        for node in program.nodes:
            if node.name not in self.bound:
                yield from self._match([node], self.names[node.name])
        yield from self._degree_filters()
        if target.kind != "graph":
            item = "e" if target.kind == "edge" else self.names[target.variables[0]]
            yield f"RETURN DISTINCT {item}.id AS id"
        elif self.database.many_graphs:
            yield f"{'' if program.nodes else f'MATCH (n0:{self.node_label}) '}RETURN DISTINCT n0.graph AS id"
        else:
            yield "RETURN DISTINCT 0 AS id"

    def _match(self, descriptions: Sequence[Node | Edge], variable: str) -> Iterator[str]:
        """Bind one node, or one edge that satisfies all these descriptions of it."""
        if self.bound:  # stages drop repeats early; without them Ladybug 0.22 also joins some edges wrongly
            yield f"WITH DISTINCT {self._kept()}"
        ends, tests = descriptions[0].variables, []
        new = [name for name in dict.fromkeys(ends) if name not in self.bound]
        if self.database.many_graphs and self.bound and not {*ends} & {*self.bound}:
            tests.append(f"{self.names[new[0]]}.graph = {self.names[self.bound[0]]}.graph")
        self.bound += new
        pairs = (pair for pair in combinations(self.bound, 2) if pair[1] in new)
        tests += [f"{self.names[one]} <> {self.names[other]}" for one, other in pairs]
        for node in self.program.nodes:
            if node.name in new:
                tests += self._tests(node, self.names[node.name])
        patterns = [f"({self.names[name]}{f':{self.node_label}' if name in new else ''})" for name in ends]
        for description in descriptions:
            if isinstance(description, Edge):
                tests += self._tests(description, variable)
        yield f"MATCH {f'-[{variable}:{self.edge_type}]-{self.arrow}'.join(patterns)}"
        if tests:
            yield f"  WHERE {' AND '.join(tests)}"

    def _kept(self) -> str:
        return ", ".join(
            [*(self.names[name] for name in self.bound), *["e"] * (self.program.target.kind == "edge")]
        )

    def _degree_filters(self) -> Iterator[str]:
        kept = self._kept()
        for node in self.program.nodes:
            for constraint in node.constraints:
                key, name = constraint.key, self.names[node.name]
                if isinstance(key, Builtin) and key is not Builtin.LABEL and _binds(constraint.condition):
                    left = "<" if key is Builtin.IN_DEGREE and self.arrow else ""
                    right = self.arrow if key is Builtin.OUT_DEGREE else ""
                    link = f"{left}-[:{self.edge_type}]-{right}"
                    yield f"WITH DISTINCT {kept}"
                    yield f"OPTIONAL MATCH ({name}){link}(other:{self.node_label})"
                    yield f"  WHERE other <> {name}"
                    yield f"WITH {kept}, count(DISTINCT other) AS degree"
                    yield f"  WHERE {_test('degree', constraint, 'number', ())}"

    def _tests(self, description: Node | Edge, variable: str) -> Iterator[str]:
        owner = "node" if isinstance(description, Node) else "edge"
        schema = self.database.schema
        columns = () if schema is None else schema.node_columns if owner == "node" else schema.edge_columns
        for constraint in description.constraints:
            key = constraint.key
            if not _binds(constraint.condition) or (isinstance(key, Builtin) and key is not Builtin.LABEL):
                continue
            if key is Builtin.LABEL:
                name, column = self.database.label_property, schema.labels if schema else None
                if owner == self.program.target.kind == "edge":  # the item's own label is missing
                    yield f"{variable} <> e"
            elif isinstance(key, str):
                name, column = key, next((column for column in columns if column.name == key), None)
            elif schema is None:
                raise _refusal("a column known only by its position", _NEEDS_DATA, constraint)
            else:
                column = columns[key]
                name = str(key) if column.name is None else column.name
            stated = (read.kind for read in self.database.reads if (read.owner, read.key) == (owner, key))
            kind = column.kind if column else next(stated, None)
            names = column.categories if column else None
            yield _test(f"{variable}.{_name(name, constraint)}", constraint, kind, names)


def _binds(condition: Condition) -> bool:
    return not (isinstance(condition, Interval) and condition.unbounded)


def _test(
    subject: str, constraint: Constraint, kind: ColumnKind | None, names: tuple[str, ...] | None
) -> str:
    """A comparison with null is not true, just as a missing value satisfies no constraint."""
    condition = constraint.condition
    values: Sequence[Value]
    if kind == "boolean":
        values = [value for value in (False, True) if satisfies(value, condition)]
    elif isinstance(condition, Interval):
        bounds = ((">=", condition.low), ("<=", condition.high))
        return " AND ".join(
            f"{subject} {sign} {_literal(at, constraint)}" for sign, at in bounds if at is not None
        )
    elif kind == "text":
        values = list(map(spelling, condition.values))
    elif kind is None:
        values = condition.values
    else:
        words = [value for value in condition.values if isinstance(value, str)]
        if words and kind == "code" and names is None:
            raise _refusal(f"the name {print_value(words[0])} without its code", _NEEDS_DATA, constraint)
        values = [+value for value in condition.values if not isinstance(value, str)]
        values += [code for code, name in enumerate(names or ()) if name in words]
    options = [f"{subject} = {_literal(value, constraint)}" for value in values]
    return f"({' OR '.join(options)})" if len(options) > 1 else "".join(options) or "false"


def _literal(value: Value, where: Located) -> str:
    if isinstance(value, str):
        if re.search("[\ud800-\udfff]", value):
            raise _refusal("half of a Unicode character", "mend the text", where)
        return f"'{''.join(map(_escaped, value))}'"
    if isinstance(value, bool):
        return spelling(value)
    if abs(value) == math.inf or (isinstance(value, int) and abs(value) >= 2**63):
        raise _refusal("a number this large", "its integers have 64 bits, and it has no infinity", where)
    # An engine may round a large integer before it compares it with a float.
    return str(int(value) if value == int(value) and abs(value) < 2**63 else value).replace("+", "")


def _escaped(letter: str) -> str:
    if letter in "\\'":
        return f"\\{letter}"
    return letter if letter.isprintable() or ord(letter) > 0xFFFF else f"\\u{ord(letter):04x}"


def _name(name: str, where: Located) -> str:
    """Always quoted, since each engine has keywords of its own."""
    # Neo4j reads \u0060 as a backtick even between backticks, and a name has no other escapes.
    if not name or "\\u" in name.lower() or not re.sub("[\n\t\xa0]", "", name).isprintable():
        raise _refusal(f"the name {print_value(name)}", "rename it", where)
    return f"`{name.replace('`', '``')}`"

"""What can be wrong with one program, whatever the data."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from gdl.errors import Diagnostic, Span
from gdl.language.limits import MAX_EDGES, MAX_VARIABLES
from gdl.language.suggestions import nearest
from gdl.language.syntax import Builtin, Edge, Interval, Node, Program

Entry = TypeVar("Entry")


def repeats(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> Iterator[Entry]:
    """The entries whose key an earlier one had."""
    seen = set()
    for entry in entries:
        if key(entry) in seen:
            yield entry
        seen.add(key(entry))


def check_program(program: Program) -> Iterator[Diagnostic]:
    nodes, edges = program.nodes, program.edges
    counts = {node.name: node.count for node in nodes}
    if len(counts) < len(nodes):
        for node in repeats(nodes, lambda node: node.name):
            hint = "put all its constraints in one description, or rename one of the two"
            yield Diagnostic(f"variable '{node.name}' is declared twice", hint, node.span)
    for edge in edges:
        yield from _check_edge(edge, counts)
    for description in program.descriptions:
        if description.constraints:
            yield from _check_vector(description)
    yield from _check_lengths(nodes, "node")
    yield from _check_lengths(edges, "edge")
    yield from _check_target(program, counts)
    edge_count = sum(max(counts.get(edge.source, 1), counts.get(edge.target, 1)) for edge in edges)
    for size, limit, what in (
        (sum(counts.values()), MAX_VARIABLES, "variables"),
        (edge_count, MAX_EDGES, "edges"),
    ):
        if size > limit:
            hint = "to ask for many neighbours, bound $degree instead of listing them"
            yield Diagnostic(
                f"this program has {size:,} {what}, and the limit is {limit:,}", hint, program.span
            )


def _name_spans(names: Sequence[str], span: Span | None) -> Iterator[tuple[str, Span | None]]:
    """The span of an edge or a target runs from its first variable to its last."""
    for place, name in enumerate(names):
        start = span and (span.end - len(name) if place else span.start)
        yield name, span and Span(span.source, start or 0, (start or 0) + len(name))


def _check_declared(names: Sequence[str], span: Span | None, counts: dict[str, int]) -> Iterator[Diagnostic]:
    for name, name_span in _name_spans(names, span):
        if name not in counts:
            meant = nearest(name, counts)
            hint = (f"did you mean '{meant}'? If not, " if meant else "") + f"declare it with: node {name}"
            yield Diagnostic(f"variable '{name}' is not declared", hint, name_span)


def _check_edge(edge: Edge, counts: dict[str, int]) -> Iterator[Diagnostic]:
    if edge.source not in counts or edge.target not in counts:
        yield from _check_declared((edge.source, edge.target), edge.span, counts)
    elif edge.source != edge.target and counts[edge.source] > 1 and counts[edge.target] > 1:
        message = f"this edge joins two repeated variables, '{edge.source}' and '{edge.target}'"
        yield Diagnostic(message, "write out the copies of one of them", edge.span)


def _check_vector(description: Node | Edge) -> Iterator[Diagnostic]:
    for constraint in repeats(description.constraints, lambda constraint: constraint.key):
        hint = "give it one interval such as [1, 5], or one set such as {N, O}"
        yield Diagnostic("this key appears twice in one vector", hint, constraint.span)
    for constraint in description.constraints:
        key, condition = constraint.key, constraint.condition
        if isinstance(condition, Interval):
            low, high = condition.low, condition.high
            if low is not None and high is not None and low > high:
                hint = f"the lower bound comes first: [{high}, {low}]"
                yield Diagnostic(f"the interval [{low}, {high}] is empty", hint, constraint.span)
        if isinstance(key, Builtin) and key is not Builtin.LABEL and isinstance(description, Edge):
            hint = f"move it to the node '{description.source}' or '{description.target}'"
            yield Diagnostic(f"an edge has no {key.value}", hint, constraint.span)


def _check_lengths(descriptions: Sequence[Node | Edge], owner: str) -> Iterator[Diagnostic]:
    vectors = [description.constraints for description in descriptions if description.positional]
    for vector in vectors[1:]:
        if len(vector) != len(vectors[0]):
            yield Diagnostic(
                f"this vector has length {len(vector)}, and the first {owner} vector has {len(vectors[0])}",
                "give one interval for each column, with [,] for those that may be anything",
                vector[0].span,
            )


def _check_target(program: Program, counts: dict[str, int]) -> Iterator[Diagnostic]:
    target = program.target
    yield from _check_declared(target.variables, target.span, counts)
    for name, span in _name_spans(target.variables, target.span):
        if counts.get(name, 1) > 1:
            hint = f"declare '{name}' once, and repeat a second variable beside it"
            yield Diagnostic(f"the target's variable '{name}' is repeated", hint, span)
    described = program.target_descriptions
    if target.kind == "edge" and not described:
        ends = ", ".join(target.variables)
        yield Diagnostic(f"the target edge ({ends}) is not described", f"add: edge ({ends})", target.span)
    for description in described:
        for constraint in description.constraints:
            if constraint.key is Builtin.LABEL:
                hint = "an item's own label is hidden while it is matched; put $label on a neighbour"
                yield Diagnostic("$label cannot stand on the target", hint, constraint.span)

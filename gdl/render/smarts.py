"""Programs on molecules as SMARTS that match exactly the same in RDKit."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import count

import numpy as np
from rdkit import Chem

from gdl.graphs.columns import spelling
from gdl.graphs.structure import Graphs
from gdl.language.checker import require_valid
from gdl.language.expansion import expand
from gdl.language.schema import Schema
from gdl.language.syntax import Builtin, Condition, Constraint, Edge, Interval, Node, Program
from gdl.matching.interpreter import satisfies
from gdl.readers.molecules.atoms import table_by_calls
from gdl.render.refusal import refusal

_refusal = partial(refusal, "SMARTS")

Clauses = list[list[str]]
"""All clauses must hold, and a clause holds if one of its primitives does. An empty clause never holds."""

_NEVER = "[!*]"
_UNSAYABLE_HINT = (
    "a model learned with --ignore chiral --ignore conjugated --ignore stereo has no such column"
)
_MOST_COUNTED = 99
_FLAGS = {"aromatic": "a", "in_ring": "R"}
_COUNTS = {"hydrogens": "H", "ring_count": "R", "ring_size": "r"}
_HYBRIDIZATIONS = {name: f"^{code}" for code, name in enumerate(("s", "sp", "sp2", "sp3", "sp3d", "sp3d2"))}
_BONDS = {"single": "-", "double": "=", "triple": "#", "quadruple": "$", "aromatic": ":"}


@cache
def _no_molecules() -> Graphs:
    return table_by_calls([]).graphs(np.arange(0))


def to_smarts(program: Program) -> str:
    """A pattern that a molecule contains, or for a node target one that matches each denoted atom.

    Raises GDLError where SMARTS cannot say the same.
    """
    graphs = _no_molecules()
    require_valid(program, Schema(graphs.node_columns, graphs.edge_columns, "graph", None))
    if program.target.kind == "edge":
        raise _refusal("an edge target", "its matches are molecules or atoms", program.target)
    program = expand(program)
    atoms = {node.name: _clauses(node) for node in program.nodes}
    bonds: dict[frozenset[str], Clauses] = defaultdict(list)
    for edge in program.edges:  # two atoms share one bond at most, so it must satisfy all their descriptions
        bonds[frozenset(edge.variables)] += _clauses(edge)
    if any(len(ends) == 1 for ends in bonds) or any(
        [] in each for each in (*atoms.values(), *bonds.values())
    ):
        return _NEVER
    pattern = _line_notation(
        {name: f"[{_written(clauses)}]" if clauses else "*" for name, clauses in atoms.items()},
        {ends: _written(clauses) or "~" for ends, clauses in bonds.items()},
        roots=(*program.target.variables, *atoms),
    )
    return f"[$({pattern})]" if program.target.kind == "node" else pattern or "*"


def _written(clauses: Clauses) -> str:
    return ";".join(dict.fromkeys(map(",".join, clauses)))


def _clauses(description: Node | Edge) -> Clauses:
    on_atom = isinstance(description, Node)
    columns = _no_molecules().node_columns if on_atom else _no_molecules().edge_columns
    clauses = []
    for constraint in description.constraints:
        key, condition = constraint.key, constraint.condition
        name = columns[key].name if isinstance(key, int) else key
        if isinstance(condition, Interval) and condition.unbounded:
            continue
        if isinstance(name, Builtin):
            clauses += _counted("D", constraint)
        elif name in _FLAGS:
            flag = _FLAGS[name] if on_atom else "@"
            held = [
                text for value, text in ((True, flag), (False, f"!{flag}")) if satisfies(value, condition)
            ]
            clauses += [held] if len(held) < 2 else []
        elif name in _COUNTS:
            clauses += _counted(_COUNTS[name], constraint)
        elif name == "charge":
            clauses += _charges(constraint)
        elif name == "element":
            table = Chem.GetPeriodicTable()
            symbols = {table.GetElementSymbol(number): f"#{number}" for number in range(119)}
            clauses.append(_named(constraint, symbols, ()))
        elif name == "hybridization":
            clauses.append(_named(constraint, _HYBRIDIZATIONS, Chem.HybridizationType.names))
        elif name == "bond":
            clauses.append(_named(constraint, _BONDS, Chem.BondType.names))
        else:
            raise _refusal(f"the column {name}", _UNSAYABLE_HINT, constraint)
    return clauses


def _named(constraint: Constraint, primitives: Mapping[str, str], every_name: Iterable[str]) -> list[str]:
    """A name that RDKit does not know at all just never matches."""
    assert not isinstance(constraint.condition, Interval)
    names = list(map(spelling, constraint.condition.values))
    for name in sorted({name.lower() for name in every_name} & {*names} - {*primitives}):
        raise _refusal(f"the value {name}", f"it has words only for {', '.join(primitives)}", constraint)
    return [primitives[name] for name in names if name in primitives]


def _numbers(condition: Condition) -> list[float]:
    ends = (condition.low, condition.high) if isinstance(condition, Interval) else condition.values
    return [end for end in ends if isinstance(end, int | float) and abs(end) != math.inf]


def _require_small(constraint: Constraint) -> None:
    if any(abs(number) > _MOST_COUNTED for number in _numbers(constraint.condition)):
        raise _refusal(f"a number beyond {_MOST_COUNTED}", "leave the bound open", constraint)


def _counted(letter: str, constraint: Constraint) -> Clauses:
    """The counts that hold or, without an upper bound, those that do not: any toolkit reads these."""
    _require_small(constraint)
    words = {size: f"{letter}{size}" for size in range(_MOST_COUNTED + 1)}
    if letter == "r":  # an atom outside rings has size 0, and no ring has under three atoms
        words = {0: "R0"} | {size: word for size, word in words.items() if size >= 3}
    if satisfies(_MOST_COUNTED + 1, constraint.condition):
        return [[f"!{word}"] for size, word in words.items() if not satisfies(size, constraint.condition)]
    return [[word for size, word in words.items() if satisfies(size, constraint.condition)]]


def _charges(constraint: Constraint) -> Clauses:
    """A charge is unbounded on both sides, so an open interval needs RDKit's ranges."""
    _require_small(constraint)
    edge = _MOST_COUNTED + 1
    held = [charge for charge in range(-edge, edge + 1) if satisfies(charge, constraint.condition)]
    if edge in held:
        return [[f"+{{{held[0]}-}}" if held[0] > 0 else f"!-{{{1 - held[0]}-}}"]]
    if -edge in held:
        return [[f"-{{{-held[-1]}-}}" if held[-1] < 0 else f"!+{{{held[-1] + 1}-}}"]]
    return [[f"{charge:+}" for charge in held]]


def _line_notation(atoms: dict[str, str], bonds: dict[frozenset[str], str], roots: Sequence[str]) -> str:
    """A spanning forest in brackets, with a numbered ring closure for each other bond."""
    neighbours: dict[str, list[str]] = {name: [] for name in atoms}
    for one, other in map(sorted, bonds):
        neighbours[one].append(other)
        neighbours[other].append(one)
    parents: dict[str, str | None] = {}
    stack: list[tuple[str, str | None]] = [(root, None) for root in reversed(roots)]
    while stack:
        name, parent = stack.pop()
        if name not in parents:
            parents[name] = parent
            stack += [(neighbour, name) for neighbour in reversed(neighbours[name])]
    texts, numbers = dict(atoms), count(1)
    for ends, bond in bonds.items():
        first, last = sorted(ends, key=list(parents).index)
        if parents[last] != first:
            number = next(numbers)
            closure = str(number) if number < 10 else f"%{number}" if number < 100 else f"%({number})"
            texts[first] += bond + closure
            texts[last] += closure
    branches: dict[str | None, list[str]] = defaultdict(list)
    for name, parent in reversed(parents.items()):
        own = branches.pop(name, [])
        text = texts[name] + "".join(f"({branch})" for branch in own[:-1]) + "".join(own[-1:])
        branches[parent].insert(0, text if parent is None else bonds[frozenset((name, parent))] + text)
    return ".".join(branches[None])

"""Constraints in words: in full for sentences, and in brief for pictures."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gdl.graphs.columns import spelling
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import (
    Builtin,
    Condition,
    Constraint,
    Edge,
    Interval,
    Key,
    ModelTree,
    Node,
    OneOf,
    Program,
    Value,
)
from gdl.readers.tables.cells import Dates

_DEGREES: dict[Key, str] = {
    Builtin.DEGREE: "neighbour",
    Builtin.IN_DEGREE: "predecessor",
    Builtin.OUT_DEGREE: "successor",
}
_COUNTED_IN_MOLECULES: dict[Key, str] = {"hydrogens": "hydrogen", "ring_count": "ring"}
_FLAGS_IN_MOLECULES: dict[Key, str] = {
    "aromatic": "aromatic",
    "in_ring": "ring",
    "chiral": "chiral",
    "conjugated": "conjugated",
}


class Domain(NamedTuple):
    """What the graphs are, which decides the words for their parts."""

    directed: bool = True
    molecules: bool = False
    dates: frozenset[str | None] = frozenset()
    """The names of the columns that hold dates."""

    @classmethod
    def of_data(cls, data: Dataset) -> "Domain":
        columns = data.graphs.node_columns + data.graphs.edge_columns
        dates = frozenset(column.name for column in columns if isinstance(column, Dates))
        return cls(data.graphs.directed, data.molecules is not None, dates)

    @classmethod
    def of_model(cls, tree: ModelTree) -> "Domain":
        stated = {setting.name: setting.values for setting in tree.input}
        molecules = "molecules" in stated
        return cls(not molecules and stated.get("undirected") != (True,), molecules)

    @classmethod
    def of_program(cls, program: Program) -> "Domain":
        """A guess, for a program that comes without data."""
        molecules = any(each.key == "element" for node in program.nodes for each in node.constraints)
        return cls(not molecules, molecules)

    def noun(self, kind: str) -> str:
        return {"node": "atom", "edge": "bond", "graph": "molecule"}[kind] if self.molecules else kind


class Phrase(NamedTuple):
    """A node or an edge, as in "aromatic" "nitrogen" "with 1 hydrogen"."""

    adjectives: list[str]
    nouns: list[str]
    qualifiers: list[str]
    notes: list[str]
    """The same in brief."""


def listing(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def binding(description: Node | Edge) -> Iterable[Constraint]:
    """The constraints that constrain anything."""
    return (each for each in description.constraints if each.condition != Interval())


def phrase(description: Node | Edge, domain: Domain) -> Phrase:
    said = Phrase([], [], [], [])
    counted = _DEGREES | (_COUNTED_IN_MOLECULES if domain.molecules else {})
    for constraint in binding(description):
        key, condition = constraint.key, constraint.condition
        values = condition.values if isinstance(condition, OneOf) else ()
        either = listing(list(map(spelling, values)), "or")
        if domain.molecules and key == "element" and values:
            symbols = list(map(spelling, values))
            said.nouns.extend(map(_element_name, symbols) if len(symbols) <= 3 else symbols)
            said.notes.insert(0, listing(said.nouns, "or") if len(values) < 3 else either)
        elif domain.molecules and key in ("bond", "hybridization") and values:
            said.adjectives.append(either)
            said.notes.append(either)
        elif domain.molecules and key in _FLAGS_IN_MOLECULES and values in ((True,), (False,)):
            said.adjectives.append(("" if values[0] else "non-") + _FLAGS_IN_MOLECULES[key])
            said.notes.append(("" if values[0] else "not ") + str(key).replace("_", " "))
        elif domain.molecules and key == "ring_size":
            said.qualifiers.append(_ring_words(condition, _amount, "in a ring of {} atoms", "outside rings"))
            said.notes.append(_ring_words(condition, _brief, "ring {}", "acyclic"))
        elif key is Builtin.LABEL:
            said.qualifiers.append(
                f"known to be {listing([*map(class_name, values)], 'or') or _amount(condition)}"
            )
            said.notes.append(f"label {_brief(condition)}")
        elif isinstance(key, str) and key in domain.dates and isinstance(condition, Interval):
            span = _worded(condition, "from {}", "until {}", "from {} until {}", Dates.written)
            said.qualifiers.append(f"with {key} {span}")
            said.notes.append(f"{key} {span}")
        elif key in counted:
            noun = counted[key] + ("" if _amount(condition).split()[-1] == "1" else "s")
            many = "no" if values == (0,) else _amount(condition)
            said.qualifiers.append(f"{'in' if key == 'ring_count' else 'with'} {many} {noun}")
            said.notes.append(f"{_brief(condition)} {noun}")
        else:
            name = f"column {key}" if isinstance(key, int) else str(key)
            link = "of " if not values else "" if isinstance(values[0], str | bool) else "equal to "
            said.qualifiers.append(f"with {name} {link}{_amount(condition)}")
            said.notes.append(f"{name} {'= ' * bool(values)}{_brief(condition)}")
    return said


def _ring_words(condition: Condition, amount: Callable[[Condition], str], inside: str, outside: str) -> str:
    """The size of an atom's smallest ring is 0 outside rings, which no reader would guess."""
    if isinstance(condition, OneOf):
        sizes = OneOf(tuple(size for size in condition.values if size != 0))
        cases = [outside] * (0 in condition.values) + [inside.format(amount(sizes))] * bool(sizes.values)
    else:
        some_ring = condition.high is None or condition.high >= 3
        cases = [outside] * ((condition.low or 0) <= 0) + [inside.format(amount(condition))] * some_ring
    return " or ".join(cases or [inside.format(amount(condition))])


def class_name(label: Value) -> str:
    """A number alone would not read as a class."""
    return spelling(label) if isinstance(label, str | bool) else f"class {label}"


def _element_name(symbol: str) -> str:
    from rdkit.Chem import GetPeriodicTable

    table = GetPeriodicTable()
    numbers = (number for number in range(1, 119) if table.GetElementSymbol(number) == symbol)
    return next((table.GetElementName(number).lower() for number in numbers), f"{symbol} atom")


def _amount(condition: Condition) -> str:
    return _worded(condition, "at least {}", "at most {}", "{} to {}")


def _brief(condition: Condition) -> str:
    return _worded(condition, "≥ {}", "≤ {}", "{} to {}")


def _worded(
    condition: Condition, from_low: str, to_high: str, between: str, write: Callable[[float], str] = str
) -> str:
    if isinstance(condition, OneOf):
        return listing([spelling(value).strip() or '""' for value in condition.values], "or")
    low, high = condition.low, condition.high
    if low is None or high is None:
        return to_high.format(write(high or 0)) if low is None else from_low.format(write(low))
    return write(low) if low == high else between.format(write(low), write(high))

"""The typed, immutable tree of GDL programs and models. Spans and comments take no part in equality."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, NamedTuple

from gdl.errors import Span
from gdl.language.schema import ColumnKind, ItemKind

Number = int | float
Value = bool | int | float | str


class Builtin(Enum):
    DEGREE = "$degree"
    IN_DEGREE = "$in_degree"
    OUT_DEGREE = "$out_degree"
    LABEL = "$label"


Key = str | int | Builtin
"""A column's name, a column's position from 0, or a built-in."""


@dataclass(frozen=True, kw_only=True)
class Located:
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Interval:
    """A closed interval. None leaves a side open, and stands for `-inf` below and `inf` above."""

    low: Number | None = None
    high: Number | None = None

    @property
    def unbounded(self) -> bool:
        return self.low is None and self.high is None


@dataclass(frozen=True)
class OneOf:
    """Equality with one of the values."""

    values: tuple[Value, ...]
    # Python holds True == 1 == 1.0, but on a text column they are three different words.
    _types: tuple[type, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_types", tuple(map(type, self.values)))


Condition = Interval | OneOf


@dataclass(frozen=True)
class Constraint(Located):
    key: Key
    condition: Condition


@dataclass(frozen=True)
class Node(Located):
    """`node name * count <constraints>`. A positional vector has the keys 0, 1, ... in order."""

    name: str
    constraints: tuple[Constraint, ...] = ()
    count: int = 1
    positional: bool = False

    @property
    def variables(self) -> tuple[str, ...]:
        return (self.name,)


@dataclass(frozen=True)
class Edge(Located):
    source: str
    target: str
    constraints: tuple[Constraint, ...] = ()
    positional: bool = False

    @property
    def variables(self) -> tuple[str, ...]:
        return (self.source, self.target)


@dataclass(frozen=True)
class Target(Located):
    """What a program denotes: a graph (no variable), a node (one) or an edge (source and target)."""

    variables: tuple[str, ...] = ()

    @property
    def kind(self) -> ItemKind:
        kinds: tuple[ItemKind, ...] = ("graph", "node", "edge")
        return kinds[len(self.variables)]


@dataclass(frozen=True)
class Weight(Located):
    """A class and a number: a scorecard's weight or base, a rule's score, or a decision threshold."""

    label: Value
    amount: float


@dataclass(frozen=True)
class Program(Located):
    """A pattern. It has a name where a file holds several, and weights where the file is a model."""

    descriptions: tuple[Node | Edge, ...]
    target: Target
    name: str | None = None
    weights: tuple[Weight, ...] = ()
    comments: tuple[str, ...] = field(default=(), compare=False)
    """The comment lines just above it, without their slashes."""

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(description for description in self.descriptions if isinstance(description, Node))

    @property
    def edges(self) -> tuple[Edge, ...]:
        return tuple(description for description in self.descriptions if isinstance(description, Edge))

    @property
    def target_descriptions(self) -> tuple[Node | Edge, ...]:
        """The descriptions of the target itself: its node, or each one of its edge in that direction."""
        return tuple(entry for entry in self.descriptions if entry.variables == self.target.variables)

    def _repr_html_(self) -> str:
        from gdl.render.notebook import program_html

        return program_html(self)

    def __str__(self) -> str:
        from gdl.language.printer import print_program

        return print_program(self)


@dataclass(frozen=True)
class ColumnRead(Located):
    """A column that a model needs."""

    owner: Literal["node", "edge"]
    key: str | int
    kind: ColumnKind


@dataclass(frozen=True)
class Setting(Located):
    name: str
    values: tuple[Value, ...]


MODEL_FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelTree(Located):
    """A model file.

    A scorecard's program has a weight for any of the classes. A rule has one: its label and score. The last
    rule is the catch-all, so rules have no base.
    """

    kind: Literal["scorecard", "rules"]
    task: ItemKind
    classes: tuple[Value, ...]
    programs: tuple[Program, ...]
    base: tuple[Weight, ...] = ()
    threshold: Weight | None = None
    """This class is predicted exactly when its probability reaches the amount."""
    reads: tuple[ColumnRead, ...] = ()
    input: tuple[Setting, ...] = ()
    """How data must be read, such as `undirected` and `molecules`."""
    learned: tuple[Setting, ...] = ()
    """How the model was made, such as `label`, `split`, `seed` and `fingerprint`."""
    version: int = MODEL_FORMAT_VERSION
    comments: tuple[str, ...] = field(default=(), compare=False)
    """The comment lines just above `model`."""


Document = tuple[Program, ...] | ModelTree
"""What a `.gdl` file holds."""


def programs_of(document: Program | Sequence[Program] | ModelTree) -> tuple[Program, ...]:
    if isinstance(document, Program):
        return (document,)
    return document.programs if isinstance(document, ModelTree) else tuple(document)


class Statement(NamedTuple):
    """A keyword and what follows it: the unit that is parsed, printed and formatted."""

    keyword: str
    content: Any
    span: Span | None = None
    """Where the keyword stands."""

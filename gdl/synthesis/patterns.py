"""Programs as the search holds them, and the steps between them that every method shares."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from gdl.language.schema import ItemKind

Literals = tuple[int, ...]
"""Positions in a vocabulary, ascending. All of them must hold."""
ANYTHING = 0
"""The literal that every node satisfies."""
NOWHERE = -1


class Variable(NamedTuple):
    literals: Literals = ()
    copies: int = 1


class Link(NamedTuple):
    source: int
    target: int
    literals: Literals = ()


class Step(NamedTuple):
    """A refinement: the result matches only items that the pattern before it matched.

    `grow` joins a new variable to `place` (or to NOWHERE), `close` joins `place` to `other`, `repeat` sets
    the copies of `place`, and the other two add a literal to the variable or the link at `place`.
    """

    kind: Literal["tighten", "tighten link", "grow", "close", "repeat"]
    place: int
    node_literals: Literals = ()
    edge_literals: Literals = ()
    inward: bool = False
    """Whether a new edge points at `place`."""
    copies: int = 1
    other: int = NOWHERE


def _joined(some: Literals, more: Literals) -> Literals:
    return tuple(sorted({*some, *more}))


class Pattern(NamedTuple):
    """The first `anchors` variables are the target's; an edge target is the first link."""

    anchors: int
    variables: tuple[Variable, ...]
    links: tuple[Link, ...] = ()

    @classmethod
    def most_general(cls, task: ItemKind) -> "Pattern":
        anchors = ("graph", "node", "edge").index(task)
        return cls(anchors, (Variable(),) * anchors, (Link(0, 1),) if task == "edge" else ())

    @classmethod
    def ring(cls, task: ItemKind, size: int) -> "Pattern":
        """A cycle through the target."""
        links = tuple(Link(place, (place + 1) % size) for place in range(size))
        return cls(cls.most_general(task).anchors, (Variable(),) * size, links)

    @property
    def size(self) -> int:
        """How much there is to read beyond the target: variables, literals and edges that close rings."""
        literals = sum(len(part.literals) for part in self.variables + self.links)
        return literals + max(len(self.variables) - self.anchors, len(self.links) - (self.anchors == 2))

    def _with_variable(self, place: int, variable: Variable) -> "Pattern":
        return Pattern(
            self.anchors, (*self.variables[:place], variable, *self.variables[place + 1 :]), self.links
        )

    def _with_link_literals(self, place: int, literals: Literals) -> "Pattern":
        link = Link(*self.links[place][:2], literals)
        return Pattern(self.anchors, self.variables, (*self.links[:place], link, *self.links[place + 1 :]))

    def refined(self, step: Step) -> "Pattern":
        place = step.place
        if step.kind == "tighten":
            literals, copies = self.variables[place]
            return self._with_variable(place, Variable(_joined(literals, step.node_literals), copies))
        if step.kind == "tighten link":
            return self._with_link_literals(place, _joined(self.links[place].literals, step.edge_literals))
        if step.kind == "repeat":
            return self._with_variable(place, Variable(self.variables[place].literals, step.copies))
        variables, other = self.variables, step.other
        if step.kind == "grow":
            variables, other = (*variables, Variable(step.node_literals, step.copies)), len(variables)
        if place == NOWHERE:
            return Pattern(self.anchors, variables, self.links)
        link = (
            Link(other, place, step.edge_literals) if step.inward else Link(place, other, step.edge_literals)
        )
        return Pattern(self.anchors, variables, (*self.links, link))

    def generalised(self, removal: "Removal") -> "Pattern":
        kind, place, literal = removal
        if kind == "variable":
            return self.keeping([each for each in range(len(self.variables)) if each != place])
        if kind == "link":
            return Pattern(self.anchors, self.variables, self.links[:place] + self.links[place + 1 :])
        part = self.variables[place] if kind == "node literal" else self.links[place]
        kept = tuple(each for each in part.literals if literal is not None and each != literal)
        if kind == "node literal":
            return self._with_variable(place, Variable(kept, self.variables[place].copies))
        return self._with_link_literals(place, kept)

    def keeping(self, places: list[int]) -> "Pattern":
        """Only these variables, in this order, with the links among them."""
        renumbered = {place: new for new, place in enumerate(places)}
        links = tuple(
            Link(renumbered[link.source], renumbered[link.target], link.literals)
            for link in self.links
            if link.source in renumbered and link.target in renumbered
        )
        return Pattern(self.anchors, tuple(self.variables[place] for place in places), links)

    def neighbours(self) -> list[list[int]]:
        around: list[list[int]] = [[] for _ in self.variables]
        for source, target, _ in self.links:
            around[source].append(target)
            around[target].append(source)
        return around

    def pieces(self) -> list[list[int]]:
        """The connected parts, each in breadth-first order; the target's comes first."""
        around, seen, pieces = self.neighbours(), set(), []
        starts = sorted(range(len(self.variables)), key=lambda place: self.variables[place].copies > 1)
        for start in starts:
            if start not in seen:
                piece = [0, 1] if start == 0 and self.anchors == 2 else [start]
                for place in piece:
                    piece += [other for other in dict.fromkeys(around[place]) if other not in piece]
                seen.update(piece)
                pieces.append(piece)
        return pieces

    def removals(self) -> Iterator["Removal"]:
        """The single steps to a more general pattern, boldest first."""
        yield from self.structural_removals()
        yield from self.literal_removals()

    def holds_together_without(self, removal: "Removal") -> bool:
        is_variable = removal.kind == "variable"
        if is_variable and sum(removal.place in link[:2] for link in self.links) <= 1:
            return True
        return len(self.links) >= len(self.variables) and len(self.generalised(removal).pieces()) == 1

    def structural_removals(self) -> Iterator["Removal"]:
        """Those that leave a connected pattern connected."""
        variables = [Removal("variable", place) for place in range(self.anchors, len(self.variables))]
        links = [Removal("link", place) for place in range(self.anchors == 2, len(self.links))]
        return filter(self.holds_together_without, variables[::-1] + links)

    def literal_removals(self) -> Iterator["Removal"]:
        for place, link in enumerate(self.links):
            yield from (Removal("edge literal", place, literal) for literal in link.literals)
        for place, variable in enumerate(self.variables):
            yield from (Removal("node literal", place, literal) for literal in variable.literals)


class Removal(NamedTuple):
    """A generalisation. Without a `literal`, the two kinds that remove one clear the whole vector."""

    kind: Literal["variable", "link", "node literal", "edge literal"]
    place: int
    literal: int | None = None

"""A program in plain words."""

import re
from collections import deque

from gdl.language.syntax import Edge, Node, Program
from gdl.render.wording import Domain, Phrase, listing, phrase

_MOST_DESCRIPTIONS = 40


def sentence(program: Program, domain: Domain) -> str:
    """What holds of the items that the program matches, walking outward from its target."""
    if len(program.descriptions) > _MOST_DESCRIPTIONS:
        parts = (
            f"{len(program.nodes):,} {domain.noun('node')}s and {len(program.edges):,} {domain.noun('edge')}s"
        )
        return f"A pattern of {parts}."
    return " ".join(_Narrator(program, domain).sentences()) or f"Every {domain.noun(program.target.kind)}."


class _Narrator:
    def __init__(self, program: Program, domain: Domain) -> None:
        self.program, self.domain = program, domain
        self.nodes = {node.name: node for node in program.nodes}
        self.untold = list(program.edges)
        self.references: dict[str, str] = {}
        self.subjects: deque[str] = deque()

    def sentences(self) -> list[str]:
        target, told = self.program.target, []
        if target.kind == "node":
            told += self._target_node(self.nodes[target.variables[0]])
        elif target.kind == "edge":
            told += self._target_edge()
        while True:
            while self.subjects:
                name = self.subjects.popleft()
                if predicates := self._predicates(name):
                    told.append(f"{self.references[name]} {predicates}.")
            strangers = [name for name in self.nodes if name not in self.references]
            if not strangers:
                return [text[0].upper() + text[1:] for text in told]
            opening = "elsewhere there" if told else "there"
            told.append(f"{opening} {self._ring() or self._new_part(strangers)}.")

    def _new_part(self, strangers: list[str]) -> str:
        root = max(strangers, key=lambda name: (self.nodes[name].count == 1, len(self._edges_at(name))))
        verb, link = ("are", ", each of which") if self.nodes[root].count > 1 else ("is", " that")
        introduction, predicates = self._mention(root, told_at_once=True), self._predicates(root)
        return f"{verb} {introduction}{link} {predicates}" if predicates else f"{verb} {introduction}"

    def _ring(self) -> str | None:
        """A cycle of plain undirected edges is told as one thing."""
        plain = [
            edge
            for edge in self.untold
            if not edge.constraints and all(self.nodes[name].count == 1 for name in edge.variables)
        ]
        if self.domain.directed or len(plain) < 3:
            return None
        import networkx

        ring: list[str] = max(
            networkx.cycle_basis(networkx.Graph([edge.variables for edge in plain])), key=len, default=[]
        )
        if len(ring) < 3:
            return None
        sides = [{name, ring[place - 1]} for place, name in enumerate(ring)]
        self.untold = [edge for edge in self.untold if not (edge in plain and {*edge.variables} in sides)]
        members = list(map(self._mention, ring))
        whole = (
            f"is a {'ring' if self.domain.molecules else 'cycle'} of {len(ring)} {self.domain.noun('node')}s"
        )
        if any(self.nodes[name].constraints for name in ring):
            return f"{whole}: {listing(members)}"
        return f"{whole} ({', '.join(ring)})" if any(map(self._edges_at, ring)) else whole

    def _target_node(self, node: Node) -> list[str]:
        self.references[node.name] = subject = f"the {self.domain.noun('node')}"
        said = phrase(node, self.domain)
        facts = [f"is {_with_article(' '.join(_head(said, self.domain.noun('node'))))}"] * bool(
            said.nouns or said.adjectives
        )
        facts += map(_as_predicate, said.qualifiers)
        facts += filter(None, [self._predicates(node.name)])
        return [f"{subject} {listing(facts)}."] if facts else []

    def _target_edge(self) -> list[str]:
        own = [edge for edge in self.untold if edge.variables == self.program.target.variables]
        self.untold = [edge for edge in self.untold if edge not in own]
        merged = Edge("", "", tuple(constraint for edge in own for constraint in edge.constraints))
        said = phrase(merged, self.domain)
        facts = [*(f"is {adjective}" for adjective in said.adjectives), *map(_as_predicate, said.qualifiers)]
        source, target = own[0].variables
        if source == target:
            facts.append(f"is a loop at {self._mention(source)}")
        else:
            ends = "runs from {} to {}" if self.domain.directed else "joins {} and {}"
            facts.append(ends.format(self._mention(source), self._mention(target)))
        return [f"the {self.domain.noun('edge')} {listing(facts)}."]

    def _edges_at(self, name: str) -> list[Edge]:
        return [edge for edge in self.untold if name in edge.variables]

    def _mention(self, name: str, *, told_at_once: bool = False) -> str:
        """A full description the first time, with the variable's name if more will be said about it."""
        if name in self.references:
            return self.references[name]
        node, noun = self.nodes[name], self.domain.noun("node")
        self.references[name] = f"{'each ' * (node.count > 1)}{noun} {name}"
        self.subjects.append(name)
        said = phrase(node, self.domain)
        head = " ".join(_head(said, noun, plural=node.count > 1))
        head = f"at least {node.count} {head}" if node.count > 1 else _with_article(head)
        named = [f"({name})"] if self._edges_at(name) and not told_at_once else []
        return " ".join([head, *named, *_qualified(said)])

    def _predicates(self, name: str) -> str:
        predicates: list[str] = []
        for edge in self._edges_at(name):
            self.untold.remove(edge)
            other = edge.target if edge.source == name else edge.source
            whom = "itself" if other == name else self._mention(other)
            said, noun = phrase(edge, self.domain), self.domain.noun("edge")
            link = " ".join([_with_article(" ".join(_head(said, noun))), *_qualified(said)])
            if said.notes:
                toward = "from" if self.domain.directed and edge.source != name else "to"
                predicates.append(f"has {link} {toward} {'each of ' * whom.startswith('at least')}{whom}")
            elif self.domain.directed:
                predicates.append(f"{'points to' if edge.source == name else 'is pointed to by'} {whom}")
            else:
                verb = "is bonded " if self.domain.molecules else "is linked "
                continues = predicates and predicates[-1].startswith((verb, "to "))
                predicates.append(f"{'' if continues else verb}to {whom}")
        return ", and ".join(filter(None, [", ".join(predicates[:-1]), *predicates[-1:]]))


def _head(said: Phrase, noun: str, *, plural: bool = False) -> list[str]:
    nouns = listing(said.nouns, "or")
    if plural:
        return [*said.adjectives, f"{nouns} {noun}s".lstrip()]
    return [*said.adjectives, nouns if 0 < len(said.nouns) <= 3 else f"{nouns} {noun}".lstrip()]


def _qualified(said: Phrase) -> list[str]:
    """One "with" serves all that start with it."""
    having = [text.removeprefix("with ") for text in said.qualifiers if text.startswith("with ")]
    others = [text for text in said.qualifiers if not text.startswith("with ")]
    joined = " and ".join([*others, f"with {listing(having)}"] if having else others)
    return [joined] if joined else []


def _as_predicate(qualifier: str) -> str:
    return f"has {qualifier.removeprefix('with ')}" if qualifier.startswith("with ") else f"is {qualifier}"


def _with_article(words: str) -> str:
    return f"{'an' if re.match('[aeio]|[AEFHILMNORSX][a-z]?,|s(p[0-9d]*)? ', words) else 'a'} {words}"

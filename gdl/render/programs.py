"""A program drawn as the graph that it describes."""

from collections.abc import Sequence

from gdl.language.syntax import Builtin, Key, Node, OneOf, Program, Value
from gdl.render.drawing import MOST_VERTICES, Link, Vertex, draw_graph
from gdl.render.svg import MUTED, Drawing, class_colour, element, text_width
from gdl.render.wording import Domain, phrase

ELEMENT_COLOURS: dict[Value, str] = {
    "C": "#4a5462", "N": "#2450c8", "O": "#d12f2f", "S": "#9a7d00", "P": "#c8651b",
    "F": "#12818f", "Cl": "#1f8a3b", "Br": "#8a4a22", "I": "#7a2fa8",
}  # fmt: skip


def program_drawing(program: Program, domain: Domain | None = None, classes: Sequence[Value] = ()) -> Drawing:
    """The target has a heavy outline. A variable of one known class has the colour of that class."""
    domain = domain or Domain.of_program(program)
    if not program.nodes:
        return caption(f"any {domain.noun('graph')}")
    if len(program.nodes) > MOST_VERTICES:
        return caption(f"{len(program.nodes):,} variables are too many to draw")
    colours: dict[Key, dict[Value, str]] = {
        Builtin.LABEL: {label: class_colour(code) for code, label in enumerate(classes)},
        "element": ELEMENT_COLOURS if domain.molecules else {},
    }
    places = {node.name: place for place, node in enumerate(program.nodes)}
    vertices = [
        Vertex(
            node.name + (f" \u00d7 {node.count}" if node.count > 1 else ""),
            tuple(phrase(node, domain).notes),
            _colour(node, colours),
            emphasised=node.variables == program.target.variables,
            stacked=node.count > 1,
        )
        for node in program.nodes
    ]
    links = [
        Link(
            places[edge.source],
            places[edge.target],
            tuple(phrase(edge, domain).notes),
            MUTED,
            emphasised=edge.variables == program.target.variables,
        )
        for edge in program.edges
    ]
    return draw_graph(vertices, links, directed=domain.directed)


def caption(text: str) -> Drawing:
    """Words in the place of a picture."""
    width = text_width(text, 13) + 10
    return Drawing(
        width, 24, element("text", text, x=width / 2, y=16, font_size=13, fill=MUTED, text_anchor="middle")
    )


def _colour(node: Node, colours: dict[Key, dict[Value, str]]) -> str | None:
    for constraint in node.constraints:
        condition = constraint.condition
        if constraint.key in colours and isinstance(condition, OneOf) and len(condition.values) == 1:
            return colours[constraint.key].get(condition.values[0])
    return None

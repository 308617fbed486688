"""Small graphs as pictures."""

import cmath
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from gdl.render.layout import place
from gdl.render.svg import INK, LINE, MUTED, PAPER, Drawing, element, joined, path, shown, text_width

MOST_VERTICES = 120
"""Past this a picture shows nothing that a person can follow."""

_LABEL_SIZE, _NOTE_SIZE, _LINE_HEIGHT, _MARGIN = 12, 11, 13, 9


class Vertex(NamedTuple):
    label: str = ""
    """Without a label or notes, the vertex is a dot."""
    notes: tuple[str, ...] = ()
    colour: str | None = None
    """A dark fill, such as `class_colour` gives."""
    emphasised: bool = False
    stacked: bool = False
    tooltip: str = ""


class Link(NamedTuple):
    source: int
    target: int
    """Positions among the vertices."""
    notes: tuple[str, ...] = ()
    colour: str = LINE
    emphasised: bool = False
    dashed: bool = False


def draw_graph(vertices: Sequence[Vertex], links: Sequence[Link], *, directed: bool) -> Drawing:
    """Lay out and draw up to MOST_VERTICES vertices. All text is escaped; `.svg()` gives the markup."""
    vertices = [each._replace(label=shown(each.label, 24), notes=_clipped(each.notes)) for each in vertices]
    links = [each._replace(notes=_clipped(each.notes)) for each in links]
    sizes = np.array(list(map(_vertex_size, vertices))).reshape(-1, 2)
    bare_gap = 30 if any(vertex.notes for vertex in vertices) else 20 if directed else 13
    gaps = np.array([np.add(_notes_size(link.notes), bare_gap) for link in links])
    centres = place(sizes, [(link.source, link.target) for link in links], gaps)
    bends = _bends(links)
    boxes = [(centre, size) for centre, size in zip(centres, sizes, strict=True)] or [
        (np.zeros(2), np.zeros(2))
    ]
    for link, bend in zip(links, bends, strict=True):
        if link.notes or bend:
            middle = _curve(link, bend, (centres @ (1, 1j)).tolist(), sizes)[1]
            boxes.append((np.array([middle.real, middle.imag]), np.array(_notes_size(link.notes))))
    low = np.min([centre - size / 2 for centre, size in boxes], axis=0) - _MARGIN
    width, height = np.max([centre + size / 2 for centre, size in boxes], axis=0) + _MARGIN - low
    spots = ((centres - low) @ (1, 1j)).tolist()
    curves = [_curve(link, bend, spots, sizes) for link, bend in zip(links, bends, strict=True)]
    strokes = [_link(link, *curve, directed=directed) for link, curve in zip(links, curves, strict=True)]
    shapes = [
        _vertex(vertex, spot, *size)
        for vertex, spot, size in zip(vertices, spots, sizes.tolist(), strict=True)
    ]
    shapes += [_link_notes(link, curve[1]) for link, curve in zip(links, curves, strict=True) if link.notes]
    body = element("g", *strokes, fill="none", stroke=LINE, stroke_width=1.4) + element(
        "g", *shapes, text_anchor="middle", font_size=_NOTE_SIZE, fill=INK
    )
    return Drawing(float(width), float(height), body, [(spot.real, spot.imag) for spot in spots], halo=34)


def _clipped(notes: tuple[str, ...]) -> tuple[str, ...]:
    kept = notes if len(notes) <= 6 else (*notes[:5], f"and {len(notes) - 5:,} more")
    return tuple(shown(note, 34) for note in kept)


def _notes_size(notes: tuple[str, ...]) -> tuple[float, float]:
    return max((text_width(note, _NOTE_SIZE) for note in notes), default=0), _LINE_HEIGHT * len(notes)


def _vertex_size(vertex: Vertex) -> tuple[float, float]:
    if not vertex.label and not vertex.notes:
        return 10, 10
    width, height = _notes_size(vertex.notes)
    return max(22, width + 14, text_width(vertex.label, _LABEL_SIZE) + 10), 22 + height + 3 * bool(height)


def _bends(links: Sequence[Link]) -> list[float]:
    """How far each link swerves, so that those between the same two vertices lie side by side."""
    totals = Counter(frozenset(link[:2]) for link in links)
    drawn: Counter[frozenset[int]] = Counter()
    bends = []
    for link in links:
        ends = frozenset(link[:2])
        drawn[ends] += 1
        spacing = 24 if link.notes else 12
        across = (drawn[ends] - (totals[ends] + 1) / 2) * spacing * (1 if link.source < link.target else -1)
        bends.append(drawn[ends] * 18.0 if len(ends) == 1 else across)
    return bends


def _curve(
    link: Link, bend: float, spots: Sequence[complex], sizes: np.ndarray
) -> tuple[complex, complex, complex]:
    """Where a link leaves its source, its middle, and where it meets its target."""
    source, target = spots[link.source], spots[link.target]
    if link.source == link.target:
        top = source - 0.5j * sizes[link.source, 1]
        return top - 6, top - 1j * bend, top + 6
    middle = (source + target) / 2 + bend * 1j * cmath.rect(1, cmath.phase(target - source))
    start, end = _border(source, sizes[link.source], middle), _border(target, sizes[link.target], middle)
    return start, middle if bend else (start + end) / 2, end


def _border(centre: complex, size: np.ndarray, toward: complex) -> complex:
    direction = cmath.rect(1, cmath.phase(toward - centre))
    width, height = map(float, size)
    if width == height:
        return centre + direction * width / 2
    reach: float = min(width / (abs(direction.real) + 1e-9), height / (abs(direction.imag) + 1e-9)) / 2
    return centre + direction * reach


def _path(template: str, *spots: complex) -> str:
    return path(template, *((spot.real, spot.imag) for spot in spots))


def _link(link: Link, start: complex, middle: complex, end: complex, *, directed: bool) -> Markup:
    control = 2 * middle - (start + end) / 2
    straight = abs(control - middle) < 0.1
    colour = INK if link.emphasised and link.colour == LINE else link.colour
    line = element(
        "path",
        d=_path("M{}L{}", start, end) if straight else _path("M{}Q{} {}", start, control, end),
        stroke=None if colour == LINE else colour,
        stroke_width=2.6 if link.emphasised else None,
        stroke_dasharray="5 3" if link.dashed else None,
    )
    if not directed:
        return line
    back = cmath.rect(9 if link.emphasised else 7, cmath.phase(control - end))
    head = _path("M{}L{} {}z", end, end + back * (1 + 0.42j), end + back * (1 - 0.42j))
    return line + element("path", d=head, fill=colour, stroke=None if colour == LINE else colour)


def _box(centre: complex, width: float, height: float, **paint: str | float | None) -> Markup:
    corner = centre - complex(width, height) / 2
    return element("rect", x=corner.real, y=corner.imag, width=width, height=height, **paint)


def _lines(notes: tuple[str, ...], top: complex, colour: str | None) -> Markup:
    return joined(
        element("text", note, x=top.real, y=top.imag + _LINE_HEIGHT * (row + 0.8), fill=colour)
        for row, note in enumerate(notes)
    )


def _link_notes(link: Link, middle: complex) -> Markup:
    width, height = _notes_size(link.notes)
    return _box(middle, width + 2, height, fill="#fff", rx=3) + _lines(
        link.notes, middle - 0.5j * height, MUTED
    )


def _vertex(vertex: Vertex, spot: complex, width: float, height: float) -> Markup:
    paint: dict[str, str | float | None] = {
        "rx": 8 if vertex.notes else height / 2,
        "fill": vertex.colour or PAPER,
        "stroke": INK if vertex.emphasised else "#fff" if vertex.colour else LINE,
        "stroke_width": 2.4 if vertex.emphasised else None,
    }
    parts = [
        _box(spot + shift, width, height, **paint) for shift in ((4 - 4j, 0) if vertex.stacked else (0,))
    ]
    colour, top = "#fff" if vertex.colour else None, spot - 0.5j * height
    if vertex.label:
        weight = "bold" if vertex.notes or vertex.emphasised else None
        size = _LABEL_SIZE if vertex.notes else None
        parts.append(
            element(
                "text",
                vertex.label,
                x=top.real,
                y=top.imag + 15,
                font_size=size,
                font_weight=weight,
                fill=colour,
            )
        )
    parts.append(_lines(vertex.notes, top + 19j, colour))
    return (
        element("g", element("title", shown(vertex.tooltip, 200)), *parts)
        if vertex.tooltip
        else joined(parts)
    )

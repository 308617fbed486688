"""The little of SVG that the pictures need. Whatever is not `Markup` is escaped on its way in."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from markupsafe import Markup, escape

from gdl.graphs.columns import spelling
from gdl.language.printer import printable
from gdl.language.syntax import Value

INK, MUTED, LINE, PAPER, HIGHLIGHT = "#1c2430", "#5d6877", "#a9b2be", "#f3f5f8", "#ffd75e"
_CLASS_COLOURS = (
    *("#2a6fbb", "#c8571b", "#20855b", "#8a52b8", "#b8365f"),
    *("#12818f", "#8f7400", "#7a5240", "#5b64c9", "#5f7d1c"),
)

Point = tuple[float, float]


def class_colour(code: int) -> str:
    """Dark enough for white text, and for text on white."""
    return _CLASS_COLOURS[code % len(_CLASS_COLOURS)]


def shown(value: Value, most: int | None = None) -> str:
    """A user's value as one line that XML can hold, of at most so many characters."""
    text = printable(spelling(value))
    return text if most is None or len(text) <= most else f"{text[: most - 1]}…"


def text_width(text: str, size: float) -> float:
    """An estimate, since the reader's font is not known."""
    wide = sum(east_asian_width(letter) in "WF" for letter in text)
    narrow = sum(letter in " ijlt.," for letter in text)
    return size * (0.56 * len(text) + 0.45 * wide - 0.22 * narrow + 0.15 * sum(map(str.isupper, text)))


def element(name: str, *children: str, **attributes: str | float | None) -> Markup:
    """`stroke_width=1.0` becomes `stroke-width="1"`, and `class_` becomes `class`."""
    written = "".join(
        f' {key.strip("_").replace("_", "-")}="{escape(value) if isinstance(value, str) else number(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{joined(children)}</{name}>" if children else f"<{name}{written}/>")


def joined(parts: Iterable[str]) -> Markup:
    return Markup("").join(parts)


def number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def path(template: str, *points: Point) -> str:
    """Path data from commands with a `{}` for each point."""
    return template.format(*(f"{number(x)} {number(y)}" for x, y in points))


class Drawing(NamedTuple):
    """A picture, and where its nodes are."""

    width: float
    height: float
    body: Markup
    points: Sequence[Point] = ()
    halo: float = 0
    """How wide a highlight must be to show around a node."""

    def highlight(self, nodes: Iterable[int], pairs: Iterable[tuple[int, int]], **attributes: str) -> Markup:
        """A band under some nodes and the links between them."""
        dots = "".join(path("M{}h0", self.points[node]) for node in nodes)
        bands = "".join(path("M{}L{}", self.points[one], self.points[other]) for one, other in pairs)
        return element(
            "g",
            element("path", d=dots, stroke_width=self.halo),
            element("path", d=bands, stroke_width=10) if bands else "",
            stroke=HIGHLIGHT,
            stroke_linecap="round",
            **attributes,
        )

    def over(self, *layers: Markup) -> "Drawing":
        return self._replace(body=joined([*layers, self.body]))

    def placed(self, x: float, y: float, width: float, height: float) -> Markup:
        """The picture centred in a box of a larger one, and shrunk if it must be."""
        scale = min(1.0, width / self.width, height / self.height)
        corner = (x + (width - scale * self.width) / 2, y + (height - scale * self.height) / 2)
        return element("g", self.body, transform=f"{path('translate({})', corner)} scale({scale:.3f})")

    def svg(self, description: str = "") -> Markup:
        """An `<svg>` that needs no style sheet, for a page or as a file of its own."""
        return element(
            "svg",
            self.body,
            xmlns="http://www.w3.org/2000/svg",
            width=self.width,
            height=self.height,
            viewBox=f"0 0 {number(self.width)} {number(self.height)}",
            font_family="Helvetica,Arial,sans-serif",
            role="img",
            aria_label=re.sub(r"\s+", " ", shown(description)) or None,
        )

"""Molecules drawn by RDKit, in a fifth of the bytes that it writes."""

from collections import defaultdict
from typing import Any
from xml.etree import ElementTree

from markupsafe import Markup
from rdkit import rdBase
from rdkit.Chem import GetPeriodicTable
from rdkit.Chem.Draw import rdMolDraw2D

from gdl.readers.molecules.chemistry import parse
from gdl.render.programs import ELEMENT_COLOURS
from gdl.render.svg import INK, Drawing, element, joined


def molecule_drawing(smiles: str) -> Drawing:
    """Its points are the atoms, in RDKit's order."""
    canvas = rdMolDraw2D.MolDraw2DSVG(-1, -1, -1, -1, True)  # sized to fit, with labels as text
    options = canvas.drawOptions()
    options.clearBackground = False
    options.singleColourBonds = True
    options.scalingFactor, options.fixedFontSize, options.padding = 16, 12, 0.06
    options.updateAtomPalette(_palette())
    with rdBase.BlockLogs():
        molecule = parse(smiles)
        canvas.DrawMolecule(molecule)
    canvas.FinishDrawing()
    # The margin keeps the highlight of an outer atom in the frame.
    points = [(spot.x + 6, spot.y + 6) for spot in map(canvas.GetDrawCoords, range(molecule.GetNumAtoms()))]
    body = element("g", _compacted(canvas.GetDrawingText()), transform="translate(6 6)")
    return Drawing(canvas.Width() + 12, canvas.Height() + 12, body, points, halo=17)


def _palette() -> dict[int, tuple[float, ...]]:
    colours = ELEMENT_COLOURS | {"C": INK}
    return {
        GetPeriodicTable().GetAtomicNumber(symbol): tuple(part / 255 for part in bytes.fromhex(colour[1:]))
        for symbol, colour in colours.items()
    }


def _compacted(svg: str) -> Markup:
    """RDKit repeats a long style on every stroke and letter. Here those of one style share an element."""
    strokes: dict[tuple[str, str | None, bool], list[str]] = defaultdict(list)
    letters: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for shape in ElementTree.fromstring(svg):
        style = dict(rule.split(":", 1) for rule in shape.get("style", "").split(";") if rule)
        if shape.tag.endswith("text"):
            letters[style["fill"], style["font-size"]].append(shape)
        elif shape.tag.endswith("path") and style:
            thin = style.get("stroke-width", "").startswith(("0", "1."))
            strokes[style["fill"], style.get("stroke-dasharray"), thin].append(shape.attrib["d"])
    paths = (
        element(
            "path",
            d="".join(parts).replace(".0", "").replace(" L ", " ").replace("M ", "M"),
            fill=fill,
            stroke=INK,
            stroke_width=0.8 if thin or fill != "none" else 1.3,
            stroke_linecap="round",
            stroke_dasharray=dashes,
        )
        for (fill, dashes, thin), parts in strokes.items()
    )
    texts = (
        element(
            "text",
            "".join(shape.text for shape in shapes),
            x=" ".join(shape.get("x") for shape in shapes),
            y=" ".join(shape.get("y") for shape in shapes),
            fill=fill,
            font_size=size,
        )
        for (fill, size), shapes in letters.items()
    )
    return joined([*paths, *texts])

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings

import gdl
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.render.pictures import picture_of
from gdl.render.programs import program_drawing
from gdl.render.sentences import sentence
from gdl.render.svg import class_colour
from gdl.render.wording import Domain
from gdl.testing import programs

MOLECULES, UNDIRECTED = Domain(directed=False, molecules=True), Domain(directed=False)


@pytest.mark.parametrize(
    ("domain", "text", "words"),
    [
        (MOLECULES, "target graph", "Every molecule."),
        (
            MOLECULES,
            "node c <element: C> node o <element: O, hydrogens: [1, ]> node d <element: {O, S}>"
            "edge (c, o) edge (c, d) <bond: double> target graph",
            "There is a carbon that is bonded to an oxygen with at least 1 hydrogen, "
            "and has a double bond to an oxygen or sulfur.",
        ),
        (
            MOLECULES,
            "node a node b node c edge (a, b) edge (b, c) edge (c, a)"
            "node n * 2 <ring_size: [, 5]> target graph",
            "There is a ring of 3 atoms. "
            "Elsewhere there are at least 2 atoms outside rings or in a ring of at most 5 atoms.",
        ),
        (
            Domain(),
            "node x <kind: person> node y * 3 node z <$label: spam> edge (y, x) edge (x, z) <amount: [20, ]>"
            "edge (z, y) target node x",
            "The node has kind person and is pointed to by at least 3 nodes (y), and has an edge with amount "
            "of at least 20 to a node (z) known to be spam. Each node y is pointed to by node z.",
        ),
        (
            UNDIRECTED,
            "node x <[,], [1, 2]> node y <$degree: 1> edge (x, y) <w: 0> target edge (x, y)",
            "The edge has w equal to 0 and joins a node with column 1 of 1 to 2 and a node with 1 neighbour.",
        ),
    ],
)
def test_sentences(domain, text, words):
    assert sentence(gdl.parse(text), domain) == words


@settings(max_examples=60)
@given(programs())
def test_any_program_is_worded_and_drawn_with_its_boxes_apart(program):
    for domain in Domain(), MOLECULES:
        assert sentence(program, domain).endswith(".")
    drawing = program_drawing(program)
    boxes = [
        [float(box.get(key)) for key in ("x", "y", "width", "height")]
        for box in ElementTree.fromstring(drawing.svg()).findall(".//{*}rect[@stroke]")
    ]
    assert len(boxes) == sum(min(node.count, 2) for node in program.nodes)
    assert all(
        x >= 0 and y >= 0 and x + w <= drawing.width and y + h <= drawing.height for x, y, w, h in boxes
    )
    assert all(abs(complex(*one) - complex(*other)) > 20 for one, other in combinations(drawing.points, 2))


def test_a_witness_is_highlighted_on_the_right_atoms():
    data = gdl.load(["C", "ClCCCCCCO"])
    picture = picture_of(data, 1, [(np.array([8]), np.array([], int))])
    letters = {
        text.text: float(text.get("x").split()[0])
        for text in ElementTree.fromstring(picture.showing(0).svg()).findall(".//{*}text")
    }
    (x, _) = picture.drawing.points[picture.parts[0][0][0]]
    assert abs(x - letters.get("OH", letters.get("HO"))) < 25 < abs(x - letters["Cl"])


def test_a_hub_is_drawn_with_a_few_neighbours_and_no_hidden_label():
    star = Graphs.from_edges(5000, np.zeros(4999, int), np.arange(1, 5000), directed=False)
    data = Dataset(star, "node").with_labels([0, 1, *[2] * 4998])
    data = data.split({"train": [0, *range(2, 5000)], "test": [1]})
    drawing = picture_of(data, 0).drawing
    assert len(drawing.points) == 11
    assert [class_colour(code) in drawing.body for code in range(3)] == [False, False, True]

"""In each text, » stands before the place that a diagnostic must point at."""

from dataclasses import replace

import pytest

from gdl import GDLError, parse
from gdl.graphs.columns import Column
from gdl.language.checker import check, require_valid
from gdl.language.parser import analyse
from gdl.language.schema import Schema

HEAD = 'model scorecard version 1 classes "a", "b"\n'
RULES = 'model rules version 1 classes "a", "b"\n'
SCHEMA = Schema(
    [
        Column.of("mass", [12, 14.5]),
        Column.of("element", ["C", "Cl"]),
        replace(Column.of("serial", [1, 2]), left_out="it is an id"),
    ],
    [Column.of("bond", ["single"])],
    "node",
    Column.of("label", ["spam", "ham"]),
)


def assert_diagnostics(marked, expected, schema=None):
    pieces = marked.split("»")
    places = [len("".join(pieces[: count + 1])) for count in range(len(pieces) - 1)]
    _, found = analyse("".join(pieces), "f.gdl", schema and (lambda _: schema))
    assert [diagnostic.span.start for diagnostic in found] == places, "\n".join(map(str, found))
    for diagnostic, words in zip(found, expected, strict=True):
        assert diagnostic.hint
        assert words in f"{diagnostic.severity}: {diagnostic.message}; {diagnostic.hint}"


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("»// nothing", ["no program"]),
        ("node x» // the end", ["no target"]),
        ("node x <[0, 1]\n»target node x", ["expected ',' or '>', found 'target'"]),
        ("node x <a: 1 »b: 2> target graph", ["expected ',' or '>', found 'b'"]),
        ("node x <a: [1,»", ["found the end of the text"]),
        ("node x\n»nod y\nedge (x, y) target node y", ["did you mean 'node'"]),
        ("node x <a»=1> target node x", ["<column: value>"]),
        ('node »? "(x) node ?" // (x) edge ?\ntarget graph', ["expected a name"]),
        ("»# note\ntarget graph", ["comments start with //"]),
        ("node x <a: »'b'> target graph", ["double quotes"]),
        ("node x <[0, 1], »a: 1> target graph", ["expected '['"]),
        ('node x <a: »"\\q"> target graph', ["unknown escape"]),
        ("node x <»$lable: 1> target graph", ["$label"]),
        ("node x <»-1: 1> node y <»0.5: 1> target graph", ["whole number", "whole number"]),
        ("node x * »0 node y * »1.5 target graph", ["whole number", "whole number"]),
        ("node left edge (left, »lefd) target node »z", ["did you mean 'left'", "'z' is not declared"]),
        ("node x node »x target graph", ["declared twice"]),
        ("node x <»[2, 1]> target graph", ["is empty"]),
        ("node x <a: 1, »a: 2> target graph", ["twice"]),
        ("node x node y edge (y, x) target edge (»x, y)", ["not described"]),
        ("node x <[,]> node y <»[,], [,]> edge (x, y) <[,], [,], [,]> target graph", ["length 2"]),
        ("node x <»$label: a> target node x", ["on the target"]),
        (
            "node x node y edge (x, y) <»$label: a> edge (y, x) <$label: a> target edge (x, y)",
            ["on the target"],
        ),
        ("node x edge (x, x) <»$degree: 1> target graph", ["an edge has no $degree"]),
        ("node x * 2 node y * 2 edge (»x, y) edge (y, y) target graph", ["two repeated"]),
        ("node x * 2 target node »x", ["is repeated"]),
        ("target graph »node x", ["follows the target"]),
        ("»target graph program a target graph", ["needs a name"]),
        ("program a target graph »program a target graph", ["two programs are named"]),
        ("program a: »b 1 target graph", ["only a model"]),
        ("»classes a target graph", ["out of place"]),
        ("»model scorecard version 1", ["no classes"]),
        ("model »forest version 1 classes a", ["scorecard, rules"]),
        ("»model scorecard version 1 classes a, a", ["listed twice"]),
        (HEAD + "base »c 1, a 1, »a 2", ["not a class", "two weights"]),
        (HEAD + "base »a inf", ["finite"]),
        (HEAD + "threshold »a 30", ["between 0 and 1"]),
        ("model scorecard version 1 classes a, b, c threshold »a 0.3", ["two classes"]),
        (HEAD + "task node program p: a 1 target »graph", ["classifies nodes"]),
        (HEAD + "»classes c", ["stated twice"]),
        (HEAD + "reads node a: »float learned seed: 1 learned »seed: 2", ["type of column", "twice"]),
        (RULES + "»program p: a 0.5 node x target graph", ["catch-all"]),
        (
            RULES + "base »a 1 »program p target graph program q: »a 2 target graph",
            ["no base", "one class", "0 and 1"],
        ),
        (
            "node x <»[1, 0]>\nnode y <a »1>\nedge (x »y)\nedge (y, »w)\ntarget edge (x, y)",
            ["is empty", "expected ':'", "expected ','", "not declared"],
        ),
    ],
)
def test_without_data(marked, expected):
    assert_diagnostics(marked, expected)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("node x <mass: [12, 13], element: Cl, serial: [,]> node y <$label: ham> target node x", []),
        ("node x <[1, 20], [,], [-inf, inf]> target node x", []),
        ("node x <»Elemnt: C> target graph", ["did you mean element?"]),
        ("node x <»bond: single> target graph", ["a column of the edges"]),
        ("node x <»degree: 1> target graph", ["built-in $degree"]),
        ("node x <»3: 1> target graph", ["mass, element, serial"]),
        ("node x <»[,], [,]> target graph", ["vectors have 3"]),
        ("node x <»element: [0, 1], »$label: [0, ]> target graph", ["holds text", "holds text"]),
        ("node x <»serial: 1> target graph", ["it is an id"]),
        ("node x edge (x, x) <»$label: ham> target graph", ["labels on its nodes"]),
        (
            "node x <»element: {C, CL}> target graph",
            ["warning: element is never CL in this data; did you mean Cl"],
        ),
        ("node x <»mass: 13, »$degree: high> target graph", ["warning", "warning"]),
        ("node x <»mas: 1>\nnode »?\ntarget graph", ["did you mean mass", "expected a name"]),
        (HEAD + "reads node »mass: text", ["learned on text"]),
        (
            HEAD + "program p node x <»size: 1> target node x program q node x <size: 2> target node x",
            ["size"],
        ),
    ],
)
def test_with_data(marked, expected):
    assert_diagnostics(marked, expected, SCHEMA)


def test_a_warning_is_no_obstacle():
    program = parse("node x <element: Xe> target node x")
    assert [diagnostic.severity for diagnostic in check(program, SCHEMA)] == ["warning"]
    require_valid(program, SCHEMA)


def test_a_message_has_its_place_the_line_a_caret_and_a_hint():
    with pytest.raises(GDLError) as raised:
        parse("node x\nedge (x, other)\ntarget graph", "f.gdl")
    assert str(raised.value).splitlines() == [
        "f.gdl:2:10: error: variable 'other' is not declared",
        "  edge (x, other)",
        "           ^^^^^",
        "  hint: declare it with: node other",
    ]

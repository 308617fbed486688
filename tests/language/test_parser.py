import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings

from gdl import GDLError, parse
from gdl.language import limits
from gdl.language.expansion import expand
from gdl.language.parser import parse_file, read_file
from gdl.language.printer import print_model, print_value
from gdl.language.syntax import Builtin, Constraint, Edge, Interval, Node, OneOf, Program, Target, Weight
from gdl.testing import models, programs

MODEL = """\
// Reviewed in March
model scorecard version 1
task graph
classes 0, "1", true, 2.5
base "1" +1.32

// 212 training graphs, 78% "blocked"
//   and an indented line
program acid: 0 +1.41, true -0.5
  node c <element: C>
  target graph

reads node element: text, 3: number
input undirected: true
input columns
learned label: "rating<0"
"""


def test_the_published_example():
    program = parse("// low\nnode x <[0.0, 0.5]>\nnode y\nedge (x, y)\ntarget node y")
    low = Node("x", (Constraint(0, Interval(0.0, 0.5)),), positional=True)
    assert program == Program((low, Node("y"), Edge("x", "y")), Target(("y",)))
    assert [(each.span.line, each.span.column) for each in program.descriptions] == [(2, 6), (3, 6), (4, 7)]


@pytest.mark.parametrize(
    ("text", "key", "condition"),
    [
        ("[1, ]", 0, Interval(1, None)),
        ("[, 1]", 0, Interval(None, 1)),
        ("[,]", 0, Interval()),
        ("[-inf, inf]", 0, Interval()),
        ("[inf, ]", 0, Interval(math.inf)),
        ("[-.5, +1E2]", 0, Interval(-0.5, 100.0)),
        ("[9007199254740993, ]", 0, Interval(2**53 + 1)),
        ("334: [0.5, 1]", 334, Interval(0.5, 1)),
        ('"334": 1', "334", OneOf((1,))),
        ('"$label": 1.0', "$label", OneOf((1.0,))),
        ("$in_degree: {1, 2}", Builtin.IN_DEGREE, OneOf((1, 2))),
        ('a: {true, "true", trueish, info, "inf"}', "a", OneOf((True, "true", "trueish", "info", "inf"))),
        ("target: node", "target", OneOf(("node",))),
        (r'größe: "\u00e9\n//\""', "größe", OneOf(('é\n//"',))),
    ],
)
def test_constraints(text, key, condition):
    assert parse(f"node x <{text}> target graph").nodes[0].constraints == (Constraint(key, condition),)


def test_keywords_end_at_word_boundaries_and_may_be_names():
    program = parse("edge(nodex,target)node nodex node\ntarget target edge(nodex,target)")
    assert program == Program(
        (Edge("nodex", "target"), Node("nodex"), Node("target")), Target(("nodex", "target"))
    )
    for text in "nodex target graph", "targetgraph", "node x target nodex", "node x * 2target graph":
        with pytest.raises(GDLError):
            parse(text)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("N", "N"),
        ("inf", '"inf"'),
        ("true", '"true"'),
        (True, "true"),
        ("007", '"007"'),
        ("\x9b", r'"\u009b"'),
    ],
)
def test_what_the_printer_quotes(value, text):
    assert print_value(value) == text


@given(programs())
def test_a_printed_program_parses_back(program):
    assert parse(str(program)) == program


@settings(max_examples=50)
@given(models(max_programs=2))
def test_a_printed_model_parses_back(model):
    again = parse_file(print_model(model))
    assert again == model
    assert list(map(type, again.classes)) == list(map(type, model.classes))


def test_a_model_keeps_its_comments_and_the_types_of_its_classes():
    model = parse_file(MODEL)
    assert print_model(model) == MODEL
    assert list(map(type, model.classes)) == [int, str, bool, float]
    assert model.programs[0].weights == (Weight(0, 1.41), Weight(True, -0.5))
    assert pickle.loads(pickle.dumps(model)) == model


def test_long_statements_wrap():
    model = parse_file(MODEL + "learned parts: " + ", ".join(['"' + "a/" * 40 + '"'] * 5))
    assert max(map(len, print_model(model).splitlines())) <= 100
    assert parse_file(print_model(model)) == model


def test_parse_wants_exactly_one_program():
    two = "program a target graph program b target graph"
    assert [program.name for program in parse_file(two)] == ["a", "b"]
    for text, message in (two, "found 2"), (MODEL, "found a model"):
        with pytest.raises(GDLError, match=message):
            parse(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    (tmp_path / "m.gdl").write_text(MODEL, encoding=encoding, newline=newline)
    assert print_model(read_file(tmp_path / "m.gdl")) == MODEL


def test_unreadable_files(tmp_path):
    (tmp_path / "latin.gdl").write_bytes(b"\n// caf\xe9\ntarget graph")
    with (tmp_path / "huge.gdl").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    for name, message in ("latin", "latin.gdl:2: .*UTF-8"), ("huge", "64 MiB"), ("absent", "cannot read"):
        with pytest.raises(GDLError, match=message):
            read_file(tmp_path / f"{name}.gdl")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node x * 99999999999999 target graph", "limit is 2,000"),
        ("node x * 2000" + " edge (x, x)" * 11 + " target graph", "22,000 edges"),
        ("target graph\n//" + "x" * limits.MAX_LINE_LENGTH, "2:1: .* longer than the limit"),
        (f"node x <[{'9' * 5000}, ]> target graph", "too large or too long"),
        ("node x <[1e999, ]> target graph", "too large or too long"),
        ("// new\nmodel forest version 2 {{ anything }}", "format version 2.*\n.*\n.*\n.*upgrade"),
    ],
    ids=range(6),
)
def test_limits(text, message):
    with pytest.raises(GDLError, match=message):
        parse_file(text)


def test_too_many_programs(monkeypatch):
    monkeypatch.setattr("gdl.language.checker.MAX_PROGRAMS", 2)
    with pytest.raises(GDLError, match="there are 3 programs"):
        parse_file("program a target graph program b target graph program c target graph")


def test_a_flood_of_faults_is_cut_short():
    with pytest.raises(GDLError) as raised:
        parse("node ?\n" * 50_000)
    assert len(raised.value.diagnostics) == limits.MAX_ERRORS


def test_threads_share_the_parser():
    texts = [f"node x{number} <a: {{{', '.join('1' * 50)}}}> target node x{number}" for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert [program.nodes[0].span.source.text for program in pool.map(parse, texts)] == texts


def test_expansion_copies_every_description_of_a_repeated_variable():
    expanded = expand(parse("node x node y * 2 <a: 1> edge (x, y) edge (y, y) <b: 2> target node x"))
    written_out = "node x node y_1 <a: 1> node y_2 <a: 1> edge (x, y_1) edge (x, y_2)"
    written_out += " edge (y_1, y_1) <b: 2> edge (y_2, y_2) <b: 2> target node x"
    assert parse(str(expanded).replace("#", "_")) == parse(written_out)


def test_the_published_programs_print_as_they_were_written(data_folder):
    for path in sorted((data_folder.parent / "conformance").glob("*.jsonl")) or pytest.skip("no cases"):
        for line in path.read_text().splitlines()[::40]:
            text = json.loads(line)["program"]
            assert str(parse(text)) == text.strip()

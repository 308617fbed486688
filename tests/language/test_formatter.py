from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdl import GDLError, parse
from gdl.language.formatter import format_text
from gdl.language.printer import print_model
from gdl.testing import models, programs

EXAMPLES = sorted(Path(__file__).parents[2].glob("examples/*.gdl"))


def test_layout_and_comments():
    messy = (
        "\n\n//top\n\n\n  // above\nprogram a node x<k:{1},// inside\n"
        'u:"//no">   // beside\n\n\n// own line\nedge(x,x)target graph program "b"\ntarget graph\n\n// end  '
    )
    assert format_text(messy) == (
        '//top\n\n// above\nprogram a\n  // inside\n  node x <k: 1, u: "//no">  // beside\n\n  // own line\n'
        "  edge (x, x)\n  target graph\n\nprogram b\n  target graph\n\n// end\n"
    )


def test_only_faults_of_syntax_are_an_obstacle():
    assert format_text("edge(x,y)") == "edge (x, y)\n"
    with pytest.raises(GDLError):
        format_text("node x * 0 target graph")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_are_formatted(path):
    assert format_text(path.read_text()) == path.read_text()


@settings(max_examples=25)
@given(models(max_programs=2))
def test_a_saved_model_is_formatted(model):
    assert format_text(print_model(model)) == print_model(model)


@settings(max_examples=60)
@given(programs(), st.randoms(use_true_random=True))
def test_no_comment_is_lost_and_no_meaning_changes(program, random):
    text, comments = "", []
    for line in str(program).splitlines():
        for word in [line] if '"' in line else line.split():
            text += word + random.choice([" ", " ", "\n", "\n\n  "])
            if random.random() < 0.2:
                comments.append(f'// note "{len(comments)};')
                text += comments[-1] + "\n"
    formatted = format_text(text)
    assert parse(formatted) == program
    assert [formatted.count(comment) for comment in comments] == [1] * len(comments)
    assert format_text(formatted) == formatted
